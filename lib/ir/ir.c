// SPDX-License-Identifier: MIT
#include "ir/ir.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/util.h"

const char ir_dynamic_shape[] = "has a shape that depends on the data";

struct ir_options ir_default_options(void)
{
	return (struct ir_options){
		.stride_h = 1,
		.stride_w = 1,
		.dilation_h = 1,
		.dilation_w = 1,
		.depth_multiplier = 1,
		.beta = 1,
	};
}

void ir_graph_free(struct ir_graph *graph)
{
	arena_release(&graph->arena);
	free(graph->tensors);
	free(graph->nodes);
	*graph = (struct ir_graph){ 0 };
}

void *ir_alloc(struct ir_graph *graph, size_t count, size_t size)
{
	return arena_alloc(&graph->arena, count, size);
}

void *ir_copy(struct ir_graph *graph, const void *data, size_t size)
{
	void *copy = ir_alloc(graph, size, 1);

	if (copy && size)
		memcpy(copy, data, size);
	return copy;
}

char *ir_printf(struct ir_graph *graph, const char *format, ...)
{
	va_list arguments;
	char *text, *copy;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0)
		return NULL;
	copy = ir_copy(graph, text, (size_t)length + 1);
	free(text);
	return copy;
}

int ir_check_shape(const struct ir_tensor *tensor, struct neutron_error *error)
{
	const char *name = tensor->name;
	uint64_t bytes = MAX(neutron_type_size(tensor->type), 1);

	if (tensor->rank > IR_MAX_RANK)
		return failure(error, -E2BIG, "tensor \"%.100s\" has rank %u; the limit is %d",
			       name, tensor->rank, IR_MAX_RANK);
	for (uint32_t axis = 0; axis < tensor->rank; axis++) {
		if (tensor->shape[axis] < 0)
			return failure(
				error, -ENOTSUP,
				"tensor \"%.100s\" has a dynamic shape; export the model with fixed sizes",
				name);
		bytes *= (uint64_t)MAX(tensor->shape[axis], 1);
		if (bytes > IR_MAX_TENSOR_BYTES)
			return failure(error, -E2BIG,
				       "tensor \"%.100s\" is over the limit of 2 GiB", name);
	}
	return 0;
}

static bool has_channel_zero_point(const struct ir_quantization *quantization)
{
	for (uint32_t i = 0; quantization->count > 1 && i < quantization->count; i++)
		if (quantization->zero_points[i])
			return true;
	return false;
}

int ir_add_tensor(struct ir_graph *graph, const struct ir_tensor *tensor,
		  struct neutron_error *error)
{
	/* @tensor may be one of the graph's own, which are about to move. */
	struct ir_tensor copy = *tensor, *tensors;
	int ret;

	if (!copy.name)
		copy.name = "";
	copy.has_channel_zero_point = has_channel_zero_point(&copy.quantization);
	ret = ir_check_shape(&copy, error);
	if (ret)
		return ret;
	if (graph->tensor_count == IR_MAX_TENSORS)
		return failure(error, -E2BIG, "the model is over the limit of %u tensors",
			       IR_MAX_TENSORS);
	tensors = array_make_room(graph->tensors, graph->tensor_count, sizeof(*tensors));
	if (!tensors)
		return out_of_memory(error);
	graph->tensors = tensors;
	tensors[graph->tensor_count] = copy;
	return (int)graph->tensor_count++;
}

int ir_set_quantization(struct ir_graph *graph, int32_t tensor, float scale, int32_t zero_point,
			struct neutron_error *error)
{
	struct ir_quantization quantization = {
		.count = 1,
		.scales = ir_copy(graph, &scale, sizeof(scale)),
		.zero_points = ir_copy(graph, &zero_point, sizeof(zero_point)),
	};

	if (!quantization.scales || !quantization.zero_points)
		return out_of_memory(error);
	graph->tensors[tensor].quantization = quantization;
	return 0;
}

/* Replace a borrowed list of tensors with the graph's own copy. @lowest may allow IR_NONE. */
static int adopt_list(struct ir_graph *graph, const int32_t *list, uint32_t count, int32_t lowest,
		      int32_t **copy, struct neutron_error *error)
{
	if (count > IR_MAX_OPERANDS - graph->operand_count)
		return failure(error, -E2BIG, "the model is over the limit of %u operands",
			       IR_MAX_OPERANDS);
	graph->operand_count += count;
	*copy = ir_copy(graph, list, count * sizeof(*list));
	if (!*copy)
		return out_of_memory(error);
	for (uint32_t i = 0; i < count; i++)
		if ((*copy)[i] < lowest || (*copy)[i] >= (int32_t)graph->tensor_count)
			return failure(error, -EINVAL, "tensor %d does not exist", (*copy)[i]);
	return 0;
}

int ir_add_node(struct ir_graph *graph, const struct ir_node *node, struct neutron_error *error)
{
	struct ir_node copy = *node, *nodes;
	int ret;

	if (graph->node_count == IR_MAX_NODES)
		return failure(error, -E2BIG, "the model is over the limit of %u operators",
			       IR_MAX_NODES);
	if (!copy.name)
		copy.name = ir_op_name(copy.op);
	ret = adopt_list(graph, copy.inputs, copy.input_count, IR_NONE, &copy.inputs, error);
	if (!ret)
		ret = adopt_list(graph, copy.outputs, copy.output_count, 0, &copy.outputs, error);
	if (ret)
		return ret;
	nodes = array_make_room(graph->nodes, graph->node_count, sizeof(*nodes));
	if (!nodes)
		return out_of_memory(error);
	graph->nodes = nodes;
	nodes[graph->node_count] = copy;
	return (int)graph->node_count++;
}

int ir_set_interface(struct ir_graph *graph, const int32_t *inputs, uint32_t input_count,
		     const int32_t *outputs, uint32_t output_count, struct neutron_error *error)
{
	int ret = adopt_list(graph, inputs, input_count, 0, &graph->inputs, error);

	if (!ret)
		ret = adopt_list(graph, outputs, output_count, 0, &graph->outputs, error);
	graph->input_count = ret ? 0 : input_count;
	graph->output_count = ret ? 0 : output_count;
	return ret;
}

static int record_producers(const struct ir_graph *graph, int32_t *producers,
			    struct neutron_error *error)
{
	for (uint32_t i = 0; i < graph->tensor_count; i++)
		producers[i] = IR_NONE;
	for (uint32_t n = 0; n < graph->node_count; n++) {
		for (uint32_t i = 0; i < graph->nodes[n].output_count; i++) {
			int32_t tensor = graph->nodes[n].outputs[i];

			if (producers[tensor] != IR_NONE || graph->tensors[tensor].data)
				return failure(
					error, -EINVAL,
					"operator %u writes tensor %d, which already has a value",
					n, tensor);
			producers[tensor] = (int32_t)n;
		}
	}
	return 0;
}

static int check_order(const struct ir_graph *graph, const int32_t *producers,
		       struct neutron_error *error)
{
	for (uint32_t i = 0; i < graph->input_count; i++) {
		int32_t tensor = graph->inputs[i];

		if (producers[tensor] != IR_NONE || graph->tensors[tensor].data)
			return failure(error, -EINVAL,
				       "input %u is also a constant or an operator's output", i);
	}
	for (uint32_t n = 0; n < graph->node_count; n++) {
		for (uint32_t i = 0; i < graph->nodes[n].input_count; i++) {
			int32_t tensor = graph->nodes[n].inputs[i];

			if (tensor != IR_NONE && producers[tensor] >= (int32_t)n)
				return failure(error, -EINVAL,
					       "operator %u reads tensor %d before it is written",
					       n, tensor);
		}
	}
	return 0;
}

int ir_find_producers(const struct ir_graph *graph, int32_t **producers,
		      struct neutron_error *error)
{
	int32_t *found = calloc(graph->tensor_count + 1, sizeof(*found));
	int ret;

	if (!found)
		return out_of_memory(error);
	ret = record_producers(graph, found, error);
	if (!ret)
		ret = check_order(graph, found, error);
	if (ret || !producers)
		free(found);
	else
		*producers = found;
	return ret;
}

int ir_check_values(const struct ir_graph *graph, struct neutron_error *error)
{
	uint32_t *readers = ir_count_readers(graph);
	int ret = 0;

	if (!readers)
		return out_of_memory(error);
	for (uint32_t i = 0; i < graph->input_count; i++)
		readers[graph->inputs[i]] = 0;
	for (uint32_t n = 0; n < graph->node_count; n++)
		for (uint32_t i = 0; i < graph->nodes[n].output_count; i++)
			readers[graph->nodes[n].outputs[i]] = 0;
	for (uint32_t i = 0; !ret && i < graph->tensor_count; i++) {
		const struct ir_tensor *tensor = &graph->tensors[i];

		/* A variable has a reason, and gets its value from the interpreter. */
		if (readers[i] && !tensor->data &&
		    (!tensor->reason || tensor->reason == ir_dynamic_shape))
			ret = failure(
				error, -EBADMSG,
				"the file is damaged: tensor %u, \"%.100s\", is read but never written; export the model again",
				i, tensor->name);
	}
	free(readers);
	return ret;
}

uint32_t *ir_count_readers(const struct ir_graph *graph)
{
	uint32_t *readers = calloc(graph->tensor_count + 1, sizeof(*readers));

	if (!readers)
		return NULL;
	for (uint32_t n = 0; n < graph->node_count; n++)
		for (uint32_t i = 0; i < graph->nodes[n].input_count; i++)
			if (graph->nodes[n].inputs[i] != IR_NONE)
				readers[graph->nodes[n].inputs[i]]++;
	for (uint32_t i = 0; i < graph->output_count; i++)
		readers[graph->outputs[i]]++;
	return readers;
}

size_t ir_tensor_elements(const struct ir_tensor *tensor)
{
	size_t elements = 1;

	for (uint32_t axis = 0; axis < tensor->rank; axis++)
		elements *= (size_t)tensor->shape[axis];
	return elements;
}

size_t ir_tensor_bytes(const struct ir_tensor *tensor)
{
	return ir_tensor_elements(tensor) * neutron_type_size(tensor->type);
}

const struct ir_tensor *ir_input(const struct ir_graph *graph, const struct ir_node *node,
				 uint32_t index)
{
	if (index >= node->input_count || node->inputs[index] == IR_NONE)
		return NULL;
	return &graph->tensors[node->inputs[index]];
}

const struct ir_tensor *ir_output(const struct ir_graph *graph, const struct ir_node *node,
				  uint32_t index)
{
	return index < node->output_count ? &graph->tensors[node->outputs[index]] : NULL;
}
