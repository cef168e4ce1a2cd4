// SPDX-License-Identifier: MIT
#include "neutronctl/known-answer/known_answer.h"

#include <stdlib.h>

#include "base/error.h"
#include "neutronctl/engine/results.h"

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

static int64_t compare_output(const struct engine *engine, uint32_t index, const void *expected,
			      double tolerance, struct neutron_error *error)
{
	struct difference difference =
		result_compare(engine_output(engine, index), lane_output(engine->lanes, index),
			       expected, tolerance);

	if (difference.mismatches)
		return failure(
			error, -EDOM, "%zu of the %zu values of output %u are wrong, by up to %g",
			difference.mismatches, difference.elements, index, difference.largest);
	return (int64_t)difference.elements;
}

static int64_t run_built_in(struct engine *engine, struct neutron_error *error)
{
	size_t output_bytes = ir_tensor_bytes(engine_output(engine, 0));
	size_t samples = EMBEDDED_SIZE(known_outputs) / output_bytes;
	struct feed feed = { .kind = FEED_BYTES, .size = EMBEDDED_SIZE(known_inputs) / samples };
	int64_t ret = engine_connect(engine, error);

	for (size_t i = 0; i < samples && ret >= 0; i++) {
		feed.data = known_inputs + i * feed.size;
		ret = lane_run(engine->lanes, &feed, error);
		if (!ret)
			ret = compare_output(engine, 0, known_outputs + i * output_bytes, 0, error);
	}
	return ret < 0 ? ret : ret * (int64_t)samples;
}

static int64_t compare_with_files(const struct engine *engine, const struct known_answer *answer,
				  struct neutron_error *error)
{
	int64_t total = 0;

	for (uint32_t i = 0; i < engine->ir->output_count; i++) {
		void *expected;
		int64_t ret = result_load_expected(engine, i, answer->expected.words[i], &expected,
						   error);

		if (!ret)
			ret = compare_output(engine, i, expected, answer->tolerance, error);
		free(expected);
		if (ret < 0)
			return ret;
		total += ret;
	}
	return total;
}

static int64_t run_users(struct engine *engine, const struct known_answer *answer,
			 struct neutron_error *error)
{
	struct feed *feeds = NULL;
	int ret =
		engine_check_counts(engine, answer->inputs.count, answer->expected.count, 1, error);

	if (!ret)
		ret = engine_load_feeds(engine, answer->inputs.words, &answer->feed, &feeds, error);
	if (!ret)
		ret = engine_connect(engine, error);
	if (!ret)
		ret = lane_run(engine->lanes, feeds, error);
	engine_free_feeds(engine, feeds);
	return ret ? ret : compare_with_files(engine, answer, error);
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
	struct engine engine = { .settings = answer->engine };
	struct compile_result compiled = { 0 };
	int64_t ret;

	if (answer->model_path)
		ret = model_open(&engine.model, answer->model_path, &answer->model, error);
	else
		ret = open_built_in(&engine.model, &compiled, error);
	if (!ret)
		ret = engine_load(&engine, error);
	if (!ret)
		ret = answer->model_path ? run_users(&engine, answer, error) :
					   run_built_in(&engine, error);
	engine_free(&engine);
	compile_result_free(&compiled);
	return ret;
}
