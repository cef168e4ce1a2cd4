// SPDX-License-Identifier: MIT
/*
 * Random networks with host operators between their graphs. Compiling must not change what they
 * compute when each node runs alone, on tensors that share no memory.
 */
#include <stdlib.h>

#include "base/util.h"
#include "ir/bind.h"
#include "graphs.h"
#include "support/random.h"
#include "support/test.h"

#define SIDE 4
#define MAX_BLOCKS 30

/* Each block turns tensors of SIDE x SIDE into another. */
struct network {
	struct ir_graph graph;
	uint64_t seed;
	int32_t values[MAX_BLOCKS + 2];
	int count;
};

static int32_t pick(struct network *net)
{
	int oldest = random_between(&net->seed, 0, 2) ? MAX(net->count - 2, 0) : 0;

	return net->values[random_between(&net->seed, oldest, net->count - 1)];
}

static int32_t through_the_host(struct ir_graph *graph, int32_t a, int32_t b)
{
	int32_t x = apply(graph, IR_DEQUANTIZE, NEUTRON_TYPE_FLOAT32, &a, 1);
	int32_t y = apply(graph, IR_DEQUANTIZE, NEUTRON_TYPE_FLOAT32, &b, 1);
	int32_t difference = apply(graph, IR_SUB, NEUTRON_TYPE_FLOAT32, LIST(x, y));

	return apply(graph, IR_QUANTIZE, NEUTRON_TYPE_INT8, &difference, 1);
}

static int32_t swap_halves(struct ir_graph *graph, int32_t x)
{
	int32_t halves[2], axis = add_integers(graph, LIST(0));
	int32_t result = add_tensor(graph, NEUTRON_TYPE_INT8, LIST(SIDE, SIDE));

	for (int i = 0; i < 2; i++)
		halves[i] = add_tensor(graph, NEUTRON_TYPE_INT8, LIST(SIDE / 2, SIDE));
	add_node(graph, IR_SPLIT, LIST(axis, x), halves, 2)->options.num_splits = 2;
	add_node(graph, IR_CONCATENATION, LIST(halves[1], halves[0]), &result, 1);
	return result;
}

static int32_t add_constant(struct network *net, int32_t x)
{
	int32_t constant = add_tensor(&net->graph, NEUTRON_TYPE_INT8, LIST(SIDE));
	void *data = ir_alloc(&net->graph, SIDE, 1);

	random_fill(&net->seed, data, SIDE);
	net->graph.tensors[constant].data = data;
	return apply(&net->graph, IR_ADD, NEUTRON_TYPE_INT8, LIST(x, constant));
}

static int32_t add_block(struct network *net)
{
	struct ir_graph *graph = &net->graph;
	int32_t a = pick(net), b = pick(net), permutation;

	switch (random_between(&net->seed, 0, 5)) {
	case 0:
		return through_the_host(graph, a, b);
	case 1:
		return swap_halves(graph, a);
	case 2:
		return add_constant(net, a);
	case 3:
		return apply(graph, IR_RESHAPE, NEUTRON_TYPE_INT8, &a, 1);
	case 4:
		permutation = add_integers(graph, LIST(1, 0));
		return apply(graph, IR_TRANSPOSE, NEUTRON_TYPE_INT8, LIST(a, permutation));
	default:
		return apply(graph, IR_ADD, NEUTRON_TYPE_INT8, LIST(a, b));
	}
}

static void draw_network(struct network *net)
{
	int blocks = random_between(&net->seed, 4, MAX_BLOCKS);
	int32_t outputs[4];

	for (net->count = 0; net->count < 2; net->count++)
		net->values[net->count] =
			add_tensor(&net->graph, NEUTRON_TYPE_INT8, LIST(SIDE, SIDE));
	for (; net->count < blocks + 2; net->count++)
		net->values[net->count] = add_block(net);
	outputs[0] = net->values[net->count - 1];
	for (size_t i = 1; i < ARRAY_SIZE(outputs); i++)
		outputs[i] = net->values[random_between(&net->seed, 0, net->count - 1)];
	set_interface(&net->graph, net->values, 2, outputs, ARRAY_SIZE(outputs));
}

static void run_node(struct ir_graph *graph, const struct ir_node *node, void *const *data)
{
	const void **inputs = ir_alloc(graph, node->input_count, sizeof(*inputs));
	void **outputs = ir_alloc(graph, node->output_count, sizeof(*outputs));
	struct ir_binding binding;
	struct neutron_error error;

	assert_ok(ir_bind(graph, node, &graph->arena, &binding, &error), &error);
	for (uint32_t i = 0; i < binding.op.input_count; i++)
		inputs[i] = data[binding.inputs[i]];
	for (uint32_t i = 0; i < binding.op.output_count; i++)
		outputs[i] = data[binding.outputs[i]];
	assert_ok(op_evaluate(&binding.op, inputs, outputs, &error), &error);
}

static void run_node_by_node(struct ir_graph *graph, int8_t inputs[2][SIDE * SIDE],
			     int8_t outputs[4][SIDE * SIDE])
{
	void **data = ir_alloc(graph, graph->tensor_count, sizeof(*data));

	for (uint32_t i = 0; i < graph->tensor_count; i++)
		data[i] =
			i < 2 ? inputs[i] : ir_alloc(graph, ir_tensor_bytes(&graph->tensors[i]), 1);
	for (uint32_t n = 0; n < graph->node_count; n++)
		run_node(graph, &graph->nodes[n], data);
	for (uint32_t i = 0; i < graph->output_count; i++)
		memcpy(outputs[i], data[graph->outputs[i]], sizeof(outputs[i]));
}

static void test_compiling_keeps_the_result(void **state)
{
	uint32_t most_graphs = 0;

	for (uint64_t round = 0; round < 200; round++) {
		struct compile_options options = { .min_ops_per_graph = round % 3,
						   .profile = round % 2 };
		int8_t inputs[2][SIDE * SIDE], expected[4][SIDE * SIDE];
		struct network net = { .seed = round };
		struct compile_result result;
		struct neutron_error error;
		size_t output_bytes;
		void *outputs;

		draw_network(&net);
		random_fill(&net.seed, inputs, sizeof(inputs));
		run_node_by_node(&net.graph, inputs, expected);
		assert_ok(compile_graph(&net.graph, &options, &result, &error), &error);
		outputs =
			run_on_sim(result.data, result.size, inputs, sizeof(inputs), &output_bytes);
		assert_int_equal(output_bytes, sizeof(expected));
		if (memcmp(outputs, expected, sizeof(expected)) != 0)
			fail_msg("the network of seed %d computes something else", (int)round);
		most_graphs = MAX(most_graphs, result.report.graph_count);
		free(outputs);
		compile_result_free(&result);
		ir_graph_free(&net.graph);
	}
	assert_true(most_graphs >= 5);
}

#define BYTES(...) ((int8_t[]){ __VA_ARGS__ }), sizeof((int8_t[]){ __VA_ARGS__ })

/* With one graph of @delegated nodes. Frees @graph. */
static void assert_computes(struct ir_graph *graph, uint32_t delegated, const int8_t *inputs,
			    size_t input_bytes, const int8_t *expected, size_t expected_bytes)
{
	struct compile_result result;
	struct neutron_error error;
	void *outputs;
	size_t size;

	assert_ok(compile_graph(graph, NULL, &result, &error), &error);
	outputs = run_on_sim(result.data, result.size, inputs, input_bytes, &size);
	assert_int_equal(size, expected_bytes);
	assert_memory_equal(outputs, expected, size);
	assert_int_equal(result.report.graph_count, 1);
	assert_int_equal(result.report.graphs[0].node_count, delegated);
	free(outputs);
	compile_result_free(&result);
	ir_graph_free(graph);
}

static void test_split_v_squeeze_and_expand_dims(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t x = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(2, 3));
	int32_t narrow = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(2, 1));
	int32_t wide = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(2, 2));
	int32_t squeezed = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(2));
	int32_t expanded = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(2, 2, 1));
	int32_t sizes = add_integers(&graph, LIST(1, -1)),
		last_axis = add_integers(&graph, LIST(-1));

	add_node(&graph, IR_SPLIT_V, LIST(x, sizes, last_axis), LIST(narrow, wide));
	add_node(&graph, IR_SQUEEZE, &narrow, 1, &squeezed, 1);
	add_node(&graph, IR_EXPAND_DIMS, LIST(wide, last_axis), &expanded, 1);
	set_interface(&graph, &x, 1, LIST(squeezed, expanded));
	assert_computes(&graph, 3, BYTES(1, 2, 3, 4, 5, 6), BYTES(1, 4, 2, 3, 5, 6));
}

/* A file cannot tell an empty constant, such as a scalar's shape, from a tensor without a value. */
static void test_empty_lists_of_axes_and_sizes(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t x = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(1, 1));
	int32_t none = add_tensor(&graph, NEUTRON_TYPE_INT32, LIST(0));
	int32_t scalar = add_tensor(&graph, NEUTRON_TYPE_INT8, &x, 0);
	int32_t mean = apply(&graph, IR_MEAN, NEUTRON_TYPE_INT8, LIST(x, none)), sum;

	add_node(&graph, IR_RESHAPE, LIST(mean, none), &scalar, 1);
	sum = apply(&graph, IR_ADD, NEUTRON_TYPE_INT8, LIST(scalar, scalar));
	set_interface(&graph, &x, 1, &sum, 1);
	assert_computes(&graph, 3, BYTES(-21), BYTES(-42));
}

static void test_constants_as_operands_and_as_outputs(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t x = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(2));
	int32_t constant = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(2));
	int32_t doubled = apply(&graph, IR_ADD, NEUTRON_TYPE_INT8, LIST(constant, constant));
	int32_t difference = apply(&graph, IR_SUB, NEUTRON_TYPE_INT8, LIST(constant, x));
	int32_t sum = apply(&graph, IR_ADD, NEUTRON_TYPE_INT8, LIST(doubled, difference));

	graph.tensors[constant].data = (const int8_t[]){ 10, -20 };
	set_interface(&graph, &x, 1, LIST(sum, constant, doubled));
	assert_computes(&graph, 2, BYTES(1, 2), BYTES(29, -62, 10, -20, 20, -40));
}

static void test_a_batch_through_a_convolution_without_bias(void **state)
{
	struct ir_graph graph = { 0 };
	int32_t x = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(2, 1, 1, 2));
	int32_t filter = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(2, 1, 1, 2));
	int32_t y = apply(&graph, IR_CONV_2D, NEUTRON_TYPE_INT8, LIST(x, filter, IR_NONE));
	int32_t z = apply(&graph, IR_CONV_2D, NEUTRON_TYPE_INT8, LIST(y, filter));

	/* The sum and the difference of the two channels. */
	graph.tensors[filter].data = (const int8_t[]){ 16, 16, 16, -16 };
	set_interface(&graph, &x, 1, LIST(y, z));
	assert_computes(&graph, 2, BYTES(5, 3, -7, 2), BYTES(8, 2, -5, -9, 10, 6, -14, 4));
}

#define MAX_BRANCHES 600

/* Branch N doubles input N, or else the only one. Joined, the output is their maximum. */
struct fan {
	uint32_t branches;
	bool share_input, joined;
	uint32_t min_ops_per_graph;
	struct {
		uint32_t nodes, inputs, outputs;
	} graphs[4];
};

static void draw_fan(struct ir_graph *graph, const struct fan *fan)
{
	int32_t inputs[MAX_BRANCHES] = { 0 }, outputs[MAX_BRANCHES] = { 0 };

	for (uint32_t i = 0; i < fan->branches; i++) {
		inputs[i] = i && fan->share_input ? inputs[0] :
						    add_tensor(graph, NEUTRON_TYPE_INT8, LIST(1));
		outputs[i] = apply(graph, IR_ADD, NEUTRON_TYPE_INT8, LIST(inputs[i], inputs[i]));
	}
	for (uint32_t i = 1; fan->joined && i < fan->branches; i++)
		outputs[0] =
			apply(graph, IR_MAXIMUM, NEUTRON_TYPE_INT8, LIST(outputs[0], outputs[i]));
	set_interface(graph, inputs, fan->share_input ? 1 : fan->branches, outputs,
		      fan->joined ? 1 : fan->branches);
}

static void assert_fan_computes(const struct fan *fan, const struct compile_result *result)
{
	int8_t inputs[MAX_BRANCHES], expected[MAX_BRANCHES] = { 0 }, *outputs;
	size_t size;

	for (uint32_t i = 0; i < fan->branches; i++) {
		inputs[i] = (int8_t)(fan->share_input ? 21 : (int)i / 5 - 60);
		expected[fan->joined ? 0 : i] = (int8_t)(2 * inputs[i]);
	}
	outputs = run_on_sim(result->data, result->size, inputs,
			     fan->share_input ? 1 : fan->branches, &size);
	assert_int_equal(size, fan->joined ? 1 : fan->branches);
	assert_memory_equal(outputs, expected, size);
	free(outputs);
}

static void test_a_graph_is_cut_at_255_inputs_or_outputs(void **state)
{
	static const struct fan fans[] = {
		{ 255, false, false, 0, { { 255, 255, 255 } } },
		{ 256, false, false, 0, { { 255, 255, 255 }, { 1, 1, 1 } } },
		{ 256, false, false, 2, { { 255, 255, 255 } } },
		{ 600, true, false, 0, { { 255, 1, 255 }, { 255, 1, 255 }, { 90, 1, 90 } } },
		{ 600, true, true, 0, { { 1199, 1, 1 } } },
		/* The second has 45 branches, and joins the first 210 results of the first. */
		{ 300,
		  false,
		  true,
		  0,
		  { { 255, 255, 255 }, { 45 + 209, 255, 46 }, { 90, 91, 1 } } },
	};

	for (const struct fan *fan = fans; fan < fans + ARRAY_SIZE(fans); fan++) {
		struct compile_options options = { .min_ops_per_graph = fan->min_ops_per_graph };
		struct ir_graph graph = { 0 };
		struct compile_result result;
		struct neutron_error error;

		draw_fan(&graph, fan);
		assert_ok(compile_graph(&graph, &options, &result, &error), &error);
		for (uint32_t i = 0; i < result.report.graph_count; i++) {
			assert_int_equal(result.report.graphs[i].node_count, fan->graphs[i].nodes);
			assert_int_equal(result.report.graphs[i].input_count,
					 fan->graphs[i].inputs);
			assert_int_equal(result.report.graphs[i].output_count,
					 fan->graphs[i].outputs);
		}
		assert_int_equal(fan->graphs[result.report.graph_count].nodes, 0);
		assert_fan_computes(fan, &result);
		compile_result_free(&result);
		ir_graph_free(&graph);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_compiling_keeps_the_result),
		cmocka_unit_test(test_split_v_squeeze_and_expand_dims),
		cmocka_unit_test(test_empty_lists_of_axes_and_sizes),
		cmocka_unit_test(test_constants_as_operands_and_as_outputs),
		cmocka_unit_test(test_a_batch_through_a_convolution_without_bias),
		cmocka_unit_test(test_a_graph_is_cut_at_255_inputs_or_outputs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
