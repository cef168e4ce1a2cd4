// SPDX-License-Identifier: MIT
/* Compile a .tflite, and run the host steps of the input and of the result. */
#include <stdio.h>
#include <stdlib.h>

#include "compiler/compiler.h"
#include "format/tflite.h"
#include "host_steps.h"

/* Larger models are valid, but slow. */
#define MAX_COMPUTED_BYTES 32768

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct compile_options options = {
		.min_ops_per_graph = size % 3,
		.profile = size % 2,
		.signature = size % 7 ? NULL : "detector",
		.input_shapes = size % 11 ? NULL : "2x5x6x3",
	};
	struct compile_result result;
	struct neutron_error error;

	if (!fb_has_identifier((struct neutron_blob){ data, size }, TFLITE_IDENTIFIER))
		return -1;
	run_host_steps(data, size, MAX_COMPUTED_BYTES, &error);
	if (!compile_model(data, size, &options, &result, &error) &&
	    run_host_steps(result.data, result.size, MAX_COMPUTED_BYTES, &error)) {
		fprintf(stderr, "the compiler's output does not load: %s\n", error.message);
		abort();
	}
	compile_result_free(&result);
	return 0;
}
