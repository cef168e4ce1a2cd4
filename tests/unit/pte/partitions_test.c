// SPDX-License-Identifier: MIT
#include <errno.h>

#include "fixture.h"

/* One step in a mean is up to two in the linear layer after it, whose scale is ten times finer. */
#define BRANCHES_STEPS 4

static void test_an_unsupported_operator_splits_the_graph(void **state)
{
	for (int fuse = 0; fuse < 2; fuse++) {
		struct fixture fixture;

		fixture_open(&fixture, "network.branches-split",
			     &(struct pte_compile_options){ .fuse_quantization = fuse });
		assert_int_equal(fixture.result.report.graph_count, 2);
		assert_int_equal(fixture_node(&fixture, "aten_relu_default")->graph, 0);
		assert_int_equal(fixture_node(&fixture, "aten_add_tensor")->graph, 0);
		assert_reason(&fixture, "aten_sin_default", "function of one quantised tensor");
		assert_int_equal(fixture_node(&fixture, "aten_convolution_default_2")->graph, 1);
		assert_int_equal(fixture_node(&fixture, "aten_addmm_default")->graph, 1);
		assert_outputs_within(&fixture, BRANCHES_STEPS);
		fixture_close(&fixture);
	}
}

static void test_operators_not_to_delegate(void **state)
{
	struct pte_compile_options pte = { .operators_not_to_delegate =
						   "nothing,,aten::add.Tensor, addmm" };
	struct fixture fixture;

	fixture_open(&fixture, "network.branches-split", &pte);
	assert_reason(&fixture, "aten_add_tensor", "not to delegate");
	assert_reason(&fixture, "aten_addmm_default", "not to delegate");
	assert_reason(&fixture, "aten_permute_copy_default", "not to delegate");
	assert_null(fixture_node(&fixture, "aten_cat_default")->reason);
	assert_outputs_within(&fixture, BRANCHES_STEPS);
	fixture_close(&fixture);

	pte.operators_not_to_delegate = "relu,permute,convolution_default_2";
	fixture_open(&fixture, "network.branches-split", &pte);
	assert_reason(&fixture, "aten_convolution_default", "quantised with aten_relu_default");
	assert_null(fixture_node(&fixture, "aten_convolution_default_1")->reason);
	assert_reason(&fixture, "aten_convolution_default_2", "not to delegate");
	assert_null(fixture_node(&fixture, "aten_addmm_default")->reason);
	fixture_close(&fixture);

	pte.operators_not_to_delegate = "aten::prelu";
	assert_refused(fixture_compile(&fixture, "operator.prelu", NULL, &pte), -ENOEXEC,
		       &fixture.error, "not to delegate");
	fixture_close(&fixture);
}

static void test_no_op_partitions(void **state)
{
	struct fixture fixture;

	fixture_open(&fixture, "network.no_ops-split", NULL);
	assert_int_equal(fixture.result.report.graph_count, 1);
	assert_reason(&fixture, "aten_add_tensor", "would change nothing");
	assert_reason(&fixture, "aten_view_copy_default", "would change nothing");
	assert_outputs_within(&fixture, 1);
	fixture_close(&fixture);

	fixture_open(&fixture, "network.no_ops-split",
		     &(struct pte_compile_options){ .allow_no_op_partitions = true });
	assert_int_equal(fixture.result.report.graph_count, 2);
	assert_int_equal(fixture_node(&fixture, "aten_add_tensor")->graph, 1);
	assert_int_equal(fixture_node(&fixture, "aten_view_copy_default")->graph, 1);
	assert_outputs_within(&fixture, 1);
	fixture_close(&fixture);
}

static void assert_graphs_and_outputs(const char *name, uint32_t graphs)
{
	for (int fuse = 0; fuse < 2; fuse++) {
		struct fixture fixture;

		fixture_open(&fixture, name,
			     &(struct pte_compile_options){ .fuse_quantization = fuse });
		assert_int_equal(fixture.result.report.graph_count, graphs);
		assert_outputs_within(&fixture, 1);
		fixture_close(&fixture);
	}
}

static void test_a_dequantize_with_readers_everywhere(void **state)
{
	assert_graphs_and_outputs("network.shared_dequantize-split", 2);
}

static void test_a_view_keeps_its_base_alive(void **state)
{
	assert_graphs_and_outputs("network.late_view-split", 2);
}

static void test_channels_last_between_partitions(void **state)
{
	assert_graphs_and_outputs("network.channels_last-split", 2);
}

static void test_a_table_joins_what_a_sine_would_split(void **state)
{
	assert_graphs_and_outputs("network.channels_last", 1);
}

static void test_host_kernels(void **state)
{
	assert_graphs_and_outputs("network.host_kernels", 1);
}

static void test_tensors_that_the_caller_provides(void **state)
{
	assert_graphs_and_outputs("program.unplanned", 1);
}

static void assert_formats(const char *name, bool on_host, bool input, bool output)
{
	const struct neutron_graph *graph;
	struct neutron_model *model;
	struct fixture fixture;

	fixture_open(&fixture, name,
		     &(struct pte_compile_options){ .host_format_conversion = on_host });
	assert_ok(neutron_model_from_memory(fixture.result.data, fixture.result.size, NULL, &model,
					    &fixture.error),
		  &fixture.error);
	graph = neutron_model_get_info(model)->graphs[0];
	assert_int_equal(graph->variant, NEUTRON_PAYLOAD_C);
	assert_int_equal(graph->inputs[0]->channels_last, input);
	assert_int_equal(graph->outputs[0]->channels_last, output);
	neutron_model_free(model);
	fixture_close(&fixture);
}

/* virt has 16 MACs. */
static void test_who_converts_formats(void **state)
{
	assert_formats("operator.convolution-aligned", false, false, false);
	assert_formats("operator.convolution-aligned", true, true, true);
	assert_formats("operator.convolution-rgb_strided", false, true, true);
	/* The output's 2 x 8 pixels are enough; the input's width would have to be 16 too. */
	assert_formats("operator.convolution-narrow", false, true, false);
	assert_formats("operator.convolution-channels_last", false, true, true);
	assert_formats("operator.add", true, false, false);
	assert_formats("channels_last.cat", false, true, true);
	assert_formats("channels_last.mean_of_channels", false, true, false);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_an_unsupported_operator_splits_the_graph),
		cmocka_unit_test(test_operators_not_to_delegate),
		cmocka_unit_test(test_no_op_partitions),
		cmocka_unit_test(test_a_dequantize_with_readers_everywhere),
		cmocka_unit_test(test_a_view_keeps_its_base_alive),
		cmocka_unit_test(test_channels_last_between_partitions),
		cmocka_unit_test(test_a_table_joins_what_a_sine_would_split),
		cmocka_unit_test(test_host_kernels),
		cmocka_unit_test(test_tensors_that_the_caller_provides),
		cmocka_unit_test(test_who_converts_formats),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
