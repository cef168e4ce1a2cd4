// SPDX-License-Identifier: MIT
#include "neutronctl/known-answer/known_answer.h"

#include <stdlib.h>

#include "base/error.h"
#include "neutronctl/results.h"

/* clang-format off */
#define EMBED(name, file) \
	__asm__(".pushsection .rodata\n.balign 16\n" \
		#name ": .incbin \"tools/neutronctl/known-answer/" file "\"\n" \
		#name "_end:\n.popsection"); \
	__attribute__((visibility("hidden"))) extern const uint8_t (name)[], name##_end[]
/* clang-format on */

#define EMBEDDED_SIZE(name) ((size_t)((uintptr_t)name##_end - (uintptr_t)(name)))

EMBED(known_model, "model.tflite");
EMBED(known_inputs, "inputs.bin");
EMBED(known_outputs, "outputs.bin");

static int64_t compare_output(const struct execution *execution, uint32_t index,
			      const void *expected, double tolerance, struct neutron_error *error)
{
	struct difference difference =
		result_compare(execution_output(execution, index), execution->output_data[index],
			       expected, tolerance);

	if (difference.mismatches)
		return failure(
			error, -EDOM, "%zu of the %zu values of output %u are wrong, by up to %g",
			difference.mismatches, difference.elements, index, difference.largest);
	return (int64_t)difference.elements;
}

static int64_t run_built_in(struct execution *execution, struct neutron_error *error)
{
	size_t output_bytes = tensor_bytes(execution_output(execution, 0));
	size_t samples = EMBEDDED_SIZE(known_outputs) / output_bytes;
	struct input_file input = { .kind = INPUT_BYTES,
				    .size = EMBEDDED_SIZE(known_inputs) / samples };
	int64_t ret = execution_connect(execution, error);

	for (size_t i = 0; i < samples && ret >= 0; i++) {
		input.data = known_inputs + i * input.size;
		ret = execution_run(execution, &input, error);
		if (!ret)
			ret = compare_output(execution, 0, known_outputs + i * output_bytes, 0,
					     error);
	}
	return ret < 0 ? ret : ret * (int64_t)samples;
}

static int64_t compare_with_files(const struct execution *execution,
				  const struct known_answer *answer, struct neutron_error *error)
{
	int64_t total = 0;

	for (uint32_t i = 0; i < execution->info->output_count; i++) {
		void *expected;
		int64_t ret = result_load_expected(execution, i, answer->expected.words[i],
						   &expected, error);

		if (!ret)
			ret = compare_output(execution, i, expected, answer->tolerance, error);
		free(expected);
		if (ret < 0)
			return ret;
		total += ret;
	}
	return total;
}

static int64_t run_users(struct execution *execution, const struct known_answer *answer,
			 struct neutron_error *error)
{
	struct input_file *input_files = NULL;
	int ret = execution_check_counts(execution, answer->inputs.count, answer->expected.count, 1,
					 error);

	if (!ret)
		ret = execution_load_inputs(execution, answer->inputs.words,
					    &answer->input_settings, &input_files, error);
	if (!ret)
		ret = execution_connect(execution, error);
	if (!ret) {
		execution_check_ranges(execution, input_files);
		ret = execution_run(execution, input_files, error);
	}
	execution_free_inputs(execution, input_files);
	return ret ? ret : compare_with_files(execution, answer, error);
}

static int open_built_in(struct model *model, struct compile_result *compiled,
			 struct neutron_error *error)
{
	const struct compile_options options = { 0 };
	const struct model_settings settings = { 0 };
	int ret = compile_model(known_model, EMBEDDED_SIZE(known_model), &options, compiled, error);

	if (ret)
		return ret;
	return model_parse(model, "the built-in model",
			   (struct neutron_blob){ compiled->data, compiled->size }, &settings,
			   error);
}

int64_t known_answer_check(const struct known_answer *answer, struct neutron_error *error)
{
	struct execution execution = { .settings = answer->execution };
	struct compile_result compiled = { 0 };
	int64_t ret;

	if (answer->model_path)
		ret = model_open(&execution.model, answer->model_path, &answer->model, error);
	else
		ret = open_built_in(&execution.model, &compiled, error);
	if (!ret)
		ret = execution_load(&execution, error);
	if (!ret)
		ret = answer->model_path ? run_users(&execution, answer, error) :
					   run_built_in(&execution, error);
	execution_free(&execution);
	compile_result_free(&compiled);
	return ret;
}
