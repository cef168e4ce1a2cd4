// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>

#include "base/util.h"
#include "fixture.h"

static void assert_one_graph_within(const char *name, double steps)
{
	for (int variant = 0; variant < 3; variant++) {
		struct pte_compile_options pte = {
			.allow_no_op_partitions = true,
			.host_format_conversion = variant == 1,
			.fuse_quantization = variant == 2,
		};
		struct fixture fixture;
		const struct compile_report *report = &fixture.result.report;

		fixture_open(&fixture, name, &pte);
		assert_int_equal(report->graph_count, 1);
		for (uint32_t i = 0; i < report->node_count; i++)
			if (report->nodes[i].reason &&
			    (pte.fuse_quantization ||
			     !strstr(report->nodes[i].op, "quantize_per_")))
				fail_msg("%s: %s: %s", name, report->nodes[i].name,
					 report->nodes[i].reason);
		assert_outputs_within(&fixture, steps);
		fixture_close(&fixture);
	}
}

static void assert_within_one_step(const char *name)
{
	assert_one_graph_within(name, 1);
}

static void test_each_operator_matches_executorch(void **state)
{
	unsigned int op;

	for (op = 1; pte_supported_name(op); op++) {
		const char *name = pte_supported_name(op);
		char prefix[64];

		snprintf(prefix, sizeof(prefix), "operator.%.*s[.-]*", (int)strcspn(name, "."),
			 name);
		/* No finished program has it; check-executorch tests it through the partitioner. */
		if (op != ATEN_REFLECTION_PAD)
			fixtures_visit(prefix, assert_within_one_step);
	}
	assert_int_equal(op - 1, 46);
}

/* The convolution's step of error passes through the second operator, which adds its own. */
static void assert_within_two_steps(const char *name)
{
	assert_one_graph_within(name, 2);
}

static void test_axes_are_rewritten_for_channels_last(void **state)
{
	fixtures_visit("channels_last.*", assert_within_two_steps);
}

struct refusal {
	const char *program, *node, *cause;
};

static void assert_stays(const struct refusal *refusal, const char *target)
{
	struct pte_compile_options pte = { .report_only = true, .allow_no_op_partitions = true };
	struct fixture fixture;
	const char *reason;

	assert_refused(fixture_compile(&fixture, refusal->program, target, &pte), -ENOEXEC,
		       &fixture.error, refusal->cause);
	reason = fixture_node(&fixture, refusal->node)->reason;
	assert_non_null(strstr(reason, refusal->cause));
	fixture_close(&fixture);
}

static void test_constraints_of_every_target(void **state)
{
	static const struct refusal refusals[] = {
		{ "unsupported.add_alpha", "aten_add_tensor", "alpha must be 1" },
		{ "unsupported.adaptive_uneven", "aten__adaptive_avg_pool2d_default", "multiples" },
		{ "unsupported.max_pool_dilated", "aten_max_pool2d_with_indices_default",
		  "dilation must be 1" },
		{ "unsupported.max_pool_indices", "aten_max_pool2d_with_indices_default",
		  "indices must not be used" },
		{ "unsupported.upsample_fraction", "aten_upsample_nearest2d_vec", "whole sizes" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++) {
		assert_stays(&refusals[i], "virt");
		assert_stays(&refusals[i], "imx95");
	}
}

/* The first test shows that virt takes each of these. */
static void test_constraints_of_nxp_targets(void **state)
{
	static const struct refusal refusals[] = {
		{ "operator.avg_pool2d-ceil_mode", "aten_avg_pool2d_default", "ceil_mode" },
		{ "operator.avg_pool2d-divisor", "aten_avg_pool2d_default", "divisor_override" },
		{ "operator.avg_pool2d-shared_scale_same", "aten_avg_pool2d_default",
		  "be counted" },
		{ "operator.avg_pool2d", "aten_avg_pool2d_default", "same scale" },
		{ "operator._native_batch_norm_legit_no_training",
		  "aten__native_batch_norm_legit_no_training_default", "Only virt" },
		{ "operator.bmm", "aten_bmm_default", "zero point 0" },
		{ "operator.maximum", "aten_maximum_default", "same scale" },
		{ "operator.mm-of_inputs", "aten_mm_default", "must be constant" },
		{ "operator.sum", "aten_sum_dim_intlist", "same scale" },
		{ "operator.table-gelu", "aten_gelu_default", "does not have" },
		{ "unsupported.sigmoid_fine_scale", "aten_sigmoid_default", "at least 1/512" },
		{ "operator.clamp-any_bounds", "aten_clamp_default", "same scale" },
		{ "operator.clone", "dim_order_ops__clone_dim_order_default", "take it alone" },
		{ "operator._clone_dim_order", "dim_order_ops__clone_dim_order_default",
		  "must be contiguous" },
		{ "operator.constant_pad_nd-negative", "aten_constant_pad_nd_default", "negative" },
		{ "operator.slice_copy-stepped", "aten_slice_copy_tensor", "step must be 1" },
		{ "operator._softmax-channels", "aten__softmax_default", "or else the last" },
		{ "operator.sub-uint8", "aten_sub_tensor", "must be int8." },
		{ "operator.upsample_bilinear2d-corners", "aten_upsample_bilinear2d_vec",
		  "1, 2, 4 or 8" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		assert_stays(&refusals[i], "imx95");
}

static bool is_delegated_for_nxp(const char *program, const char *node)
{
	struct pte_compile_options pte = { .report_only = true };
	struct fixture fixture;
	bool delegated;

	fixture_compile(&fixture, program, "imx95", &pte);
	delegated = !fixture_node(&fixture, node)->reason;
	fixture_close(&fixture);
	return delegated;
}

static void test_nxp_targets_get_the_decompositions_of_their_operators(void **state)
{
	assert_true(is_delegated_for_nxp("operator.hardswish", "aten_clamp_default"));
	assert_false(is_delegated_for_nxp("operator.table-hardsigmoid", "aten_clamp_default"));
	assert_true(is_delegated_for_nxp("operator.index-reflection", "aten_index_tensor"));
	assert_false(is_delegated_for_nxp("operator.index-replication", "aten_index_tensor"));
	assert_true(is_delegated_for_nxp("operator.cat-in_bytes", "aten_permute_copy_default"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_operator_matches_executorch),
		cmocka_unit_test(test_axes_are_rewritten_for_channels_last),
		cmocka_unit_test(test_constraints_of_every_target),
		cmocka_unit_test(test_constraints_of_nxp_targets),
		cmocka_unit_test(test_nxp_targets_get_the_decompositions_of_their_operators),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
