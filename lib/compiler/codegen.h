/* SPDX-License-Identifier: MIT */
/* The code generator of the virt target. */
#ifndef COMPILER_CODEGEN_H
#define COMPILER_CODEGEN_H

#include "compiler/partition.h"

struct npu_program {
	uint8_t *microcode, *weights;
	size_t microcode_bytes, weights_bytes;
	uint32_t scratch_bytes, profile_bytes;
	uint32_t *positions; /* in the source, of the operator behind each instruction */
	uint32_t instruction_count;
};

/*
 * One program for each partition, whose nodes must all meet the operators' constraints. Free the
 * result whatever the outcome.
 */
int codegen_programs(const struct ir_graph *graph, const struct partitioning *partitioning,
		     bool profile, struct npu_program **programs, struct neutron_error *error);
void codegen_free(struct npu_program *programs, uint32_t count);

#endif
