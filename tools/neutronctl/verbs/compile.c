// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "base/error.h"
#include "compiler/compiler.h"
#include "neutronctl/infile.h"
#include "neutronctl/outfile.h"
#include "neutronctl/report.h"
#include "neutronctl/verbs/verbs.h"

static void print_summary(FILE *stream, const struct compile_report *report)
{
	uint32_t delegated = 0;

	for (uint32_t i = 0; i < report->node_count; i++)
		delegated += report->nodes[i].graph != IR_NONE;
	fprintf(stream, "%u of %u operators are in %u Neutron graph%s\n", delegated,
		report->node_count, report->graph_count, plural(report->graph_count));
}

static int compile_main(int argc, char **argv, struct neutron_error *error)
{
	struct compile_options settings = { 0 };
	struct compile_result result = { 0 };
	const char *output = NULL;
	const struct command_option options[] = {
		{ "output", 'o', "OUT", "write the converted model to OUT", .text = &output },
		{ "target", 0, "NAME", "compile for this NPU (default: virt)",
		  .text = &settings.target },
		{ 0 },
	};
	const char *path = command_parse(&compile_verb, options, argc, argv).words[0];
	struct infile model;
	int ret;

	if (!output)
		usage_error(&compile_verb, "name the output with -o OUT");

	ret = infile_open(&model, path, MODEL_FILE_LIMIT, error);
	if (ret)
		return ret;

	ret = compile_model(model.data, model.size, &settings, &result, error);
	if (ret)
		error_prepend(error, "%s", path);
	else
		ret = outfile_write(output, result.data, result.size, error);
	if (!ret)
		print_summary(outfile_is_stdout(output) ? stderr : stdout, &result.report);

	compile_result_free(&result);
	infile_close(&model);
	return ret;
}

const struct verb compile_verb = {
	.name = "compile",
	.summary = "convert a quantised .tflite or .pte for the NPU",
	.synopsis = "IN -o OUT [OPTION...]",
	.description = "Convert a quantised .tflite or .pte into a model with Neutron graphs.\n",
	.min_operands = 1,
	.max_operands = 1,
	.main = compile_main,
};
