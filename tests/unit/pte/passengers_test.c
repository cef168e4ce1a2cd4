// SPDX-License-Identifier: MIT
/* What the compiler has no use for must survive, found again by the schema's field numbers. */

#include "base/util.h"
#include "fixture.h"

#define USUAL CLUSTER("[1,8,4,4]", "0.03", "b = abs a", "0.03")

static struct fb_table entry(struct fb_table table, unsigned int id, size_t index)
{
	return fb_table_at(fb_vector(table, id, FB_OFFSET_SIZE), index);
}

static void add_stack_trace(struct synthetic *program)
{
	struct builder_fields frame = { 0 }, frames = { 0 };

	fields_set_ref(&frame, 0, builder_text(&program->builder, "model.py"));
	fields_set(&frame, 1, 4, 17);
	fields_set_ref(&frame, 3, builder_text(&program->builder, "return x"));
	fields_set_ref(&frames, 0, synthetic_repeat(program, &frame, 1));
	fields_set_ref(&program->chain, 3, synthetic_repeat(program, &frames, 1));
}

/* Nothing in it is quantised, so it is copied whole. */
static void add_other_method(struct synthetic *program)
{
	const struct builder_fields empty = { 0 };
	struct builder *builder = &program->builder;
	struct builder_fields device = { 0 };
	int32_t x = synthetic_tensor(program, SYNTHETIC_FLOAT);

	synthetic_list(program, PTE_VALUE_BOOL_LIST, builder_vector(builder, "\1\0\1", 3, 1));
	synthetic_list(program, PTE_VALUE_TENSOR_LIST, builder_vector(builder, VALUES(x, x), 4));
	synthetic_list(program, PTE_VALUE_OPTIONAL_TENSOR_LIST,
		       builder_vector(builder, VALUES(x, -1), 4));
	synthetic_delegate(program, 48, &x, 1);
	synthetic_instruction(program, PTE_JUMP_FALSE_CALL, &empty);
	synthetic_instruction(program, PTE_FREE_CALL, &empty);
	add_stack_trace(program);
	fields_set(&device, 0, 4, 2);
	fields_set_ref(&program->plan, 9, synthetic_repeat(program, &device, 1));
	synthetic_end_method(program, "other", &x, 1, &x, 1);
}

static void assert_instructions_are_named(const struct compile_result *result)
{
	static const char *const names[] = { SYNTHETIC_BACKEND, "JumpFalseCall", "FreeCall" };
	const struct neutron_method *method;
	struct neutron_model *model;
	struct neutron_error error;

	assert_ok(neutron_model_from_memory(result->data, result->size, NULL, &model, &error),
		  &error);
	method = neutron_model_get_info(model)->methods[0];
	assert_int_equal(method->operator_count, ARRAY_SIZE(names));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_string_equal(method->operators[i]->name, names[i]);
	neutron_model_free(model);
}

static void test_another_method_survives(void **state)
{
	struct synthetic program = { 0 };
	const struct pte_method *other;
	struct reading reading;
	struct fixture fixture;
	struct fb_table frame;

	add_other_method(&program);
	listing_add_method(&program, "forward", USUAL);
	assert_ok(fixture_compile_methods(&fixture, &program, NULL), &fixture.error);
	reading_open(&reading, fixture.result.data, fixture.result.size, "other");
	other = reading.flow.method;

	assert_memory_equal(fb_bytes(pte_value(other, 1).table, 0).data, "\1\0\1", 3);
	assert_int_equal(fb_vector(pte_value(other, 2).table, 0, 4).count, 2);
	assert_int_equal(fb_i32_at(fb_vector(pte_value(other, 3).table, 0, 4), 1), -1);
	assert_int_equal(fb_u64(entry(other->instructions[0].table, 2, 0), 1, 0), 48);
	assert_int_equal(fb_u32(fb_table(entry(other->instructions[0].table, 2, 0), 0), 0, 0), 1);
	frame = entry(entry(entry(other->table, 5, 0), 3, 0), 0, 0);
	assert_string_equal(fb_string(frame, 0), "model.py");
	assert_int_equal(fb_i32(frame, 1, 0), 17);
	assert_string_equal(fb_string(frame, 3), "return x");
	assert_int_equal(fb_i32(entry(other->table, 9, 0), 0, 0), 2);
	assert_false(reading.program->reader.damaged);
	assert_instructions_are_named(&fixture.result);
	reading_close(&reading);
	fixture_close(&fixture);
}

static void test_named_data_survives(void **state)
{
	struct builder_fields named = { 0 }, segment = { 0 };
	struct synthetic program = { 0 };
	struct reading reading;
	struct fixture fixture;

	fields_set_ref(&named, 0, builder_text(&program.builder, "weights"));
	fields_set_ref(&program.root, 7, synthetic_repeat(&program, &named, 1));
	fields_set_ref(&program.root, 4, synthetic_repeat(&program, &segment, 1));
	listing_add_method(&program, "forward", USUAL);
	assert_ok(fixture_compile_methods(&fixture, &program, NULL), &fixture.error);
	reading_open(&reading, fixture.result.data, fixture.result.size, NULL);
	assert_string_equal(fb_string(entry(reading.program->root, 7, 0), 0), "weights");
	reading_close(&reading);
	fixture_close(&fixture);
}

static void test_each_arena_is_planned_by_itself(void **state)
{
	struct fixture fixture;

	assert_ok(
		fixture_compile_listing(&fixture,
					"x:i8[1,8,4,4]@2; a = dq x 0.03; b = abs a; c = q b 0.03; "
					"d:i8@2 = custom::opaque c; e:i8 = custom::opaque d c",
					NULL),
		&fixture.error);
	assert_sound_memory_plan(&fixture.result);
	fixture_close(&fixture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_another_method_survives),
		cmocka_unit_test(test_named_data_survives),
		cmocka_unit_test(test_each_arena_is_planned_by_itself),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
