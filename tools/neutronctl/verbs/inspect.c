// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdlib.h>

#include <neutron/session.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/amounts.h"
#include "neutronctl/memory.h"
#include "neutronctl/model.h"
#include "neutronctl/report.h"
#include "neutronctl/reports/dot.h"
#include "neutronctl/reports/transfers.h"
#include "neutronctl/reports/verdict.h"
#include "neutronctl/verbs/verbs.h"

static const char *const container_names[] = {
	[NEUTRON_CONTAINER_TFLITE] = "tflite",
	[NEUTRON_CONTAINER_PTE] = "pte",
	[NEUTRON_CONTAINER_PAYLOAD] = "payload",
	[NEUTRON_CONTAINER_BLOBS] = "blobs",
};

static const char *const layout_names[] = {
	[NEUTRON_MICROCODE_LEGACY] = "legacy",
	[NEUTRON_MICROCODE_V0] = "v0",
	[NEUTRON_MICROCODE_V1] = "v1",
};

static const char *unless_empty(const char *text)
{
	return *text ? text : NULL;
}

static void add_tensor(struct json_object *object, const struct neutron_tensor *tensor)
{
	struct json_object *shape, *dim_order;

	report_add_string(object, "name", tensor->name);
	report_add_int(object, "argument", tensor->argument);
	report_add_string(object, "type", neutron_type_name(tensor->type));
	shape = report_add_array(object, "shape");
	dim_order = report_add_array(object, "dim_order");
	for (uint32_t i = 0; i < tensor->rank; i++) {
		report_add_int(shape, NULL, tensor->shape[i]);
		report_add_int(dim_order, NULL, tensor->dim_order[i]);
	}
	report_add_int(object, "bytes", (int64_t)tensor->bytes);
	report_add_bool(object, "channels_last", tensor->channels_last);
	if (tensor->scale) {
		report_add_real(object, "scale", tensor->scale);
		report_add_int(object, "zero_point", tensor->zero_point);
	} else {
		report_add_null(object, "scale");
		report_add_null(object, "zero_point");
	}
}

static void add_tensors(struct json_object *parent, const char *key,
			const struct neutron_tensor *const *tensors, uint32_t count)
{
	struct json_object *list = report_add_array(parent, key);

	for (uint32_t i = 0; i < count; i++)
		add_tensor(report_add_object(list, NULL), tensors[i]);
}

static void add_graph(struct json_object *object, const struct neutron_model_info *info,
		      const struct neutron_graph *graph)
{
	uint64_t memory;

	report_add_string(object, "method", info->methods[graph->method]->name);
	report_add_int(object, "position", graph->position);
	report_add_string(object, "target", unless_empty(graph->target));
	report_add_string(object, "microcode_layout", layout_names[graph->layout]);
	report_add_format(object, "build_hash", "0x%08x", graph->build_hash);
	report_add_string(object, "payload_variant", variant_name(graph->variant));
	report_add_int(object, "microcode_bytes", (int64_t)graph->microcode.size);
	report_add_int(object, "weights_bytes", (int64_t)graph->weights.size);
	report_add_int(object, "kernels_bytes", (int64_t)graph->kernels.size);
	report_add_int(object, "scratch_bytes", (int64_t)graph->scratch_bytes);
	report_add_int(object, "profile_bytes", (int64_t)graph->profile_bytes);
	report_add_int(object, "debug_bytes", (int64_t)graph->debug_bytes);
	if (neutron_session_memory(graph, NULL, &memory, NULL))
		report_add_null(object, "memory_bytes");
	else
		report_add_int(object, "memory_bytes", (int64_t)memory);
	add_tensors(object, "inputs", graph->inputs, graph->input_count);
	add_tensors(object, "outputs", graph->outputs, graph->output_count);
	transfers_report_add(object, graph);
}

static void add_graphs(struct json_object *report, const struct neutron_model_info *info)
{
	struct json_object *graphs = report_add_array(report, "graphs");
	bool loadable = true;
	int64_t memory = 0;

	for (uint32_t i = 0; i < info->graph_count; i++) {
		struct json_object *graph = report_add_object(graphs, NULL);

		add_graph(graph, info, info->graphs[i]);
		loadable &= report_get(graph, "memory_bytes") != NULL;
		memory += report_int(graph, "memory_bytes");
	}
	if (loadable)
		report_add_int(report, "memory_bytes", memory);
	else
		report_add_null(report, "memory_bytes");
}

static void add_methods(struct json_object *report, const struct neutron_model_info *info)
{
	struct json_object *host = report_add_array(report, "host_operators");
	struct json_object *methods = report_add_array(report, "methods");

	for (uint32_t m = 0; m < info->method_count; m++) {
		const struct neutron_method *method = info->methods[m];
		struct json_object *object = report_add_object(methods, NULL);

		report_add_string(object, "name", method->name);
		report_add_string(object, "signature", unless_empty(method->signature));
		report_add_int(object, "operator_count", method->operator_count);
		add_tensors(object, "inputs", method->inputs, method->input_count);
		add_tensors(object, "outputs", method->outputs, method->output_count);
		for (uint32_t i = 0; i < method->operator_count; i++)
			if (!method->operators[i]->graph)
				report_add_string(host, NULL, method->operators[i]->name);
	}
}

static struct json_object *describe(const struct model *model)
{
	const struct neutron_model_info *info = model->info;
	struct json_object *report = report_new();
	struct neutron_error note;
	bool converted = !neutron_model_check_converted(model->parsed, &note);

	report_add_string(report, "model", model->path);
	report_add_int(report, "bytes", (int64_t)info->file.size);
	report_add_string(report, "container", container_names[info->container]);
	report_add_bool(report, "converted", converted);
	report_add_string(report, "note", converted ? NULL : note.message);
	report_add_string(report, "converter_version", unless_empty(info->converter_version));
	report_add_string(report, "target", unless_empty(info->target));
	add_tensors(report, "inputs", model->method->inputs, model->method->input_count);
	add_tensors(report, "outputs", model->method->outputs, model->method->output_count);
	add_graphs(report, info);
	report_add_int(report, "host_operator_count", info->host_operator_count);
	add_methods(report, info);
	return report;
}

/* It decides what a raw file must hold, so show it unless it is the plain one. */
static void print_dim_order(struct json_object *tensor)
{
	size_t rank = report_length(tensor, "dim_order");
	bool plain = true;

	for (size_t i = 0; i < rank; i++)
		plain &= report_int(report_element(tensor, "dim_order", i), NULL) == (int64_t)i;
	for (size_t i = 0; !plain && i < rank; i++)
		printf("%s%" PRId64, i ? "," : " in dim order ",
		       report_int(report_element(tensor, "dim_order", i), NULL));
}

static void print_tensor(struct json_object *tensor)
{
	const char *name = report_string(tensor, "name", "");

	printf("%s", report_string(tensor, "type", ""));
	for (size_t i = 0; i < report_length(tensor, "shape"); i++)
		printf("%c%" PRId64, i ? 'x' : ' ',
		       report_int(report_element(tensor, "shape", i), NULL));
	print_dim_order(tensor);
	printf(", %" PRId64 " B", report_int(tensor, "bytes"));
	if (report_get(tensor, "scale"))
		printf(", scale %g, zero point %" PRId64, report_real(tensor, "scale"),
		       report_int(tensor, "zero_point"));
	printf("%s%s%s\n", report_bool(tensor, "channels_last") ? ", channels last" : "",
	       *name ? "  " : "", name);
}

static void print_interface(struct json_object *owner)
{
	static const char *const sides[][2] = { { "inputs", "input" }, { "outputs", "output" } };

	for (size_t side = 0; side < ARRAY_SIZE(sides); side++) {
		for (size_t i = 0; i < report_length(owner, sides[side][0]); i++) {
			printf("  %-6s %-3zu ", sides[side][1], i);
			print_tensor(report_element(owner, sides[side][0], i));
		}
	}
}

static struct bytes_text size_of(struct json_object *object, const char *key)
{
	return report_get(object, key) ? bytes_text(report_int(object, key)) :
					 (struct bytes_text){ "over 2 GiB" };
}

static const char *method_name(struct json_object *object, const char *key)
{
	const char *name = report_string(object, key, "");

	return *name ? name : "(unnamed)";
}

static void print_graph(struct json_object *graph, size_t index)
{
	printf("\ngraph %zu: operator %" PRId64 " of %s; %s microcode, build %s", index,
	       report_int(graph, "position"), method_name(graph, "method"),
	       report_string(graph, "microcode_layout", ""),
	       report_string(graph, "build_hash", ""));
	if (report_get(graph, "payload_variant"))
		printf("; payload variant %s", report_string(graph, "payload_variant", ""));
	printf("\n  microcode %s, weights %s, kernels %s, scratch %s; needs %s\n",
	       size_of(graph, "microcode_bytes").text, size_of(graph, "weights_bytes").text,
	       size_of(graph, "kernels_bytes").text, size_of(graph, "scratch_bytes").text,
	       size_of(graph, "memory_bytes").text);
	print_interface(graph);
	transfers_report_print(graph);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void print_host_operators(struct json_object *report)
{
	size_t count = report_length(report, "host_operators");
	const char **names = zero_alloc(count, sizeof(*names));

	for (size_t i = 0; i < count; i++)
		names[i] = report_string(report_element(report, "host_operators", i), NULL, "");
	qsort(names, count, sizeof(*names), compare_names);

	printf("\n%zu operator%s on the host%s\n", count, plural(count), count ? ":" : "");
	for (size_t first = 0, next = 0; first < count; first = next) {
		while (next < count && !strcmp(names[next], names[first]))
			next++;
		printf("  %4zu  %s\n", next - first, names[first]);
	}
	free(names);
}

static void print_text(struct json_object *report)
{
	size_t graphs = report_length(report, "graphs");
	bool after_constant = false;

	printf("model      %s (%s, %s)\n", report_string(report, "model", ""),
	       report_string(report, "container", ""), size_of(report, "bytes").text);
	if (report_bool(report, "converted"))
		printf("target     %s\nconverter  %s\nNPU        %zu graph%s, needing %s\n",
		       report_string(report, "target", "not stated"),
		       report_string(report, "converter_version", "not stated"), graphs,
		       plural(graphs), size_of(report, "memory_bytes").text);
	else
		printf("NPU        %s\n", report_string(report, "note", ""));

	for (size_t i = 0; i < report_length(report, "methods"); i++) {
		struct json_object *method = report_element(report, "methods", i);
		int64_t operators = report_int(method, "operator_count");

		if (!operators && !report_length(method, "inputs")) {
			printf("%smethod %s: a constant\n", after_constant ? "" : "\n",
			       method_name(method, "name"));
			after_constant = true;
			continue;
		}
		after_constant = false;
		printf("\nmethod %s", method_name(method, "name"));
		if (report_get(method, "signature"))
			printf(", signature %s", report_string(method, "signature", ""));
		printf(": %" PRId64 " operator%s\n", operators, plural(operators));
		print_interface(method);
	}
	for (size_t i = 0; i < graphs; i++)
		print_graph(report_element(report, "graphs", i), i);
	print_host_operators(report);
	if (report_bool(report, "converted"))
		putchar('\n');
	verdict_render(stdout, report);
}

static int print_report(const struct model *model, bool json, struct neutron_error *error)
{
	struct json_object *report = describe(model);
	int ret = verdict_gather(report, model->parsed, error);

	if (!ret && json)
		report_print(stdout, report);
	else if (!ret)
		print_text(report);
	report_free(report);
	return ret;
}

static int inspect_main(int argc, char **argv, struct neutron_error *error)
{
	struct model_settings settings = { 0 };
	bool json = false, dot = false;
	const struct command_option options[] = {
		JSON_OPTION(&json),
		{ "dot", 0, NULL, "draw the data flow and the partitions, for Graphviz",
		  .flag = &dot },
		MODEL_OPTIONS(&settings),
		{ 0 },
	};
	const char *path = command_parse(&inspect_verb, options, argc, argv).words[0];
	struct model model = { 0 };
	int ret;

	if (json && dot)
		usage_error(&inspect_verb, "choose one of --json and --dot");
	model_check_usage(&inspect_verb, &settings);

	ret = model_open(&model, path, &settings, error);
	if (!ret && dot)
		ret = dot_print(stdout, &model, error);
	else if (!ret)
		ret = print_report(&model, json, error);
	model_close(&model);
	return ret;
}

const struct verb inspect_verb = {
	.name = "inspect",
	.summary = "describe a model; needs no device",
	.synopsis = "MODEL [--json | --dot] [OPTION...]",
	.description =
		"Describe a .tflite, a .pte or a bare payload: its converter and target, its\n"
		"Neutron graphs with their tensors and memory, what stays on the host, and\n"
		"whether it runs whole here.\n\n"
		"  neutronctl inspect model.tflite --dot | dot -Tsvg >model.svg\n",
	.min_operands = 1,
	.max_operands = 1,
	.main = inspect_main,
};
