// SPDX-License-Identifier: MIT
/* What the addresses in a file imply must still hold once its instructions have moved. */
#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
#include "ir/pte/values.h"
#include "fixture.h"
#include "synthetic.h"

/* The first instruction of that name in the compiled program. */
static const struct ir_node *node_named(const struct reading *reading, const char *name)
{
	for (uint32_t i = 0; i < reading->graph.node_count; i++)
		if (!strcmp(reading->graph.nodes[i].name, name))
			return &reading->graph.nodes[i];
	fail_msg("no %s", name);
	abort();
}

static uint64_t offset_of(const struct reading *reading, int32_t tensor)
{
	return reading->flow.tensors[tensor].stored.memory_offset;
}

static void test_a_view_is_of_the_last_tensor_written_there(void **state)
{
	struct synthetic p = { 0 };
	struct fixture fixture = { 0 };
	struct reading out;
	int32_t x = synthetic_tensor_at(&p, SYNTHETIC_FLOAT, 0), y, view;

	y = synthetic_dequantize(&p, synthetic_abs(&p, synthetic_quantize(&p, x)), SYNTHETIC_SCALE);
	synthetic_kernel(&p, "aten::sin", "out", synthetic_tensor_at(&p, SYNTHETIC_FLOAT, 0), &y,
			 1);
	view = synthetic_tensor_at(&p, SYNTHETIC_FLOAT, 0);
	y = synthetic_unary(&p, "aten::cos", view);
	assert_ok(fixture_compile_synthetic(&fixture, &p, &x, 1, &y, 1), &fixture.error);

	reading_open(&out, fixture.result.data, fixture.result.size, NULL);
	assert_int_equal(offset_of(&out, node_named(&out, "aten::cos.out")->inputs[0]),
			 offset_of(&out, node_named(&out, "aten::sin.out")->outputs[0]));
	reading_close(&out);
	fixture_close(&fixture);
}

static void test_a_part_of_a_tensor_is_refused(void **state)
{
	struct synthetic p = { 0 };
	struct fixture fixture = { 0 };
	int32_t x = synthetic_tensor_at(&p, SYNTHETIC_FLOAT, 0);
	int32_t y = synthetic_abs(&p, synthetic_tensor_at(&p, SYNTHETIC_INT8, 16));

	assert_refused(fixture_compile_synthetic(&fixture, &p, &x, 1, &y, 1), -ENOTSUP,
		       &fixture.error, "neither a whole tensor nor a buffer");
	fixture_close(&fixture);
}

static void test_a_custom_kernel_gets_scratch_of_its_own(void **state)
{
	struct synthetic p = { 0 };
	struct fixture fixture = { 0 };
	int32_t x = synthetic_tensor_at(&p, SYNTHETIC_INT8, 0), y = synthetic_abs(&p, x);
	int32_t scratch = synthetic_tensor_at(&p, SYNTHETIC_FLOAT, 16);
	const struct ir_node *node;
	struct reading out;

	y = synthetic_kernel(&p, "vendor::pool", "out", synthetic_tensor(&p, SYNTHETIC_INT8),
			     VALUES(y, scratch));
	assert_ok(fixture_compile_synthetic(&fixture, &p, &x, 1, &y, 1), &fixture.error);

	reading_open(&out, fixture.result.data, fixture.result.size, NULL);
	node = node_named(&out, "vendor::pool.out");
	for (int i = 0; i < 2; i++) {
		uint64_t other = offset_of(&out, i ? node->outputs[0] : node->inputs[0]);
		uint64_t start = offset_of(&out, node->inputs[1]);

		assert_true(other + SYNTHETIC_ELEMENTS <= start ||
			    other >= start + SYNTHETIC_ELEMENTS * sizeof(float));
	}
	reading_close(&out);
	fixture_close(&fixture);
}

/* Nothing but their order says that the early reader must come before the write in place. */
static void test_a_write_in_place_waits_for_earlier_readers(void **state)
{
	struct synthetic p = { 0 };
	struct fixture fixture = { 0 };
	struct reading out;
	int32_t x = synthetic_tensor(&p, SYNTHETIC_FLOAT),
		kept = synthetic_unary(&p, "aten::sin", x);
	int32_t y = synthetic_abs(&p, synthetic_quantize(&p, x)), late;

	y = synthetic_add(&p, synthetic_dequantize(&p, y, SYNTHETIC_SCALE), kept);
	synthetic_kernel(&p, "aten::relu_", "", kept, &kept, 0);
	late = synthetic_unary(&p, "aten::cos", kept);
	assert_ok(fixture_compile_synthetic(&fixture, &p, &x, 1, VALUES(y, late)), &fixture.error);

	reading_open(&out, fixture.result.data, fixture.result.size, NULL);
	assert_true(node_named(&out, "aten::add.out") < node_named(&out, "aten::relu_"));
	assert_true(node_named(&out, "aten::relu_") < node_named(&out, "aten::cos.out"));
	reading_close(&out);
	fixture_close(&fixture);
}

/* Neither a constant nor the caller's memory is in an arena, where the file wants the result. */
static void test_a_result_in_place_of_unplanned_memory_is_planned(void **state)
{
	static const char *const listings[] = {
		"w[8] = const -1; r = relu_ w; " CLUSTER("[8]", "0.03", "b = abs a",
							 "0.03") "; return y r",
		"w[8]@0; r = relu_ w; " CLUSTER("[8]", "0.03", "b = abs a", "0.03") "; return y r",
	};

	for (size_t i = 0; i < ARRAY_SIZE(listings); i++) {
		struct fixture fixture;
		struct reading out;
		int32_t result;

		assert_ok(fixture_compile_listing(&fixture, listings[i], NULL), &fixture.error);
		assert_sound_memory_plan(&fixture.result);
		reading_open(&out, fixture.result.data, fixture.result.size, NULL);
		result = node_named(&out, "aten::relu_.out")->outputs[0];
		assert_true(out.flow.tensors[result].stored.planned);
		assert_int_equal(out.flow.tensors[result].stored.memory_id, 1);
		assert_false(out.flow.storages[out.flow.tensors[result].storage].persistent);
		reading_close(&out);
		fixture_close(&fixture);
	}
}

static void test_a_buffer_keeps_its_memory_and_first_value(void **state)
{
	const struct flow_tensor *buffer;
	struct neutron_blob first;
	struct fixture fixture;
	struct fb_table segment;
	struct reading out;
	float value;

	fixture_open(&fixture, "program.state", NULL);
	reading_open(&out, fixture.result.data, fixture.result.size, NULL);
	assert_true(node_named(&out, "NeutronBackend") < node_named(&out, "aten::mul.out"));
	buffer = &out.flow.tensors[node_named(&out, "aten::mul.out")->inputs[1]];
	assert_true(out.flow.storages[buffer->storage].persistent);
	assert_true(out.flow.storages[buffer->storage].mutated);

	segment = fb_table_at(
		fb_vector(out.program->root, PTE_PROGRAM_MUTABLE_DATA_SEGMENTS, FB_OFFSET_SIZE), 0);
	assert_ok(pte_segment(out.program, fb_u32(segment, PTE_SUBSEGMENT_INDEX, 0), &first,
			      &fixture.error),
		  &fixture.error);
	assert_int_equal(first.size, buffer->bytes);
	memcpy(&value, first.data + first.size - sizeof(value), sizeof(value));
	assert_true(value == 0.25f);
	reading_close(&out);
	fixture_close(&fixture);
}

/* The view's index is next to the outputs', so it could as well be the first of them. */
static void test_another_backend_with_a_view_and_scratch(void **state)
{
	struct synthetic p = { 0 };
	struct fixture fixture = { 0 };
	int32_t x = synthetic_tensor(&p, SYNTHETIC_FLOAT), view, first, second, y;
	const struct pte_instruction *call;
	uint64_t base = p.arena_bytes, scratch;
	struct fb_table area;
	struct reading out;

	synthetic_unary(&p, "aten::sin", x);
	y = synthetic_dequantize(&p, synthetic_abs(&p, synthetic_quantize(&p, x)), SYNTHETIC_SCALE);
	view = synthetic_tensor_at(&p, SYNTHETIC_FLOAT, base);
	first = synthetic_tensor(&p, SYNTHETIC_FLOAT);
	second = synthetic_tensor(&p, SYNTHETIC_FLOAT);
	synthetic_delegate(&p, 4096, VALUES(y, view, first, second));
	y = synthetic_abs(&p, synthetic_quantize(&p, first));
	assert_ok(fixture_compile_synthetic(&fixture, &p, &x, 1, VALUES(y, second)),
		  &fixture.error);
	assert_int_equal(fixture.result.report.graph_count, 2);
	assert_sound_memory_plan(&fixture.result);

	reading_open(&out, fixture.result.data, fixture.result.size, NULL);
	call = out.flow.nodes[node_named(&out, SYNTHETIC_BACKEND) - out.graph.nodes].instruction;
	assert_memory_equal(out.flow.method->delegates[call->index].data.data, "inline data", 11);
	assert_int_equal(offset_of(&out, out.flow.tensor_of_value[fb_i32_at(call->args, 1)]),
			 offset_of(&out, node_named(&out, "aten::sin.out")->outputs[0]));
	area = fb_table_at(fb_vector(call->table, PTE_CALL_SCRATCH, FB_OFFSET_SIZE), 0);
	assert_int_equal(fb_u64(area, PTE_SCRATCH_SIZE, 0), 4096);
	scratch = fb_u32(fb_table(area, PTE_SCRATCH_ALLOCATION), PTE_ALLOCATION_OFFSET_LOW, 0);
	for (uint32_t i = 0; i < call->args.count; i++) {
		uint64_t offset =
			offset_of(&out, out.flow.tensor_of_value[fb_i32_at(call->args, i)]);

		assert_true(offset >= scratch + 4096 ||
			    offset + SYNTHETIC_ELEMENTS * sizeof(float) <= scratch);
	}
	reading_close(&out);
	fixture_close(&fixture);
}

/* Its index is next to the output's, so the buffer looks like an output that nothing reads. */
static void test_a_buffer_of_another_backend_is_not_reused(void **state)
{
	struct synthetic p = { 0 };
	struct fixture fixture = { 0 };
	int32_t x = synthetic_tensor(&p, SYNTHETIC_INT8);
	int32_t buffer = synthetic_tensor(&p, SYNTHETIC_INT8);
	int32_t y = synthetic_tensor(&p, SYNTHETIC_INT8);
	struct reading out;

	synthetic_delegate(&p, 0, VALUES(x, buffer, y));
	y = synthetic_dequantize(&p, synthetic_abs(&p, y), SYNTHETIC_SCALE);
	y = synthetic_unary(&p, "aten::sin", y);
	assert_ok(fixture_compile_synthetic(&fixture, &p, &x, 1, &y, 1), &fixture.error);

	reading_open(&out, fixture.result.data, fixture.result.size, NULL);
	buffer = out.flow.tensor_of_value[fb_i32_at(out.flow.nodes[0].instruction->args, 1)];
	for (int32_t i = 0; i < (int32_t)out.graph.tensor_count; i++)
		assert_true(i == buffer || !out.flow.tensors[i].stored.planned ||
			    offset_of(&out, i) >= offset_of(&out, buffer) + SYNTHETIC_ELEMENTS ||
			    offset_of(&out, i) + out.flow.tensors[i].bytes <=
				    offset_of(&out, buffer));
	reading_close(&out);
	fixture_close(&fixture);
}

static void test_a_number_from_the_caller_is_no_constant(void **state)
{
	struct synthetic p = { 0 };
	struct fixture fixture = { 0 };
	int32_t x = synthetic_tensor(&p, SYNTHETIC_INT8), slope = synthetic_int(&p, 0);
	int32_t y = synthetic_dequantize(&p, x, SYNTHETIC_SCALE);

	y = synthetic_kernel(&p, "aten::leaky_relu", "out", synthetic_tensor(&p, SYNTHETIC_FLOAT),
			     VALUES(y, slope));
	y = synthetic_quantize(&p, y);
	assert_refused(fixture_compile_synthetic(&fixture, &p, VALUES(x, slope), &y, 1), -ENOEXEC,
		       &fixture.error, "changes at run time");
	fixture_close(&fixture);
}

static void test_a_threshold_from_the_caller_makes_no_prelu(void **state)
{
	static const int8_t slopes[SYNTHETIC_ELEMENTS] = { 8 };
	struct synthetic p = { 0 };
	struct fixture fixture = { 0 };
	int32_t x = synthetic_tensor(&p, SYNTHETIC_INT8), threshold = synthetic_int(&p, 0);
	int32_t y = synthetic_dequantize(&p, synthetic_abs(&p, x), SYNTHETIC_SCALE);
	int32_t slope = synthetic_constant(&p, slopes, sizeof(slopes)), above, product;

	slope = synthetic_dequantize(&p, slope, SYNTHETIC_SCALE);
	above = synthetic_kernel(&p, "aten::gt", "Scalar_out", synthetic_tensor(&p, SYNTHETIC_BOOL),
				 VALUES(y, threshold));
	product = synthetic_kernel(&p, "aten::mul", "out", synthetic_tensor(&p, SYNTHETIC_FLOAT),
				   VALUES(slope, y));
	y = synthetic_kernel(&p, "aten::where", "self_out", synthetic_tensor(&p, SYNTHETIC_FLOAT),
			     VALUES(above, y, product));
	y = synthetic_quantize(&p, y);
	assert_ok(fixture_compile_synthetic(&fixture, &p, VALUES(x, threshold), &y, 1),
		  &fixture.error);
	assert_int_equal(fixture_node(&fixture, "aten_where_self")->graph, IR_NONE);
	fixture_close(&fixture);
}

static void test_an_input_means_what_its_first_dequantize_says(void **state)
{
	struct synthetic p = { 0 };
	struct fixture fixture = { 0 };
	int32_t x = synthetic_tensor(&p, SYNTHETIC_INT8), other, first, second;

	other = synthetic_kernel(&p, "aten::sign", "out", synthetic_tensor(&p, SYNTHETIC_INT8), &x,
				 1);
	first = synthetic_abs(&p, x);
	second = synthetic_dequantize(&p, x, 2 * SYNTHETIC_SCALE);
	second = synthetic_quantize(&p, synthetic_unary(&p, "aten::neg", second));
	assert_ok(fixture_compile_synthetic(&fixture, &p, &x, 1, VALUES(other, first, second)),
		  &fixture.error);
	assert_int_equal(fixture_node(&fixture, "aten_abs_default")->graph, 0);
	assert_int_equal(fixture_node(&fixture, "aten_neg_default")->graph, IR_NONE);
	fixture_close(&fixture);
}

static void test_a_reinterpreted_tensor_stays_on_the_host(void **state)
{
	struct synthetic p = { 0 };
	struct fixture fixture = { 0 };
	int32_t x = synthetic_tensor(&p, SYNTHETIC_INT8);
	int32_t y = synthetic_dequantize(&p, synthetic_abs(&p, x), 2 * SYNTHETIC_SCALE);

	y = synthetic_quantize(&p, synthetic_unary(&p, "aten::neg", y));
	assert_ok(fixture_compile_synthetic(&fixture, &p, &x, 1, &y, 1), &fixture.error);
	assert_non_null(strstr(fixture_node(&fixture, "aten_neg_default")->reason, "as it was"));
	fixture_close(&fixture);
}

static void test_a_bare_requantisation_does_not_split_a_partition(void **state)
{
	struct synthetic p = { 0 };
	struct fixture fixture = { 0 };
	int32_t x = synthetic_tensor(&p, SYNTHETIC_INT8);
	int32_t y = synthetic_dequantize(&p, synthetic_abs(&p, x), SYNTHETIC_SCALE);

	y = synthetic_abs(&p, synthetic_quantize(&p, y));
	assert_ok(fixture_compile_synthetic(&fixture, &p, &x, 1, &y, 1), &fixture.error);
	assert_int_equal(fixture.result.report.graph_count, 1);
	assert_int_equal(fixture.result.report.graphs[0].node_count, 8);
	fixture_close(&fixture);
}

static int compile_side_by_side(struct fixture *fixture, size_t count)
{
	int32_t inputs[256], outputs[256];
	struct synthetic p = { 0 };

	for (size_t i = 0; i < count; i++) {
		inputs[i] = synthetic_tensor(&p, SYNTHETIC_INT8);
		outputs[i] = synthetic_abs(&p, inputs[i]);
	}
	return fixture_compile_synthetic(fixture, &p, inputs, count, outputs, count);
}

static void test_a_payload_has_at_most_255_tensors(void **state)
{
	struct fixture fixture = { 0 };

	assert_ok(compile_side_by_side(&fixture, 255), &fixture.error);
	assert_int_equal(fixture.result.report.graphs[0].output_count, 255);
	assert_sound_memory_plan(&fixture.result);
	fixture_close(&fixture);

	assert_ok(compile_side_by_side(&fixture, 256), &fixture.error);
	assert_int_equal(fixture.result.report.graph_count, 2);
	assert_int_equal(fixture.result.report.graphs[1].input_count, 1);
	assert_sound_memory_plan(&fixture.result);

	compile_result_free(&fixture.result);
	assert_ok(
		compile_model(fixture.source, fixture.source_size,
			      &(struct compile_options){
				      .pte = &(struct pte_compile_options){ .report_only = true } },
			      &fixture.result, &fixture.error),
		&fixture.error);
	assert_int_equal(fixture.result.report.graph_count, 2);
	fixture_close(&fixture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_view_is_of_the_last_tensor_written_there),
		cmocka_unit_test(test_a_part_of_a_tensor_is_refused),
		cmocka_unit_test(test_a_custom_kernel_gets_scratch_of_its_own),
		cmocka_unit_test(test_a_write_in_place_waits_for_earlier_readers),
		cmocka_unit_test(test_a_result_in_place_of_unplanned_memory_is_planned),
		cmocka_unit_test(test_a_buffer_keeps_its_memory_and_first_value),
		cmocka_unit_test(test_another_backend_with_a_view_and_scratch),
		cmocka_unit_test(test_a_buffer_of_another_backend_is_not_reused),
		cmocka_unit_test(test_a_number_from_the_caller_is_no_constant),
		cmocka_unit_test(test_a_threshold_from_the_caller_makes_no_prelu),
		cmocka_unit_test(test_an_input_means_what_its_first_dequantize_says),
		cmocka_unit_test(test_a_reinterpreted_tensor_stays_on_the_host),
		cmocka_unit_test(test_a_bare_requantisation_does_not_split_a_partition),
		cmocka_unit_test(test_a_payload_has_at_most_255_tensors),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
