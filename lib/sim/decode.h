/* SPDX-License-Identifier: MIT */
/* From instructions to calls of the operators. */
#ifndef SIM_DECODE_H
#define SIM_DECODE_H

#include "ops/class.h"
#include "sim/isa.h"
#include "sim/workspace.h"

/* How much of union isa_parameters a known opcode uses. */
size_t isa_parameter_bytes(uint32_t opcode);

static inline bool isa_has_input(const struct isa_instruction *instruction, uint32_t index)
{
	return index < instruction->input_count && instruction->inputs[index].space != ISA_ABSENT;
}

/* What one instruction runs on. There is a pointer for each operand. */
struct isa_machine {
	const void *const *inputs;
	void *const *outputs;
	const struct fast_simd *fast; /* NULL for the plain loops alone */
	struct workspace *workspace;
	const atomic_bool *cancel; /* optional */
};

/*
 * Run a checked instruction: 0 or -ENOMEM. It is prepared anew each time, because a job's owner may
 * have changed the weights.
 */
int isa_run(const struct isa_instruction *instruction, const struct isa_machine *machine,
	    struct neutron_error *error);

#endif
