// SPDX-License-Identifier: MIT
#include "compiler/copy.h"

#include <errno.h>
#include <stdlib.h>

#include "support/random.h"
#include "support/test.h"

struct file {
	void *data;
	size_t size;
	struct fb_reader reader;
	struct fb_table root;
};

static int finish(struct builder *builder, builder_ref root, struct file *file,
		  struct neutron_error *error)
{
	int ret =
		builder_finish(builder, root, "TEST", "header", 6, &file->data, &file->size, error);

	if (!ret)
		file->root =
			fb_root(&file->reader, (struct neutron_blob){ file->data, file->size });
	return ret;
}

static void assert_scalars(const struct file *file, const struct builder_fields *expected)
{
	for (unsigned int id = 0; id < BUILDER_MAX_FIELDS; id++) {
		const uint8_t *field = fb_field(file->root, id, expected->sizes[id]);

		assert_int_equal(!field, !expected->sizes[id]);
		if (!field)
			continue;
		assert_memory_equal(field, &expected->values[id], expected->sizes[id]);
		assert_int_equal((field - file->reader.data) % expected->sizes[id], 0);
	}
}

static void test_scalars_are_aligned_and_survive_a_copy(void **state)
{
	const struct table_layout scalars = { "................................", NULL };

	for (uint64_t round = 0; round < 500; round++) {
		struct builder_fields fields = { 0 };
		struct builder builder = { 0 };
		struct neutron_error error;
		struct file first, second;
		uint64_t seed = round;

		for (unsigned int id = 0; id <= round % BUILDER_MAX_FIELDS; id++) {
			size_t size = 8u >> random_between(&seed, 0, 4);

			fields_set(&fields, id, size, random_next(&seed));
		}
		builder_string(&builder, "padding", round % 8);
		assert_ok(finish(&builder, builder_table(&builder, &fields), &first, &error),
			  &error);
		assert_memory_equal(first.reader.data + 4, "TESTheader", 10);
		assert_scalars(&first, &fields);
		assert_ok(finish(&builder, copy_table(&builder, first.root, scalars), &second,
				 &error),
			  &error);
		assert_scalars(&second, &fields);
		free(first.data);
		free(second.data);
	}
}

static void make_file_with_vectors(struct file *file)
{
	struct builder_fields fields = { 0 };
	struct builder builder = { 0 };
	struct neutron_error error;

	fields_set(&fields, 0, 4, 3);
	fields_set_ref(&fields, 1, builder_text(&builder, "text"));
	fields_set_ref(&fields, 2, builder_vector(&builder, (int64_t[]){ 5, -6 }, 2, 8));
	fields_set_ref(&fields, 3, builder_bytes(&builder, "abc", 3, 128));
	assert_ok(finish(&builder, builder_table(&builder, &fields), file, &error), &error);
}

static void test_vectors_are_aligned_and_survive_a_copy(void **state)
{
	struct file first, second;
	struct builder builder = { 0 };
	struct neutron_error error;

	make_file_with_vectors(&first);
	assert_int_equal((fb_bytes(first.root, 3).data - first.reader.data) % 128, 0);
	assert_ok(finish(&builder,
			 copy_table(&builder, first.root, (struct table_layout){ ".s8-", NULL }),
			 &second, &error),
		  &error);
	assert_string_equal(fb_string(second.root, 1), "text");
	assert_int_equal(fb_i64_at(fb_vector(second.root, 2, 8), 1), -6);
	assert_int_equal((fb_vector(second.root, 2, 8).data - second.reader.data) % 8, 0);
	assert_null(fb_field(second.root, 3, 1));
	assert_ok(fb_check(&second.reader, &error), &error);
	free(first.data);
	free(second.data);
}

static void test_a_newer_field_is_copied_unless_it_may_be_an_offset(void **state)
{
	struct file first, second;
	struct builder_fields fields = { 0 };
	struct builder builder = { 0 };
	struct neutron_error error;

	make_file_with_vectors(&first);
	assert_refused(
		finish(&builder,
		       copy_table(&builder, first.root, (struct table_layout){ ".s8", NULL }),
		       &second, &error),
		-ENOTSUP, &error, "newer schema");
	free(first.data);

	fields_set(&fields, 0, 4, 3);
	fields_set(&fields, 1, 4, 0x3f800000);
	assert_ok(finish(&builder, builder_table(&builder, &fields), &first, &error), &error);
	assert_ok(finish(&builder,
			 copy_table(&builder, first.root, (struct table_layout){ "", NULL }),
			 &second, &error),
		  &error);
	assert_scalars(&second, &fields);
	free(first.data);
	free(second.data);
}

static void test_the_limit_holds_without_reading_the_data(void **state)
{
	struct builder builder = { .limit = 1000 };
	struct neutron_error error;
	struct file file;

	assert_int_equal(builder_bytes(&builder, "", SIZE_MAX, 16), 0);
	assert_int_equal(builder_text(&builder, "small"), 0);
	assert_refused(finish(&builder, 0, &file, &error), -E2BIG, &error, "limit of 1000 bytes");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_scalars_are_aligned_and_survive_a_copy),
		cmocka_unit_test(test_vectors_are_aligned_and_survive_a_copy),
		cmocka_unit_test(test_a_newer_field_is_copied_unless_it_may_be_an_offset),
		cmocka_unit_test(test_the_limit_holds_without_reading_the_data),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
