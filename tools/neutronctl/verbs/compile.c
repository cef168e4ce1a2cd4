// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/infile.h"
#include "neutronctl/memory.h"
#include "neutronctl/outfile.h"
#include "neutronctl/reports/compile.h"
#include "neutronctl/reports/verdict.h"
#include "neutronctl/verbs/verbs.h"

struct request {
	const char *input, *output, *intermediates, *format_conversion;
	bool json, every_node;
	struct compile_options options;
	struct pte_compile_options pte;
	/* The first option given that means nothing for a .tflite. */
	const char *pte_option;
};

static volatile sig_atomic_t caught_signal;

static void note_signal(int number)
{
	caught_signal = number;
}

/* An external converter is outside our process group, so it must be ended before we are. */
static void defer_signals(bool defer)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (signal(numbers[i], defer ? note_signal : SIG_DFL) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
	/* If it was inherited as ignored, the converter's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	if (!defer && caught_signal)
		raise(caught_signal);
}

/* As NXP's converter names it: the output's path without its extension, then @name. */
static int write_beside_output(const struct request *request, const char *name, const void *data,
			       size_t size, struct neutron_error *error)
{
	const char *output = outfile_is_stdout(request->output) ? "" : request->output;
	const char *dot = strrchr(output, '.');
	size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - output) : strlen(output);
	char *path = format_alloc("%.*s%s", (int)stem, output, name);
	int ret = outfile_write(path, data, size, error);

	free(path);
	return ret;
}

/* At once, since they are most wanted when the conversion then fails. */
static int keep_file(void *cookie, enum pte_file_kind kind, const char *name, const void *data,
		     size_t size, struct neutron_error *error)
{
	const struct request *request = cookie;
	struct outfile file = { name, data, size };

	if (kind == PTE_KERNEL_SELECTION)
		return write_beside_output(request, name, data, size, error);
	return request->intermediates ? outfiles_write_in(request->intermediates, &file, 1, error) :
					0;
}

static void print_warning(void *cookie, const char *message)
{
	command_warn("%s", message);
}

static int write_kernel_selection(const struct request *request,
				  const struct compile_report *report, struct neutron_error *error)
{
	void *text = NULL;
	size_t size;
	int ret = pte_kernel_selection(report, &text, &size, error);

	ret = ret ?: write_beside_output(request, "_kernel_selection.c", text, size, error);
	free(text);
	return ret;
}

static bool is_tflite(const struct infile *model)
{
	return model->size >= 8 && !memcmp(model->data + 4, "TFL3", 4);
}

static int convert(const struct request *request, const struct infile *model,
		   struct compile_result *result, struct neutron_error *error)
{
	int ret;

	if (is_tflite(model) && request->pte_option)
		return failure(error, -EINVAL, "--%s is for a .pte, and this is a .tflite",
			       request->pte_option);
	if (!is_tflite(model) && request->options.input_shapes)
		return failure(error, -EINVAL, "--input-shapes is for a .tflite, and this is none");
	if (request->pte.converter)
		defer_signals(true);
	ret = compile_model(model->data, model->size, &request->options, result, error);
	if (request->pte.converter)
		defer_signals(false);
	if (!ret && is_tflite(model) && request->pte.dump_kernel_selection_code)
		ret = write_kernel_selection(request, &result->report, error);
	return ret;
}

/* The verdict is about the converted model, so a dry run has none. */
static int add_verdict(struct json_object *report, const struct compile_result *result,
		       struct neutron_error *error)
{
	struct neutron_model *model = NULL;
	int ret = 0;

	if (result->data)
		ret = neutron_model_from_memory(result->data, result->size, NULL, &model, error);
	ret = ret ?: verdict_gather(report, model, error);
	neutron_model_free(model);
	return ret;
}

static int print_report(const struct request *request, const struct infile *model,
			const struct compile_result *result, struct neutron_error *error)
{
	const struct compile_report *source = &result->report;
	FILE *stream = request->output && outfile_is_stdout(request->output) ? stderr : stdout;
	struct json_object *report = report_new();
	int ret;

	report_add_string(report, "model", request->input);
	report_add_string(report, "container", is_tflite(model) ? "tflite" : "pte");
	report_add_string(report, "output", source->graph_count ? request->output : NULL);
	report_add_string(report, "target", request->options.target ?: COMPILE_TARGET);
	compile_report_gather(report, source);
	ret = add_verdict(report, result, error);
	if (!ret && request->json) {
		report_print(stream, report);
	} else if (!ret) {
		compile_report_render(stream, report, request->every_node);
		verdict_render(stream, report);
	}
	report_free(report);
	return ret;
}

static int compile_file(const struct request *request, struct neutron_error *error)
{
	struct compile_result result = { 0 };
	struct infile model;
	bool explains_refusal;
	int ret = infile_open(&model, request->input, MODEL_FILE_LIMIT, error);

	if (ret)
		return ret;
	ret = convert(request, &model, &result, error);
	explains_refusal =
		ret == -ENOEXEC && result.report.node_count && !result.report.graph_count;
	if (ret)
		error_prepend(error, "%s", request->input);
	else if (request->output)
		ret = outfile_write(request->output, result.data, result.size, error);
	if (!ret || (explains_refusal && (request->json || request->every_node)))
		ret = print_report(request, &model, &result, error) ?: ret;

	compile_result_free(&result);
	infile_close(&model);
	return ret;
}

static const char *first_given(const struct command_option *option)
{
	for (; option->name; option++)
		if ((option->flag && *option->flag) || (option->text && *option->text) ||
		    (option->number && *option->number))
			return option->name;
	return NULL;
}

static void check_usage(struct request *request, struct word_list operands)
{
	const char *conversion = request->format_conversion ?: "True";

	if (!operands.count == !request->input)
		usage_error(&compile_verb, "name one model, as IN or with --input");
	if (operands.count)
		request->input = operands.words[0];
	if (request->pte.report_only)
		request->output = NULL;
	else if (!request->output)
		usage_error(&compile_verb, "name the output with -o OUT");
	request->pte.host_format_conversion = !strcasecmp(conversion, "False");
	if (!request->pte.host_format_conversion && strcasecmp(conversion, "True") != 0)
		usage_error(&compile_verb,
			    "--use-neutron-for-format-conversion takes True or False, not '%s'",
			    conversion);
}

static int compile_main(int argc, char **argv, struct neutron_error *error)
{
	struct request request = {
		.pte = { .cancel = &caught_signal, .keep_file = keep_file, .warn = print_warning }
	};
	struct pte_compile_options *pte = &request.pte;
	const struct command_option options[] = {
		{ "output", 'o', "OUT", "write the converted model to OUT",
		  .text = &request.output },
		{ "input", 0, "IN", "the model, as NXP's converter is given it",
		  .text = &request.input },
		{ "target", 0, "NAME", "compile for this NPU (default: virt)",
		  .text = &request.options.target },
		{ "min-num-ops-per-graph", 0, "N", ".tflite: leave smaller graphs on the host",
		  .number = &request.options.min_ops_per_graph, .min = 1, .max = IR_MAX_NODES },
		{ "input-shapes", 0, "SHAPES", ".tflite: fix open sizes, as in 1x224x224x3",
		  .text = &request.options.input_shapes },
		{ "method", 0, "NAME", "only this method or signature (default: all)",
		  .text = &pte->method },
		{ "profile", 0, NULL, "let the graphs record each instruction's time",
		  .flag = &request.options.profile },
		{ "fetch-constants-to-sram", 0, NULL, "prefetch weights (microcontrollers only)",
		  .flag = &pte->fetch_constants_to_sram },
		{ "dump-kernel-selection-code", 0, NULL, "list the kernels used, beside OUT",
		  .flag = &pte->dump_kernel_selection_code },
		{ "verbose", 'v', NULL, "report every operator, not only the host's",
		  .flag = &request.every_node },
		{ "json", 0, NULL, "report as JSON", .flag = &request.json },

		{ "dry-run", 0, NULL, ".pte: only partition and report; needs no OUT",
		  .flag = &pte->report_only },
		{ "operators-not-to-delegate", 0, "A,B", ".pte: keep nodes so named on the host",
		  .text = &pte->operators_not_to_delegate },
		{ "use-neutron-for-format-conversion", 0, "True|False",
		  ".pte: the NPU transposes where it can (True)",
		  .text = &request.format_conversion },
		{ "allow-no-op-partitions", 0, NULL, ".pte: delegate even what changes nothing",
		  .flag = &pte->allow_no_op_partitions },
		{ "fuse-quantization", 0, NULL, ".pte: give the delegates float tensors",
		  .flag = &pte->fuse_quantization },
		{ "intermediates-dir", 0, "DIR", ".pte: keep each partition's .tflite files",
		  .text = &request.intermediates },
		{ "converter", 0, "COMMAND", ".pte: convert partitions with this program",
		  .text = &pte->converter },
		{ "converter-timeout", 0, "SECONDS", ".pte: for each partition (default: 600)",
		  .number = &pte->converter_timeout, .min = 1, .max = 1000000 },
		{ "compile-flags", 0, "FLAGS", ".pte: more arguments for the converter",
		  .text = &pte->compile_flags },
		{ "output-format", 0, "tflite", ".pte: what partitions are lowered to",
		  .text = &pte->output_format },
		{ 0 },
	};
	const struct command_option *pte_flags = options;

	check_usage(&request, command_parse(&compile_verb, options, argc, argv));
	while (pte_flags->flag != &pte->report_only)
		pte_flags++;
	request.pte_option = first_given(pte_flags);
	request.options.signature = pte->method;
	request.options.pte = pte;
	pte->cookie = &request;
	return compile_file(&request, error);
}

const struct verb compile_verb = {
	.name = "compile",
	.summary = "convert a quantised .tflite or .pte for the NPU",
	.synopsis = "IN -o OUT [OPTION...]",
	.description =
		"Convert a quantised .tflite or .pte into a model with Neutron graphs, and say\n"
		"which operators stay on the host, and whether the result runs whole here. A .pte\n"
		"for one of NXP's targets needs NXP's converter: --target imx95 --converter\n"
		"neutron-converter.\n",
	.max_operands = 1,
	.main = compile_main,
};
