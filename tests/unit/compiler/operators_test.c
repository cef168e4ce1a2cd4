// SPDX-License-Identifier: MIT
#include <errno.h>

#include "ir/bind.h"
#include "graphs.h"
#include "support/test.h"

enum {
	X,
	FILTER,
	BIAS,
	Y
};

/* A valid graph of one convolution, for the caller to spoil. */
static struct ir_graph *convolution(struct ir_graph *graph)
{
	static const int32_t zeros[4];

	add_tensor(graph, NEUTRON_TYPE_INT8, LIST(1, 4, 4, 2));
	add_tensor(graph, NEUTRON_TYPE_INT8, LIST(2, 1, 1, 2));
	add_integers(graph, zeros, 2);
	add_tensor(graph, NEUTRON_TYPE_INT8, LIST(1, 4, 4, 2));
	graph->tensors[FILTER].data = zeros;
	add_node(graph, IR_CONV_2D, LIST(X, FILTER, BIAS), LIST(Y));
	assert_null(operator_refusal(graph, graph->nodes));
	return graph;
}

static void assert_stays(struct ir_graph *graph, const char *cause)
{
	struct neutron_error reason;

	assert_refused(operator_check(graph, graph->nodes, &reason), -ENOTSUP, &reason, cause);
	assert_non_null(strstr(reason.message, operator_refusal(graph, graph->nodes)));
	ir_graph_free(graph);
}

static void test_tensor_constraints(void **state)
{
	struct ir_graph graph = { 0 };

	convolution(&graph)->tensors[X].type = NEUTRON_TYPE_FLOAT32;
	assert_stays(&graph, "must be int8");
	convolution(&graph)->tensors[Y].type = NEUTRON_TYPE_INT16;
	assert_stays(&graph, "must be int8");
	convolution(&graph)->tensors[FILTER].reason = "is sparse";
	assert_stays(&graph, "must be dense");
	convolution(&graph)->tensors[X].rank = 7;
	assert_stays(&graph, "at most 6 dimensions");
	convolution(&graph)->tensors[X].rank = 3;
	assert_stays(&graph, "must have 4 dimensions");
	convolution(&graph)->tensors[X].shape[0] = 0;
	assert_stays(&graph, "must not be empty");
	convolution(&graph)->tensors[X].data = "constant";
	assert_stays(&graph, "must not be a constant");
	convolution(&graph)->tensors[FILTER].data = NULL;
	assert_stays(&graph, "weights must be a quantised int8 or uint8 constant");
	convolution(&graph)->tensors[BIAS].type = NEUTRON_TYPE_FLOAT32;
	assert_stays(&graph, "bias, if any");
}

static void test_option_constraints(void **state)
{
	struct ir_graph graph = { 0 };

	convolution(&graph)->nodes->op = IR_OPAQUE;
	assert_stays(&graph, "does not have this operator");
	convolution(&graph)->nodes->options.activation = 4;
	assert_stays(&graph, "fused activation");
	convolution(&graph)->nodes->options.stride_h = 2;
	assert_stays(&graph, "valid instruction. Here ");
	convolution(&graph)->nodes->input_count = 1;
	assert_stays(&graph, "Here input 1 is missing.");
	convolution(&graph)->nodes->op = IR_FULLY_CONNECTED;
	graph.nodes->options.weights_format = 1;
	assert_stays(&graph, "shuffled");
	convolution(&graph)->nodes->op = IR_DEQUANTIZE;
	assert_stays(&graph, "the output float32");
	convolution(&graph)->nodes->op = IR_QUANTIZE;
	graph.tensors[Y].type = NEUTRON_TYPE_INT16;
	assert_stays(&graph, "the output int8 or uint8");
}

static void test_scales_for_each_channel(void **state)
{
	struct ir_quantization scales = { 2, 0, (float[]){ 0.5f, 0.25f }, (int32_t[]){ 0, 0 } };
	struct ir_graph graph = { 0 };
	struct ir_tensor filter;

	convolution(&graph)->tensors[FILTER].quantization = scales;
	assert_null(operator_refusal(&graph, graph.nodes));
	graph.tensors[FILTER].quantization.axis = 3;
	assert_stays(&graph, "one filter scale for each output channel");
	convolution(&graph)->tensors[X].quantization = scales;
	assert_stays(&graph, "one scale and zero point");
	scales.zero_points = (int32_t[]){ 0, 1 };
	filter = convolution(&graph)->tensors[FILTER];
	filter.quantization = scales;
	graph.nodes[0].inputs[1] = ir_add_tensor(&graph, &filter, NULL);
	assert_stays(&graph, "zero point");
}

/* A node on a tensor of 2 x 3 whose other inputs are all the given integers. */
static struct ir_graph *with_integers(struct ir_graph *graph, enum ir_op op, uint32_t input_count,
				      const int32_t *values, uint32_t count)
{
	int32_t x = add_tensor(graph, NEUTRON_TYPE_INT8, LIST(2, 3)),
		integers = add_integers(graph, values, count);

	apply(graph, op, NEUTRON_TYPE_INT8, (int32_t[]){ x, integers, integers, integers },
	      input_count);
	return graph;
}

static void test_integer_operands(void **state)
{
	struct ir_graph graph = { 0 };

	with_integers(&graph, IR_RESHAPE, 2, LIST(2, 3))->tensors[1].data = NULL;
	assert_stays(&graph, "must be constants of integers");
	assert_stays(with_integers(&graph, IR_MEAN, 2, LIST(-3)),
		     "axis -3 is outside a tensor of rank 2");
	assert_stays(with_integers(&graph, IR_PAD, 2, LIST(-1, 1, 0, 0)), "a padding is negative");
	assert_stays(with_integers(&graph, IR_PAD, 2, LIST(0, INT32_MAX, 0, 0)),
		     "would have size 2147483649");
	assert_stays(with_integers(&graph, IR_TRANSPOSE, 2, LIST(0)), "the permutation and");
	assert_stays(with_integers(&graph, IR_SLICE, 3, LIST(0, 0)),
		     "does not follow from the inputs");
	assert_stays(with_integers(&graph, IR_STRIDED_SLICE, 4, LIST(0, 0)), "a stride is 0");
	assert_stays(with_integers(&graph, IR_RELU, 2, LIST(0)), "too many inputs");

	with_integers(&graph, IR_TRANSPOSE, 2, LIST(0, 0, 1, 0))->tensors[1].type =
		NEUTRON_TYPE_INT64;
	graph.tensors[1].shape[0] = 2;
	assert_null(operator_refusal(&graph, graph.nodes));
	ir_graph_free(&graph);
}

static void test_concatenation(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t inputs[33] = { 0 };

	add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(1));
	add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(32));
	add_node(&graph, IR_CONCATENATION, inputs, 33, LIST(1));
	assert_non_null(strstr(operator_refusal(&graph, graph.nodes), "at most 32 inputs"));
	graph.nodes->input_count = 32;
	assert_null(operator_refusal(&graph, graph.nodes));
	graph.nodes->options.activation = IR_ACTIVATION_RELU;
	assert_stays(&graph, "it has a fused activation");
}

static void test_integer_operands_of_the_wrong_length(void **state)
{
	static const int32_t zeros[100];
	struct ir_graph graph = { 0 };

	assert_stays(with_integers(&graph, IR_MEAN, 2, zeros, 100), "the axes and");
	assert_stays(with_integers(&graph, IR_PAD, 2, zeros, 3), "the paddings and");
	assert_stays(with_integers(&graph, IR_SLICE, 3, zeros, 1), "the slice and");
	assert_stays(with_integers(&graph, IR_STRIDED_SLICE, 4, zeros, 3), "the slice and");
	assert_stays(with_integers(&graph, IR_SPLIT_V, 3, zeros, 2), "exactly one axis");

	convolution(&graph)->nodes->op = IR_RESIZE_BILINEAR;
	graph.nodes->inputs[1] = add_integers(&graph, zeros, 3);
	graph.nodes->input_count = 2;
	assert_stays(&graph, "the new size and");
}

/* The host binds a node without asking the NPU's constraints first. */
static void assert_not_bound(struct ir_graph *graph, int code, const char *cause)
{
	struct ir_binding binding;
	struct neutron_error error;

	assert_refused(ir_bind(graph, graph->nodes, &graph->arena, &binding, &error), code, &error,
		       cause);
	ir_graph_free(graph);
}

static void test_what_the_host_cannot_bind(void **state)
{
	struct ir_graph graph = { 0 };

	convolution(&graph)->tensors[FILTER].reason = "is sparse";
	assert_not_bound(&graph, -ENOTSUP, "is sparse");
	convolution(&graph)->tensors[Y].type = NEUTRON_TYPE_UNKNOWN;
	assert_not_bound(&graph, -ENOTSUP, "a type that is not supported");
	convolution(&graph)->nodes->output_count = 0;
	assert_not_bound(&graph, -EINVAL, "no output");
	convolution(&graph)->nodes->op = IR_FULLY_CONNECTED;
	graph.nodes->options.weights_format = 1;
	assert_not_bound(&graph, -ENOTSUP, "shuffled");
	with_integers(&graph, IR_MEAN, 2, LIST(0))->tensors[1].data = NULL;
	assert_not_bound(&graph, -ENOTSUP, "input 1 is not a constant of integers");
	with_integers(&graph, IR_CONCATENATION, 1, LIST(0))->nodes->options.activation = 1;
	assert_not_bound(&graph, -ENOTSUP, "fused activation");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_tensor_constraints),
		cmocka_unit_test(test_option_constraints),
		cmocka_unit_test(test_scales_for_each_channel),
		cmocka_unit_test(test_integer_operands),
		cmocka_unit_test(test_concatenation),
		cmocka_unit_test(test_integer_operands_of_the_wrong_length),
		cmocka_unit_test(test_what_the_host_cannot_bind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
