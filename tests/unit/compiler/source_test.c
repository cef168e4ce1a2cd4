// SPDX-License-Identifier: MIT
/* Parts of the .tflite schema that no converter here writes, by their published field numbers. */
#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
#include "compiler/builder.h"
#include "format/tflite.h"
#include "graphs.h"
#include "support/model_runner.h"
#include "support/test.h"

#define TAIL "tail"
#define TAIL_OFFSET 16384
#define MAX_TENSORS 1024

enum {
	INPUT,
	INNER,
	ACTIVATED,
	CONSTANT,
	OUTPUT
};

/* Two RELUs, and then a custom operator with a constant. A test sets more fields of each part. */
struct source {
	struct builder builder;
	struct builder_fields root, buffer, custom_operator, last_relu;
	struct builder_fields tensors[OUTPUT + 1], scales[OUTPUT + 1];
	size_t output_copies; /* more entries in the list of tensors, which share one table */
	struct compile_options options;
	struct compile_result result;
	struct neutron_error error;
};

static void set_default(struct builder_fields *fields, unsigned int id, builder_ref ref)
{
	if (!fields->sizes[id])
		fields_set_ref(fields, id, ref);
}

static builder_ref integers(struct source *s, const int32_t *values, size_t count)
{
	return builder_vector(&s->builder, values, count, sizeof(*values));
}

static builder_ref list_of_one(struct source *s, const struct builder_fields *fields)
{
	builder_ref table = builder_table(&s->builder, fields);

	return builder_refs(&s->builder, &table, 1);
}

static builder_ref write_tensors(struct source *s)
{
	builder_ref tables[MAX_TENSORS];
	size_t count = ARRAY_SIZE(s->tensors) + s->output_copies;

	fields_set(&s->tensors[CONSTANT], 2, 4, 1);
	for (size_t i = 0; i < ARRAY_SIZE(s->tensors); i++) {
		set_default(&s->scales[i], 2, builder_vector(&s->builder, &(float){ 0.5f }, 1, 4));
		set_default(&s->tensors[i], 0, integers(s, LIST(4)));
		fields_set(&s->tensors[i], 1, 1, 9);
		set_default(&s->tensors[i], 4, builder_table(&s->builder, &s->scales[i]));
		tables[i] = builder_table(&s->builder, &s->tensors[i]);
	}
	for (size_t i = ARRAY_SIZE(s->tensors); i < count; i++)
		tables[i] = tables[OUTPUT];
	return builder_refs(&s->builder, tables, count);
}

static builder_ref write_operators(struct source *s)
{
	struct builder_fields first_relu = { 0 };
	struct builder_list list = { 0 };

	set_default(&first_relu, 1, integers(s, LIST(INPUT)));
	set_default(&first_relu, 2, integers(s, LIST(INNER)));
	set_default(&s->last_relu, 1, integers(s, LIST(INNER)));
	set_default(&s->last_relu, 2, integers(s, LIST(ACTIVATED)));
	fields_set(&s->custom_operator, 0, 4, 1);
	set_default(&s->custom_operator, 1, integers(s, LIST(ACTIVATED, CONSTANT)));
	set_default(&s->custom_operator, 2, integers(s, LIST(OUTPUT)));
	builder_list_add(&s->builder, &list, &first_relu);
	builder_list_add(&s->builder, &list, &s->last_relu);
	builder_list_add(&s->builder, &list, &s->custom_operator);
	return builder_list_end(&s->builder, &list);
}

static builder_ref write_root(struct source *s)
{
	struct builder_fields subgraph = { 0 }, relu = { 0 }, custom = { 0 }, empty = { 0 };
	struct builder_list codes = { 0 }, buffers = { 0 };

	fields_set(&relu, 0, 1, 19);
	fields_set(&custom, 0, 1, 32);
	fields_set_ref(&custom, 1, builder_text(&s->builder, "Mystery"));
	builder_list_add(&s->builder, &codes, &relu);
	builder_list_add(&s->builder, &codes, &custom);
	if (!s->buffer.sizes[1])
		fields_set_ref(&s->buffer, 0, builder_bytes(&s->builder, "data", 4, 16));
	builder_list_add(&s->builder, &buffers, &empty);
	builder_list_add(&s->builder, &buffers, &s->buffer);
	fields_set_ref(&subgraph, 0, write_tensors(s));
	fields_set_ref(&subgraph, 1, integers(s, LIST(INPUT)));
	fields_set_ref(&subgraph, 2, integers(s, LIST(OUTPUT)));
	fields_set_ref(&subgraph, 3, write_operators(s));

	fields_set(&s->root, 0, 4, 3);
	fields_set_ref(&s->root, 1, builder_list_end(&s->builder, &codes));
	set_default(&s->root, 2, list_of_one(s, &subgraph));
	fields_set_ref(&s->root, 4, builder_list_end(&s->builder, &buffers));
	return builder_table(&s->builder, &s->root);
}

/* The file ends with TAIL, after the FlatBuffer. */
static int compile(struct source *s)
{
	static uint8_t file[TAIL_OFFSET + sizeof(TAIL) - 1];
	void *data;
	size_t size;

	assert_ok(builder_finish(&s->builder, write_root(s), "TFL3", NULL, 0, &data, &size,
				 &s->error),
		  &s->error);
	assert_true(size <= TAIL_OFFSET);
	memset(file, 0, sizeof(file));
	memcpy(file, data, size);
	memcpy(file + TAIL_OFFSET, TAIL, sizeof(TAIL) - 1);
	free(data);
	return compile_model(file, sizeof(file), &s->options, &s->result, &s->error);
}

static void reset(struct source *s)
{
	compile_result_free(&s->result);
	memset(s, 0, sizeof(*s));
}

static void assert_source_refused(struct source *s, int code, const char *cause)
{
	assert_refused(compile(s), code, &s->error, cause);
	assert_null(s->result.data);
	reset(s);
}

static void assert_last_relu_stays(struct source *s, const char *cause)
{
	assert_ok(compile(s), &s->error);
	assert_null(s->result.report.nodes[0].reason);
	assert_non_null(strstr(s->result.report.nodes[1].reason ?: "", cause));
	reset(s);
}

static void point_at_tail(struct builder_fields *fields, unsigned int offset_id, uint64_t size)
{
	fields_set(fields, offset_id, 8, TAIL_OFFSET);
	fields_set(fields, offset_id + 1, 8, size);
}

static void assert_text(struct neutron_blob blob, const char *text)
{
	assert_int_equal(blob.size, strlen(text));
	assert_memory_equal(blob.data, text, blob.size);
}

static struct fb_table first_entry(struct fb_table table, unsigned int id)
{
	return fb_table_at(fb_vector(table, id, FB_OFFSET_SIZE), 0);
}

static void test_rare_fields_survive(void **state)
{
	struct builder_fields details = { 0 }, variant = { 0 }, group = { 0 }, external = { 0 };
	const struct tflite_tensor *constant;
	struct tflite_model *model;
	struct source s = { 0 };

	point_at_tail(&s.buffer, 1, 4);
	point_at_tail(&s.custom_operator, 9, 3);
	fields_set_ref(&details, 0, builder_bytes(&s.builder, "details", 7, 16));
	fields_set(&s.scales[CONSTANT], 4, 1, 1);
	fields_set_ref(&s.scales[CONSTANT], 5, builder_table(&s.builder, &details));
	fields_set_ref(&variant, 0, integers(&s, LIST(5, 6)));
	fields_set_ref(&s.tensors[CONSTANT], 9, list_of_one(&s, &variant));
	fields_set_ref(&group, 0, builder_text(&s.builder, "group"));
	fields_set_ref(&s.root, 8, list_of_one(&s, &group));
	fields_set_ref(&external, 4, builder_text(&s.builder, "packing"));
	fields_set_ref(&s.root, 9, list_of_one(&s, &external));
	assert_ok(compile(&s), &s.error);

	assert_ok(tflite_read((struct neutron_blob){ s.result.data, s.result.size }, &model,
			      &s.error),
		  &s.error);
	constant = &model->tensors[fb_i32_at(model->operators[1].inputs, 1)];
	assert_text(constant->data, "tail");
	assert_text(model->operators[1].custom_options, "tai");
	assert_text(fb_bytes(fb_table(fb_table(constant->table, 4), 5), 0), "details");
	assert_int_equal(fb_i32_at(fb_vector(first_entry(constant->table, 9), 0, 4), 1), 6);
	assert_string_equal(fb_string(first_entry(model->root, 8), 0), "group");
	assert_string_equal(fb_string(first_entry(model->root, 9), 4), "packing");
	tflite_free(model);
	reset(&s);
}

static void test_odd_tensors_keep_their_operator_on_the_host(void **state)
{
	struct source s = { 0 };

	fields_set_ref(&s.scales[ACTIVATED], 3,
		       builder_vector(&s.builder, (int64_t[]){ 0, 0 }, 2, 8));
	assert_last_relu_stays(&s, "Tensors must be dense");
	fields_set_ref(&s.last_relu, 2, integers(&s, LIST(ACTIVATED, -1)));
	assert_last_relu_stays(&s, "does not have this operator");
}

static void test_what_cannot_be_carried_over_is_refused(void **state)
{
	struct source s = { 0 };

	fields_set(&s.tensors[CONSTANT], 10, 4, 1);
	assert_source_refused(&s, -ENOTSUP, "in a separate file");
	fields_set(&s.scales[CONSTANT], 4, 1, 2);
	assert_source_refused(&s, -ENOTSUP, "by blocks or along several axes");
}

static void test_a_stale_signature_loses_only_the_tensors_that_are_gone(void **state)
{
	static const int32_t named[] = { INNER, OUTPUT, 1000 };
	struct builder_fields signature = { 0 };
	struct builder_list outputs = { 0 };
	struct tflite_model *model;
	struct source s = { 0 };
	struct fb_vector kept;

	for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
		struct builder_fields entry = { 0 };

		fields_set(&entry, 1, 4, (uint64_t)named[i]);
		builder_list_add(&s.builder, &outputs, &entry);
	}
	fields_set_ref(&signature, 1, builder_list_end(&s.builder, &outputs));
	fields_set_ref(&s.root, 7, list_of_one(&s, &signature));
	assert_ok(compile(&s), &s.error);
	assert_ok(tflite_read((struct neutron_blob){ s.result.data, s.result.size }, &model,
			      &s.error),
		  &s.error);
	kept = fb_vector(first_entry(model->root, 7), 1, FB_OFFSET_SIZE);
	assert_int_equal(kept.count, 1);
	assert_int_equal(fb_i32(fb_table_at(kept, 0), 1, 0), fb_i32_at(model->outputs, 0));
	tflite_free(model);
	reset(&s);
}

/* The input is stored as 1 x 1 x 3, and only its last size is fixed. */
static struct source *with_open_input(struct source *s, const char *shapes)
{
	fields_set_ref(&s->tensors[INPUT], 0, integers(s, LIST(1, 1, 3)));
	fields_set_ref(&s->tensors[INPUT], 7, integers(s, LIST(-1, -1, 3)));
	s->options.input_shapes = shapes;
	return s;
}

static void test_open_sizes_are_asked_for_and_then_taken(void **state)
{
	static const char *const malformed[] = {
		"2x5x", "2x5x3,", "2x0x3", "2x-5x3", "2 5 3", "x"
	};
	struct neutron_model *model;
	struct source s = { 0 };

	assert_source_refused(with_open_input(&s, NULL), -ENOTSUP, "with --input-shapes");
	assert_source_refused(with_open_input(&s, "2x5x4"), -EINVAL, "is fixed at 3");
	assert_source_refused(with_open_input(&s, "2x5"), -EINVAL, "has 3 axes");
	assert_source_refused(with_open_input(&s, "99999x99999x3"), -E2BIG, "over the limit");
	for (size_t i = 0; i < ARRAY_SIZE(malformed); i++)
		assert_source_refused(with_open_input(&s, malformed[i]), -EINVAL, "is not a shape");

	assert_ok(compile(with_open_input(&s, "2x5x3")), &s.error);
	assert_ok(neutron_model_from_memory(s.result.data, s.result.size, NULL, &model, &s.error),
		  &s.error);
	assert_int_equal(neutron_model_get_info(model)->methods[0]->inputs[0]->bytes, 30);
	assert_int_equal(neutron_model_get_info(model)->graphs[0]->outputs[0]->bytes, 30);
	neutron_model_free(model);
	reset(&s);
}

static void test_damage_is_refused(void **state)
{
	static const float many_scales[2000];
	struct source s = { 0 };

	point_at_tail(&s.buffer, 1, 5);
	assert_source_refused(&s, -EBADMSG, "buffer 1 ends past");
	point_at_tail(&s.custom_operator, 9, 5);
	assert_source_refused(&s, -EBADMSG, "custom options end past");
	fields_set_ref(&s.root, 2, builder_refs(&s.builder, &(builder_ref){ 0 }, 0));
	assert_source_refused(&s, -EBADMSG, "it has no subgraph");
	fields_set_ref(&s.custom_operator, 2, integers(&s, LIST(OUTPUT, INNER)));
	assert_source_refused(&s, -EBADMSG, "writes tensor 1, which already has a value");

	fields_set_ref(&s.custom_operator, 2, integers(&s, LIST(OUTPUT, INPUT)));
	assert_source_refused(&s, -EBADMSG, "input 0 is also a constant or an operator's output");

	fields_set_ref(&s.scales[OUTPUT], 2,
		       builder_vector(&s.builder, many_scales, ARRAY_SIZE(many_scales), 4));
	s.output_copies = 1000;
	assert_source_refused(&s, -E2BIG, "more scales than its file can hold");
}

/* Alter an operand of the converted model's graph node. Index -1 is the length of their list. */
static void assert_altered_node_refused(bool is_output, ptrdiff_t index, int32_t value,
					const char *cause)
{
	struct tflite_model *model;
	struct source s = { 0 };
	struct fb_vector operands;

	assert_ok(compile(&s), &s.error);
	assert_ok(tflite_read((struct neutron_blob){ s.result.data, s.result.size }, &model,
			      &s.error),
		  &s.error);
	operands = is_output ? model->operators[0].outputs : model->operators[0].inputs;
	store_u32((int32_t *)operands.data + index, (uint32_t)value);
	assert_refused(model_runner_check(s.result.data, s.result.size, NULL, &s.error), -EBADMSG,
		       &s.error, cause);
	tflite_free(model);
	reset(&s);
}

static void test_a_graph_that_omits_a_tensor_is_refused(void **state)
{
	assert_altered_node_refused(false, 0, TFLITE_OMITTED_TENSOR,
				    "one of its tensors is left out");
	assert_altered_node_refused(true, 1, TFLITE_OMITTED_TENSOR, "operator 0 lacks an output");
	assert_altered_node_refused(true, -1, 3, "3 outputs, but its microcode implies 4 and 4");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_rare_fields_survive),
		cmocka_unit_test(test_odd_tensors_keep_their_operator_on_the_host),
		cmocka_unit_test(test_what_cannot_be_carried_over_is_refused),
		cmocka_unit_test(test_a_stale_signature_loses_only_the_tensors_that_are_gone),
		cmocka_unit_test(test_open_sizes_are_asked_for_and_then_taken),
		cmocka_unit_test(test_damage_is_refused),
		cmocka_unit_test(test_a_graph_that_omits_a_tensor_is_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
