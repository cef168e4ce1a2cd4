// SPDX-License-Identifier: MIT
#include <errno.h>
#include <math.h>

#include "fixture.h"
#include "neutronctl/files/npy.h"

static struct neutron_error error;

static int decode_fixture(struct npy_array *array, const char *name)
{
	size_t size;
	uint8_t *file = read_fixture(name, ".npy", &size);
	int ret = npy_decode(array, file, size, &error);

	free(file);
	return ret;
}

static void every_type_and_order_gives_the_same_values(void **state)
{
	static const char *const cases[][2] = {
		{ "i1", "int8" },	 { "u1", "uint8" },
		{ "i2", "int16" },	 { "u2", "uint16" },
		{ "i4", "int32" },	 { "i8", "int64" },
		{ "f2", "float16" },	 { "f4", "float32" },
		{ "f8", "float64" },	 { "big_endian", "float32" },
		{ "fortran", "int8" },	 { "fortran_big_endian", "int64" },
		{ "version2", "int16" }, { "version3", "int16" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct npy_array array;

		assert_ok(decode_fixture(&array, cases[i][0]), &error);
		assert_string_equal(neutron_type_name(array.tensor.type), cases[i][1]);
		assert_string_equal(shape_text(&array.tensor).text, "2x3x4");
		for (size_t n = 0; n < 24; n++)
			assert_int_equal(element_load(array.tensor.type, array.elements, n), n);
		free(array.elements);
	}
}

static void halves_keep_their_extremes(void **state)
{
	static const double values[] = { -2.5, 0x1p-24, 65504, INFINITY };
	struct npy_array array;

	assert_ok(decode_fixture(&array, "halves"), &error);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		assert_true(element_load(NEUTRON_TYPE_FLOAT16, array.elements, i) == values[i]);
	assert_true(isnan(element_load(NEUTRON_TYPE_FLOAT16, array.elements, ARRAY_SIZE(values))));
	free(array.elements);
}

static void files_are_written_as_numpy_writes_them(void **state)
{
	static const char *const names[] = { "i1", "u1", "i4", "f4", "scalar", "vector", "empty" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		size_t size, numpy_size;
		uint8_t *numpy_file = read_fixture(names[i], ".npy", &numpy_size);
		struct npy_array array;
		void *file;

		assert_ok(decode_fixture(&array, names[i]), &error);
		assert_ok(npy_encode(&array.tensor, array.elements, &file, &size, &error), &error);
		assert_int_equal(size, numpy_size);
		assert_memory_equal(file, numpy_file, size);
		free(file);
		free(array.elements);
		free(numpy_file);
	}
}

static void other_arrays_are_refused_by_name(void **state)
{
	struct npy_array array;

	assert_refused(decode_fixture(&array, "complex"), -ENOTSUP, &error, "'<c8'");
	assert_refused(decode_fixture(&array, "records"), -ENOTSUP, &error, "records");
	assert_refused(decode_fixture(&array, "pickled"), -ENOTSUP, &error, "pickled");
}

static void every_truncation_is_refused(void **state)
{
	size_t size;
	uint8_t *file = read_fixture("f4", ".npy", &size);
	struct npy_array array;

	while (size--)
		assert_refused(npy_decode(&array, file, size, &error), -EINVAL, &error,
			       size < 6 ? "not a .npy" : "truncated");
	free(file);
}

static int decode_header(struct npy_array *array, const char *dictionary, size_t element_bytes)
{
	char file[512] = "\x93NUMPY\1";
	int length = snprintf(file + 10, sizeof(file) - 10, "%s", dictionary);

	file[8] = (char)length;
	return npy_decode(array, (uint8_t *)file, 10 + length + element_bytes, &error);
}

static void headers_of_other_writers_are_read(void **state)
{
	static const char *const headers[] = {
		"{'descr': '<i2', 'fortran_order': False, 'shape': (2L, 3L), }  \n",
		"{\"shape\":(2,3,),\"fortran_order\":False,\"descr\":\"=i2\"}",
	};

	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		struct npy_array array;

		assert_ok(decode_header(&array, headers[i], 12), &error);
		assert_string_equal(shape_text(&array.tensor).text, "2x3");
		free(array.elements);
	}
}

#define WITH_SHAPE(shape) "{'descr': '|i1', 'fortran_order': False, 'shape': " shape "}"

static void bad_headers_are_refused(void **state)
{
	static const struct {
		const char *dictionary, *cause;
		int code;
	} cases[] = {
		{ WITH_SHAPE("(65536, 65536, 65536, 65536)"), "2 GiB", -EFBIG },
		{ WITH_SHAPE("(99999999999999999999999,)"), "2 GiB", -EFBIG },
		{ WITH_SHAPE("(1, 1, 1, 1, 1, 1, 1, 1, 4)"), "8 dimensions", -EFBIG },
		{ WITH_SHAPE("(2,)"), "more than one array", -EINVAL },
		{ WITH_SHAPE("(-4,)"), "malformed", -EINVAL },
		{ WITH_SHAPE("(4,"), "malformed", -EINVAL },
		{ "{'descr': '|i1', 'shape': (4,)}", "malformed", -EINVAL },
		{ "{'descr", "malformed", -EINVAL },
	};
	struct npy_array array;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(decode_header(&array, cases[i].dictionary, 4), cases[i].code, &error,
			       cases[i].cause);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_type_and_order_gives_the_same_values),
		cmocka_unit_test(halves_keep_their_extremes),
		cmocka_unit_test(files_are_written_as_numpy_writes_them),
		cmocka_unit_test(other_arrays_are_refused_by_name),
		cmocka_unit_test(every_truncation_is_refused),
		cmocka_unit_test(headers_of_other_writers_are_read),
		cmocka_unit_test(bad_headers_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
