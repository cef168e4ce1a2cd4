// SPDX-License-Identifier: MIT
#include "tiny_job.h"

#include <stdlib.h>

#include "base/util.h"
#include "format/tensor_array.h"
#include "sim/isa.h"

#define PAGE 4096

static const struct microcode header = {
	.build_hash = MICROCODE_VIRT_MARKER,
	.input_count = 1,
	.output_count = 1,
};

struct tiny_job tiny_job_plan(uint32_t elements)
{
	uint32_t tensor_bytes = (uint32_t)align_up(elements, PAGE);

	return (struct tiny_job){
		.size = PAGE + 3 * tensor_bytes,
		.tensor_array = 0,
		.microcode = 64,
		.tensor_count = tensor_array_describe(NULL, &header).tensor_count,
		.weights = 1024,
		.input = PAGE,
		.output = PAGE + tensor_bytes,
		.scratch = PAGE + 2 * tensor_bytes,
		.elements = elements,
	};
}

static struct isa_operand vector_in(enum isa_space space, uint32_t elements)
{
	return (struct isa_operand){
		.space = space, .type = ISA_INT8, .scale = 1, .rank = 1, .shape = { elements }
	};
}

static int write_microcode(uint32_t elements, void *destination)
{
	const struct isa_instruction copy = {
		.opcode = ISA_RESHAPE,
		.input_count = 1,
		.output_count = 1,
		.inputs = { vector_in(ISA_INPUT, elements) },
		.outputs = { vector_in(ISA_SCRATCH, elements) },
	};
	const struct isa_instruction add = {
		.opcode = ISA_ADD,
		.input_count = 2,
		.output_count = 1,
		.inputs = { vector_in(ISA_SCRATCH, elements), vector_in(ISA_WEIGHTS, 1) },
		.outputs = { vector_in(ISA_OUTPUT, elements) },
	};
	const struct isa_sizes sizes = {
		.input_count = 1,
		.output_count = 1,
		.input_bytes = &elements,
		.output_bytes = &elements,
		.weights_bytes = 1,
		.scratch_bytes = elements,
	};
	struct isa_encoder encoder = { 0 };
	uint8_t *microcode = NULL;
	size_t size;
	int ret;

	ret = isa_encoder_add(&encoder, &copy, NULL);
	if (!ret)
		ret = isa_encoder_add(&encoder, &add, NULL);
	if (!ret)
		ret = isa_encoder_finish(&encoder, &sizes, &microcode, &size, NULL);
	if (!ret)
		memcpy(destination, microcode, size);
	free(microcode);
	isa_encoder_release(&encoder);
	return ret;
}

int tiny_job_write(const struct tiny_job *job, void *buffer, int8_t addend)
{
	struct tensor_array array = tensor_array_describe(NULL, &header);
	int8_t *bytes = buffer, *entries = bytes + job->tensor_array;

	memset(entries, 0, (size_t)array.entry_count * TENSOR_ARRAY_ENTRY_BYTES);
	tensor_array_set(&array, entries, TENSOR_GROUP_INPUTS, 0, job->input);
	tensor_array_set(&array, entries, TENSOR_GROUP_OUTPUTS, 0, job->output);
	tensor_array_set(&array, entries, TENSOR_GROUP_WEIGHTS, 0, job->weights);
	tensor_array_set(&array, entries, TENSOR_GROUP_SCRATCH, 0, job->scratch);
	bytes[job->weights] = addend;
	return write_microcode(job->elements, bytes + job->microcode);
}
