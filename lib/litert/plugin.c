// SPDX-License-Identifier: MIT
/* Creating the delegate, and claiming the NeutronGraph nodes of each subgraph. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "litert/delegate.h"
#include "litert/exports.h"

/* LiteRT offers a delegate no log, and its own goes to standard error in this form. */
#define log_line(level, format, ...) fprintf(stderr, level ": " format "\n", ##__VA_ARGS__)

static bool is_custom(const struct litert_registration *registration, const char *name)
{
	return registration->builtin_code == LITERT_OPERATOR_CUSTOM && registration->custom_name &&
	       !strcmp(registration->custom_name, name);
}

/* Also notes which tensors the nodes compute. */
static int find_graph_nodes(struct subgraph *subgraph, const struct litert_indices *plan,
			    int *found, struct neutron_error *error)
{
	struct litert_context *context = subgraph->context;
	int count = 0;

	for (int i = 0; i < plan->count; i++) {
		struct litert_registration *registration;
		struct litert_node *node;

		if (context->get_node(context, plan->at[i], &node, &registration))
			return failure(error, -EINVAL, "LiteRT cannot describe node %d",
				       plan->at[i]);
		if (is_custom(registration, "NeutronOp"))
			return failure(
				error, -ENOTSUP,
				"node %d is a NeutronOp, which brings firmware of its own and is not supported; convert the model without custom firmware",
				plan->at[i]);
		if (is_custom(registration, "NeutronGraph"))
			found[count++] = plan->at[i];
		for (int j = 0; j < node->outputs->count; j++)
			if (node->outputs->at[j] >= 0)
				subgraph->loans[node->outputs->at[j]].is_computed = true;
	}
	return count;
}

/* One call for each: LiteRT would merge neighbours, and give the tensor between them no memory. */
static int replace_nodes(struct delegate *delegate, struct subgraph *subgraph, const int *nodes,
			 int count, struct neutron_error *error)
{
	struct litert_context *context = subgraph->context;

	delegate->claiming = subgraph;
	for (int i = 0; i < count; i++) {
		const int one_node[] = { 1, nodes[i] };

		if (context->replace_nodes(context, graph_node_registration,
					   (const struct litert_indices *)one_node,
					   &delegate->litert))
			return failure(error, -EINVAL, "LiteRT cannot hand over node %d", nodes[i]);
	}
	return 0;
}

static void log_claim(const struct subgraph *subgraph, int claimed, int total)
{
	/* Scripts parse this line, which NXP's delegate prints. */
	if (claimed || subgraph->is_main)
		log_line(
			"INFO",
			"NeutronDelegate delegate: %d nodes delegated out of %d nodes with %d partitions.",
			claimed, total, claimed);
	if (!claimed && subgraph->is_main)
		log_line(
			"WARNING",
			"NeutronDelegate: the model has no NeutronGraph node, so it runs on the CPU alone; convert it with NXP's converter, or with neutronctl compile for a virtual NPU");
}

static int claim_nodes(struct delegate *delegate, struct subgraph *subgraph,
		       struct neutron_error *error)
{
	struct litert_indices *plan;
	int *nodes, total, count, ret;

	if (subgraph->context->get_execution_plan(subgraph->context, &plan))
		return failure(error, -EINVAL, "LiteRT gives no execution plan");
	total = plan->count;
	nodes = calloc(total + 1, sizeof(*nodes));
	if (!nodes)
		return out_of_memory(error);
	count = find_graph_nodes(subgraph, plan, nodes, error);
	ret = count < 0 ? count : replace_nodes(delegate, subgraph, nodes, count, error);
	if (!ret)
		log_claim(subgraph, count, total);
	free(nodes);
	return ret;
}

/*
 * LiteRT offers each subgraph in turn, the main one first, and does not say which is which. All
 * those of one interpreter share its CPU back end, so a new one marks a main subgraph.
 */
static bool enter_subgraph(struct delegate *delegate, struct litert_context *context)
{
	const void *interpreter =
		context->get_external_context(context, LITERT_CPU_BACKEND_CONTEXT);

	if (interpreter != delegate->interpreter) {
		delegate->interpreter = interpreter;
		delegate->main_context = context;
	}
	return context == delegate->main_context;
}

/* After the device was lost, or after a fork(), a new interpreter gets a new one. */
static int renew_device(struct delegate *delegate, struct neutron_error *error)
{
	if (delegate->device && !neutron_device_check(delegate->device, NULL))
		return 0;
	neutron_device_close(delegate->device);
	delegate->device = NULL;
	return neutron_device_open(delegate->device_name, NULL, &delegate->device, error);
}

static int claim_subgraph(struct delegate *delegate, struct litert_context *context,
			  struct neutron_error *error)
{
	struct subgraph *subgraph =
		calloc(1, sizeof(*subgraph) + context->tensor_count * sizeof(struct loan));
	int ret;

	if (!subgraph)
		return out_of_memory(error);
	subgraph->context = context;
	subgraph->references = 1;
	subgraph->tensor_count = context->tensor_count;

	pthread_mutex_lock(&delegate->lock);
	subgraph->is_main = enter_subgraph(delegate, context);
	ret = renew_device(delegate, error);
	ret = ret ?: claim_nodes(delegate, subgraph, error);
	pthread_mutex_unlock(&delegate->lock);
	subgraph_put(subgraph);
	return ret;
}

static enum litert_status prepare_subgraph(struct litert_context *context,
					   struct litert_delegate *litert)
{
	struct neutron_error error;

	if (!claim_subgraph(litert->data, context, &error))
		return LITERT_OK;
	context->report_error(context, "NeutronDelegate: %s", error.message);
	return LITERT_ERROR;
}

void subgraph_put(struct subgraph *subgraph)
{
	if (!--subgraph->references)
		free(subgraph);
}

static int set_option(struct delegate *delegate, const char *key, const char *value,
		      struct neutron_error *error)
{
	if (!strcmp(key, "device")) {
		free(delegate->device_name);
		delegate->device_name = strdup(value);
		return delegate->device_name ? 0 : out_of_memory(error);
	}
	if (!strcmp(key, "timeout_ms")) {
		char *end;
		long long number = strtoll(value, &end, 10);

		if (*end || number < 1 || number > UINT32_MAX)
			return failure(error, -EINVAL,
				       "timeout_ms takes a number of milliseconds, not '%s'",
				       value);
		delegate->timeout_ms = (uint32_t)number;
		return 0;
	}
	/* NXP's delegate ignores every option, so scripts may pass any. */
	log_line(
		"WARNING",
		"NeutronDelegate: the option '%s' is ignored; the options are device and timeout_ms",
		key);
	return 0;
}

static int create_delegate(const char *const *keys, const char *const *values, size_t count,
			   struct delegate **result, struct neutron_error *error)
{
	const char *zero_copy = secure_getenv("NEUTRON_ENABLE_ZERO_COPY");
	struct delegate *delegate = calloc(1, sizeof(*delegate));
	int ret = 0;

	if (!delegate)
		return out_of_memory(error);
	delegate->litert.data = delegate;
	delegate->litert.prepare = prepare_subgraph;
	/* Otherwise LiteRT prepares the original nodes first, and finds no NeutronGraph operator. */
	delegate->litert.flags = LITERT_DELEGATE_ALLOWS_DYNAMIC_TENSORS;
	delegate->zero_copy = !zero_copy || strcmp(zero_copy, "0") != 0;
	atomic_init(&delegate->references, 1);
	pthread_mutex_init(&delegate->lock, NULL);

	for (size_t i = 0; !ret && i < count; i++)
		ret = set_option(delegate, keys[i], values[i], error);
	ret = ret ?: renew_device(delegate, error);
	if (ret)
		delegate_put(delegate);
	else
		*result = delegate;
	return ret;
}

void delegate_put(struct delegate *delegate)
{
	if (atomic_fetch_sub(&delegate->references, 1) > 1)
		return;
	neutron_device_close(delegate->device);
	pthread_mutex_destroy(&delegate->lock);
	free(delegate->device_name);
	free(delegate);
}

struct litert_delegate *tflite_plugin_create_delegate(const char *const *keys,
						      const char *const *values, size_t count,
						      void (*report_error)(const char *message))
{
	struct neutron_error error;
	struct delegate *delegate;

	if (!create_delegate(keys, values, count, &delegate, &error)) {
		dmabuf_note_created(delegate);
		return &delegate->litert;
	}
	/* Only Python passes a callback. */
	if (report_error)
		report_error(error.message);
	else
		log_line("ERROR", "NeutronDelegate: %s", error.message);
	return NULL;
}

void tflite_plugin_destroy_delegate(struct litert_delegate *delegate)
{
	if (!delegate)
		return;
	dmabuf_note_destroyed(delegate->data);
	delegate_put(delegate->data);
}
