// SPDX-License-Identifier: MIT
/* A recording, through its reader and the comparison. A setting that it offers must be valid. */
#include <stdlib.h>

#include "neutronctl/recording/differences.h"
#include "support/recorded_graph.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct neutron_model_info *sample_model(void)
{
	static const uint8_t blob[RECORDED_BYTES(RECORDED_KERNELS)] = { 1 };
	static uint32_t words[RECORDED_MAX_WORDS];
	static struct neutron_model *model;
	const struct neutron_blob microcode = { (uint8_t *)words,
						recorded_microcode(words, NULL, 0) };
	const struct neutron_blob weights = { blob, RECORDED_BYTES(RECORDED_WEIGHTS) };
	const struct neutron_blob kernels = { blob, sizeof(blob) };

	if (!model && neutron_model_from_blobs(microcode, weights, kernels, NULL, &model, NULL))
		abort();
	return neutron_model_get_info(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct recording *recording = calloc(1, sizeof(*recording));
	struct json_object *report = report_new();
	struct tensor_order order;
	const char *setting;

	if (!recording_read(recording, (struct neutron_blob){ data, size }, sample_model(), NULL))
		differences_add(report, recording, NULL);
	setting = report_string(report, "setting", NULL);
	if (setting && tensor_order_parse(setting, &order, NULL))
		abort();
	report_free(report);
	recording_release(recording);
	free(recording);
	return 0;
}
