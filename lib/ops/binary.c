// SPDX-License-Identifier: MIT
/* Elementwise operators with two inputs, which broadcast. */
#include "ops/binary.h"

#include "ops/classes.h"
#include "ops/simd/fast.h"
#include "ops/walk.h"

/* Elements of short rows that are gathered for one call of the vector loop. */
#define BATCH_SIZE (ROW_LANES * ROW_LANES)

int binary_check_geometry(const struct op *op, struct neutron_error *error)
{
	int ret = broadcast_check(op->inputs, 2, op->outputs, error);

	return ret ? ret : activation_check(binary_activation(op), error);
}

static int check(const struct op *op, struct neutron_error *error)
{
	int ret = op_check_all_8bit_or_float(op, error);

	return ret ? ret : binary_check_geometry(op, error);
}

/* Which steps are done in float and which in double is part of the result. */
static void prepare(const struct op_prepared *prepared)
{
	const struct op *op = &prepared->op;
	float a = op->inputs[0].scale, b = op->inputs[1].scale, output = op->outputs[0].scale;
	double common = 2.0 * MAX(a, b);
	struct binary *binary = prepared->state;

	if (operand_is_float(op->outputs))
		return;

	*binary = (struct binary){
		.kind = op->kind,
		.encoding = { encoding_of(&op->inputs[0]), encoding_of(&op->inputs[1]) },
		.input = { multiplier_from(a / common), multiplier_from(b / common) },
		.range = range_of(op->outputs, binary_activation(op)),
	};
	if (op->kind == OP_ADD || op->kind == OP_SUB) {
		binary->output =
			multiplier_from(common / ((double)output * (1 << BINARY_HEADROOM)));
	} else if (op->kind == OP_SQUARED_DIFFERENCE) {
		binary->output = multiplier_from(common * common /
						 ((double)output * (1 << 2 * SQUARE_HEADROOM)));
	} else {
		binary->input[0] = multiplier_from(a / output);
		binary->output = multiplier_from(a * b / output);
	}
}

static inline int32_t combine_8bit(const struct binary *binary, uint8_t byte_a, uint8_t byte_b)
{
	int32_t a = encoding_steps(binary->encoding[0], byte_a);
	int32_t b = encoding_steps(binary->encoding[1], byte_b);

	switch (binary->kind) {
	case OP_MAXIMUM:
	case OP_MINIMUM:
		a = encoding_value(binary->encoding[0], byte_a);
		b = encoding_value(binary->encoding[1], byte_b);
		return binary->kind == OP_MAXIMUM ? MAX(a, b) : MIN(a, b);
	case OP_MUL:
		return requantize(&binary->range, binary->output, a * b);
	case OP_PRELU:
		return a < 0 ? requantize(&binary->range, binary->output, a * b) :
			       requantize(&binary->range, binary->input[0], a);
	case OP_SQUARED_DIFFERENCE:
		a = multiplier_apply(binary->input[0], a * (1 << SQUARE_HEADROOM));
		b = multiplier_apply(binary->input[1], b * (1 << SQUARE_HEADROOM));
		return requantize(&binary->range, binary->output, (a - b) * (a - b));
	default:
		a = multiplier_apply(binary->input[0], a * (1 << BINARY_HEADROOM));
		b = multiplier_apply(binary->input[1], b * (1 << BINARY_HEADROOM));
		return requantize(&binary->range, binary->output,
				  binary->kind == OP_ADD ? a + b : a - b);
	}
}

static void run_8bit(const struct op_call *call, struct walk *walk)
{
	const struct binary binary = *(const struct binary *)call->state;
	const uint8_t *a = op_input(call, 0), *b = op_input(call, 1);
	uint8_t *output = call->outputs[0];

	do {
		for (size_t i = 0; i < walk->row.size; i++)
			*output++ = (uint8_t)combine_8bit(&binary, a[walk_position(walk, 0, i)],
							  b[walk_position(walk, 1, i)]);
	} while (walk_next_row(walk) && !op_cancelled(call));
}

/* A row of any size. What is left after its whole vectors goes through a buffer. */
static void combine_row(const struct op_call *call, struct binary_row row)
{
	size_t rest = row.size % ROW_LANES, done = row.size - rest;
	uint8_t last[2][ROW_LANES] = { 0 };

	row.size = done;
	if (done)
		call->fast->rows->binary(call->state, &row);
	if (!rest)
		return;
	for (int i = 0; i < 2; i++)
		memcpy(last[i], row.input[i] + done * row.step[i], row.step[i] ? rest : 1);
	call->fast->rows->binary(call->state, &(struct binary_row){ { last[0], last[1] },
								    { row.step[0], row.step[1] },
								    last[0],
								    ROW_LANES });
	memcpy(row.output + done, last[0], rest);
}

/* One input's elements for several short rows, laid end to end. */
struct batch {
	const uint8_t *source;
	size_t count;
	uint8_t bytes[BATCH_SIZE];
};

/* An input that is the same for each row, such as a factor for each channel, is gathered once. */
static const uint8_t *gather(struct batch *batch, const uint8_t *source, size_t count,
			     ptrdiff_t row_stride, size_t size, size_t step)
{
	if (step && row_stride == (ptrdiff_t)size)
		return source;
	if (source == batch->source && count <= batch->count)
		return batch->bytes;

	for (size_t i = 0; i < size; i++)
		for (size_t row = 0; row < count; row++)
			batch->bytes[row * size + i] = source[row * row_stride + i * step];
	batch->source = source;
	batch->count = count;
	return batch->bytes;
}

/* The walk gives up its innermost outer axis, along which rows are batched. */
static void run_short_rows(const struct op_call *call, struct walk *walk)
{
	const struct walk_axis rows = walk->outer[--walk->outer_count];
	const size_t size = walk->row.size, most = BATCH_SIZE / size / ROW_LANES * ROW_LANES;
	struct binary_row row = { .step = { 1, 1 }, .output = call->outputs[0] };
	struct batch batches[2] = { 0 };

	do {
		for (size_t first = 0; first < rows.size; first += most, row.output += row.size) {
			size_t count = MIN(rows.size - first, most);

			for (int i = 0; i < 2; i++)
				row.input[i] =
					gather(&batches[i],
					       (const uint8_t *)op_input(call, i) +
						       walk->position[i] + first * rows.stride[i],
					       count, rows.stride[i], size, walk->row.stride[i]);
			row.size = count * size;
			combine_row(call, row);
		}
	} while (walk_next_row(walk) && !op_cancelled(call));
}

static void run_vectors(const struct op_call *call, struct walk *walk)
{
	struct binary_row row = {
		.step = { walk->row.stride[0], walk->row.stride[1] },
		.output = call->outputs[0],
		.size = walk->row.size,
	};

	if (row.size < ROW_LANES && walk->outer_count) {
		run_short_rows(call, walk);
		return;
	}
	do {
		for (int i = 0; i < 2; i++)
			row.input[i] = (const uint8_t *)op_input(call, i) + walk->position[i];
		combine_row(call, row);
		row.output += row.size;
	} while (walk_next_row(walk) && !op_cancelled(call));
}

static float combine_float(enum op_kind kind, float a, float b)
{
	switch (kind) {
	case OP_MAXIMUM:
		return MAX(a, b);
	case OP_MINIMUM:
		return MIN(a, b);
	case OP_MUL:
		return a * b;
	case OP_PRELU:
		return a < 0 ? a * b : a;
	case OP_SQUARED_DIFFERENCE:
		return (a - b) * (a - b);
	case OP_SUB:
		return a - b;
	default:
		return a + b;
	}
}

static void run_float(const struct op_call *call, struct walk *walk)
{
	float low = activation_low(binary_activation(call->op));
	float high = activation_high(binary_activation(call->op));
	const void *a = op_input(call, 0), *b = op_input(call, 1);
	size_t done = 0;

	do {
		for (size_t i = 0; i < walk->row.size; i++) {
			float result = combine_float(call->op->kind,
						     load_float(a, walk_position(walk, 0, i)),
						     load_float(b, walk_position(walk, 1, i)));

			store_float(call->outputs[0], done++, clamp_float(result, low, high));
		}
	} while (walk_next_row(walk) && !op_cancelled(call));
}

static int run(const struct op_call *call)
{
	const struct op *op = call->op;
	struct walk walk = broadcast_walk(&op->inputs[0], &op->inputs[1], op->outputs);

	if (operand_is_float(op->outputs))
		run_float(call, &walk);
	else if (call->fast && call->fast->rows)
		run_vectors(call, &walk);
	else
		run_8bit(call, &walk);
	return 0;
}

const struct op_class binary_class = {
	.check = check,
	.state_bytes = sizeof(struct binary),
	.prepare = prepare,
	.run = run,
};
