/* SPDX-License-Identifier: MIT */
/* Writing the compiled .pte. */
#ifndef COMPILER_PTE_WRITER_H
#define COMPILER_PTE_WRITER_H

#include "compiler/builder.h"
#include "compiler/pte/schedule.h"

/* One that has no calls in its schedule is copied as it is. */
struct compiled_method {
	struct ir_graph graph;
	struct dataflow flow;
	struct schedule schedule;
};

/* @options has its target and pte set. The caller frees @data. */
int writer_write(const struct pte_program *program, const struct compiled_method *methods,
		 const struct compile_options *options, void **data, size_t *size,
		 struct neutron_error *error);

/* What writer.c shares with writer_method.c. */
struct writer {
	struct builder builder;
	const struct pte_program *program;
	const struct compile_options *options;
	/* Constant buffers keep their indices; one that no value needs any more becomes empty. */
	uint64_t *constant_bytes;
	uint32_t constant_count;
	/* So do the segments, and the payloads follow them. */
	struct neutron_blob *segments;
	uint32_t segment_count;
};

void writer_keep_constant(struct writer *writer, const struct flow_tensor *tensor);

int writer_rewrite_method(struct writer *writer, const struct schedule *schedule,
			  struct builder_fields *plan, struct neutron_error *error);

#endif
