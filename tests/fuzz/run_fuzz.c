// SPDX-License-Identifier: MIT
/* Draw a converted model, and run it on sim as neutronctl does, with made-up inputs. */
#include <stdlib.h>

#include "neutronctl/execution.h"
#include "neutronctl/reports/dot.h"
#include "runner/plan.h"

#define MAX_TENSOR_BYTES 65536
#define MAX_SESSION_BYTES (4 << 20)
#define TIMEOUT_MS 100

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Large models are legal, but only slow the search down. */
static bool is_small(const struct model *model)
{
	struct plan plan = { 0 };
	bool small = model->info->graph_count && !plan_load(model->info, NULL, &plan, NULL);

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

static void draw_and_run(struct execution *execution)
{
	const struct input_settings settings = { 0 };
	FILE *sink = fopen("/dev/null", "we");
	struct neutron_error error;
	struct neutron_class best;
	struct input_file *input_files = NULL;

	dot_print(sink, &execution->model, &error);
	fclose(sink);

	if (!execution_load(execution, &error) &&
	    !execution_load_inputs(execution, NULL, &settings, &input_files, &error) &&
	    !execution_connect(execution, &error) && !execution_run(execution, input_files, &error))
		for (uint32_t i = 0; i < execution->info->output_count; i++)
			neutron_best_classes(execution_output(execution, i),
					     execution->output_data[i], &best, 1);
	execution_free_inputs(execution, input_files);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct model_settings settings = { 0 };
	const struct neutron_blob file = { data, size };

	for (int alone = 0; alone < 2; alone++) {
		struct execution execution = {
			.settings = { "sim", alone ? 0 : WHOLE_MODEL, TIMEOUT_MS,
				      .inference_count = 1 },
		};

		if (!model_parse(&execution.model, "model", file, &settings, NULL) &&
		    is_small(&execution.model))
			draw_and_run(&execution);
		execution_free(&execution);
	}
	return 0;
}
