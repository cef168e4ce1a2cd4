// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/util.h"
#include "crafted.h"
#include "format/payload.h"
#include "format/target.h"

#define HEADER(...) (const uint8_t[]){ __VA_ARGS__ }, sizeof((const uint8_t[]){ __VA_ARGS__ })
#define V0(inputs, outputs) ((struct crafted_microcode){ NEUTRON_MICROCODE_V0, 7, inputs, outputs })
#define V1(inputs, outputs) ((struct crafted_microcode){ NEUTRON_MICROCODE_V1, 7, inputs, outputs })

static struct neutron_error error;
static struct payload payload;

/* It frees @sample, so of the result only the header's fields are of use. */
static int parse(struct sample sample, uint32_t argument_count,
		 enum neutron_payload_variant variant)
{
	int ret = payload_parse((struct neutron_blob){ sample.data, sample.size }, argument_count,
				variant, &payload, &error);

	free(sample.data);
	return ret;
}

static int parse_microcode(const uint32_t *words, size_t size)
{
	return microcode_parse((struct neutron_blob){ (const uint8_t *)words, size },
			       &payload.header, &error);
}

static void each_microcode_layout_is_told_from_its_header(void **state)
{
	const struct microcode *header = &payload.header;
	uint32_t words[1024];

	for (int layout = NEUTRON_MICROCODE_LEGACY; layout <= NEUTRON_MICROCODE_V1; layout++) {
		size_t size = craft_microcode((struct crafted_microcode){ layout, 7, 2, 3 }, words);

		assert_ok(parse_microcode(words, size), &error);
		assert_int_equal(header->layout, layout);
		assert_int_equal(header->scratch_bytes, CRAFTED_SCRATCH_BYTES);
		assert_int_equal(header->input_count, 2);
		assert_int_equal(header->output_count, 3);
		assert_int_equal(microcode_input_bytes(header, 1), CRAFTED_TENSOR_BYTES(1));
		assert_int_equal(microcode_output_bytes(header, 2), CRAFTED_TENSOR_BYTES(4));
		assert_refused(parse_microcode(words, size - 1), -EBADMSG, &error, "truncated");
		assert_refused(parse_microcode(words, 63), -EBADMSG, &error, "truncated");
	}
}

static void the_profile_flag_is_no_size(void **state)
{
	uint32_t words[1024];
	size_t size = craft_microcode(V1(1, 1), words);

	words[10] = 0x80000040;
	assert_ok(parse_microcode(words, size), &error);
	assert_int_equal(payload.header.profile_bytes, 0x40);
}

static void an_unfamiliar_header_is_an_unknown_version(void **state)
{
	uint32_t words[1024];
	size_t size = craft_microcode(V1(1, 1), words);

	/* The size rule holds only if the sum wraps at 32 bits. */
	words[2] += 1u << 31;
	words[3] += 1u << 31;
	assert_refused(parse_microcode(words, size), -ENOTSUP, &error,
		       "build 0x00000007 fits none");

	size = craft_microcode((struct crafted_microcode){ NEUTRON_MICROCODE_LEGACY, 7, 1, 1 },
			       words);
	words[11] = words[12] = 1;
	assert_refused(parse_microcode(words, size), -ENOTSUP, &error, "more than one");

	size = craft_microcode(V1(256, 1), words);
	assert_refused(parse_microcode(words, size), -E2BIG, &error, "limit is 255");
}

static void a_and_b_are_never_guessed(void **state)
{
	struct crafted_microcode old_build = { NEUTRON_MICROCODE_V0, 0x2ededb8b, 1, 1 };

	assert_refused(parse(craft_payload(HEADER(1, 1, 1, 0), V0(1, 1)), 2, 0), -ENOTUNIQ, &error,
		       "variant A and as variant B");

	assert_ok(parse(craft_payload(HEADER(1, 1, 1, 0), V0(1, 1)), 2, NEUTRON_PAYLOAD_A), &error);
	assert_int_equal(payload.variant, NEUTRON_PAYLOAD_A);
	assert_int_equal(payload.inputs.formats[0], 1);

	assert_ok(parse(craft_payload(HEADER(1, 1, 1, 0), V0(1, 1)), 2, NEUTRON_PAYLOAD_B), &error);
	assert_int_equal(payload.variant, NEUTRON_PAYLOAD_B);
	assert_int_equal(payload.inputs.formats[0], 0);

	assert_ok(parse(craft_payload(HEADER(1, 1, 1, 0), old_build), 2, 0), &error);
	assert_int_equal(payload.variant, NEUTRON_PAYLOAD_A);
}

static void the_bytes_settle_the_variant_where_they_can(void **state)
{
	const struct {
		const uint8_t *header;
		size_t size;
		struct crafted_microcode microcode;
		uint32_t argument_count;
		enum neutron_payload_variant variant;
	} cases[] = {
		{ HEADER(1, 1, 0, 1), V0(1, 1), 0, NEUTRON_PAYLOAD_A },
		{ HEADER(2, 1, 1, 1, 0), V0(2, 1), 3, NEUTRON_PAYLOAD_A },
		{ HEADER(1, 2, 1, 0, 0), V0(1, 2), 0, NEUTRON_PAYLOAD_A },
		{ HEADER(4, 3, 1, 1, 1, 1, 0, 0, 0), V0(4, 3), 0, NEUTRON_PAYLOAD_A },
		{ HEADER(1, 1, 1, 1, 1, 0, 0), V0(1, 1), 2, NEUTRON_PAYLOAD_B },
		{ HEADER(1, 1, 2, 1, 0, 1, 0), V0(1, 1), 3, NEUTRON_PAYLOAD_B },
		{ HEADER(1, 1, 1, 0, 0, 0, 0, 1), V1(1, 1), 2, NEUTRON_PAYLOAD_C },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_ok(parse(craft_payload(cases[i].header, cases[i].size, cases[i].microcode),
				cases[i].argument_count, 0),
			  &error);
		assert_int_equal(payload.variant, cases[i].variant);
	}
}

static void maps_and_formats_are_in_the_npus_order(void **state)
{
	assert_ok(parse(craft_payload(HEADER(2, 2, 3, 0, 1, 1, 0, 2, 0, 1, 0, 1), V1(2, 2)), 5, 0),
		  &error);
	assert_int_equal(payload.input_argument_count, 3);
	assert_memory_equal(payload.inputs.formats, "\0\1", 2);
	assert_memory_equal(payload.outputs.formats, "\1\0", 2);
	assert_memory_equal(payload.inputs.map, "\2\0", 2);
	assert_memory_equal(payload.outputs.map, "\1\0", 2);
	assert_int_equal(payload.weights.size, CRAFTED_WEIGHTS_BYTES);
	assert_int_equal(payload.kernels.size, 16);
}

static void bad_headers_are_named(void **state)
{
	assert_file_refused(craft_payload(HEADER(1, 1, 1, 0, 0, 0, 0, 2), V1(1, 1)), -ENOTSUP,
			    "payload version 2");
	assert_file_refused(craft_payload(HEADER(1, 1, 1, 0, 0, 0, 0, 0), V1(1, 1)), -EBADMSG,
			    "version 0 disagrees");
	assert_file_refused(craft_payload(HEADER(1, 1, 1, 3, 0, 0, 0, 1), V1(1, 1)), -ENOTSUP,
			    "unknown format 3");
	assert_file_refused(craft_payload(HEADER(1, 1, 1, 0, 0, 1, 0, 1), V1(1, 1)), -EBADMSG,
			    "input map");
	assert_file_refused(craft_payload(HEADER(1, 2, 1, 0, 0, 0, 0, 1, 1, 1), V1(1, 2)), -EBADMSG,
			    "output map");
	assert_file_refused(craft_payload(HEADER(1, 1, 1, 0, 0, 0, 0, 1), V1(1, 2)), -EBADMSG,
			    "microcode has 1 and 2");
	assert_file_refused(craft_payload(HEADER(1, 1, 1, 0, 0, 0, 0, 1, 9), V1(1, 1)), -ENOTSUP,
			    "unknown payload variant");
	assert_refused(parse(craft_payload(HEADER(1, 1, 1, 0, 0, 0, 0, 1), V1(1, 1)), 3, 0),
		       -EBADMSG, &error, "its call has 3");
}

static void absurd_sizes_in_the_microcode_are_refused(void **state)
{
	static const struct {
		size_t word;
		int code;
		const char *cause;
	} cases[] = {
		{ 7, -EBADMSG, "weights need" },	{ 8, -EBADMSG, "kernels need" },
		{ 9, -E2BIG, "memory for one graph" },	{ 10, -E2BIG, "memory for one graph" },
		{ 11, -E2BIG, "memory for one graph" }, { 28, -E2BIG, "memory for one graph" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct sample file = craft_payload(HEADER(1, 1, 1, 0, 0, 0, 0, 1), V1(1, 1));

		store_u32(file.data + 16 + 4 * cases[i].word, UINT32_MAX);
		assert_file_refused(file, cases[i].code, cases[i].cause);
	}
}

static void an_unknown_target_lists_the_known_ones(void **state)
{
	assert_true(target_find("imxrt700", &error)->microcontroller);
	assert_null(target_find("imx8", &error));
	assert_non_null(strstr(error.message, "virt, imx95"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_microcode_layout_is_told_from_its_header),
		cmocka_unit_test(the_profile_flag_is_no_size),
		cmocka_unit_test(an_unfamiliar_header_is_an_unknown_version),
		cmocka_unit_test(a_and_b_are_never_guessed),
		cmocka_unit_test(the_bytes_settle_the_variant_where_they_can),
		cmocka_unit_test(maps_and_formats_are_in_the_npus_order),
		cmocka_unit_test(bad_headers_are_named),
		cmocka_unit_test(absurd_sizes_in_the_microcode_are_refused),
		cmocka_unit_test(an_unknown_target_lists_the_known_ones),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
