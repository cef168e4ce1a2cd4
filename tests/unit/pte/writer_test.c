// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/util.h"
#include "fixture.h"

static void open_both(const struct fixture *fixture, const char *method, struct reading *before,
		      struct reading *after)
{
	reading_open(before, fixture->source, fixture->source_size, method);
	reading_open(after, fixture->result.data, fixture->result.size, method);
}

static void assert_method_unchanged(const struct fixture *fixture, const char *method)
{
	struct reading before, after;

	open_both(fixture, method, &before, &after);
	assert_int_equal(after.flow.method->values.count, before.flow.method->values.count);
	assert_int_equal(after.graph.node_count, before.graph.node_count);
	for (uint32_t i = 0; i < before.graph.node_count; i++)
		assert_string_equal(after.graph.nodes[i].name, before.graph.nodes[i].name);
	for (uint32_t i = 0; i < before.graph.tensor_count; i++) {
		const struct ir_tensor *tensor = &before.graph.tensors[i];

		assert_true(same_shape(&after.graph.tensors[i], tensor));
		assert_int_equal(after.flow.tensors[i].stored.memory_offset,
				 before.flow.tensors[i].stored.memory_offset);
		if (tensor->data)
			assert_memory_equal(after.graph.tensors[i].data, tensor->data,
					    ir_tensor_bytes(tensor));
	}
	reading_close(&before);
	reading_close(&after);
}

static void test_other_methods_survive(void **state)
{
	struct fixture fixture;
	struct reading answer;

	fixture_open(&fixture, "program.methods", NULL);
	assert_int_equal(fixture.result.report.graph_count, 2);
	assert_string_equal(fixture_node(&fixture, "aten_neg_default")->method, "second");
	assert_int_equal(fixture_node(&fixture, "aten_neg_default")->graph, 1);
	assert_method_unchanged(&fixture, "float");
	assert_outputs_within(&fixture, 1);
	reading_open(&answer, fixture.result.data, fixture.result.size, "answer");
	assert_int_equal(fb_i64(pte_value(answer.flow.method, 0).table, PTE_CONTENT, 0), 42);
	reading_close(&answer);
	fixture_close(&fixture);

	fixture_open(&fixture, "program.methods",
		     &(struct pte_compile_options){ .method = "second" });
	assert_int_equal(fixture.result.report.graph_count, 1);
	assert_method_unchanged(&fixture, "forward");
	fixture_close(&fixture);
}

static void test_other_delegates_survive(void **state)
{
	struct reading before, after;
	struct fixture fixture;
	uint32_t foreign;

	fixture_open(&fixture, "program.xnnpack", NULL);
	open_both(&fixture, NULL, &before, &after);
	foreign = before.flow.method->delegate_count;
	assert_true(foreign > 0);
	assert_int_equal(after.flow.method->delegate_count, foreign + 2);
	for (uint32_t i = 0; i < foreign; i++) {
		const struct pte_delegate *old = &before.flow.method->delegates[i];
		const struct pte_delegate *kept = &after.flow.method->delegates[i];

		assert_string_equal(kept->id, "XnnpackBackend");
		assert_int_equal(kept->data.size, old->data.size);
		assert_memory_equal(kept->data.data, old->data.data, old->data.size);
	}
	reading_close(&before);
	reading_close(&after);
	fixture_close(&fixture);
}

static size_t count_copies(const struct compile_result *result, const void *data, size_t size)
{
	const char *cursor = result->data, *end = cursor + result->size;
	size_t count = 0;

	for (; (cursor = memmem(cursor, end - cursor, data, size)); cursor++)
		count++;
	return count;
}

/* A linear layer's weights are in the same order in PyTorch and on the NPU. */
static void test_delegated_weights_are_stored_once(void **state)
{
	struct reading before, after;
	const struct ir_tensor *weights;
	struct fixture fixture;

	fixture_open(&fixture, "operator.addmm-linear", NULL);
	open_both(&fixture, NULL, &before, &after);
	weights = flow_input(&before.flow, 0, 0);
	assert_int_equal(ir_tensor_bytes(weights), 160);
	assert_int_equal(count_copies(&fixture.result, weights->data, 160), 1);
	assert_int_equal(after.graph.tensor_count, 4);
	assert_int_equal(after.flow.method->operators.count, 2);
	reading_close(&before);
	reading_close(&after);
	fixture_close(&fixture);
}

static void assert_specs(const struct pte_compile_options *pte, const char *const expected[][2],
			 uint32_t count)
{
	struct fixture fixture;
	struct reading after;
	struct fb_vector specs;

	fixture_open(&fixture, "operator.sub-uint8", pte);
	reading_open(&after, fixture.result.data, fixture.result.size, NULL);
	specs = after.flow.method->delegates[0].compile_specs;
	assert_int_equal(specs.count, count);
	for (uint32_t i = 0; i < count; i++) {
		struct neutron_blob value = fb_bytes(fb_table_at(specs, i), PTE_SPEC_VALUE);

		assert_string_equal(fb_string(fb_table_at(specs, i), PTE_SPEC_KEY), expected[i][0]);
		assert_int_equal(value.size, strlen(expected[i][1]));
		assert_memory_equal(value.data, expected[i][1], value.size);
	}
	reading_close(&after);
	fixture_close(&fixture);
}

static void test_compile_specs(void **state)
{
	static const char *const defaults[][2] = {
		{ "output_format", "tflite" },
		{ "compile_flags", "" },
		{ "target", "virt" },
		{ "operators_not_to_delegate", "" },
		{ "use_neutron_for_format_conversion", "True" },
		{ "fetch_constants_to_sram", "False" },
		{ "dump_kernel_selection_code", "False" },
	};
	static const char *const changed[][2] = {
		{ "output_format", "tflite" },
		{ "compile_flags", "" },
		{ "target", "virt" },
		{ "operators_not_to_delegate", "aten_mm,cat" },
		{ "use_neutron_for_format_conversion", "False" },
		{ "fetch_constants_to_sram", "True" },
		{ "dump_kernel_selection_code", "True" },
		{ "float_input_0", "0x3cf5c28f 120 0 255" },
		{ "float_input_1", "0x3ca3d70a 0 -128 127" },
		{ "float_output_0", "0x3d23d70a 131 0 255" },
	};
	const struct pte_compile_options pte = {
		.operators_not_to_delegate = "aten::mm,cat",
		.host_format_conversion = true,
		.fetch_constants_to_sram = true,
		.dump_kernel_selection_code = true,
		.fuse_quantization = true,
	};

	assert_specs(NULL, defaults, ARRAY_SIZE(defaults));
	assert_specs(&pte, changed, ARRAY_SIZE(changed));
}

static void test_the_same_bytes_every_time(void **state)
{
	struct fixture first, second;

	fixture_open(&first, "network.branches", NULL);
	fixture_open(&second, "network.branches", NULL);
	assert_int_equal(first.result.size, second.result.size);
	assert_memory_equal(first.result.data, second.result.data, first.result.size);
	fixture_close(&first);
	fixture_close(&second);
}

static void test_a_truncated_program_is_refused(void **state)
{
	struct fixture fixture;

	fixture_open(&fixture, "operator.convolution", NULL);
	for (size_t size = 0; size < fixture.source_size; size += 7) {
		void *part = memcpy(malloc(size + 1), fixture.source, size);
		struct compile_result result;

		assert_true(compile_model(part, size, &(struct compile_options){ 0 }, &result,
					  &fixture.error) < 0);
		compile_result_free(&result);
		free(part);
	}
	fixture_close(&fixture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_other_methods_survive),
		cmocka_unit_test(test_other_delegates_survive),
		cmocka_unit_test(test_delegated_weights_are_stored_once),
		cmocka_unit_test(test_compile_specs),
		cmocka_unit_test(test_the_same_bytes_every_time),
		cmocka_unit_test(test_a_truncated_program_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
