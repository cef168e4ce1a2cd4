// SPDX-License-Identifier: MIT
/* Draw a converted model, and run it on sim as neutronctl does, with made-up inputs. */
#include <stdlib.h>

#include "neutronctl/dot.h"
#include "neutronctl/engine/results.h"

#define MAX_TENSOR_BYTES 65536
#define MAX_SESSION_BYTES (4 << 20)
#define TIMEOUT_MS 100

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Large models are legal, but only slow the search down. */
static bool is_small(const struct model *model)
{
	struct plan plan = { 0 };
	bool small = model->info->graph_count && !model_plan(model, &plan, NULL);

	for (uint32_t i = 0; small && i < plan.ir.tensor_count; i++)
		small = ir_tensor_bytes(&plan.ir.tensors[i]) <= MAX_TENSOR_BYTES;
	for (uint32_t i = 0; small && i < model->info->graph_count; i++) {
		uint64_t bytes;

		small = !neutron_session_memory(model->info->graphs[i], NULL, &bytes, NULL) &&
			bytes <= MAX_SESSION_BYTES;
	}
	plan_free(&plan);
	return small;
}

static void draw_and_run(struct engine *engine)
{
	const struct feed_settings settings = { 0 };
	FILE *sink = fopen("/dev/null", "we");
	struct neutron_error error;
	struct feed *feeds = NULL;

	dot_print(sink, &engine->model, &error);
	fclose(sink);

	if (!engine_load(engine, &error) &&
	    !engine_load_feeds(engine, NULL, &settings, &feeds, &error) &&
	    !engine_connect(engine, &error) && !lane_run(engine->lanes, feeds, &error))
		for (uint32_t i = 0; i < engine->ir->output_count; i++)
			free(result_top(engine_output(engine, i), lane_output(engine->lanes, i),
					1));
	engine_free_feeds(engine, feeds);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct model_settings settings = { 0 };
	const struct neutron_blob file = { data, size };

	for (int alone = 0; alone < 2; alone++) {
		struct engine engine = {
			.settings = { "sim", alone ? 0 : WHOLE_MODEL, TIMEOUT_MS, .lane_count = 1 },
		};

		if (!model_parse(&engine.model, "model", file, &settings, NULL) &&
		    is_small(&engine.model))
			draw_and_run(&engine);
		engine_free(&engine);
	}
	return 0;
}
