/* SPDX-License-Identifier: MIT */
/* The programs of tests/models/pte. Their expected outputs are those of ExecuTorch's runtime. */
#ifndef PTE_FIXTURE_H
#define PTE_FIXTURE_H

#include "ir/pte/dataflow.h"
#include "listing.h"
#include "support/model_runner.h"
#include "support/test.h"
#include "synthetic.h"

struct fixture {
	char name[512];
	void *source;
	size_t source_size;
	struct compile_result result;
	struct neutron_error error;
};

void *fixture_read(const char *name, const char *extension, size_t *size);

/* Returns the compiler's status. @pte and @target may be NULL. */
int fixture_compile(struct fixture *fixture, const char *name, const char *target,
		    const struct pte_compile_options *pte);
int fixture_compile_synthetic(struct fixture *fixture, struct synthetic *program,
			      const int32_t *inputs, size_t input_count, const int32_t *outputs,
			      size_t output_count);
/* Of a program whose methods are all ended. */
int fixture_compile_methods(struct fixture *fixture, struct synthetic *program,
			    const struct pte_compile_options *pte);
int fixture_compile_listing(struct fixture *fixture, const char *listing,
			    const struct pte_compile_options *pte);
/* It must succeed, for virt. */
void fixture_open(struct fixture *fixture, const char *name, const struct pte_compile_options *pte);
void fixture_close(struct fixture *fixture);

/* Call @visit with the name of each program that "<start>pte" matches; there must be some. */
void fixtures_visit(const char *start, void (*visit)(const char *name));

/* The report's node of that name, which must exist. */
const struct report_node *fixture_node(const struct fixture *fixture, const char *name);
/* That node stays on the host, for a reason that contains @cause. */
void assert_reason(const struct fixture *fixture, const char *node, const char *cause);

/* Run it on sim. The unit is an output's quantisation step, or a thousandth if it has none. */
void assert_outputs_within(const struct fixture *fixture, double steps);
void assert_runner_within(struct model_runner *runner, const char *name, double steps);

/* Ready an undelegated program for the host's kernels. @name is for messages. */
void host_open(struct model_runner *runner, const void *data, size_t size, const char *name);

/* A method of a file, read back. */
struct reading {
	struct pte_program *program;
	struct ir_graph graph;
	struct dataflow flow;
};

void reading_open(struct reading *reading, const void *data, size_t size, const char *method);
void reading_close(struct reading *reading);

/* No two tensors that are needed at the same time share a byte. */
void assert_sound_memory_plan(const struct compile_result *result);

#endif
