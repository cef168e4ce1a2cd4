// SPDX-License-Identifier: MIT
#include "random_graph.h"

#include "base/util.h"
#include "fixture.h"
#include "support/random.h"

#define MAX_TENSORS 128
#define MAX_RANK 5
#define MAX_ELEMENTS 20000

struct maker {
	struct ir_graph *graph;
	uint64_t seed;
	int32_t made[MAX_TENSORS];
	bool is_read[MAX_TENSORS];
	int count;
};

static int draw(struct maker *maker, int low, int high)
{
	return random_between(&maker->seed, low, high);
}

static struct ir_tensor described(const struct maker *maker, int32_t tensor)
{
	struct ir_tensor description = maker->graph->tensors[tensor];

	description.data = NULL;
	return description;
}

static int32_t add(struct maker *maker, const struct ir_tensor *tensor)
{
	return ir_add_tensor(maker->graph, tensor, NULL);
}

static int32_t constant_like(struct maker *maker, struct ir_tensor tensor)
{
	void *data = ir_alloc(maker->graph, ir_tensor_bytes(&tensor), 1);

	if (tensor.type != NEUTRON_TYPE_FLOAT32)
		random_fill(&maker->seed, data, ir_tensor_bytes(&tensor));
	tensor.data = data;
	return add(maker, &tensor);
}

/* Sizes with many factors, so that reshaping has a choice. */
static void draw_shape(struct maker *maker, struct ir_tensor *tensor, size_t elements)
{
	tensor->rank = draw(maker, 1, draw(maker, 0, 3) ? 4 : MAX_RANK);
	for (uint32_t axis = 0; axis < tensor->rank; axis++)
		tensor->shape[axis] = 1;
	for (size_t factor = 2; elements > 1; factor++)
		for (; elements % factor == 0; elements /= factor)
			tensor->shape[draw(maker, 0, (int)tensor->rank - 1)] *= (int32_t)factor;
}

static int32_t reshape(struct maker *maker, int32_t input)
{
	struct ir_tensor result = described(maker, input);
	int32_t output, shape;

	draw_shape(maker, &result, ir_tensor_elements(&result));
	shape = add_integers(maker->graph, result.shape, result.rank);
	output = add(maker, &result);
	add_node(maker->graph, IR_RESHAPE, LIST(input, shape), &output, 1);
	return output;
}

static int32_t transpose(struct maker *maker, int32_t input)
{
	int rank = (int)maker->graph->tensors[input].rank;
	int32_t order[MAX_RANK] = { 0 };

	for (int axis = 1; axis < rank; axis++) {
		int other = draw(maker, 0, axis);

		order[axis] = order[other];
		order[other] = axis;
	}
	return add_transposition(maker->graph, input, order, rank);
}

static int32_t slice(struct maker *maker, int32_t input)
{
	int32_t begin[MAX_RANK], end[MAX_RANK], strides[MAX_RANK], operands[4] = { input }, output;
	struct ir_tensor result = described(maker, input);

	for (uint32_t axis = 0; axis < result.rank; axis++) {
		int size = result.shape[axis], cut = draw(maker, 0, 2) == 0;
		int step = cut && draw(maker, 0, 2) == 0 ? 2 : 1;
		int first = cut ? draw(maker, 0, 1) * draw(maker, 0, size / 2) : 0;
		int last = cut ? draw(maker, MAX(first, size / 2), size - 1) : size - 1;
		bool backwards = draw(maker, 0, 7) == 0;

		begin[axis] = backwards ? last : first;
		end[axis] = backwards ? first - 1 - size : last + 1;
		strides[axis] = backwards ? -step : step;
		result.shape[axis] = (last - first) / step + 1;
	}
	operands[1] = add_integers(maker->graph, begin, result.rank);
	operands[2] = add_integers(maker->graph, end, result.rank);
	operands[3] = add_integers(maker->graph, strides, result.rank);
	output = add(maker, &result);
	add_node(maker->graph, IR_STRIDED_SLICE, operands, 4, &output, 1);
	return output;
}

static int32_t tile(struct maker *maker, int32_t input)
{
	struct ir_tensor result = described(maker, input);
	int32_t times[MAX_RANK] = { 1, 1, 1, 1, 1 }, output, operand;
	int axis = draw(maker, 0, (int)result.rank - 1);

	times[axis] = draw(maker, 2, 3);
	result.shape[axis] *= times[axis];
	operand = add_integers(maker->graph, times, result.rank);
	output = add(maker, &result);
	add_node(maker->graph, IR_TILE, LIST(input, operand), &output, 1);
	return output;
}

/* It keeps the type and the scale. */
static int32_t map_with(struct maker *maker, int32_t input, enum ir_op op)
{
	struct ir_tensor result = described(maker, input);
	int32_t output = add(maker, &result);

	add_node(maker->graph, op, &input, 1, &output, 1);
	return output;
}

static int32_t map(struct maker *maker, int32_t input)
{
	static const enum ir_op ops[] = { IR_RELU6, IR_RELU_N1_TO_1, IR_ABS, IR_RELU, IR_RELU };
	bool is_int8 = maker->graph->tensors[input].type == NEUTRON_TYPE_INT8;

	return map_with(maker, input, ops[draw(maker, 0, is_int8 ? 4 : 1)]);
}

/* A tensor that can stand beside @input: itself, a function of it, a constant, or an older one. */
static int32_t companion(struct maker *maker, int32_t input)
{
	const struct ir_tensor wanted = described(maker, input);
	int choice = draw(maker, 0, 5);

	for (int i = 0; choice > 3 && i < maker->count; i++) {
		const struct ir_tensor *older = &maker->graph->tensors[maker->made[i]];

		if (older->type == wanted.type && older->rank == wanted.rank &&
		    !memcmp(older->shape, wanted.shape, wanted.rank * sizeof(int32_t)))
			return maker->made[i];
	}
	if (choice < 2)
		return choice ? input : constant_like(maker, wanted);
	return map(maker, input);
}

static int32_t concatenate(struct maker *maker, int32_t input)
{
	struct ir_tensor result = described(maker, input);
	int count = draw(maker, 2, 3),
	    axis = draw(maker, 0, 1) * draw(maker, 0, (int)result.rank - 1);
	int32_t parts[3], output;

	for (int i = 0, own = draw(maker, 0, count - 1); i < count; i++)
		parts[i] = i == own ? input : companion(maker, input);
	result.shape[axis] *= count;
	output = add(maker, &result);
	add_node(maker->graph, IR_CONCATENATION, parts, count, &output, 1)->options.axis = axis;
	return output;
}

static int32_t split(struct maker *maker, int32_t input)
{
	struct ir_tensor result = described(maker, input);
	int32_t axis = draw(maker, 0, (int)result.rank - 1), outputs[2], operand;

	if (result.shape[axis] % 2)
		return slice(maker, input);
	result.shape[axis] /= 2;
	operand = add_integers(maker->graph, &axis, 1);
	for (int i = 0; i < 2; i++)
		outputs[i] = add(maker, &result);
	add_node(maker->graph, IR_SPLIT, LIST(operand, input), outputs, 2)->options.num_splits = 2;
	maker->made[maker->count++] = outputs[0];
	return outputs[1];
}

static void insert_axis(struct ir_tensor *tensor, int axis, int32_t size)
{
	memmove(&tensor->shape[axis + 1], &tensor->shape[axis],
		(tensor->rank++ - axis) * sizeof(int32_t));
	tensor->shape[axis] = size;
}

static int32_t pack(struct maker *maker, int32_t input)
{
	struct ir_tensor result = described(maker, input);
	int32_t axis = draw(maker, 0, (int)result.rank), other, output;
	struct ir_node *node;

	if (result.rank == MAX_RANK)
		return reshape(maker, input);
	other = companion(maker, input);
	insert_axis(&result, axis, 2);
	output = add(maker, &result);
	node = add_node(maker->graph, IR_PACK, LIST(other, input), &output, 1);
	node->options.axis = axis;
	node->options.count = 2;
	return output;
}

static int32_t broadcast(struct maker *maker, int32_t input)
{
	struct ir_tensor result = described(maker, input);
	int32_t output, shape;

	for (uint32_t axis = 0; axis < result.rank; axis++)
		if (result.shape[axis] == 1)
			result.shape[axis] = draw(maker, 1, 2);
	shape = add_integers(maker->graph, result.shape, result.rank);
	output = add(maker, &result);
	add_node(maker->graph, IR_BROADCAST_TO, LIST(input, shape), &output, 1);
	return output;
}

/* Cut an axis in three, of which any may be empty, and join the parts in another order. */
static int32_t rotate(struct maker *maker, int32_t input)
{
	struct ir_tensor result = described(maker, input), part = result;
	int32_t axis = draw(maker, 0, (int)result.rank - 1), sizes[3], parts[3], operands[2],
		output;

	sizes[0] = draw(maker, 0, result.shape[axis]);
	sizes[1] = draw(maker, 0, result.shape[axis] - sizes[0]);
	sizes[2] = result.shape[axis] - sizes[0] - sizes[1];
	for (int i = 0; i < 3; i++) {
		part.shape[axis] = sizes[i];
		parts[i] = add(maker, &part);
	}
	operands[0] = add_integers(maker->graph, sizes, 3);
	operands[1] = add_integers(maker->graph, &axis, 1);
	add_node(maker->graph, IR_SPLIT_V, LIST(input, operands[0], operands[1]), parts, 3)
		->options.num_splits = 3;
	if (draw(maker, 0, 1))
		parts[2] = map_with(maker, parts[2], IR_RELU6);
	output = add(maker, &result);
	add_node(maker->graph, IR_CONCATENATION, LIST(parts[2], parts[0], parts[1]), &output, 1)
		->options.axis = axis;
	return output;
}

/* An operator that no recipe can stand for, and that writes its output in several goes. */
static int32_t pad(struct maker *maker, int32_t input)
{
	struct ir_tensor result = described(maker, input);
	int32_t margins[MAX_RANK][2] = { 0 }, output, operand;
	int axis = draw(maker, 0, (int)result.rank - 1);

	for (int side = 0; side < 2; side++)
		result.shape[axis] += margins[axis][side] = draw(maker, 0, 2);
	operand = add_tensor(maker->graph, NEUTRON_TYPE_INT32, LIST(result.rank, 2));
	maker->graph->tensors[operand].data = ir_copy(maker->graph, margins, sizeof(margins));
	output = add(maker, &result);
	add_node(maker->graph, IR_PAD, LIST(input, operand), &output, 1);
	return output;
}

static int32_t combine(struct maker *maker, int32_t input)
{
	static const enum ir_op ops[] = { IR_ADD, IR_SUB, IR_MUL, IR_MAXIMUM };
	struct ir_tensor result = described(maker, input), scalar = result;
	int32_t other, output;

	scalar.rank = 0;
	other = draw(maker, 0, 2) ? companion(maker, input) : constant_like(maker, scalar);
	output = add(maker, &result);
	add_node(maker->graph, ops[draw(maker, 0, ARRAY_SIZE(ops) - 1)], LIST(input, other),
		 &output, 1);
	return output;
}

/* All tensors of one type have one quantisation, so that any two can be joined. */
static int32_t add_of_type(struct maker *maker, enum neutron_type type,
			   const struct ir_tensor *like)
{
	int32_t tensor = add_tensor(maker->graph, type, like->shape, like->rank);

	if (type == NEUTRON_TYPE_UINT8)
		ok(ir_set_quantization(maker->graph, tensor, 1.0f / 16, 128, &error));
	return tensor;
}

static enum neutron_type draw_type(struct maker *maker)
{
	static const enum neutron_type types[] = { NEUTRON_TYPE_INT8, NEUTRON_TYPE_INT8,
						   NEUTRON_TYPE_UINT8, NEUTRON_TYPE_FLOAT32 };

	return types[draw(maker, 0, ARRAY_SIZE(types) - 1)];
}

static int32_t convert_to(struct maker *maker, int32_t input, enum neutron_type type)
{
	struct ir_tensor source = described(maker, input);
	int32_t output = add_of_type(maker, type, &source);

	add_node(maker->graph, type == NEUTRON_TYPE_FLOAT32 ? IR_DEQUANTIZE : IR_QUANTIZE, &input,
		 1, &output, 1);
	return output;
}

static int32_t convert(struct maker *maker, int32_t input)
{
	enum neutron_type type = draw_type(maker);

	return convert_to(maker, input,
			  type == maker->graph->tensors[input].type ? NEUTRON_TYPE_INT8 : type);
}

/* Mostly the newest tensor, so that chains form. */
static int32_t pick(struct maker *maker)
{
	int index = draw(maker, 0, 4) ? maker->count - 1 : draw(maker, 0, maker->count - 1);

	maker->is_read[index] = true;
	return maker->made[index];
}

static void add_step(struct maker *maker)
{
	static int32_t (*const steps[])(struct maker *, int32_t) = {
		slice,	     split,	  reshape, reshape,   transpose, transpose,
		map,	     map,	  combine, convert,   convert,	 tile,
		concatenate, concatenate, pack,	   broadcast, rotate,	 pad,
	};
	int32_t input = pick(maker), output;
	bool is_large = ir_tensor_elements(&maker->graph->tensors[input]) > MAX_ELEMENTS;

	output = steps[draw(maker, 0, is_large ? 1 : ARRAY_SIZE(steps) - 1)](maker, input);
	maker->made[maker->count++] = output;
}

void random_graph(struct ir_graph *graph, uint64_t seed)
{
	static const size_t sizes[] = { 1, 6, 48, 60, 96, 384, 720, 2304 };
	struct maker maker = { .graph = graph, .seed = seed };
	int32_t inputs[3], outputs[MAX_TENSORS], tensor;
	int input_count = draw(&maker, 1, 3), output_count = 0;

	for (int i = 0; i < input_count; i++) {
		struct ir_tensor shape = { 0 };

		draw_shape(&maker, &shape, sizes[draw(&maker, 0, ARRAY_SIZE(sizes) - 1)]);
		inputs[i] = maker.made[maker.count++] =
			add_of_type(&maker, draw_type(&maker), &shape);
	}
	for (int steps = draw(&maker, 0, 12); steps; steps--)
		add_step(&maker);
	tensor = pick(&maker);
	if (graph->tensors[tensor].type != NEUTRON_TYPE_INT8)
		tensor = convert_to(&maker, tensor, NEUTRON_TYPE_INT8);
	maker.made[maker.count++] = apply(graph, IR_RELU, NEUTRON_TYPE_INT8, &tensor, 1);
	for (int steps = draw(&maker, 0, 12); steps; steps--)
		add_step(&maker);

	for (int i = 0; i < maker.count; i++)
		if (!maker.is_read[i] || !draw(&maker, 0, 11))
			outputs[output_count++] = maker.made[i];
	/* A model may list one tensor as two of its outputs. */
	if (!draw(&maker, 0, 7))
		outputs[output_count++] = maker.made[maker.count - 1];
	set_interface(graph, inputs, input_count, outputs, output_count);
}
