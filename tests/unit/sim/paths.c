// SPDX-License-Identifier: MIT
#include "paths.h"

#include <stdlib.h>

#include "ops/simd/fast.h"
#include "sim/decode.h"
#include "support/random.h"

static void *random_bytes(uint64_t *seed, size_t size)
{
	void *data = malloc(size);

	if (!data)
		abort();
	random_fill(seed, data, size);
	return data;
}

/* Random bits would saturate every output, so only some channels keep them. */
static void tame_channels(const struct isa_instruction *instruction, void **inputs, uint64_t *seed)
{
	const struct isa_operand *output = instruction->outputs;
	float unit = output->scale / instruction->inputs[0].scale;

	for (size_t i = 0; i < output->shape[output->rank - 1]; i++) {
		if (isa_has_input(instruction, ISA_BIAS) && random_between(seed, 0, 9))
			store_u32((uint8_t *)inputs[ISA_BIAS] + 4 * i,
				  random_between(seed, -5000, 5000));
		if (isa_has_input(instruction, ISA_FILTER_SCALES) && random_between(seed, 0, 9))
			store_float(inputs[ISA_FILTER_SCALES], i,
				    unit / (float)random_between(seed, 64, 2048));
	}
}

static void run_path(const struct isa_instruction *instruction, struct isa_machine machine,
		     void **outputs, uint64_t *seed)
{
	struct workspace workspace = { 0 };

	for (uint32_t i = 0; i < instruction->output_count; i++)
		outputs[i] = random_bytes(seed, isa_operand_bytes(&instruction->outputs[i]));
	machine.outputs = outputs;
	machine.workspace = &workspace;
	if (isa_run(instruction, &machine, NULL))
		abort();

	/* Once more, now that the workspace has the size: nothing may depend on its contents. */
	if (workspace.size) {
		memset(workspace.data, 0x5a, workspace.size);
		if (isa_run(instruction, &machine, NULL))
			abort();
	}
	workspace_release(&workspace);
}

const char *find_differing_path(const struct isa_instruction *instruction, uint64_t seed)
{
	const struct fast_simd *paths[] = { &fast_simd_portable, fast_simd_vector() };
	void *inputs[ISA_MAX_OPERANDS] = { 0 }, *plain[ISA_MAX_OPERANDS] = { 0 };
	struct isa_machine machine = { .inputs = (const void **)inputs };
	const char *differing = NULL;

	for (uint32_t i = 0; i < instruction->input_count; i++)
		if (isa_has_input(instruction, i))
			inputs[i] = random_bytes(&seed, isa_operand_bytes(&instruction->inputs[i]));
	if (instruction->input_count > ISA_BIAS && instruction->opcode != ISA_CONCATENATION &&
	    instruction->opcode != ISA_PACK)
		tame_channels(instruction, inputs, &seed);
	run_path(instruction, machine, plain, &seed);

	for (size_t path = 0; path < ARRAY_SIZE(paths) && paths[path]; path++) {
		void *fast[ISA_MAX_OPERANDS] = { 0 };

		machine.fast = paths[path];
		run_path(instruction, machine, fast, &seed);
		for (uint32_t i = 0; i < instruction->output_count; i++) {
			if (memcmp(fast[i], plain[i],
				   isa_operand_bytes(&instruction->outputs[i])) != 0)
				differing = paths[path]->name;
			free(fast[i]);
		}
	}

	for (uint32_t i = 0; i < ISA_MAX_OPERANDS; i++) {
		free(inputs[i]);
		free(plain[i]);
	}
	return differing;
}
