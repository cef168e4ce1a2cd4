// SPDX-License-Identifier: MIT
/* Operators that move elements of any type, and never rescale them. */
#include "ops/walk.h"

static inline void copy_strided(uint8_t *to, const uint8_t *from, struct walk_axis row,
				ptrdiff_t size)
{
	for (ptrdiff_t i = 0; i < (ptrdiff_t)row.size; i++)
		memmove(to + i * row.stride[0] * size, from + i * row.stride[1] * size, size);
}

/* The walk's first position is in @output and its second in @input. */
static void copy(const struct op_call *call, struct walk *walk, void *output, const void *input)
{
	ptrdiff_t size = (ptrdiff_t)isa_type_size(call->instruction->outputs[0].type);

	do {
		uint8_t *to = (uint8_t *)output + walk->position[0] * size;
		const uint8_t *from = (const uint8_t *)input + walk->position[1] * size;

		/* A constant size turns each element's memmove() into a load and a store. */
		if (walk->row.stride[0] == 1 && walk->row.stride[1] == 1)
			memmove(to, from, walk->row.size * size);
		else if (size == 1)
			copy_strided(to, from, walk->row, 1);
		else if (size == 4)
			copy_strided(to, from, walk->row, 4);
		else
			copy_strided(to, from, walk->row, size);
	} while (walk_next_row(walk) && !op_cancelled(call));
}

int reshape_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	if (operand_elements(instruction->inputs) != operand_elements(instruction->outputs))
		return op_wrong_shape(error);
	return op_check_same_type(instruction, error);
}

void reshape_run(const struct op_call *call)
{
	if (call->outputs[0] != call->inputs[0])
		memmove(call->outputs[0], call->inputs[0],
			operand_bytes(call->instruction->inputs));
}

int transpose_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	const struct isa_operand *input = instruction->inputs, *output = instruction->outputs;
	uint32_t seen = 0;

	if (output->rank != input->rank)
		return op_wrong_shape(error);

	for (uint32_t axis = 0; axis < input->rank; axis++) {
		uint32_t source = instruction->parameters.transpose.permutation[axis];

		if (source >= input->rank || seen & 1u << source)
			return failure(error, -EINVAL, "the permutation must name each axis once");
		if (output->shape[axis] != input->shape[source])
			return op_wrong_shape(error);
		seen |= 1u << source;
	}
	return op_check_same_type(instruction, error);
}

void transpose_run(const struct op_call *call)
{
	const uint32_t *permutation = call->instruction->parameters.transpose.permutation;
	const struct isa_operand *output = call->instruction->outputs;
	struct walk walk = walk_at(0, 0);

	for (uint32_t axis = 0; axis < output->rank; axis++)
		walk_add_axis(&walk, output->shape[axis], operand_stride(output, axis),
			      operand_stride(call->instruction->inputs, permutation[axis]));
	copy(call, &walk, call->outputs[0], call->inputs[0]);
}

static int32_t slice_stride(const struct isa_instruction *instruction, uint32_t axis)
{
	if (instruction->opcode == ISA_SLICE || instruction->parameters.slice.size[axis] == 1)
		return 1;
	return instruction->parameters.slice.stride[axis];
}

int slice_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	const struct isa_operand *input = instruction->inputs;
	size_t elements = 1;

	for (uint32_t axis = 0; axis < input->rank; axis++) {
		int64_t begin = instruction->parameters.slice.begin[axis];
		int64_t size = instruction->parameters.slice.size[axis];
		int64_t stride = slice_stride(instruction, axis), limit = input->shape[axis];

		if (!size || !stride)
			return failure(error, -EINVAL, "the slice has a size or a stride of 0");
		if (begin >= limit || size > limit || begin + (size - 1) * stride < 0 ||
		    begin + (size - 1) * stride >= limit)
			return failure(error, -EINVAL, "the slice reaches outside the input");
		elements *= size;
	}
	if (operand_elements(instruction->outputs) != elements)
		return op_wrong_shape(error);
	return op_check_same_type(instruction, error);
}

void slice_run(const struct op_call *call)
{
	const struct isa_instruction *instruction = call->instruction;
	ptrdiff_t output_stride = (ptrdiff_t)operand_elements(instruction->outputs);
	struct walk walk = walk_at(0, 0);

	for (uint32_t axis = 0; axis < instruction->inputs[0].rank; axis++) {
		ptrdiff_t input_stride = operand_stride(instruction->inputs, axis);
		uint32_t size = instruction->parameters.slice.size[axis];

		output_stride /= (ptrdiff_t)size;
		walk.position[1] +=
			(ptrdiff_t)instruction->parameters.slice.begin[axis] * input_stride;
		walk_add_axis(&walk, size, output_stride,
			      slice_stride(instruction, axis) * input_stride);
	}
	copy(call, &walk, call->outputs[0], call->inputs[0]);
}

int pad_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	const struct isa_operand *input = instruction->inputs, *output = instruction->outputs;

	if (output->rank != input->rank)
		return op_wrong_shape(error);
	for (uint32_t axis = 0; axis < input->rank; axis++)
		if ((uint64_t)instruction->parameters.pad.before[axis] + input->shape[axis] >
		    output->shape[axis])
			return op_wrong_shape(error);
	if (instruction->opcode == ISA_PADV2 && operand_elements(&instruction->inputs[1]) != 1)
		return failure(error, -EINVAL, "the padding's value must be one element");
	return op_check_same_type(instruction, error);
}

static void fill_with_padding(const struct op_call *call)
{
	const struct isa_operand *output = call->instruction->outputs;
	size_t size = isa_type_size(output->type), bytes = operand_bytes(output);
	uint8_t *data = call->outputs[0];
	int64_t value = output->zero_point;

	if (call->instruction->opcode == ISA_PADV2)
		memcpy(&value, call->inputs[1], size);
	else if (size > 1)
		value = 0;

	if (size == 1 || !value) {
		memset(data, (uint8_t)value, bytes);
		return;
	}
	for (size_t i = 0; i < bytes; i += size)
		memcpy(data + i, &value, size);
}

void pad_run(const struct op_call *call)
{
	const struct isa_instruction *instruction = call->instruction;
	const struct isa_operand *input = instruction->inputs;
	struct walk walk = walk_at(0, 0);

	for (uint32_t axis = 0; axis < input->rank; axis++) {
		ptrdiff_t stride = operand_stride(instruction->outputs, axis);

		walk.position[0] += (ptrdiff_t)instruction->parameters.pad.before[axis] * stride;
		walk_add_axis(&walk, input->shape[axis], stride, operand_stride(input, axis));
	}
	fill_with_padding(call);
	copy(call, &walk, call->outputs[0], call->inputs[0]);
}

/* Whether @parts, laid side by side along @axis, make @whole. */
static int check_parts(const struct isa_operand *whole, const struct isa_operand *parts,
		       uint32_t count, uint32_t axis, struct neutron_error *error)
{
	uint64_t total = 0;

	if (axis >= whole->rank)
		return failure(error, -EINVAL, "the axis is out of range");

	for (uint32_t i = 0; i < count; i++) {
		struct isa_operand stretched = parts[i];

		stretched.shape[axis] = whole->shape[axis];
		if (!operand_same_shape(&stretched, whole))
			return op_wrong_shape(error);
		if (parts[i].type != whole->type)
			return failure(error, -ENOTSUP, "the input and the output differ in type");
		total += parts[i].shape[axis];
	}
	return total == whole->shape[axis] ? 0 : op_wrong_shape(error);
}

int concatenation_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	const struct isa_operand *inputs = instruction->inputs, *output = instruction->outputs;

	for (uint32_t i = 0; i < instruction->input_count; i++)
		if (inputs[i].scale != output->scale || inputs[i].zero_point != output->zero_point)
			return failure(error, -ENOTSUP,
				       "the inputs must have the output's scale and zero point");
	return check_parts(output, inputs, instruction->input_count, instruction->parameters.axis,
			   error);
}

int split_check(const struct isa_instruction *instruction, struct neutron_error *error)
{
	return check_parts(instruction->inputs, instruction->outputs, instruction->output_count,
			   instruction->parameters.axis, error);
}

/* Copy each of @parts into @whole, or out of it. */
static void copy_parts(const struct op_call *call, const struct isa_operand *whole,
		       const struct isa_operand *parts, uint32_t count, bool joining)
{
	uint32_t axis = call->instruction->parameters.axis;
	ptrdiff_t whole_run = (ptrdiff_t)operand_span(whole, axis, whole->rank), start = 0;

	for (uint32_t i = 0; i < count; i++) {
		ptrdiff_t run = (ptrdiff_t)operand_span(&parts[i], axis, whole->rank);
		struct walk walk = joining ? walk_at(start, 0) : walk_at(0, start);

		walk_add_axis(&walk, operand_span(whole, 0, axis), joining ? whole_run : run,
			      joining ? run : whole_run);
		walk_add_axis(&walk, run, 1, 1);
		copy(call, &walk, call->outputs[joining ? 0 : i], call->inputs[joining ? i : 0]);
		start += run;
	}
}

void concatenation_run(const struct op_call *call)
{
	const struct isa_instruction *instruction = call->instruction;

	copy_parts(call, instruction->outputs, instruction->inputs, instruction->input_count, true);
}

void split_run(const struct op_call *call)
{
	const struct isa_instruction *instruction = call->instruction;

	copy_parts(call, instruction->inputs, instruction->outputs, instruction->output_count,
		   false);
}
