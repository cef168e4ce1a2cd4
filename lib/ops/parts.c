// SPDX-License-Identifier: MIT
/* CONCATENATION and PACK join parts into a whole tensor. SPLIT and UNPACK take one apart. */
#include "ops/classes.h"
#include "ops/copy.h"
#include "ops/fixed_point.h"

struct parts {
	const struct op_tensor *whole, *parts;
	uint32_t count, axis;
	bool joining;
	bool stacked; /* the parts lack the axis */
};

static struct parts parts_of(const struct op *op)
{
	bool joining = op->kind == OP_CONCATENATION || op->kind == OP_PACK;

	return (struct parts){
		.whole = joining ? op->outputs : op->inputs,
		.parts = joining ? op->inputs : op->outputs,
		.count = joining ? op->input_count : op->output_count,
		.axis = op->parameters.axis,
		.joining = joining,
		.stacked = op->kind == OP_PACK || op->kind == OP_UNPACK,
	};
}

/* A part's size along one axis of the whole. */
static uint32_t part_size(const struct parts *parts, uint32_t part, uint32_t axis)
{
	if (!parts->stacked || axis < parts->axis)
		return parts->parts[part].shape[axis];
	return axis == parts->axis ? 1 : parts->parts[part].shape[axis - 1];
}

static int check_parts(const struct op *op, struct neutron_error *error)
{
	const struct parts parts = parts_of(op);
	const struct op_tensor *whole = parts.whole;
	uint64_t total = 0;

	if (parts.axis >= whole->rank)
		return op_wrong_axis(error);

	for (uint32_t i = 0; i < parts.count; i++) {
		if (parts.parts[i].rank + parts.stacked != whole->rank)
			return op_wrong_shape(error);
		for (uint32_t axis = 0; axis < whole->rank; axis++)
			if (axis != parts.axis && part_size(&parts, i, axis) != whole->shape[axis])
				return op_wrong_shape(error);
		if (parts.parts[i].type != whole->type)
			return op_differing_types(error);
		total += part_size(&parts, i, parts.axis);
	}
	return total == whole->shape[parts.axis] ? 0 : op_wrong_shape(error);
}

static bool is_rescaled(const struct op *op, uint32_t input)
{
	return operand_is_8bit(op->outputs) && op_elements(&op->inputs[input]) &&
	       !operand_same_quantization(&op->inputs[input], op->outputs);
}

static int check_join(const struct op *op, struct neutron_error *error)
{
	int ret = check_parts(op, error);

	for (uint32_t i = 0; !ret && i < op->input_count; i++) {
		if (!is_rescaled(op, i))
			continue;
		if (op->kind != OP_CONCATENATION || op->outputs[0].type != NEUTRON_TYPE_UINT8)
			return failure(error, -ENOTSUP,
				       "the inputs must have the output's scale and zero point");
		ret = operand_check_8bit(&op->inputs[i], "the input", error);
		if (!ret)
			ret = operand_check_8bit(op->outputs, "the output", error);
	}
	return ret;
}

static bool copy_parts(const struct op *op, op_copy_fn *visit, void *cookie)
{
	const struct parts parts = parts_of(op);
	ptrdiff_t start = 0;

	for (uint32_t i = 0; i < parts.count; i++) {
		struct op_copy copy = { .rank = parts.whole->rank };
		struct op_view *whole = parts.joining ? &copy.to : &copy.from;

		*(parts.joining ? &copy.input : &copy.output) = i;
		for (uint32_t axis = 0; axis < copy.rank; axis++) {
			copy.size[axis] = part_size(&parts, i, axis);
			whole->stride[axis] = operand_stride(parts.whole, axis);
		}
		whole->offset = start * whole->stride[parts.axis];
		copy_make_dense(&copy, parts.joining ? &copy.from : &copy.to);
		if (copy.size[parts.axis])
			visit(&copy, cookie);
		start += (ptrdiff_t)copy.size[parts.axis];
	}
	return true;
}

const struct op_class split_class = {
	.check = check_parts,
	.for_each_copy = copy_parts,
	.takes_empty = true,
};

static bool rescales(const struct op *op)
{
	for (uint32_t i = 0; i < op->input_count; i++)
		if (is_rescaled(op, i))
			return true;
	return false;
}

static bool copy_join(const struct op *op, op_copy_fn *visit, void *cookie)
{
	return !rescales(op) && copy_parts(op, visit, cookie);
}

/* The state of a join that rescales is a table for each input. */
static void measure_join(struct op_prepared *prepared)
{
	if (rescales(&prepared->op))
		prepared->state_bytes = (size_t)prepared->op.input_count * OP_TABLE_SIZE;
}

static void tabulate(const struct op_tensor *input, const struct op_tensor *output, uint8_t *table)
{
	const struct output_range range = range_of(output, OP_ACTIVATION_NONE);
	float scale = input->scale * (1 / output->scale);
	float bias = (float)-input->zero_point * scale;

	for (int byte = 0; byte < OP_TABLE_SIZE; byte++)
		table[byte] = (uint8_t)range_round(&range, (float)byte * scale + bias);
}

static void prepare_join(const struct op_prepared *prepared)
{
	const struct op *op = &prepared->op;
	uint8_t(*tables)[OP_TABLE_SIZE] = prepared->state;

	for (uint32_t i = 0; i < op->input_count; i++)
		if (is_rescaled(op, i))
			tabulate(&op->inputs[i], op->outputs, tables[i]);
}

static void join_part(const struct op_copy *copy, void *cookie)
{
	const struct op_call *call = cookie;
	const struct op_tensor *part = &call->op->inputs[copy->input], *whole = call->op->outputs;
	const uint8_t *input = op_input(call, copy->input), *table;
	uint32_t axis = call->op->parameters.axis;
	size_t rows, run, whole_run;

	if (!is_rescaled(call->op, copy->input)) {
		copy_run(call, copy, call->outputs[0], input);
		return;
	}

	table = (const uint8_t *)call->state + (size_t)copy->input * OP_TABLE_SIZE;
	rows = op_span(whole, 0, axis);
	run = op_span(part, axis, part->rank);
	whole_run = op_span(whole, axis, whole->rank);
	for (size_t row = 0; row < rows; row++) {
		uint8_t *output = (uint8_t *)call->outputs[0] + copy->to.offset + row * whole_run;

		for (size_t i = 0; i < run; i++)
			output[i] = table[*input++];
	}
}

static int run_join(const struct op_call *call)
{
	struct op_call cookie = *call;

	copy_parts(call->op, join_part, &cookie);
	return 0;
}

const struct op_class join_class = {
	.check = check_join,
	.measure = measure_join,
	.prepare = prepare_join,
	.run = run_join,
	.for_each_copy = copy_join,
	.takes_empty = true,
};
