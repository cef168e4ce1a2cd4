// SPDX-License-Identifier: MIT
/* A heap, and the operators that find the largest elements. */
#include "ops/host/ranking.h"

#include "ops/host/classes.h"
#include "ops/host/numbers.h"

static bool is_better(struct ranked a, struct ranked b)
{
	return a.key > b.key || (a.key == b.key && a.index < b.index);
}

static void sift_down(struct ranking *ranking, size_t place, struct ranked entry)
{
	struct ranked *heap = ranking->entries;

	for (size_t child; (child = 2 * place + 1) < ranking->count; place = child) {
		if (child + 1 < ranking->count && is_better(heap[child + 1], heap[child]))
			child++;
		if (!is_better(heap[child], entry))
			break;
		heap[place] = heap[child];
	}
	heap[place] = entry;
}

void ranking_start(struct ranking *ranking)
{
	for (size_t place = ranking->count / 2; place--;)
		sift_down(ranking, place, ranking->entries[place]);
}

uint32_t ranking_take(struct ranking *ranking)
{
	uint32_t best = ranking->entries[0].index;

	ranking->count--;
	sift_down(ranking, 0, ranking->entries[ranking->count]);
	return best;
}

static int check_types(const struct op_tensor *input, const struct op_tensor *indices,
		       struct neutron_error *error)
{
	if (!operand_is_float(input) && !operand_is_integer(input))
		return op_wrong_type(error, input);
	if (indices->type != NEUTRON_TYPE_INT16 && indices->type != NEUTRON_TYPE_INT32 &&
	    indices->type != NEUTRON_TYPE_INT64)
		return failure(error, -ENOTSUP, "the indices must be int16, int32 or int64");
	return 0;
}

static int check_arg(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *input = op->inputs;

	if (op->parameters.axis >= input->rank)
		return op_wrong_axis(error);
	if (op_elements(op->outputs) != op_elements(input) / input->shape[op->parameters.axis])
		return op_wrong_shape(error);
	return check_types(input, op->outputs, error);
}

/* The first of the largest of @size elements, or of the smallest if @inversion is -1. */
static inline size_t find_extreme(enum neutron_type type, const void *input, size_t first,
				  size_t stride, size_t size, int64_t inversion)
{
	int64_t best = load_key(type, input, first) ^ inversion;
	size_t found = 0;

	for (size_t i = 1; i < size; i++) {
		int64_t key = load_key(type, input, first + i * stride) ^ inversion;

		found = key > best ? i : found;
		best = MAX(key, best);
	}
	return found;
}

static int run_arg(const struct op_call *call)
{
	const struct op *op = call->op;
	const enum neutron_type type = op->inputs[0].type;
	size_t size = op->inputs[0].shape[op->parameters.axis];
	size_t stride = operand_stride(op->inputs, op->parameters.axis);
	size_t blocks = op_span(op->inputs, 0, op->parameters.axis), done = 0;
	int64_t inversion = op->kind == OP_ARG_MIN ? -1 : 0;
	const void *input = op_input(call, 0);

	for (size_t block = 0; block < blocks && !op_cancelled(call); block++) {
		for (size_t i = 0; i < stride; i++) {
			size_t first = block * size * stride + i, found;

			/* A segmenter's last step. A constant type leaves no test in the loop. */
			if (type == NEUTRON_TYPE_INT8)
				found = find_extreme(NEUTRON_TYPE_INT8, input, first, stride, size,
						     inversion);
			else if (type == NEUTRON_TYPE_UINT8)
				found = find_extreme(NEUTRON_TYPE_UINT8, input, first, stride, size,
						     inversion);
			else
				found = find_extreme(type, input, first, stride, size, inversion);
			store_integer(op->outputs[0].type, call->outputs[0], done++,
				      (int64_t)found);
		}
	}
	return 0;
}

const struct op_class arg_class = { .check = check_arg, .run = run_arg };

static int check_top(const struct op *op, struct neutron_error *error)
{
	const struct op_tensor *input = op->inputs, *values = op->outputs;
	int ret = op_check_same_type(op, error);

	if (ret)
		return ret;
	if (!input->rank || values->rank != input->rank ||
	    !operand_same_shape(values, &op->outputs[1]) ||
	    memcmp(values->shape, input->shape, (input->rank - 1) * sizeof(input->shape[0])) != 0 ||
	    operand_last_size(values) > operand_last_size(input))
		return op_wrong_shape(error);
	return check_types(input, &op->outputs[1], error);
}

static void measure_top(struct op_prepared *prepared)
{
	uint64_t bytes = (uint64_t)operand_last_size(prepared->op.inputs) * sizeof(struct ranked);

	prepared->scratch_bytes = MIN(bytes, PTRDIFF_MAX);
}

static int run_top(const struct op_call *call)
{
	const struct op *op = call->op;
	size_t size = operand_last_size(op->inputs), wanted = operand_last_size(op->outputs);
	size_t rows = op_elements(op->inputs) / size, bytes = neutron_type_size(op->inputs[0].type);
	const uint8_t *input = op_input(call, 0);
	uint8_t *values = call->outputs[0];

	for (size_t row = 0; row < rows && !op_cancelled(call); row++, input += size * bytes) {
		struct ranking ranking = { call->scratch, size };

		for (uint32_t i = 0; i < size; i++)
			ranking.entries[i] =
				(struct ranked){ load_key(op->inputs[0].type, input, i), i };
		ranking_start(&ranking);
		for (size_t i = row * wanted; i < (row + 1) * wanted; i++) {
			uint32_t index = ranking_take(&ranking);

			memcpy(values + i * bytes, input + index * bytes, bytes);
			store_integer(op->outputs[1].type, call->outputs[1], i, index);
		}
	}
	return 0;
}

const struct op_class top_class = { .check = check_top, .measure = measure_top, .run = run_top };
