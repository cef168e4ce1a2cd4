// SPDX-License-Identifier: MIT
/* Compile a .pte, and run the host steps of the input and of the result. */
#include <stdio.h>
#include <stdlib.h>

#include "compiler/compiler.h"
#include "format/pte.h"
#include "host_steps.h"

/* Larger models are valid, but slow. */
#define MAX_COMPUTED_BYTES (1 << 18)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_result(const struct compile_result *result)
{
	struct neutron_model *model;
	struct neutron_error error;

	if (neutron_model_from_memory(result->data, result->size, NULL, &model, &error) ||
	    run_host_steps(result->data, result->size, MAX_COMPUTED_BYTES, &error)) {
		fprintf(stderr, "the compiler's output does not load: %s\n", error.message);
		abort();
	}
	neutron_model_free(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const barred[] = { NULL, NULL, "aten::add,pad,_1", "mean,cat,soft" };
	struct pte_compile_options pte = { 0 };
	struct compile_options options = { .pte = &pte };
	struct compile_result result;
	struct neutron_error error;
	unsigned int choices = 0;

	if (!fb_has_identifier((struct neutron_blob){ data, size }, PTE_IDENTIFIER))
		return -1;
	for (size_t i = 0; i < size; i++)
		choices += data[i];
	pte.allow_no_op_partitions = choices & 1;
	pte.host_format_conversion = choices & 2;
	pte.fuse_quantization = choices & 4;
	pte.operators_not_to_delegate = barred[choices >> 3 & 3];
	pte.report_only = !(choices >> 5 & 3);
	options.target = pte.report_only ? "imx95" : NULL;

	run_host_steps(data, size, MAX_COMPUTED_BYTES, &error);
	if (!compile_model(data, size, &options, &result, &error) && !pte.report_only)
		check_result(&result);
	compile_result_free(&result);
	return 0;
}
