// SPDX-License-Identifier: MIT
#include "compiler/partition.h"

#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
#include "graphs.h"
#include "support/random.h"
#include "support/test.h"

#define MAX_NODES 24

/* Tensor 0 is the input, and node N makes tensor N + 1 from two earlier ones. */
struct problem {
	struct ir_graph graph;
	bool delegable[MAX_NODES];
	bool reaches[MAX_NODES][MAX_NODES];
	struct partitioning result;
};

static void draw_problem(struct problem *p, uint64_t *seed)
{
	int count = random_between(seed, 1, MAX_NODES);

	memset(p, 0, sizeof(*p));
	add_tensor(&p->graph, NEUTRON_TYPE_INT8, LIST(1));
	for (int n = 0; n < count; n++) {
		int32_t inputs[] = { random_between(seed, MAX(n - 2, 0), n),
				     random_between(seed, 0, n) };

		apply(&p->graph, IR_OPAQUE, NEUTRON_TYPE_INT8, inputs, 2);
		p->delegable[n] = random_between(seed, 0, 3);
		for (int i = 0; i < 2; i++)
			for (int from = 0; inputs[i] && from < n; from++)
				p->reaches[from][n] |=
					from == inputs[i] - 1 || p->reaches[from][inputs[i] - 1];
	}
	set_interface(&p->graph, LIST(0), LIST(count, (count + 1) / 2));
}

static void solve(struct problem *p, uint32_t min_nodes)
{
	struct partition_request request = { .delegable = p->delegable, .min_nodes = min_nodes };
	struct neutron_error error;

	assert_ok(partition_graph(&p->graph, &request, &p->result, &error), &error);
}

static void release(struct problem *p)
{
	partitioning_free(&p->result);
	ir_graph_free(&p->graph);
}

static void assert_order_runs(const struct problem *p)
{
	bool done[MAX_NODES] = { 0 };

	for (uint32_t i = 0; i < p->graph.node_count; i++) {
		uint32_t node = p->result.order[i];

		assert_false(done[node]);
		for (uint32_t from = 0; from < node; from++)
			assert_true(done[from] || !p->reaches[from][node]);
		done[node] = true;
		assert_true(p->delegable[node] || p->result.partition_of[node] == IR_NONE);
	}
}

static bool contains(const int32_t *list, uint32_t count, int32_t tensor)
{
	uint32_t found = 0;

	for (uint32_t i = 0; i < count; i++)
		found += list[i] == tensor;
	assert_in_range(found, 0, 1);
	return found;
}

static void assert_boundary(const struct problem *p, int32_t index)
{
	const struct partition *partition = &p->result.partitions[index];
	uint32_t members = 0;

	for (uint32_t n = 0; n < p->graph.node_count; n++)
		members += p->result.partition_of[n] == index;
	assert_int_equal(partition->node_count, members);
	for (uint32_t i = 0; i < partition->node_count; i++)
		assert_int_equal(p->result.partition_of[partition->nodes[i]], index);

	for (int32_t tensor = 0; tensor < (int32_t)p->graph.tensor_count; tensor++) {
		bool made_here = tensor && p->result.partition_of[tensor - 1] == index;
		bool read_outside = tensor == p->graph.outputs[0] || tensor == p->graph.outputs[1];
		bool read_here = false;

		for (uint32_t n = 0; n < p->graph.node_count; n++)
			if (p->graph.nodes[n].inputs[0] == tensor ||
			    p->graph.nodes[n].inputs[1] == tensor)
				*(p->result.partition_of[n] == index ? &read_here : &read_outside) =
					true;
		assert_int_equal(contains(partition->inputs, partition->input_count, tensor),
				 read_here && !made_here);
		assert_int_equal(contains(partition->outputs, partition->output_count, tensor),
				 made_here && read_outside);
	}
}

/* Delegated nodes with a host node between them cannot share a partition. */
static uint32_t longest_separated_chain(const struct problem *p)
{
	uint32_t chain[MAX_NODES] = { 0 }, longest = 0;

	for (uint32_t last = 0; last < p->graph.node_count; last++) {
		if (!p->delegable[last])
			continue;
		chain[last] = 1;
		for (uint32_t host = 0; host < last; host++)
			for (uint32_t first = 0; first < host; first++)
				if (!p->delegable[host] && p->reaches[first][host] &&
				    p->reaches[host][last])
					chain[last] = MAX(chain[last], chain[first] + 1);
		longest = MAX(longest, chain[last]);
	}
	return longest;
}

static void test_partitions_are_valid_and_fewest(void **state)
{
	for (uint64_t round = 0; round < 1000; round++) {
		uint64_t seed = round;
		struct problem p;

		draw_problem(&p, &seed);
		solve(&p, 0);
		assert_order_runs(&p);
		for (uint32_t n = 0; n < p.graph.node_count; n++)
			assert_int_equal(p.result.partition_of[n] != IR_NONE, p.delegable[n]);
		for (uint32_t i = 0; i < p.result.count; i++)
			assert_boundary(&p, (int32_t)i);
		assert_int_equal(p.result.count, longest_separated_chain(&p));
		release(&p);
	}
}

static void test_small_partitions_stay_on_the_host(void **state)
{
	for (uint64_t round = 0; round < 1000; round++) {
		uint32_t min_nodes = 2 + round % 3, large = 0;
		uint64_t seed = round;
		struct problem p;

		draw_problem(&p, &seed);
		solve(&p, 0);
		for (uint32_t i = 0; i < p.result.count; i++)
			large += p.result.partitions[i].node_count >= min_nodes;
		partitioning_free(&p.result);

		solve(&p, min_nodes);
		assert_order_runs(&p);
		assert_int_equal(p.result.count, large);
		for (uint32_t i = 0; i < p.result.count; i++) {
			assert_boundary(&p, (int32_t)i);
			assert_true(p.result.partitions[i].node_count >= min_nodes);
		}
		release(&p);
	}
}

static void test_side_effects_keep_their_order(void **state)
{
	struct problem p = { .delegable = { true, true, true } };
	int32_t input = add_tensor(&p.graph, NEUTRON_TYPE_INT8, LIST(1));
	int32_t computed = apply(&p.graph, IR_OPAQUE, NEUTRON_TYPE_INT8, &input, 1);

	add_node(&p.graph, IR_OPAQUE, &computed, 1, NULL, 0)->has_side_effects = true;
	add_node(&p.graph, IR_OPAQUE, &input, 1, NULL, 0)->has_side_effects = true;
	solve(&p, 0);
	assert_memory_equal(p.result.order, ((uint32_t[]){ 0, 1, 2 }), 3 * sizeof(uint32_t));
	assert_memory_equal(p.result.partition_of, ((int32_t[]){ 0, IR_NONE, IR_NONE }),
			    3 * sizeof(int32_t));
	release(&p);
}

/* Quadratic work would not end. */
static void test_the_largest_graph(void **state)
{
	bool *delegable = calloc(IR_MAX_NODES, sizeof(*delegable));
	struct partition_request request = { .delegable = delegable };
	struct partitioning result;
	struct ir_graph graph = { 0 };
	struct neutron_error error;
	int32_t tensor = add_tensor(&graph, NEUTRON_TYPE_FLOAT32, LIST(1));

	for (uint32_t n = 0; n < IR_MAX_NODES; n++) {
		tensor = apply(&graph, IR_OPAQUE, NEUTRON_TYPE_FLOAT32, &tensor, 1);
		delegable[n] = n < IR_MAX_NODES / 2 || n % 2;
	}
	assert_ok(partition_graph(&graph, &request, &result, &error), &error);
	assert_int_equal(result.count, 1 + IR_MAX_NODES / 4);
	assert_refused(ir_add_node(&graph, graph.nodes, &error), -E2BIG, &error,
		       "limit of 262144 operators");
	partitioning_free(&result);
	ir_graph_free(&graph);
	free(delegable);
}

static void test_a_graph_that_cannot_run_is_refused(void **state)
{
	const bool delegable[2] = { true, true };
	struct partition_request request = { .delegable = delegable };
	struct partitioning result;
	struct ir_graph graph = { 0 };
	struct neutron_error error;

	for (int i = 0; i < 2; i++)
		add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(1));
	add_node(&graph, IR_RELU, LIST(1), LIST(0));
	add_node(&graph, IR_RELU, LIST(0), LIST(1));
	assert_refused(partition_graph(&graph, &request, &result, &error), -EINVAL, &error,
		       "operator 0 reads tensor 1 before it is written");
	graph.nodes[1].outputs[0] = 0;
	assert_refused(partition_graph(&graph, &request, &result, &error), -EINVAL, &error,
		       "operator 1 writes tensor 0, which already has a value");
	ir_graph_free(&graph);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_partitions_are_valid_and_fewest),
		cmocka_unit_test(test_small_partitions_stay_on_the_host),
		cmocka_unit_test(test_side_effects_keep_their_order),
		cmocka_unit_test(test_the_largest_graph),
		cmocka_unit_test(test_a_graph_that_cannot_run_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
