// SPDX-License-Identifier: MIT
/* The shapes here are NumPy's and TensorFlow's for the same call. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "compiler/graphs.h"
#include "format/tflite.h"
#include "ir/bind.h"
#include "ir/fold.h"
#include "support/random.h"
#include "support/test.h"

struct example {
	enum ir_op op;
	/* Operands: "2x3" is a float tensor, "i2x3" a computed int32 one, and "=2,3" a constant. */
	const char *inputs;
	const char *outputs; /* their shapes, with "s" for a scalar; or "!" and part of a reason */
	struct ir_options options;
};

static const struct ir_list flatten = { 2, { -1, 4 } }, all_axes, last_axis = { 1, { -1 } };

/* clang-format off */
static const struct example examples[] = {
	{ IR_ADD, "2x1x4 3x1", "2x3x4", { 0 } },
	{ IR_ADD, "0x4 1x4", "0x4", { 0 } },
	{ IR_ADD, "2x3 3x2", "!do not broadcast", { 0 } },
	{ IR_ARG_MAX, "2x3x4 =-2", "2x4", { 0 } },
	{ IR_AVERAGE_POOL_2D, "1x7x9x2", "1x3x4x2",
	  { .padding = IR_PADDING_VALID, .stride_h = 2, .stride_w = 2, .filter_h = 3,
	    .filter_w = 3 } },
	{ IR_AVERAGE_POOL_2D, "1x7x9x2", "!a stride is not positive", { 0 } },
	{ IR_BATCH_MATMUL, "5x1x2x3 4x3x6", "5x4x2x6", { 0 } },
	{ IR_BATCH_MATMUL, "3x2 6x3", "2x6", { .adj_x = 1, .adj_y = 1 } },
	{ IR_BATCH_TO_SPACE_ND, "12x2x3x1 =2,3 =1,0,0,2", "2x3x7x1", { 0 } },
	{ IR_CONCATENATION, "2x3 2x0 2x5", "2x8", { .axis = -1 } },
	{ IR_CONCATENATION, "2x3 2", "!differ in rank", { .axis = 1 } },
	{ IR_CONV_2D, "1x9x8x3 5x3x3x3", "1x5x3x5",
	  { .stride_h = 2, .stride_w = 3, .dilation_h = 1, .dilation_w = 1 } },
	{ IR_DEPTHWISE_CONV_2D, "1x9x8x3 1x3x3x6", "1x5x6x6",
	  { .padding = IR_PADDING_VALID, .stride_h = 1, .stride_w = 1, .dilation_h = 2,
	    .dilation_w = 1 } },
	{ IR_DEPTH_TO_SPACE, "1x2x3x18", "1x6x9x2", { .block_size = 3 } },
	{ IR_DEPTH_TO_SPACE, "1x2x3x18", "!block size", { 0 } },
	{ IR_EXPAND_DIMS, "2x3 =-1", "2x3x1", { 0 } },
	{ IR_EXPAND_DIMS, "1x1x1x1x1x1x1x1 =0", "!has rank 9", { 0 } },
	{ IR_FILL, "=2,3 s", "2x3", { 0 } },
	{ IR_FILL, "=65536,65536 s", "!over the limit", { 0 } },
	{ IR_FULLY_CONNECTED, "2x3x4 5x6", "4x5", { 0 } },
	{ IR_FULLY_CONNECTED, "2x3x4 5x4", "2x3x5", { .keep_num_dims = 1 } },
	{ IR_FULLY_CONNECTED, "1x3 5x4", "!the weights and", { 0 } },
	{ IR_GATHER, "2x3x4 i2x5", "2x3x5", { .axis = 2, .batch_dims = 1 } },
	{ IR_GATHER, "2x3x4 i5x6", "2x5x6x4", { .axis = 1 } },
	{ IR_GATHER_ND, "2x3x4 i5x6x2", "5x6x4", { 0 } },
	{ IR_MEAN, "2x3x4 =-1,2,0", "3", { 0 } },
	{ IR_MIRROR_PAD, "3x4 =1,2,0,3", "6x7", { 0 } },
	{ IR_PACK, "2x3 2x3", "2x3x2", { .axis = -1 } },
	{ IR_RESHAPE, "2x3x4 =3,-1", "3x8", { 0 } },
	{ IR_RESHAPE, "2x3x4", "6x4", { .list = &flatten } },
	{ IR_RESHAPE, "2x3x4 =5,-1", "!the new shape and", { 0 } },
	{ IR_RESIZE_BILINEAR, "1x2x3x4 =5,6", "1x5x6x4", { 0 } },
	{ IR_SLICE, "4x5 =1,2 =-1,0", "3x0", { 0 } },
	{ IR_SLICE, "4x5 i2 =2,3", "2x3", { 0 } },
	{ IR_SLICE, "4x5 i2 =2,-1", "!depends on the data", { 0 } },
	{ IR_SLICE, "4x5 =3,0 =2,1", "!outside its input", { 0 } },
	{ IR_SPACE_TO_BATCH_ND, "2x5x1 =3 =1,0", "6x2x1", { 0 } },
	{ IR_SPACE_TO_DEPTH, "1x4x6x3", "1x2x3x12", { .block_size = 2 } },
	{ IR_SPLIT, "=-1 2x6", "2x2 2x2 2x2", { 0 } },
	{ IR_SPLIT_V, "2x6 =1,-1,0 =1", "2x1 2x5 2x0", { 0 } },
	{ IR_SQUEEZE, "1x3x1", "3", { .list = &all_axes } },
	{ IR_SQUEEZE, "1x3x1", "1x3", { .list = &last_axis } },
	/* x[1:, ::-2], x[..., 1], x[None, 0, ..., None] and x[3:1] */
	{ IR_STRIDED_SLICE, "4x5x6 =1,0 =0,0 =1,-2", "3x3x6", { .begin_mask = 2, .end_mask = 3 } },
	{ IR_STRIDED_SLICE, "4x5x6 =0,1 =0,2 =1,1", "4x5",
	  { .ellipsis_mask = 1, .shrink_axis_mask = 2 } },
	{ IR_STRIDED_SLICE, "4x5x6 =0,0,0,0 =0,1,0,0 =1,1,1,1", "1x5x6x1",
	  { .new_axis_mask = 9, .shrink_axis_mask = 2, .ellipsis_mask = 4 } },
	{ IR_STRIDED_SLICE, "4x5 =3 =1 =1", "0x5", { 0 } },
	{ IR_SUM, "2x3x4 =1", "2x1x4", { .keep_dims = 1 } },
	{ IR_TILE, "2x3 =2,0", "4x0", { 0 } },
	{ IR_TOPK_V2, "2x9 =4", "2x4 2x4", { 0 } },
	{ IR_TRANSPOSE, "2x3x4 =2,0,-2", "4x2x3", { 0 } },
	{ IR_UNPACK, "3x2", "3 3", { .axis = 1 } },
	{ IR_UNPACK, "3x2", "!too few outputs", { 0 } },
};
/* clang-format on */

/* Returns what follows the operand. */
static const char *add_operand(struct ir_graph *graph, const char *text)
{
	char kind = strchr("=is", *text) ? *text++ : 'f', *end = (char *)text;
	int32_t numbers[IR_MAX_RANK];
	uint32_t count = 0;

	while (kind != 's' && (!count || (*end && *end != ' ' && end++)))
		numbers[count++] = (int32_t)strtol(end, &end, 10);
	if (kind == '=')
		add_integers(graph, numbers, count);
	else
		add_tensor(graph, kind == 'i' ? NEUTRON_TYPE_INT32 : NEUTRON_TYPE_FLOAT32, numbers,
			   count);
	return end + (*end == ' ');
}

/* The outputs are scalars, as a converter leaves them when it knows nothing. */
static struct ir_node *build(struct ir_graph *graph, const struct example *example)
{
	int32_t indices[] = { 0, 1, 2, 3, 4, 5, 6, 7 };
	uint32_t inputs, outputs = 1;
	struct ir_node *node;

	for (const char *text = example->inputs; *text;)
		text = add_operand(graph, text);
	inputs = graph->tensor_count;
	for (const char *text = example->outputs; *example->outputs != '!' && *text; text++)
		outputs += *text == ' ';
	for (uint32_t i = 0; i < outputs; i++)
		add_operand(graph, "s");
	node = add_node(graph, example->op, indices, inputs, indices + inputs, outputs);
	node->options = example->options;
	return node;
}

static void test_examples(void **state)
{
	for (const struct example *e = examples; e < examples + ARRAY_SIZE(examples); e++) {
		struct ir_graph graph = { 0 };
		struct ir_node *node = build(&graph, e);
		struct ir_binding binding;
		struct neutron_error error;
		char shapes[100], *next = shapes;

		if (ir_infer_shapes(&graph, node) == (*e->outputs == '!'))
			fail_msg("%s of %s should give %s", node->name, e->inputs, e->outputs);
		for (uint32_t i = 0; i < node->output_count; i++) {
			const struct ir_tensor *output = ir_output(&graph, node, i);

			for (uint32_t axis = 0; axis < output->rank; axis++)
				next += sprintf(next, "%c%d", axis ? 'x' : ' ',
						output->shape[axis]);
		}
		if (*e->outputs != '!') {
			assert_string_equal(shapes + 1, e->outputs);
		} else {
			assert_true(ir_bind(&graph, node, &graph.arena, &binding, &error) < 0);
			if (!strstr(error.message, e->outputs + 1))
				fail_msg("%s of %s: %s", node->name, e->inputs, error.message);
		}
		ir_graph_free(&graph);
	}
}

static void test_binding_refuses_a_shape_that_does_not_follow(void **state)
{
	struct ir_graph graph = { 0 };
	struct ir_node *node = build(&graph, &examples[0]);
	struct ir_binding binding;
	struct neutron_error error;

	assert_refused(ir_bind(&graph, node, &graph.arena, &binding, &error), -EINVAL, &error,
		       "the shape of output 0 does not follow");
	assert_true(ir_infer_shapes(&graph, node));
	assert_ok(ir_bind(&graph, node, &graph.arena, &binding, &error), &error);
	assert_int_equal(binding.op.kind, OP_ADD);
	ir_graph_free(&graph);
}

static void test_each_row_has_the_schemas_code(void **state)
{
	for (enum ir_op op = IR_NEUTRON_GRAPH + 1; op < IR_OP_COUNT; op++) {
		const struct ir_operator *row = ir_operator(op);

		assert_non_null(row->rule);
		if (row->builtin_code != TFLITE_BUILTIN_CUSTOM)
			assert_string_equal(tflite_builtin_name(row->builtin_code), row->name);
	}
}

static int32_t awkward_number(uint64_t *seed)
{
	static const int32_t numbers[] = {
		INT32_MIN, -65536, -2, -1, 0, 1, 2, 3, 65536, INT32_MAX
	};

	return numbers[random_between(seed, 0, ARRAY_SIZE(numbers) - 1)];
}

static void spoil(struct ir_graph *graph, struct ir_node *node, uint64_t *seed)
{
	int32_t number = awkward_number(seed);
	struct ir_tensor *tensor = &graph->tensors[random_between(seed, 0, node->input_count - 1)];
	int option = random_between(seed, 0, offsetof(struct ir_options, alpha) / 4 - 1);

	if (tensor->data)
		((int32_t *)tensor->data)[random_between(seed, 0, tensor->shape[0] - 1)] = number;
	else if (random_between(seed, 0, 3))
		memcpy((char *)&node->options + option * sizeof(number), &number, sizeof(number));
	else
		node->op = random_between(seed, 0, IR_OP_COUNT - 1);
}

/* The sanitisers watch the rules, and whatever they let through must be safe to run. */
static void test_spoilt_examples_are_refused_or_run(void **state)
{
	size_t runs = 0, refusals = 0;

	for (uint64_t round = 0; round < 20000; round++) {
		struct fold_budget budget = { 1 << 16, 1 << 16 };
		struct ir_graph graph = { 0 };
		struct ir_node *node = build(&graph, &examples[round % ARRAY_SIZE(examples)]);
		uint64_t seed = round;

		for (int i = random_between(&seed, 1, 3); i; i--)
			spoil(&graph, node, &seed);
		for (uint32_t i = 0; i < node->input_count; i++)
			graph.tensors[i].data =
				graph.tensors[i].data ?:
					ir_alloc(&graph, ir_tensor_bytes(&graph.tensors[i]), 1);
		if (ir_infer_shapes(&graph, node) && ir_fold(&graph, node, &budget, NULL) == 1)
			runs++;
		else
			refusals++;
		ir_graph_free(&graph);
	}
	assert_true(runs > 2000 && refusals > 2000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_examples),
		cmocka_unit_test(test_binding_refuses_a_shape_that_does_not_follow),
		cmocka_unit_test(test_each_row_has_the_schemas_code),
		cmocka_unit_test(test_spoilt_examples_are_refused_or_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
