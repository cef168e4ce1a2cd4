// SPDX-License-Identifier: MIT
/* What is not delegated must survive. tests/oracle/make_passengers.py says what the model holds. */
#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
#include "compiler/tflite/schema.h"
#include "graphs.h"
#include "support/model_runner.h"
#include "support/test.h"

#define SOURCE "tests/models/passengers.tflite"

static struct compile_result result;
static struct tflite_model *model;

static int set_up(void **state)
{
	size_t size;
	void *data = read_file(SOURCE, &size);

	result = compile_bytes(data, size);
	free(data);
	return tflite_read((struct neutron_blob){ result.data, result.size }, &model, NULL);
}

static int tear_down(void **state)
{
	tflite_free(model);
	compile_result_free(&result);
	return 0;
}

static struct fb_table entry(struct fb_table table, unsigned int id, size_t index)
{
	return fb_table_at(fb_vector(table, id, FB_OFFSET_SIZE), index);
}

static const struct tflite_tensor *tensor_at(struct fb_vector indices, size_t index)
{
	return &model->tensors[fb_i32_at(indices, index)];
}

static void assert_bytes(struct neutron_blob blob, const char *text)
{
	assert_int_equal(blob.size, strlen(text));
	assert_memory_equal(blob.data, text, blob.size);
}

static void test_operators_keep_their_order_and_options(void **state)
{
	static const char *const names[] = { "NeutronGraph", "Mystery",	      "VAR_HANDLE",
					     "BUCKETIZE",    "STABLEHLO_PAD", "DENSIFY",
					     "CALL_ONCE",    "NeutronGraph" };
	const struct tflite_operator *ops[ARRAY_SIZE(names)];

	assert_int_equal(model->operator_count, ARRAY_SIZE(names));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		ops[i] = &model->operators[i];
		assert_string_equal(tflite_operator_name(ops[i]), names[i]);
	}
	assert_bytes(ops[1]->custom_options, "custom options");
	assert_int_equal(ops[1]->version, 7);
	assert_int_equal(fb_i32_at(ops[1]->inputs, 1), TFLITE_OMITTED_TENSOR);
	assert_string_equal(
		tensor_at(fb_vector(ops[1]->table, TFLITE_OPERATOR_INTERMEDIATES, 4), 0)->name,
		"intermediate");
	assert_string_equal(fb_string(ops[2]->options, 1), "shared name");
	assert_true(fb_f32_at(fb_vector(ops[3]->options, 0, 4), 1) == 2.5f);
	assert_int_equal(fb_i64_at(fb_vector(fb_table(ops[4]->table, 12), 1, 8), 0), 1LL << 40);
	assert_int_equal(fb_i32(ops[6]->options, 0, 0), 1);
	assert_false(model->reader.damaged);
}

static void test_tensors_keep_their_details(void **state)
{
	const struct tflite_tensor *sparse = tensor_at(model->operators[5].inputs, 0);
	struct fb_table dimension = entry(fb_table(sparse->table, TFLITE_TENSOR_SPARSITY), 2, 0);
	const struct tflite_tensor *input = tensor_at(model->inputs, 0);

	assert_bytes(sparse->data, "sparse");
	assert_memory_equal(fb_vector(fb_table(dimension, 5), 0, 2).data, ((uint16_t[]){ 1, 300 }),
			    4);
	assert_string_equal(input->name, "input");
	assert_int_equal(fb_i64_at(input->zero_points, 0), -3);
	assert_int_equal(fb_i32_at(fb_vector(input->table, TFLITE_TENSOR_SHAPE_SIGNATURE, 4), 0),
			 -1);
	assert_false(model->reader.damaged);
}

static void test_what_only_the_graphs_used_is_gone(void **state)
{
	const uint8_t *weights = memmem(result.data, result.size, "only once", 9);

	assert_non_null(weights);
	assert_null(memmem(weights + 1,
			   result.size - (size_t)(weights + 1 - (uint8_t *)result.data),
			   "only once", 9));
	assert_null(memmem(result.data, result.size, "inside", 6));
	assert_null(memmem(result.data, result.size, "OfflineMemoryAllocation", 23));
}

static void test_other_subgraphs_survive(void **state)
{
	struct fb_table subgraph = entry(model->root, TFLITE_MODEL_SUBGRAPHS, 1);
	struct fb_table op = entry(subgraph, TFLITE_SUBGRAPH_OPERATORS, 0);
	struct fb_table code = entry(model->root, TFLITE_MODEL_OPERATOR_CODES,
				     fb_u32(op, TFLITE_OPERATOR_OPCODE_INDEX, 0));
	struct fb_table constant = entry(subgraph, TFLITE_SUBGRAPH_TENSORS, 0);
	struct neutron_blob data;

	assert_string_equal(fb_string(subgraph, TFLITE_SUBGRAPH_NAME), "second");
	assert_string_equal(tflite_builtin_name(fb_i32(code, TFLITE_OPCODE_BUILTIN_CODE, 0)),
			    "SQUEEZE");
	assert_int_equal(fb_i32_at(fb_vector(fb_table(op, TFLITE_OPERATOR_OPTIONS), 0, 4), 0), -2);
	assert_int_equal(
		tflite_buffer(model, fb_u32(constant, TFLITE_TENSOR_BUFFER, 0), &data, NULL), 0);
	assert_bytes(data, "in the second");
}

static void test_metadata_and_signatures_follow_their_targets(void **state)
{
	struct fb_table metadata = entry(model->root, TFLITE_MODEL_METADATA, 0);
	struct fb_table main_signature = entry(model->root, TFLITE_MODEL_SIGNATURE_DEFS, 0);
	struct fb_table other_signature = entry(model->root, TFLITE_MODEL_SIGNATURE_DEFS, 1);
	uint32_t input =
		fb_u32(entry(main_signature, TFLITE_SIGNATURE_INPUTS, 0), TFLITE_NAMED_INDEX, 0);
	uint32_t output =
		fb_u32(entry(main_signature, TFLITE_SIGNATURE_OUTPUTS, 0), TFLITE_NAMED_INDEX, 0);
	struct neutron_blob data;

	assert_string_equal(fb_string(metadata, TFLITE_METADATA_NAME), "notes");
	assert_int_equal(
		tflite_buffer(model, fb_u32(metadata, TFLITE_METADATA_BUFFER, 0), &data, NULL), 0);
	assert_bytes(data, "metadata");
	assert_string_equal(model->tensors[input].name, "input");
	assert_string_equal(model->tensors[output].name, "output");
	assert_int_equal(
		fb_u32(entry(other_signature, TFLITE_SIGNATURE_OUTPUTS, 0), TFLITE_NAMED_INDEX, 0),
		1);
	assert_string_equal(model->description,
			    "A test model.\nConverted with neutronctl\nVersion: " NEUTRON_VERSION
			    "+0X74726976\nTarget: virt\n");
}

static void test_the_archive_moves_with_its_offsets(void **state)
{
	const uint8_t *file = result.data, *end_record = file + result.size - 22;
	const uint8_t *directory = file + load_u32(end_record + 16);
	const uint8_t *member = file + load_u32(directory + 42);

	assert_memory_equal(end_record, "PK\5\6", 4);
	assert_memory_equal(directory, "PK\1\2", 4);
	assert_memory_equal(member, "PK\3\4", 4);
	assert_memory_equal(member + 30, "labels.txtcat\ndog\n", 18);
}

/* Compile the source with the last word of each vector that holds @words changed to @value. */
static void assert_altered_source_refused(const int32_t *words, size_t count, int32_t value,
					  int code, const char *cause)
{
	const struct compile_options options = { 0 };
	size_t size, bytes = count * sizeof(*words);
	uint8_t *data = read_file(SOURCE, &size), *vector;
	struct compile_result refused;
	struct neutron_error error;

	while ((vector = memmem(data, size, words, bytes)))
		store_u32(vector + bytes - sizeof(*words), (uint32_t)value);
	assert_refused(compile_model(data, size, &options, &refused, &error), code, &error, cause);
	compile_result_free(&refused);
	free(data);
}

static void test_altered_sources_are_refused(void **state)
{
	assert_altered_source_refused(LIST(1, -3, -1), 7, -EBADMSG, "absurd zero point");
	assert_altered_source_refused(LIST(1, 9), 10, -EBADMSG,
				      "has 9 bytes where its shape needs 10");
}

/* Only one byte of such a field would be copied, so the result would have other shapes. */
static void test_an_option_that_overlaps_the_next_is_refused(void **state)
{
	const struct compile_options options = { 0 };
	struct compile_result refused;
	struct neutron_error error;
	size_t size;
	uint8_t *data = read_file("tools/demo/fashion.tflite", &size), *offsets;
	struct fb_reader reader;
	struct fb_table root = fb_root(&reader, (struct neutron_blob){ data, size });
	struct fb_table graph =
		fb_table_at(fb_vector(root, TFLITE_MODEL_SUBGRAPHS, FB_OFFSET_SIZE), 0);
	struct fb_table convolution =
		fb_table_at(fb_vector(graph, TFLITE_SUBGRAPH_OPERATORS, FB_OFFSET_SIZE), 1);

	/* The vtable's two sizes are followed by the places of the padding and of the strides. */
	offsets = data + fb_table(convolution, TFLITE_OPERATOR_OPTIONS).vtable + 4;
	offsets[0] = offsets[2] + 1;
	assert_refused(compile_model(data, size, &options, &refused, &error), -EBADMSG, &error,
		       "damaged");
	compile_result_free(&refused);
	free(data);
}

static void test_no_absurd_zero_point_gives_an_output_that_cannot_load(void **state)
{
	static const int32_t zero_points[] = { 1, -3, -1 };
	const struct compile_options options = { 0 };
	size_t size, refusals = 0;
	uint8_t *data = read_file(SOURCE, &size), *vector = data;

	while ((vector = memmem(vector + 1, data + size - vector - 1, zero_points,
				sizeof(zero_points)))) {
		struct neutron_model *loaded = NULL;
		struct compile_result altered;
		struct neutron_error error;

		store_u32(vector + 8, 7);
		if (compile_model(data, size, &options, &altered, &error))
			refusals++;
		else
			assert_ok(neutron_model_from_memory(altered.data, altered.size, NULL,
							    &loaded, &error),
				  &error);
		neutron_model_free(loaded);
		compile_result_free(&altered);
		store_u32(vector + 8, (uint32_t)-1);
	}
	/* More than the model's own input and output. */
	assert_true(refusals > 2);
	free(data);
}

static void test_the_plan_names_the_operator_that_the_host_lacks(void **state)
{
	struct neutron_error error;
	struct neutron_runner_info *info;
	struct neutron_model *converted;

	assert_ok(neutron_model_from_memory(result.data, result.size, NULL, &converted, &error),
		  &error);
	assert_refused(neutron_runner_check(converted, NULL, &info, &error), -ENOTSUP, &error,
		       "operator 1, Mystery, cannot run on the host");
	assert_int_equal(info->steps[7]->kind, NEUTRON_STEP_GRAPH);
	assert_int_equal(info->steps[7]->graph, 1);
	neutron_runner_info_free(info);
	neutron_model_free(converted);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_operators_keep_their_order_and_options),
		cmocka_unit_test(test_tensors_keep_their_details),
		cmocka_unit_test(test_what_only_the_graphs_used_is_gone),
		cmocka_unit_test(test_other_subgraphs_survive),
		cmocka_unit_test(test_metadata_and_signatures_follow_their_targets),
		cmocka_unit_test(test_the_archive_moves_with_its_offsets),
		cmocka_unit_test(test_altered_sources_are_refused),
		cmocka_unit_test(test_an_option_that_overlaps_the_next_is_refused),
		cmocka_unit_test(test_no_absurd_zero_point_gives_an_output_that_cannot_load),
		cmocka_unit_test(test_the_plan_names_the_operator_that_the_host_lacks),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
