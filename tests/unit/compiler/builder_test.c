// SPDX-License-Identifier: MIT
#include "compiler/copy.h"

#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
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

static void test_a_table_of_too_many_fields_is_not_copied(void **state)
{
	/* The root's offset, a vtable with one field too many, and the table that points back to it. */
	uint16_t words[2 + 2 + BUILDER_MAX_FIELDS + 2 + 2] = { sizeof(words) - 4, 0,
							       2 * (2 + BUILDER_MAX_FIELDS + 1),
							       4 };
	struct builder builder = { 0 };
	struct neutron_error error;
	struct fb_reader reader;
	struct fb_table root;
	struct file copy;

	words[ARRAY_SIZE(words) - 2] = sizeof(words) - 8;
	root = fb_root(&reader, (struct neutron_blob){ (const uint8_t *)words, sizeof(words) });
	assert_int_equal(root.field_count, BUILDER_MAX_FIELDS + 1);
	assert_refused(finish(&builder,
			      copy_table(&builder, root, (struct table_layout){ "", NULL }), &copy,
			      &error),
		       -ENOTSUP, &error, "newer schema");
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

/* Entry 1 of a vtable is its table's size, and entry 2 is the place of field 0. */
static void set_vtable_entry(struct file *file, size_t entry, uint16_t value)
{
	memcpy((uint8_t *)file->data + file->root.vtable + entry * sizeof(value), &value,
	       sizeof(value));
}

/* Other readers ignore that size, so such a file works everywhere else. */
static void test_a_table_that_understates_its_size_is_copied_whole(void **state)
{
	struct builder_fields fields = { 0 };
	struct builder builder = { 0 };
	struct neutron_error error;
	struct file first, second;

	fields_set(&fields, 0, 8, 0x1122334455667788);
	assert_ok(finish(&builder, builder_table(&builder, &fields), &first, &error), &error);
	set_vtable_entry(&first, 1, 8);
	assert_ok(finish(&builder,
			 copy_table(&builder, first.root, (struct table_layout){ ".", NULL }),
			 &second, &error),
		  &error);
	assert_int_equal(fb_u64(second.root, 0, 0), 0x1122334455667788);
	assert_ok(fb_check(&second.reader, &error), &error);
	free(first.data);
	free(second.data);
}

/* Otherwise the compiler would check one value, and its output would hold another. */
static void test_a_scalar_is_damaged_or_the_same_in_a_copy(void **state)
{
	unsigned int damaged = 0, copied = 0;

	for (uint16_t place = 1; place < 20; place++) {
		struct builder_fields fields = { 0 };
		struct builder builder = { 0 };
		struct neutron_error error;
		struct file first, second;
		uint32_t value;

		for (unsigned int id = 0; id < 4; id++)
			fields_set(&fields, id, 4, 0x01020304 + id * 0x10101010);
		assert_ok(finish(&builder, builder_table(&builder, &fields), &first, &error),
			  &error);
		set_vtable_entry(&first, 2, place);
		value = fb_u32(first.root, 1, 0);
		if (first.reader.damaged) {
			damaged++;
		} else {
			assert_ok(finish(&builder,
					 copy_table(&builder, first.root,
						    (struct table_layout){ "....", NULL }),
					 &second, &error),
				  &error);
			assert_int_equal(fb_u32(second.root, 1, 0), value);
			free(second.data);
			copied++;
		}
		free(first.data);
	}
	assert_int_equal(damaged, 3);
	assert_int_equal(copied, 16);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_scalars_are_aligned_and_survive_a_copy),
		cmocka_unit_test(test_vectors_are_aligned_and_survive_a_copy),
		cmocka_unit_test(test_a_newer_field_is_copied_unless_it_may_be_an_offset),
		cmocka_unit_test(test_a_table_of_too_many_fields_is_not_copied),
		cmocka_unit_test(test_the_limit_holds_without_reading_the_data),
		cmocka_unit_test(test_a_table_that_understates_its_size_is_copied_whole),
		cmocka_unit_test(test_a_scalar_is_damaged_or_the_same_in_a_copy),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
