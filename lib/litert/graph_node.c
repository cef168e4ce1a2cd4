// SPDX-License-Identifier: MIT
/* Loading and running one NeutronGraph node. */
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "litert/delegate.h"

/* The inputs end with the microcode, the weights and, except in the legacy layout, the kernels. */
#define BLOB_COUNT 3
#define LEGACY_BLOB_COUNT 2

static struct neutron_blob constant_at(const struct litert_context *context,
				       const struct litert_indices *inputs, int position)
{
	const struct litert_tensor *tensor;

	if (position < 0 || position >= inputs->count || inputs->at[position] < 0)
		return (struct neutron_blob){ 0 };
	tensor = &context->tensors[inputs->at[position]];
	if (tensor->memory != LITERT_MEMORY_CONSTANT)
		return (struct neutron_blob){ 0 };
	return (struct neutron_blob){ tensor->data, tensor->bytes };
}

static int read_blobs(const struct litert_context *context, const struct litert_node *source,
		      int blob_count, struct neutron_model **model, struct neutron_error *error)
{
	int first = source->inputs->count - blob_count;
	const struct neutron_graph *graph;
	int ret = neutron_model_from_blobs(constant_at(context, source->inputs, first),
					   constant_at(context, source->inputs, first + 1),
					   constant_at(context, source->inputs, first + 2), NULL,
					   model, error);

	if (ret)
		return ret;
	graph = neutron_model_get_info(*model)->graphs[0];
	if (graph->input_count == (uint32_t)first &&
	    graph->output_count <= (uint32_t)source->outputs->count)
		return 0;
	return failure(
		error, -EBADMSG,
		"the node's operands do not fit its microcode, which has %u inputs and %u outputs",
		graph->input_count, graph->output_count);
}

static int create_job(struct graph_node *node, const struct neutron_graph *graph)
{
	const struct delegate *delegate = node->delegate;
	struct neutron_session_options options = {
		.size = sizeof(options),
		.timeout_ms = delegate->timeout_ms,
	};
	struct neutron_session *session;
	int ret;

	if (neutron_device_get_info(delegate->device)->can_export)
		options.flags |= NEUTRON_SESSION_SHAREABLE;
	ret = neutron_session_create(delegate->device, graph, &options, &session, &node->error);
	if (ret)
		return ret;
	ret = neutron_job_create(session, &node->job, &node->error);
	neutron_session_free(session);
	return ret;
}

static int add_operands(struct graph_node *node, enum neutron_direction direction,
			const struct litert_indices *tensors, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		struct operand *operand = &node->operands[node->operand_count];
		int ret;

		if (tensors->at[i] < 0)
			return failure(&node->error, -EBADMSG, "one of its tensors is left out");
		*operand = (struct operand){
			.tensor = tensors->at[i], .direction = direction, .index = i, .dmabuf = -1
		};
		ret = neutron_job_get_memory(node->job, direction, i, &operand->place,
					     &operand->bytes, &node->error);
		if (ret)
			return ret;
		node->operand_count++;
	}
	return 0;
}

static int load_graph(struct graph_node *node, const struct litert_node *source,
		      const struct neutron_graph *graph)
{
	int ret;

	node->input_count = graph->input_count;
	node->operands = calloc(graph->input_count + graph->output_count, sizeof(*node->operands));
	if (!node->operands)
		return out_of_memory(&node->error);
	ret = create_job(node, graph);
	ret = ret ?: add_operands(node, NEUTRON_INPUT, source->inputs, graph->input_count);
	return ret ?: add_operands(node, NEUTRON_OUTPUT, source->outputs, graph->output_count);
}

static int load(struct graph_node *node, struct litert_context *context, int index)
{
	struct litert_registration *registration;
	struct neutron_model *model = NULL;
	struct litert_node *source;
	bool is_legacy;
	int ret;

	if (context->get_node(context, index, &source, &registration))
		return failure(&node->error, -EINVAL, "LiteRT cannot describe it");
	/* A node of the legacy layout has a data input in that place, and those are no constants. */
	is_legacy = !constant_at(context, source->inputs, source->inputs->count - BLOB_COUNT).size;
	ret = read_blobs(context, source, is_legacy ? LEGACY_BLOB_COUNT : BLOB_COUNT, &model,
			 &node->error);
	ret = ret ?: load_graph(node, source, neutron_model_get_info(model)->graphs[0]);
	neutron_model_free(model);
	return ret;
}

/* The delegate's lock is held. LiteRT takes no error from here, so prepare() reports it. */
static void *node_init(struct litert_context *context, const char *buffer, size_t length)
{
	const struct litert_delegate_parameters *parameters = (const void *)buffer;
	struct delegate *delegate = parameters->delegate->data;
	struct graph_node *node = calloc(1, sizeof(*node));

	if (!node)
		return NULL;
	atomic_fetch_add(&delegate->references, 1);
	node->delegate = delegate;
	node->subgraph = delegate->claiming;
	node->subgraph->references++;
	node->next = delegate->nodes;
	delegate->nodes = node;

	if (load(node, context, parameters->nodes->at[0])) {
		error_prepend(&node->error, "node %d", parameters->nodes->at[0]);
		neutron_job_free(node->job);
		node->job = NULL;
		node->operand_count = 0;
	}
	return node;
}

static void unlist(const struct graph_node *node)
{
	struct delegate *delegate = node->delegate;
	struct graph_node **link = &delegate->nodes;

	pthread_mutex_lock(&delegate->lock);
	while (*link != node)
		link = &(*link)->next;
	*link = node->next;
	/* The next interpreter may get the same addresses. */
	if (node->subgraph->context == delegate->main_context)
		delegate->interpreter = NULL;
	pthread_mutex_unlock(&delegate->lock);
}

static void node_free(struct litert_context *context, void *user_data)
{
	struct graph_node *node = user_data;

	if (!node)
		return;
	unlist(node);
	loans_recall(node);
	for (uint32_t i = 0; i < node->operand_count; i++)
		if (node->operands[i].dmabuf >= 0)
			close(node->operands[i].dmabuf);
	neutron_job_free(node->job);
	subgraph_put(node->subgraph);
	delegate_put(node->delegate);
	free(node->operands);
	free(node);
}

static enum litert_status report(struct litert_context *context, const char *message)
{
	context->report_error(context, "NeutronDelegate: %s", message);
	return LITERT_ERROR;
}

static int check_sizes(const struct graph_node *node, struct neutron_error *error)
{
	for (uint32_t i = 0; i < node->operand_count; i++) {
		const struct operand *operand = &node->operands[i];
		const struct litert_tensor *tensor =
			&node->subgraph->context->tensors[operand->tensor];

		if (tensor->bytes != operand->bytes)
			return failure(
				error, -EINVAL,
				"tensor %d (%s) has %zu bytes, but the Neutron graph was built for %zu; a converted model cannot be resized, so convert the original at the new size",
				operand->tensor, tensor->name ?: "", tensor->bytes, operand->bytes);
	}
	return 0;
}

static enum litert_status node_prepare(struct litert_context *context, struct litert_node *litert)
{
	const struct graph_node *node = litert->user_data;
	struct neutron_error error;

	if (!node || !node->job)
		return report(context, node ? node->error.message : "out of memory");
	if (check_sizes(node, &error)) {
		loans_recall(node);
		return report(context, error.message);
	}
	if (node->delegate->zero_copy)
		loans_grant(node);
	return LITERT_OK;
}

/* The application may point a tensor elsewhere at any time, as NNStreamer does for each frame. */
static int copy_operands(const struct graph_node *node, uint32_t first, uint32_t end,
			 struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = first; !ret && i < end; i++) {
		const struct operand *operand = &node->operands[i];
		const struct litert_tensor *tensor =
			&node->subgraph->context->tensors[operand->tensor];

		if (tensor->data == operand->place)
			continue;
		/* An output that nothing reads gets no memory. */
		if (operand->direction == NEUTRON_OUTPUT && tensor->data)
			ret = neutron_job_get_output(node->job, operand->index, tensor->data,
						     tensor->bytes, NULL, error);
		else if (tensor->data)
			ret = neutron_job_set_input(node->job, operand->index, tensor->data,
						    tensor->bytes, NULL, error);
		else if (operand->direction == NEUTRON_INPUT)
			ret = failure(error, -ENODATA, "tensor %d has no memory", operand->tensor);
	}
	return ret;
}

static enum litert_status node_invoke(struct litert_context *context, struct litert_node *litert)
{
	const struct graph_node *node = litert->user_data;
	struct neutron_error error;
	int ret = copy_operands(node, 0, node->input_count, &error);

	ret = ret ?: neutron_job_run(node->job, &error);
	ret = ret ?: copy_operands(node, node->input_count, node->operand_count, &error);
	return ret ? report(context, error.message) : LITERT_OK;
}

const struct litert_registration graph_node_registration = {
	.init = node_init,
	.free = node_free,
	.prepare = node_prepare,
	.invoke = node_invoke,
	.builtin_code = LITERT_OPERATOR_DELEGATE,
	.custom_name = "NeutronDelegate",
	.version = 1,
};
