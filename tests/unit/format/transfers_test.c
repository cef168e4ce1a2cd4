// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/util.h"
#include "format/transfers.h"
#include "support/recorded_graph.h"
#include "support/test.h"

static struct neutron_error error;
static uint32_t words[RECORDED_MAX_WORDS];
static struct transfer_summary summary;

/* Loads @words as an application would, and sums its records up if that works. */
static int load(void)
{
	static const uint8_t blob[RECORDED_BYTES(RECORDED_KERNELS)];
	const struct neutron_blob code = { (uint8_t *)words, words[6] };
	struct neutron_model *model;
	struct microcode microcode;
	const int ret = neutron_model_from_blobs(code, (struct neutron_blob){ blob, words[7] },
						 (struct neutron_blob){ blob, words[8] }, NULL,
						 &model, &error);

	if (ret)
		return ret;
	neutron_model_free(model);
	assert_ok(microcode_parse(code, &microcode, &error), &error);
	transfers_summarise(&microcode, &summary);
	return 0;
}

static void craft(uint32_t opcode, uint32_t tensor, uint32_t offset, uint32_t bytes)
{
	recorded_microcode(words, &(struct recorded_transfer){ opcode, tensor, offset, bytes }, 1);
}

/* The figures were measured in the file by other means. */
static void yolov8n_reaches_the_end_of_each_tensor(void **state)
{
	static const uint32_t expected[][3] = {
		{ 44, 0, 1228800 }, { 405, 0, 2939168 },   { 0, 12, 409600 }, { 0, 4, 512000 },
		{ 0, 4, 102400 },   { 0, 4, 128000 },	   { 0, 1, 25600 },   { 0, 4, 32000 },
		{ 2, 0, 28320 },    { 476, 392, 1945600 },
	};
	size_t size;
	void *file = read_corpus_file("neutron/imx95/yolov8n.imx95.3.0.1-d5d7918e.tflite", &size);
	struct neutron_model *model;
	struct microcode microcode;

	assert_ok(neutron_model_from_memory(file, size, NULL, &model, &error), &error);
	assert_ok(microcode_parse(neutron_model_get_info(model)->graphs[0]->microcode, &microcode,
				  &error),
		  &error);
	assert_true(transfers_summarise(&microcode, &summary));
	assert_int_equal(summary.records, 1348);
	assert_int_equal(summary.unchecked, 0);
	assert_int_equal(transfer_tensor_count(&microcode), ARRAY_SIZE(expected));
	for (size_t i = 0; i < ARRAY_SIZE(expected); i++) {
		assert_int_equal(summary.tensors[i].reads, expected[i][0]);
		assert_int_equal(summary.tensors[i].writes, expected[i][1]);
		assert_int_equal(summary.tensors[i].reach, expected[i][2]);
	}
	neutron_model_free(model);
	free(file);
}

static void every_form_may_reach_the_end_and_no_further(void **state)
{
	static const struct {
		uint32_t opcode, tensor;
		const char *name;
	} cases[] = {
		{ 0x01, RECORDED_INPUT_1, "\"input 1\"" },
		{ 0x03, RECORDED_SCRATCH, "\"scratch\"" },
		{ 0x04, RECORDED_WEIGHTS, "\"weights\"" },
		{ 0x05, RECORDED_WEIGHTS, "\"weights\"" },
		{ 0x0f, RECORDED_KERNELS, "\"kernels\"" },
		{ 0x13, RECORDED_WEIGHTS, "\"weights\"" },
		{ 0x06, RECORDED_OUTPUT_0, "\"output 0\"" },
		{ 0x07, RECORDED_OUTPUT_1, "\"output 1\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const uint32_t size = RECORDED_BYTES(cases[i].tensor);
		const struct tensor_traffic *traffic = &summary.tensors[cases[i].tensor];

		craft(cases[i].opcode, cases[i].tensor, size - 64, 64);
		assert_ok(load(), &error);
		assert_int_equal(i < 6 ? traffic->bytes_read : traffic->bytes_written, 64);
		assert_int_equal(traffic->reach, size);
		craft(cases[i].opcode, cases[i].tensor, size - 48, 64);
		assert_refused(load(), -EBADMSG, &error, cases[i].name);
	}
	craft(0x01, RECORDED_INPUT_0, 32, -16);
	assert_refused(load(), -EBADMSG, &error, "which has only 256");
}

static void a_read_only_tensor_is_not_written(void **state)
{
	craft(0x06, RECORDED_INPUT_0, 0, 16);
	assert_refused(load(), -EBADMSG, &error, "read-only tensor \"input 0\"");
	craft(0x07, RECORDED_WEIGHTS, 0, 16);
	assert_refused(load(), -EBADMSG, &error, "read-only tensor \"weights\"");
	craft(0x06, RECORDED_KERNELS, 0, 16);
	assert_refused(load(), -EBADMSG, &error, "read-only tensor \"kernels\"");
}

/* Each case changes one word of a graph that would otherwise be refused. */
static void an_unknown_form_is_unchecked_and_no_error(void **state)
{
	enum {
		CHUNK = RECORDED_FIRST_CHUNK,
		CODE = RECORDED_FIRST_INSTRUCTION,
		RECORD = CODE + 12
	};
	static const struct {
		uint32_t word, value, records;
	} cases[] = {
		{ CODE, 0x08, 1 }, /* the opcode */
		{ CODE, 0x03, 1 }, /* a read among the writes */
		{ CODE + 8, 256 << 18 | 32, 1 }, /* a gap between the rows */
		{ CODE + 8, 255 << 18 | 16, 1 }, /* rows that do not add up */
		{ RECORD, 18, 1 },
		{ RECORD, 12, 1 },
		{ RECORD, 48, 1 },
		{ RECORD, -4, 1 },
		{ RECORD + 1, RECORDED_TENSORS, 1 },
		{ 10, 64, 1 }, /* a profile, which may change the numbers */
		{ CHUNK, 44, 0 },
		{ CHUNK + 1, 7, 0 },
		{ CHUNK + 1, 12, 0 },
		{ CHUNK + 4, -1, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		craft(0x07, RECORDED_SCRATCH, 0, 4096);
		assert_int_equal(load(), -EBADMSG);
		words[cases[i].word] = cases[i].value;
		assert_ok(load(), &error);
		assert_int_equal(summary.records, cases[i].records);
		assert_int_equal(summary.unchecked, cases[i].records);
	}
}

static void records_count_only_if_all_chunks_add_up(void **state)
{
	const struct recorded_transfer two[] = { { 0x06, RECORDED_WEIGHTS, 0, 16 },
						 { 0x01, RECORDED_INPUT_0, 0, 16 } };

	recorded_microcode(words, two, ARRAY_SIZE(two));
	assert_int_equal(load(), -EBADMSG);
	words[RECORDED_FIRST_CHUNK + 20]++;
	assert_ok(load(), &error);
	assert_int_equal(summary.records, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(yolov8n_reaches_the_end_of_each_tensor),
		cmocka_unit_test(every_form_may_reach_the_end_and_no_further),
		cmocka_unit_test(a_read_only_tensor_is_not_written),
		cmocka_unit_test(an_unknown_form_is_unchecked_and_no_error),
		cmocka_unit_test(records_count_only_if_all_chunks_add_up),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
