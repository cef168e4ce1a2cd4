// SPDX-License-Identifier: MIT
/* Containers that the corpus lacks, and ones that are damaged or claim too much. */
#include <errno.h>
#include <stdlib.h>

#include "base/util.h"
#include "crafted.h"
#include "support/random.h"

#define TFLITE(...) craft_tflite((struct crafted_tflite){ __VA_ARGS__ })

static struct neutron_error error;

/* The NPU takes the values 0 and 1, and gives 2 and 3; the call passes them the other way round. */
static struct sample permuted_pte(struct crafted_pte spec)
{
	static const uint8_t header[] = { 2, 2, 3, 1, 0, 0, 1, 2, 0, 1, 0, 1 };
	static const int32_t args[] = { 1, 7, 0, 3, 2 };
	struct sample file;

	spec.payload = craft_payload(header, sizeof(header),
				     (struct crafted_microcode){ NEUTRON_MICROCODE_V1, 7, 2, 2 });
	if (!spec.args) {
		spec.args = args;
		spec.arg_count = ARRAY_SIZE(args);
	}
	file = craft_pte(spec);
	free(spec.payload.data);
	return file;
}

#define PTE(...) permuted_pte((struct crafted_pte){ __VA_ARGS__ })

static void a_pte_may_have_many_methods_delegates_and_segments(void **state)
{
	for (int in_segment = 0; in_segment <= 1; in_segment++) {
		struct sample file =
			PTE(.in_segment = in_segment, .methods = 2, .calls = 3, .target = "imx95");
		const struct neutron_model_info *info;
		const struct neutron_graph *graph;
		struct neutron_model *model;

		assert_ok(neutron_model_from_memory(file.data, file.size, NULL, &model, &error),
			  &error);
		info = neutron_model_get_info(model);
		assert_int_equal(info->graph_count, 6);
		assert_int_equal(info->host_operator_count, 2);
		graph = info->graphs[4];
		assert_ptr_equal(info->methods[1]->operators[2]->graph, graph);
		assert_int_equal(graph->method, 1);
		assert_int_equal(graph->position, 2);
		assert_string_equal(graph->target, "imx95");
		for (int i = 0; i < 2; i++) {
			assert_int_equal(graph->inputs[i]->id, i);
			assert_int_equal(graph->inputs[i]->channels_last, i == 0);
			assert_int_equal(graph->outputs[i]->id, 2 + i);
			assert_int_equal(graph->outputs[i]->argument, 1 - i);
		}
		neutron_model_free(model);
		free(file.data);
	}
}

static void the_caller_may_name_a_missing_target(void **state)
{
	struct neutron_model_options options = { .size = sizeof(options), .target = "imx943" };
	struct sample file = PTE(.calls = 1);
	struct neutron_model *model;

	assert_ok(neutron_model_from_memory(file.data, file.size, &options, &model, &error),
		  &error);
	assert_string_equal(neutron_model_get_info(model)->target, "imx943");
	neutron_model_free(model);
	free(file.data);
}

static void a_pte_must_agree_with_its_payload(void **state)
{
	assert_file_refused(PTE(.target = "virt"), -EBADMSG, "NXP's converter build");
	assert_file_refused(PTE(.args = (int32_t[]){ 0, 7, 1, 3, 2 }, .arg_count = 5), -EBADMSG,
			    "tensor 1 has 24 bytes, but the microcode expects 12");
	assert_file_refused(PTE(.args = (int32_t[]){ 1, 7, 0, 3 }, .arg_count = 4), -EBADMSG,
			    "its call has 4");
	assert_file_refused(PTE(.args = (int32_t[]){ 1, 8, 0, 3, 2 }, .arg_count = 5), -EBADMSG,
			    "value 8 of 8");
	assert_file_refused(PTE(.args = (int32_t[]){ 1 }, .arg_count = 0), -EBADMSG,
			    "no arguments");
}

static void absurd_claims_are_refused(void **state)
{
	static const int32_t many[1 << 16];

	assert_file_refused(TFLITE(.rank = 9), -E2BIG, "9 dimensions");
	assert_file_refused(TFLITE(.rank = 8, .dimension = INT32_MAX), -E2BIG, "bytes in a tensor");
	assert_file_refused(TFLITE(.dimension = -1), -EBADMSG, "static shapes");
	assert_file_refused(TFLITE(.tensors = 300000), -E2BIG, "300000 tensors");
	assert_file_refused(TFLITE(.operators = 300000), -E2BIG, "300000 operators");
	assert_file_refused(TFLITE(.operators = 100000, .operands = 100000), -E2BIG, "operands");
	assert_file_refused(TFLITE(.subgraphs = 5000), -E2BIG, "5000 subgraphs");
	assert_file_refused(TFLITE(.operators = 5000, .custom_code = "NeutronGraph"), -E2BIG,
			    "5000 graphs");
	assert_file_refused(PTE(.calls = 100, .args = many, .arg_count = ARRAY_SIZE(many)), -E2BIG,
			    "operands");
	assert_file_refused(PTE(.methods = 5000), -E2BIG, "5000 methods");
	assert_file_refused(PTE(.methods = 1000, .values = 100000), -E2BIG, "values");
	assert_file_refused(PTE(.methods = 1000, .calls = 100000), -E2BIG, "instructions");
	assert_file_refused(PTE(.calls = 5000), -E2BIG, "5000 graphs");
}

static void a_shared_name_counts_at_each_use(void **state)
{
	static char name[1 << 20];

	memset(name, 'n', sizeof(name) - 1);
	assert_file_refused(TFLITE(.tensor_name = name, .tensors = 100), -E2BIG, "bytes of names");
	assert_file_refused(TFLITE(.tensor_name = name, .operands = 100), -E2BIG, "bytes of names");
	assert_file_refused(TFLITE(.custom_code = name, .operators = 100), -E2BIG,
			    "bytes of names");
	assert_file_refused(PTE(.method_name = name, .methods = 100), -E2BIG, "bytes of names");
	assert_file_refused(PTE(.method_name = name, .calls = 100), -E2BIG, "bytes of names");
}

static void a_bad_tflite_is_named(void **state)
{
	assert_file_refused(TFLITE(.version = 4), -ENOTSUP, "schema version 4");
	assert_file_refused(TFLITE(.operand = 1), -EBADMSG, "tensor 1 of 1");
	assert_file_refused(TFLITE(.operand = -2), -EBADMSG, "tensor -2 of 1");
	assert_file_refused(TFLITE(.custom_code = "NeutronGraph"), -EBADMSG,
			    "NeutronGraph operator 0: not Neutron microcode");
}

static void custom_firmware_is_named(void **state)
{
	struct sample file = TFLITE(.custom_code = "NeutronOp");
	struct neutron_model *model;

	assert_ok(neutron_model_from_memory(file.data, file.size, NULL, &model, &error), &error);
	assert_refused(neutron_model_check_converted(model, &error), -ENOEXEC, &error,
		       "custom Neutron firmware");
	neutron_model_free(model);
	free(file.data);
}

static void what_is_no_model_is_named(void **state)
{
	struct neutron_model *model;

	assert_file_refused((struct sample){ 0 }, -EBADMSG, "empty");
	assert_file_refused((struct sample){ (uint8_t *)strdup("nMCd...."), 8 }, -EBADMSG,
			    "bare microcode");
	assert_refused(neutron_model_open("Makefile", NULL, &model, &error), -EBADMSG, &error,
		       "Makefile: not a model");
	assert_refused(neutron_model_open("tests", NULL, &model, &error), -EISDIR, &error,
		       "directory");
	assert_refused(neutron_model_open("/dev/null", NULL, &model, &error), -EINVAL, &error,
		       "not a regular file");
	assert_refused(neutron_model_open("absent", NULL, &model, &error), -ENOENT, &error,
		       "absent: No such file");
}

static const char *const real_files[] = {
	"neutron/mcxn94x/cifarnet.mcxn94x.1.2.0-84d37e1f.tflite",
	"neutron/mcxn94x/ds_cnn_s.mcxn94x.2.2.2-bf7fd170.tflite",
	"neutron/pte/cifarnet.imxrt700.1b86b19d.pte",
	"plain/keyword_spotting.pte",
};

/* Of an exact copy, so that a sanitiser sees any read past the end. */
static int parse_copy(const uint8_t *data, size_t size)
{
	struct neutron_model *model = NULL;
	uint8_t *copy = malloc(size + 1);
	int ret;

	memcpy(copy + 1, data, size);
	ret = neutron_model_from_memory(copy + 1, size, NULL, &model, &error);
	neutron_model_free(model);
	free(copy);
	return ret;
}

static void every_truncation_is_refused(void **state)
{
	struct sample file = PTE(.in_segment = true);

	for (size_t size = 0; size < file.size; size++)
		assert_int_equal(parse_copy(file.data, size), -EBADMSG);
	free(file.data);

	for (size_t i = 0; i < ARRAY_SIZE(real_files); i++) {
		file.data = read_corpus_file(real_files[i], &file.size);
		assert_ok(parse_copy(file.data, file.size), &error);
		/* The very end may be padding, or a field that nothing needs. */
		for (size_t size = 1; size < file.size - 16; size += size < 256 ? 1 : 97)
			assert_refused(parse_copy(file.data, size), -EBADMSG, &error, "truncated");
		free(file.data);
	}
}

static void damage_gives_a_model_or_a_named_error(void **state)
{
	uint64_t seed = 1;

	for (size_t i = 0; i < ARRAY_SIZE(real_files); i++) {
		size_t size, refused = 0;
		uint8_t *data = read_corpus_file(real_files[i], &size);

		for (int round = 0; round < 1000; round++) {
			/* The tables are at either end, with the weights between them. */
			size_t near = random_between(&seed, 0, 2000);
			uint8_t *byte = data + (round & 1 ? near : size - 1 - near), saved = *byte;
			int ret;

			*byte = random_next(&seed);
			ret = parse_copy(data, size);
			assert_true(!ret || ret == -EBADMSG || ret == -E2BIG || ret == -ENOTSUP ||
				    ret == -ENOTUNIQ);
			refused += ret != 0;
			*byte = saved;
		}
		assert_true(refused > 50);
		free(data);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_pte_may_have_many_methods_delegates_and_segments),
		cmocka_unit_test(the_caller_may_name_a_missing_target),
		cmocka_unit_test(a_pte_must_agree_with_its_payload),
		cmocka_unit_test(absurd_claims_are_refused),
		cmocka_unit_test(a_shared_name_counts_at_each_use),
		cmocka_unit_test(a_bad_tflite_is_named),
		cmocka_unit_test(custom_firmware_is_named),
		cmocka_unit_test(what_is_no_model_is_named),
		cmocka_unit_test(every_truncation_is_refused),
		cmocka_unit_test(damage_gives_a_model_or_a_named_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
