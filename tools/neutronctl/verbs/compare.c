// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "neutronctl/amounts.h"
#include "neutronctl/infile.h"
#include "neutronctl/memory.h"
#include "neutronctl/model.h"
#include "neutronctl/recording/differences.h"
#include "neutronctl/verbs/verbs.h"

static void print_text(struct json_object *report)
{
	const int64_t jobs = report_int(report, "jobs"), graphs = report_int(report, "graph_count");

	printf("%s holds %" PRId64 " job%s; compared %" PRId64 " of the model's %" PRId64
	       " graph%s\n",
	       report_string(report, "recording", ""), jobs, plural(jobs),
	       report_int(report, "graphs_compared"), graphs, plural(graphs));
	for (size_t i = 0; i < report_length(report, "differences"); i++) {
		struct json_object *difference = report_element(report, "differences", i);

		printf("\ndifferent: %s\n", report_string(difference, "text", ""));
		if (report_get(difference, "remedy"))
			printf("  To mend it, %s.\n", report_string(difference, "remedy", ""));
		else
			puts("  No setting mends this; please send the recording to the maintainers.");
	}
	for (size_t i = 0; i < report_length(report, "notes"); i++)
		printf("\nnote: %s\n", report_string(report_element(report, "notes", i), NULL, ""));
	if (report_get(report, "setting"))
		printf("\nThis gives our tensor array the recorded order, width and count:\n"
		       "  export NEUTRON_TENSOR_ORDER=%s\n",
		       report_string(report, "setting", ""));
	if (report_bool(report, "same"))
		puts("\nWe would submit the same: the order, width and count of the tensor array, the\n"
		     "base address's control bits, the firmware and the three blobs all agree.");
}

static int print_report(const struct model *model, const char *path,
			const struct recording *recording, const struct tensor_order *order,
			bool json, struct neutron_error *error)
{
	struct json_object *report = report_new();
	size_t count;

	report_add_string(report, "model", model->path);
	report_add_string(report, "recording", path);
	report_add_int(report, "jobs", (int64_t)recording->job_count);
	report_add_int(report, "graph_count", model->info->graph_count);
	report_add_int(report, "graphs_compared", recording->graph_count);
	differences_add(report, recording, order);
	if (json)
		report_print(stdout, report);
	else
		print_text(report);
	count = report_length(report, "differences");
	report_free(report);
	fflush(stdout);
	return count ? failure(error, -EPROTO, "the recorded jobs differ from ours in %zu way%s",
			       count, plural(count)) :
		       0;
}

static int compare(const struct model *model, const char *path, const struct tensor_order *order,
		   bool json, struct neutron_error *error)
{
	struct recording *recording = zero_alloc(1, sizeof(*recording));
	struct infile file = { 0 };
	int ret = infile_open(&file, path, RECORDING_MAX_BYTES, error);

	if (!ret) {
		ret = recording_read(recording, (struct neutron_blob){ file.data, file.size },
				     model->info, error);
		if (ret)
			error_prepend(error, "%s", path);
	}
	ret = ret ?: print_report(model, path, recording, order, json, error);
	recording_release(recording);
	free(recording);
	infile_close(&file);
	return ret;
}

static int compare_main(int argc, char **argv, struct neutron_error *error)
{
	struct model_settings settings = { 0 };
	bool json = false;
	const struct command_option options[] = {
		JSON_OPTION(&json),
		MODEL_OPTIONS(&settings),
		{ 0 },
	};
	const char **paths = command_parse(&compare_verb, options, argc, argv).words;
	const char *setting = getenv("NEUTRON_TENSOR_ORDER");
	struct tensor_order order = { 0 };
	struct model model = { 0 };
	int ret;

	model_check_usage(&compare_verb, &settings);
	ret = setting && *setting ? tensor_order_parse(setting, &order, error) : 0;
	ret = ret ?: model_open(&model, paths[0], &settings, error);
	ret = ret ?: neutron_model_check_converted(model.parsed, error);
	ret = ret ?: compare(&model, paths[1], &order, json, error);
	model_close(&model);
	return ret;
}

const struct verb compare_verb = {
	.name = "compare",
	.summary = "compare a recording of NXP's library with what we would submit",
	.synopsis = "MODEL RECORDING [--json] [OPTION...]",
	.description =
		"Say how the jobs that another library gave to /dev/neutron0 differ from those\n"
		"of libneutron, and which setting mends that. The status is 1 if any do.\n\n"
		"  NEUTRON_RECORD=nxp.record NEUTRON_RECORD_MODEL=model.tflite \\\n"
		"      LD_PRELOAD=libneutron-record.so PROGRAM...\n"
		"  neutronctl compare model.tflite nxp.record\n",
	.min_operands = 2,
	.max_operands = 2,
	.main = compare_main,
};
