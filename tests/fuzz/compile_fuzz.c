// SPDX-License-Identifier: MIT
/* Compile a .tflite, and run the host steps of the input and of the result. */
#include <stdio.h>
#include <stdlib.h>

#include "compiler/compiler.h"
#include "format/tflite.h"

/* Larger models are valid, but slow. */
#define MAX_COMPUTED_BYTES 32768

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_small(const struct ir_graph *flow)
{
	uint64_t bytes = 0;

	for (uint32_t i = 0; i < flow->tensor_count; i++)
		if (!flow->tensors[i].data)
			bytes += ir_tensor_bytes(&flow->tensors[i]);
	return bytes <= MAX_COMPUTED_BYTES;
}

static int run_host_steps(const void *data, size_t size, struct neutron_error *error)
{
	struct plan plan;
	int ret = plan_load(data, size, NULL, &plan, error);

	if (!ret && is_small(&plan.flow) && !plan_prepare(&plan, error))
		for (uint32_t n = 0; n < plan.flow.node_count; n++)
			if (plan.steps[n].kind != PLAN_GRAPH)
				plan_run_step(&plan, n, error);
	plan_free(&plan);
	return ret;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct compile_options options = { .min_ops_per_graph = size % 3,
						 .profile = size % 2 };
	struct compile_result result;
	struct neutron_error error;

	if (!fb_has_identifier((struct neutron_blob){ data, size }, TFLITE_IDENTIFIER))
		return -1;
	run_host_steps(data, size, &error);
	if (!compile_model(data, size, &options, &result, &error) &&
	    run_host_steps(result.data, result.size, &error)) {
		fprintf(stderr, "the compiler's output does not load: %s\n", error.message);
		abort();
	}
	compile_result_free(&result);
	return 0;
}
