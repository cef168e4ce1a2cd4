// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/util.h"
#include "compiler/graphs.h"
#include "compiler/tflite/tflite.h"
#include "format/flexbuffer.h"
#include "ir/tflite/import.h"
#include "support/test.h"

struct round_trip {
	struct ir_graph source, imported;
	void *file;
};

static const struct ir_graph *import(struct round_trip *trip)
{
	struct tflite_model *model;
	struct neutron_error error;
	size_t size;

	assert_ok(tflite_export(&trip->source, &trip->file, &size, &error), &error);
	assert_ok(tflite_read((struct neutron_blob){ trip->file, size }, &model, &error), &error);
	assert_ok(tflite_import(model, NULL, &trip->imported, &error), &error);
	tflite_free(model);
	return &trip->imported;
}

static void release(struct round_trip *trip)
{
	ir_graph_free(&trip->source);
	ir_graph_free(&trip->imported);
	free(trip->file);
}

static int32_t scalar(struct ir_graph *graph, int32_t value)
{
	int32_t tensor = add_integers(graph, &value, 1);

	graph->tensors[tensor].rank = 0;
	return tensor;
}

static void assert_integers(const struct ir_tensor *tensor, const int32_t *values, size_t count)
{
	assert_non_null(tensor->data);
	assert_int_equal(ir_tensor_elements(tensor), count);
	assert_memory_equal(tensor->data, values, count * sizeof(*values));
}

static void test_what_follows_from_shapes_becomes_constant(void **state)
{
	struct round_trip trip = { 0 };
	struct ir_graph *g = &trip.source;
	int32_t x = add_tensor(g, NEUTRON_TYPE_INT8, LIST(2, 3, 4));
	int32_t shape = apply(g, IR_SHAPE, NEUTRON_TYPE_INT32, LIST(x));
	int32_t rank = apply(g, IR_RANK, NEUTRON_TYPE_INT32, LIST(x));
	int32_t last = apply(g, IR_SUB, NEUTRON_TYPE_INT32, LIST(rank, scalar(g, 1)));
	int32_t minus_one = scalar(g, -1);
	int32_t order = apply(g, IR_RANGE, NEUTRON_TYPE_INT32, LIST(last, minus_one, minus_one));
	int32_t zeros = apply(g, IR_ZEROS_LIKE, NEUTRON_TYPE_INT32, LIST(shape));
	int32_t y = apply(g, IR_TRANSPOSE, NEUTRON_TYPE_INT8, LIST(x, order));
	const struct ir_graph *imported;

	set_interface(g, LIST(x), LIST(y, zeros));
	imported = import(&trip);
	assert_int_equal(imported->node_count, 1);
	assert_int_equal(imported->nodes[0].position, 5);
	assert_integers(&imported->tensors[shape], LIST(2, 3, 4));
	assert_integers(&imported->tensors[order], LIST(2, 1, 0));
	assert_integers(&imported->tensors[zeros], LIST(0, 0, 0));
	assert_memory_equal(imported->tensors[y].shape, ((int32_t[]){ 4, 3, 2 }), 12);
	release(&trip);
}

static void test_a_constant_too_large_to_store_is_left_to_run(void **state)
{
	struct round_trip trip = { 0 };
	struct ir_graph *g = &trip.source;
	int32_t seven = scalar(g, 7);
	int32_t small =
		apply(g, IR_FILL, NEUTRON_TYPE_INT32, LIST(add_integers(g, LIST(2)), seven));
	int32_t large =
		apply(g, IR_FILL, NEUTRON_TYPE_INT32, LIST(add_integers(g, LIST(1 << 28)), seven));

	set_interface(g, NULL, 0, LIST(small, large));
	assert_int_equal(import(&trip)->node_count, 1);
	assert_integers(&trip.imported.tensors[small], LIST(7, 7));
	assert_null(trip.imported.tensors[large].data);
	assert_int_equal(trip.imported.tensors[large].shape[0], 1 << 28);
	release(&trip);
}

static void test_a_constant_output_and_a_shape_without_a_value_run(void **state)
{
	static const uint8_t expected[] = { 1, 2, 3, 4, 5, 6, 2, 0, 0, 0, 3, 0, 0, 0 };
	struct ir_graph graph = { 0 };
	int32_t x = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(6));
	int32_t unused = add_tensor(&graph, NEUTRON_TYPE_INT32, LIST(1, 2));
	int32_t y = add_tensor(&graph, NEUTRON_TYPE_INT8, LIST(2, 3));
	struct compile_result result;
	struct neutron_error error;
	size_t bytes;
	void *outputs;

	add_node(&graph, IR_RESHAPE, LIST(x, unused), &y, 1);
	x = apply(&graph, IR_SHAPE, NEUTRON_TYPE_INT32, LIST(y));
	set_interface(&graph, LIST(0), LIST(y, x));
	assert_ok(compile_graph(&graph, NULL, &result, &error), &error);
	outputs = run_on_sim(result.data, result.size, expected, 6, &bytes);
	assert_int_equal(bytes, sizeof(expected));
	assert_memory_equal(outputs, expected, bytes);
	free(outputs);
	compile_result_free(&result);
	ir_graph_free(&graph);
}

/* flexbuffers.Dumps({"big": 70000, "flag": True, "half": 0.5, "low": -3, "text": "x"}) */
static const uint8_t options[] = { 98,	105, 103, 0,   102, 108, 97,  103, 0,	104, 97,  108,
				   102, 0,   108, 111, 119, 0,	 116, 101, 120, 116, 0,	  1,
				   120, 0,   5,	  27,  24,  20,	 16,  13,  5,	0,   0,	  0,
				   1,	0,   0,	  0,   5,   0,	 0,   0,   112, 17,  1,	  0,
				   1,	0,   0,	  0,   0,   0,	 0,   63,  253, 255, 255, 255,
				   36,	0,   0,	  0,   6,   106, 14,  6,   20,	25,  38,  1 };

static void test_custom_options(void **state)
{
	struct neutron_blob map = { options, sizeof(options) };

	assert_true(flexbuffer_number(map, "big", 0) == 70000);
	assert_true(flexbuffer_number(map, "flag", 0) == 1);
	assert_true(flexbuffer_number(map, "half", 0) == 0.5);
	assert_true(flexbuffer_number(map, "low", 0) == -3);
	assert_true(flexbuffer_number(map, "text", 9) == 9);
	assert_true(flexbuffer_number(map, "hal", 9) == 9);
	assert_true(flexbuffer_number((struct neutron_blob){ 0 }, "big", 9) == 9);
}

/* The sanitisers see a read outside the copy. */
static void test_damaged_custom_options(void **state)
{
	size_t size = sizeof(options), losses = 0;

	for (size_t i = 0; i < size * 256; i++) {
		uint8_t *copy = memcpy(malloc(size), options, size);

		copy[i / 256] = (uint8_t)i;
		losses += flexbuffer_number((struct neutron_blob){ copy, size }, "low", 9) == 9;
		free(copy);
	}
	assert_in_range(losses, 256, size * 128);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_what_follows_from_shapes_becomes_constant),
		cmocka_unit_test(test_a_constant_too_large_to_store_is_left_to_run),
		cmocka_unit_test(test_a_constant_output_and_a_shape_without_a_value_run),
		cmocka_unit_test(test_custom_options),
		cmocka_unit_test(test_damaged_custom_options),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
