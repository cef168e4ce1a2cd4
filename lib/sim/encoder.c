// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "sim/decode.h"
#include "sim/stream.h"

/* No instruction is longer in the stream than it is in memory. */
#define MAX_APPEND (sizeof(struct stream_header) + sizeof(struct isa_instruction))

static void put(struct isa_encoder *encoder, const void *data, size_t size)
{
	memcpy(encoder->stream + encoder->size, data, size);
	encoder->size += size;
}

static void put_operands(struct isa_encoder *encoder, const struct isa_operand *operands,
			 uint32_t count)
{
	for (const struct isa_operand *operand = operands; operand < operands + count; operand++) {
		bool indexed = operand->space == ISA_INPUT || operand->space == ISA_OUTPUT;
		struct stream_operand encoded = { 0 };

		if (operand->space != ISA_ABSENT)
			encoded = (struct stream_operand){
				.space = MIN(operand->space, UINT8_MAX),
				/* Saturating keeps a bad index bad. */
				.index = indexed ? MIN(operand->index, UINT8_MAX) : 0,
				.type = operand->type,
				.rank = operand->rank,
				.offset = operand->offset,
				.scale = operand->scale,
				.zero_point = operand->zero_point,
			};
		put(encoder, &encoded, sizeof(encoded));
		put(encoder, operand->shape, encoded.rank * sizeof(uint32_t));
	}
}

static int make_room(struct isa_encoder *encoder, struct neutron_error *error)
{
	size_t capacity = 2 * (encoder->size + MAX_APPEND);
	uint8_t *stream;

	if (encoder->instruction_count == ISA_MAX_INSTRUCTIONS)
		return failure(error, -E2BIG, "a graph may have at most %u operators",
			       ISA_MAX_INSTRUCTIONS);
	if (encoder->size + MAX_APPEND <= encoder->capacity)
		return 0;

	stream = realloc(encoder->stream, capacity);
	if (!stream)
		return out_of_memory(error);
	encoder->stream = stream;
	encoder->capacity = capacity;
	return 0;
}

int isa_encoder_add(struct isa_encoder *encoder, const struct isa_instruction *instruction,
		    struct neutron_error *error)
{
	const struct stream_header header = { ISA_VERSION, encoder->instruction_count + 1 };
	const struct stream_instruction encoded = { instruction->opcode, instruction->input_count,
						    instruction->output_count };
	int ret;

	ret = isa_check(instruction, error);
	if (!ret)
		ret = make_room(encoder, error);
	if (ret)
		return ret;

	memcpy(encoder->stream, &header, sizeof(header));
	encoder->size = MAX(encoder->size, sizeof(header));
	put(encoder, &encoded, sizeof(encoded));
	put(encoder, &instruction->parameters, isa_parameter_bytes(instruction->opcode));
	put_operands(encoder, instruction->inputs, instruction->input_count);
	put_operands(encoder, instruction->outputs, instruction->output_count);
	encoder->instruction_count++;
	return 0;
}

int isa_encoder_finish(const struct isa_encoder *encoder, const struct isa_sizes *sizes,
		       uint8_t **microcode, size_t *size, struct neutron_error *error)
{
	uint32_t size_table[2 * ISA_MAX_TENSORS];
	struct microcode program = {
		.build_hash = MICROCODE_VIRT_MARKER,
		.weights_bytes = sizes->weights_bytes,
		.kernels_bytes = sizes->kernels_bytes,
		.scratch_bytes = sizes->scratch_bytes,
		.profile_bytes = sizes->profile_bytes,
		.input_count = sizes->input_count,
		.output_count = sizes->output_count,
		.code = { encoder->stream, encoder->size },
		.size_table = (const uint8_t *)size_table,
	};
	enum sim_status status;

	if (!sizes->input_count || sizes->input_count > ISA_MAX_TENSORS || !sizes->output_count ||
	    sizes->output_count > ISA_MAX_TENSORS)
		return failure(error, -E2BIG, "a graph must have 1 to %u inputs, and outputs too",
			       ISA_MAX_TENSORS);
	memcpy(size_table, sizes->input_bytes, sizes->input_count * sizeof(uint32_t));
	memcpy(size_table + sizes->input_count, sizes->output_bytes,
	       sizes->output_count * sizeof(uint32_t));

	status = stream_verify(&program, error);
	if (status)
		return status == SIM_OVER_LIMIT ? -E2BIG : -EINVAL;
	*size = microcode_composed_bytes(&program);
	if (*size > ISA_MAX_MICROCODE_BYTES)
		return failure(error, -E2BIG, "the microcode would be larger than %u MiB",
			       ISA_MAX_MICROCODE_BYTES >> 20);

	*microcode = malloc(*size);
	if (!*microcode)
		return out_of_memory(error);
	microcode_compose(&program, *microcode);
	return 0;
}

void isa_encoder_release(struct isa_encoder *encoder)
{
	free(encoder->stream);
	*encoder = (struct isa_encoder){ 0 };
}
