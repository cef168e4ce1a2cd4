// SPDX-License-Identifier: MIT
/* The corpus's real networks, compiled and run on sim, against TensorFlow Lite's outputs. */
#include <stdlib.h>

#include <json-c/json.h>

#include "support/model_runner.h"
#include "support/test.h"

/* The compiler refuses this legacy quantisation, which the target does not have. */
#define LEGACY_MODEL "plain/mobilenet_v1_025_128_uint8.tflite"

static const char *text_of(json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

static void check_outputs(const struct model_runner *runner, json_object *outputs)
{
	for (uint32_t i = 0; i < json_object_array_length(outputs); i++) {
		const char *path = text_of(json_object_array_get_idx(outputs, i), "file");
		size_t size, expected_size;
		void *expected = read_corpus_file(path, &expected_size);
		void *actual = model_runner_tensor(runner, NEUTRON_OUTPUT, i, &size);

		assert_int_equal(size, expected_size);
		if (memcmp(actual, expected, size) != 0)
			fail_msg("the output differs from %s", path);
		free(expected);
	}
}

static void check_case(json_object *entry)
{
	size_t model_size, input_size, size;
	void *model = read_corpus_file(text_of(entry, "model"), &model_size);
	void *input = read_corpus_file(text_of(json_object_object_get(entry, "input"), "file"),
				       &input_size);
	struct model_runner runner;
	struct neutron_error error;
	void *tensor;

	if (model_runner_open(&runner, model, model_size, &error))
		fail_msg("%s: %s", text_of(entry, "model"), error.message);
	tensor = model_runner_tensor(&runner, NEUTRON_INPUT, 0, &size);
	assert_int_equal(size, input_size);
	memcpy(tensor, input, size);

	assert_ok(model_runner_run(&runner, &error), &error);
	check_outputs(&runner, json_object_object_get(entry, "outputs"));
	model_runner_close(&runner);
	free(input);
	free(model);
}

static void every_int8_model_gives_its_golden_bytes(void **state)
{
	size_t size, checked = 0;
	char *text = read_corpus_file("golden/index.json", &size);
	json_tokener *tokener = json_tokener_new();
	json_object *index = json_tokener_parse_ex(tokener, text, (int)size);
	json_object *cases = json_object_object_get(index, "cases");

	assert_non_null(cases);
	for (size_t i = 0; i < json_object_array_length(cases); i++) {
		json_object *entry = json_object_array_get_idx(cases, i);

		if (strcmp(text_of(entry, "model"), LEGACY_MODEL) != 0) {
			check_case(entry);
			checked++;
		}
	}
	print_message("%zu cases\n", checked);
	assert_int_not_equal(checked, 0);
	json_object_put(index);
	json_tokener_free(tokener);
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_int8_model_gives_its_golden_bytes),
	};

	return cmocka_run_group_tests_name("sim/golden", tests, NULL, NULL);
}
