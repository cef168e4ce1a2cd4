// SPDX-License-Identifier: MIT
#include "sim/stream.h"

#include "base/error.h"
#include "base/util.h"
#include "sim/decode.h"

static bool take(struct stream_reader *reader, void *value, size_t size)
{
	if (size > reader->bytes_left)
		return false;
	memcpy(value, reader->next, size);
	reader->next += size;
	reader->bytes_left -= size;
	return true;
}

static bool take_operands(struct stream_reader *reader, struct isa_operand *operands,
			  uint32_t count)
{
	if (count > ISA_MAX_OPERANDS)
		return false;

	for (uint32_t i = 0; i < count; i++) {
		struct stream_operand encoded;

		if (!take(reader, &encoded, sizeof(encoded)) || encoded.rank > ISA_MAX_RANK)
			return false;
		operands[i] = (struct isa_operand){
			.space = encoded.space,
			.index = encoded.index,
			.offset = encoded.offset,
			.type = encoded.type,
			.scale = encoded.scale,
			.zero_point = encoded.zero_point,
			.rank = encoded.rank,
		};
		if (!take(reader, operands[i].shape, encoded.rank * sizeof(uint32_t)))
			return false;
	}
	return true;
}

static struct stream_reader open_stream(const struct microcode *microcode,
					struct stream_header *header)
{
	struct stream_reader reader = { microcode->code.data, microcode->code.size, 0 };

	*header = (struct stream_header){ 0 };
	take(&reader, header, sizeof(*header));
	reader.instructions_left = header->instruction_count;
	return reader;
}

struct stream_reader stream_open(const struct microcode *microcode)
{
	struct stream_header header;

	return open_stream(microcode, &header);
}

/* Also false for an instruction that cannot be decoded. */
bool stream_next(struct stream_reader *reader, struct isa_instruction *instruction)
{
	struct stream_instruction encoded;

	if (!reader->instructions_left || !take(reader, &encoded, sizeof(encoded)) ||
	    !isa_opcode_name(encoded.opcode))
		return false;

	reader->instructions_left--;
	instruction->opcode = encoded.opcode;
	instruction->input_count = encoded.input_count;
	instruction->output_count = encoded.output_count;
	memset(&instruction->parameters, 0, sizeof(instruction->parameters));
	return take(reader, &instruction->parameters, isa_parameter_bytes(encoded.opcode)) &&
	       take_operands(reader, instruction->inputs, encoded.input_count) &&
	       take_operands(reader, instruction->outputs, encoded.output_count);
}

/* -1 if there is no such space. */
static int64_t space_bytes(const struct microcode *microcode, const struct isa_operand *operand)
{
	if (operand->space == ISA_INPUT && operand->index < microcode->input_count)
		return microcode_input_bytes(microcode, operand->index);
	if (operand->space == ISA_OUTPUT && operand->index < microcode->output_count)
		return microcode_output_bytes(microcode, operand->index);
	if (operand->space == ISA_WEIGHTS && !operand->index)
		return microcode->weights_bytes;
	if (operand->space == ISA_SCRATCH && !operand->index)
		return microcode->scratch_bytes;
	return -1;
}

static enum sim_status verify_place(const struct microcode *microcode,
				    const struct isa_operand *operand, bool written,
				    struct neutron_error *error)
{
	int64_t available = space_bytes(microcode, operand);

	if (operand->space == ISA_ABSENT)
		return SIM_OK;
	if (available < 0)
		return failure(error, SIM_BAD_INSTRUCTION, "there is no space %u with index %u",
			       operand->space, operand->index);
	if (written && operand->space != ISA_OUTPUT && operand->space != ISA_SCRATCH)
		return failure(error, SIM_BAD_INSTRUCTION, "it writes to an input or the weights");
	if (operand->offset + (int64_t)isa_operand_bytes(operand) > available)
		return failure(error, SIM_OPERAND_OVERFLOW,
			       "%zu bytes at offset %u do not fit a space of %u bytes",
			       isa_operand_bytes(operand), operand->offset, (uint32_t)available);
	return SIM_OK;
}

static enum sim_status verify_instruction(const struct microcode *microcode,
					  const struct isa_instruction *instruction,
					  struct neutron_error *error)
{
	enum sim_status status = isa_check(instruction, error) ? SIM_BAD_INSTRUCTION : SIM_OK;

	for (uint32_t i = 0; !status && i < instruction->input_count; i++)
		status = verify_place(microcode, &instruction->inputs[i], false, error);
	for (uint32_t i = 0; !status && i < instruction->output_count; i++)
		status = verify_place(microcode, &instruction->outputs[i], true, error);
	return status;
}

enum sim_status stream_verify(const struct microcode *microcode, struct neutron_error *error)
{
	struct isa_instruction instruction;
	struct stream_header header;
	struct stream_reader reader = open_stream(microcode, &header);
	uint64_t work = 0;

	if (!header.version || header.version > ISA_VERSION)
		return failure(
			error, SIM_BAD_VERSION,
			"the microcode has version %u of the virt instruction set, and this NPU has versions 1 to %u; upgrade it, or compile the model again",
			header.version, ISA_VERSION);
	if (header.instruction_count > ISA_MAX_INSTRUCTIONS)
		return failure(error, SIM_OVER_LIMIT,
			       "the program has %u instructions, and the limit is %u",
			       header.instruction_count, ISA_MAX_INSTRUCTIONS);

	for (uint32_t i = 0; i < header.instruction_count; i++) {
		enum sim_status status;

		if (!stream_next(&reader, &instruction))
			return failure(error, SIM_BAD_INSTRUCTION,
				       "instruction %u is unknown, malformed or cut short", i);
		status = verify_instruction(microcode, &instruction, error);
		if (status)
			return failure_in(error, status, "instruction %u (%s)", i,
					  isa_opcode_name(instruction.opcode));
		work += isa_work(&instruction);
		if (work > ISA_MAX_WORK)
			return failure(error, SIM_OVER_LIMIT,
				       "the program takes more than the limit of %llu steps",
				       ISA_MAX_WORK);
	}
	if (reader.bytes_left)
		return failure(error, SIM_BAD_INSTRUCTION, "%zu bytes follow the last instruction",
			       reader.bytes_left);
	return SIM_OK;
}
