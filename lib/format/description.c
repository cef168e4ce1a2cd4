// SPDX-License-Identifier: MIT
#include "format/description.h"

#include "base/file_kind.h"
#include "base/util.h"
#include "format/pte.h"
#include "format/target.h"
#include "format/tflite.h"
#include "format/transfers.h"

void *description_alloc(struct description *description, size_t count, size_t size)
{
	return arena_alloc(&description->arena, count, size);
}

void description_release(struct description *description)
{
	arena_release(&description->arena);
}

const char *description_text(struct description *description, const void *text, size_t length)
{
	char *copy = description_alloc(description, length + 1, 1);

	if (copy && length)
		memcpy(copy, text, length);
	return copy;
}

/* Applications reach the structures through pointers, so that they can grow. */
static void *alloc_listed(struct description *description, size_t count, size_t size, void *list)
{
	uint8_t *items = description_alloc(description, count, size);
	void **pointers = description_alloc(description, count, sizeof(void *));

	if (!items || !pointers)
		return NULL;
	for (size_t i = 0; i < count; i++)
		pointers[i] = items + i * size;
	memcpy(list, &pointers, sizeof(pointers));
	return items;
}

int description_add_methods(struct description *description, uint32_t count,
			    struct neutron_method **methods, struct neutron_error *error)
{
	description->info.method_count = count;
	*methods = alloc_listed(description, count, sizeof(**methods), &description->info.methods);
	if (!*methods)
		return out_of_memory(error);
	for (uint32_t i = 0; i < count; i++)
		(*methods)[i].signature = "";
	return 0;
}

int description_add_operators(struct description *description, struct neutron_method *method,
			      uint32_t count, struct neutron_operator **operators,
			      struct neutron_error *error)
{
	method->operator_count = count;
	description->info.host_operator_count += count;
	*operators = alloc_listed(description, count, sizeof(**operators), &method->operators);
	return *operators ? 0 : out_of_memory(error);
}

int description_add_tensors(struct description *description, uint32_t count,
			    const struct neutron_tensor *const **list,
			    struct neutron_tensor **tensors, struct neutron_error *error)
{
	int ret = limit_check(description->tensor_count += count, LIMIT_TENSORS,
			      "or more inputs and outputs", error);

	if (ret)
		return ret;
	*tensors = alloc_listed(description, count, sizeof(**tensors), list);
	if (!*tensors)
		return out_of_memory(error);
	for (uint32_t i = 0; i < count; i++)
		(*tensors)[i] = (struct neutron_tensor){ .name = "", .id = -1, .argument = i };
	return 0;
}

int description_expect_graphs(struct description *description, uint32_t count,
			      struct neutron_error *error)
{
	int ret = limit_check(count, LIMIT_GRAPHS, "graphs", error);

	if (ret)
		return ret;
	description->graphs = description_alloc(description, count, sizeof(void *));
	description->info.graphs = description->graphs;
	if (!count)
		error_format(
			&description->unconverted,
			"the model has no Neutron graph; convert it with `neutronctl compile MODEL -o OUT` for the virtual NPU, or with NXP's converter for a board");
	return description->graphs ? 0 : out_of_memory(error);
}

/* The marker outranks the container, so that virt microcode can never pass for silicon's. */
static int choose_target(struct description *description, struct neutron_graph *graph,
			 const char *stated, struct neutron_error *error)
{
	const char *target = *stated ? stated : description->options.target ?: "";

	if (graph->build_hash == MICROCODE_VIRT_MARKER)
		target = TARGET_VIRT;
	else if (!strcmp(target, TARGET_VIRT))
		return failure(
			error, -EBADMSG,
			"the target is given as virt, but NXP's converter build 0x%08x made the microcode",
			graph->build_hash);
	graph->target = description_text(description, target, strlen(target));
	return graph->target ? 0 : out_of_memory(error);
}

static int check_memory(const struct payload *payload, struct neutron_error *error)
{
	const struct microcode *header = &payload->header;
	uint64_t bytes = (uint64_t)payload->microcode.size + payload->weights.size +
			 payload->kernels.size + header->scratch_bytes + header->profile_bytes +
			 header->debug_bytes;

	for (uint32_t i = 0; i < header->input_count; i++)
		bytes += microcode_input_bytes(header, i);
	for (uint32_t i = 0; i < header->output_count; i++)
		bytes += microcode_output_bytes(header, i);
	return limit_check(bytes, LIMIT_JOB_BUFFER_BYTES, "bytes of memory for one graph", error);
}

static void apply_payload(struct neutron_tensor *tensors, const struct payload_tensors *stated,
			  const struct microcode *header,
			  uint32_t (*bytes)(const struct microcode *, uint32_t))
{
	for (uint32_t i = 0; i < stated->count; i++) {
		tensors[i].argument = stated->map[i];
		tensors[i].channels_last = stated->formats[i];
		tensors[i].bytes = bytes(header, i);
	}
}

int description_add_graph(struct description *description, const struct payload *payload,
			  const char *target, struct graph_draft *draft,
			  struct neutron_error *error)
{
	struct neutron_graph *graph = description_alloc(description, 1, sizeof(*graph));
	const struct microcode *header = &payload->header;
	int ret;

	if (!graph)
		return out_of_memory(error);
	*graph = (struct neutron_graph){
		.layout = header->layout,
		.build_hash = header->build_hash,
		.variant = payload->variant,
		.microcode = payload->microcode,
		.weights = payload->weights,
		.kernels = payload->kernels,
		.scratch_bytes = header->scratch_bytes,
		.profile_bytes = header->profile_bytes,
		.debug_bytes = header->debug_bytes,
		.input_argument_count = payload->input_argument_count,
		.input_count = header->input_count,
		.output_count = header->output_count,
	};
	ret = check_memory(payload, error);
	ret = ret   ?:
		      limit_check(description->transfer_bytes += header->transfers.size,
				  LIMIT_TRANSFER_BYTES, "or more bytes of transfer records", error);
	ret = ret ?: transfers_check(header, error);
	ret = ret ?: choose_target(description, graph, target, error);
	if (!ret)
		ret = description_add_tensors(description, graph->input_count, &graph->inputs,
					      &draft->inputs, error);
	if (!ret)
		ret = description_add_tensors(description, graph->output_count, &graph->outputs,
					      &draft->outputs, error);
	if (ret)
		return ret;
	apply_payload(draft->inputs, &payload->inputs, header, microcode_input_bytes);
	apply_payload(draft->outputs, &payload->outputs, header, microcode_output_bytes);

	if (!description->info.graph_count)
		description->info.target = graph->target;
	description->graphs[description->info.graph_count++] = graph;
	description->info.host_operator_count--;
	draft->graph = graph;
	return 0;
}

int check_tensor_bytes(const struct neutron_tensor *tensor, size_t container_bytes,
		       struct neutron_error *error)
{
	if (tensor->bytes == container_bytes)
		return 0;
	return failure(error, -EBADMSG, "tensor %d has %zu bytes, but the microcode expects %zu",
		       tensor->id, container_bytes, tensor->bytes);
}

static int list_arguments(struct description *description, const struct neutron_tensor *tensors,
			  uint32_t tensor_count, uint32_t argument_count,
			  const struct neutron_tensor *const **list, struct neutron_error *error)
{
	struct neutron_tensor *arguments;
	int ret = description_add_tensors(description, argument_count, list, &arguments, error);

	for (uint32_t i = 0; !ret && i < tensor_count; i++)
		arguments[tensors[i].argument] = tensors[i];
	return ret;
}

/* With no container, there is one method that does nothing but call the graph. */
static int describe_lone_graph(struct description *description, const struct payload *payload,
			       struct neutron_blob bytes, struct neutron_error *error)
{
	struct neutron_method *method;
	struct neutron_operator *op;
	struct graph_draft draft;
	int ret;

	ret = description_add_methods(description, 1, &method, error);
	ret = ret ?: description_add_operators(description, method, 1, &op, error);
	ret = ret ?: description_expect_graphs(description, 1, error);
	ret = ret ?: description_add_graph(description, payload, "", &draft, error);
	if (ret)
		return ret;

	draft.graph->payload = bytes;
	op->name = bytes.size ? PTE_NEUTRON_BACKEND : TFLITE_NEUTRON_GRAPH;
	op->graph = draft.graph;
	method->name = "";
	method->input_count = payload->input_argument_count;
	method->output_count = payload->outputs.count;
	ret = list_arguments(description, draft.inputs, payload->inputs.count, method->input_count,
			     &method->inputs, error);
	if (ret)
		return ret;
	return list_arguments(description, draft.outputs, payload->outputs.count,
			      method->output_count, &method->outputs, error);
}

static void begin(struct description *description, enum neutron_container container,
		  struct neutron_blob file)
{
	description->info = (struct neutron_model_info){
		.container = container,
		.file = file,
		.converter_version = "",
		.target = "",
	};
}

int describe_blobs(struct description *description, struct neutron_blob microcode,
		   struct neutron_blob weights, struct neutron_blob kernels,
		   struct neutron_error *error)
{
	struct payload payload;
	int ret = payload_from_blobs(microcode, weights, kernels, &payload, error);

	begin(description, NEUTRON_CONTAINER_BLOBS, (struct neutron_blob){ 0 });
	return ret ?: describe_lone_graph(description, &payload, description->info.file, error);
}

int describe_file(struct description *description, struct neutron_blob file,
		  struct neutron_error *error)
{
	const struct neutron_model_options *options = &description->options;
	struct payload payload;
	int ret;

	if (fb_has_identifier(file, TFLITE_IDENTIFIER)) {
		begin(description, NEUTRON_CONTAINER_TFLITE, file);
		return describe_tflite(description, error);
	}
	if (fb_has_identifier(file, PTE_IDENTIFIER)) {
		begin(description, NEUTRON_CONTAINER_PTE, file);
		return describe_pte(description, error);
	}
	if (!file.size)
		return failure(error, -EBADMSG, "not a model: it is empty");
	if (microcode_has_magic(file))
		return failure(error, -EBADMSG,
			       "not a model: it is bare microcode, without its weights");
	if (!payload_is_plausible(file))
		return failure(
			error, -EBADMSG, "not a model: %s",
			file_kind_hint(file.data, file.size) ?:
				"it is no .tflite, .pte or NeutronBackend payload, or it is truncated");

	begin(description, NEUTRON_CONTAINER_PAYLOAD, file);
	ret = payload_parse(file, options->argument_count, options->variant, &payload, error);
	return ret ?: describe_lone_graph(description, &payload, file, error);
}
