// SPDX-License-Identifier: MIT
#include "ir/tflite/import.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "ir/tflite/opcodes.h"
#include "ir/tflite/revise.h"

_Static_assert(IR_MAX_RANK == NEUTRON_MAX_RANK, "a shape is copied whole");

/* Beyond one for each byte of the file, which only tensors that share their scales can exceed. */
#define SPARE_SCALES (1u << 20)
/* The schema's TensorType that packs two elements into a byte, the first in the low bits. */
#define TFLITE_TYPE_INT4 17
/* Tensors may share a buffer, and each gets its own widened copy. */
#define MAX_SHARING 8

struct importer {
	const struct tflite_model *model;
	struct ir_graph *graph;
	uint64_t scales_left, packed_bytes_left;
	/* The described method, which has its Neutron graphs; NULL to leave them whole. */
	const struct neutron_method *method;
};

static const char *reason_of(const struct tflite_tensor *tensor)
{
	struct fb_table quantization = fb_table(tensor->table, TFLITE_TENSOR_QUANTIZATION);

	if (fb_table(tensor->table, TFLITE_TENSOR_SPARSITY).position)
		return "is sparse";
	if (fb_u8(tensor->table, TFLITE_TENSOR_IS_VARIABLE, 0))
		return "is a variable";
	if (fb_u32(tensor->table, TFLITE_TENSOR_EXTERNAL_BUFFER, 0))
		return "is in a separate file";
	if (fb_u8(quantization, TFLITE_QUANTIZATION_DETAILS_TYPE, 0))
		return "has custom quantisation";
	return NULL;
}

static int import_quantization(struct importer *importer, const struct tflite_tensor *source,
			       struct ir_tensor *tensor, struct neutron_error *error)
{
	uint32_t count = source->scales.count, zero_count = source->zero_points.count;
	int32_t *zero_points;
	float *scales;

	if (!count)
		return 0;
	if (count > importer->scales_left)
		return failure(error, -E2BIG,
			       "the model claims more scales than its file can hold");
	importer->scales_left -= count;
	scales = ir_copy(importer->graph, source->scales.data, count * sizeof(*scales));
	zero_points = ir_alloc(importer->graph, count, sizeof(*zero_points));
	if (!scales || !zero_points)
		return out_of_memory(error);
	if (zero_count > 1 && zero_count != count)
		tensor->reason = "has unequal numbers of scales and zero points";
	for (uint32_t i = 0; zero_count && i < count; i++) {
		int64_t zero_point = fb_i64_at(source->zero_points, MIN(i, zero_count - 1));

		if (zero_point < INT32_MIN || zero_point > INT32_MAX)
			return failure(error, -EBADMSG,
				       "tensor \"%.64s\" has the absurd zero point %lld",
				       source->name, (long long)zero_point);
		zero_points[i] = (int32_t)zero_point;
	}
	tensor->quantization =
		(struct ir_quantization){ count, source->quantized_dimension, scales, zero_points };
	return 0;
}

static int too_few_bytes(const struct tflite_tensor *source, size_t needed,
			 struct neutron_error *error)
{
	return failure(
		error, -EBADMSG,
		"the file is damaged: tensor \"%.100s\" has %zu bytes where its shape needs %zu",
		source->name, source->data.size, needed);
}

/* The operators take int8, and LiteRT's widen an int4 constant in the same way. */
static int widen_int4(struct importer *importer, const struct tflite_tensor *source,
		      struct ir_tensor *tensor, struct neutron_error *error)
{
	size_t count = ir_tensor_elements(tensor), bytes = (count + 1) / 2;
	const uint8_t *packed = source->data.data;
	int8_t *elements;

	if (source->data.size < bytes)
		return too_few_bytes(source, bytes, error);
	if (bytes > importer->packed_bytes_left)
		return 0;
	importer->packed_bytes_left -= bytes;
	elements = ir_alloc(importer->graph, count, 1);
	if (!elements)
		return out_of_memory(error);
	for (size_t i = 0; i < count; i++)
		elements[i] = (int8_t)(((packed[i / 2] >> (i % 2 * 4) & 0xf) ^ 8) - 8);
	tensor->type = NEUTRON_TYPE_INT8;
	tensor->data = elements;
	return 0;
}

static int import_tensor(struct importer *importer, const struct tflite_tensor *source,
			 struct neutron_error *error)
{
	bool is_sparse = fb_table(source->table, TFLITE_TENSOR_SPARSITY).position;
	struct ir_tensor tensor = {
		.name = source->name,
		.type = source->type,
		.rank = source->shape.rank,
		.data = source->data.size ? source->data.data : NULL,
		.reason = reason_of(source),
	};
	int ret = import_quantization(importer, source, &tensor, error);

	if (ret)
		return ret;
	memcpy(tensor.shape, source->shape.sizes, tensor.rank * sizeof(*tensor.shape));
	/* Its bytes are not the elements, and the reason keeps everyone from reading them. */
	if (is_sparse)
		tensor.type = NEUTRON_TYPE_UNKNOWN;
	else if (tensor.data && fb_u8(source->table, TFLITE_TENSOR_TYPE, 0) == TFLITE_TYPE_INT4)
		ret = widen_int4(importer, source, &tensor, error);
	else if (tensor.data && source->data.size < source->bytes)
		ret = too_few_bytes(source, source->bytes, error);
	ret = ret ?: ir_add_tensor(importer->graph, &tensor, error);
	return MIN(ret, 0);
}

/* An aligned copy for the caller to free, or NULL. */
static int32_t *indices_of(struct fb_vector vector)
{
	int32_t *indices = calloc(vector.count + 1, sizeof(*indices));

	if (indices && vector.count)
		memcpy(indices, vector.data, vector.count * sizeof(*indices));
	return indices;
}

static bool touches_variable(const struct tflite_model *model, const struct ir_node *node)
{
	for (uint32_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] != IR_NONE &&
		    fb_u8(model->tensors[node->inputs[i]].table, TFLITE_TENSOR_IS_VARIABLE, 0))
			return true;
	return false;
}

/* The library has checked the node's operands, and knows how many of them are data. */
static int trim_graph(const struct neutron_graph *graph, struct ir_node *node,
		      struct neutron_error *error)
{
	if (node->op != IR_NEUTRON_GRAPH)
		return failure(error, -EBADMSG, "the file is damaged: operator %u lacks an output",
			       node->position);
	node->input_count = graph->input_count;
	node->output_count = graph->output_count;
	node->origin = graph;
	return 0;
}

static int import_operator(struct importer *importer, uint32_t position,
			   struct neutron_error *error)
{
	const struct tflite_operator *op = &importer->model->operators[position];
	const struct neutron_method *method = importer->method;
	struct ir_node node = {
		.name = tflite_operator_name(op),
		.position = position,
		.inputs = indices_of(op->inputs),
		.input_count = op->inputs.count,
		.outputs = indices_of(op->outputs),
	};
	int ret = node.inputs && node.outputs ? 0 : out_of_memory(error);

	ret = ret ?: opcode_import(importer->graph, op, &node, error);
	if (!ret) {
		for (uint32_t i = 0; i < op->outputs.count; i++)
			if (node.outputs[i] != TFLITE_OMITTED_TENSOR)
				node.outputs[node.output_count++] = node.outputs[i];
		if (node.output_count != op->outputs.count)
			node.op = IR_OPAQUE;
		node.has_side_effects |= touches_variable(importer->model, &node);
		if (method && method->operators[position]->graph)
			ret = trim_graph(method->operators[position]->graph, &node, error);
	}
	ret = ret ?: ir_add_node(importer->graph, &node, error);
	free(node.inputs);
	free(node.outputs);
	return MIN(ret, 0);
}

static int import_interface(struct importer *importer, struct neutron_error *error)
{
	const struct tflite_model *model = importer->model;
	int32_t *inputs = indices_of(model->inputs), *outputs = indices_of(model->outputs);
	int ret = inputs && outputs ? 0 : out_of_memory(error);

	if (!ret)
		ret = ir_set_interface(importer->graph, inputs, model->inputs.count, outputs,
				       model->outputs.count, error);
	free(inputs);
	free(outputs);
	return ret;
}

/* An empty constant, such as the shape of a scalar, has no bytes in the file to show what it is. */
static void mark_empty_constants(struct ir_graph *graph, const int32_t *producers)
{
	for (uint32_t i = 0; i < graph->tensor_count; i++)
		if (producers[i] == IR_NONE && !ir_tensor_elements(&graph->tensors[i]))
			graph->tensors[i].data = "";
	for (uint32_t i = 0; i < graph->input_count; i++)
		graph->tensors[graph->inputs[i]].data = NULL;
}

/* LiteRT ignores a RESHAPE's second operand unless it is a vector, so it may have no value. */
static void drop_unused_shapes(struct ir_graph *graph, const int32_t *producers)
{
	for (uint32_t n = 0; n < graph->node_count; n++) {
		struct ir_node *node = &graph->nodes[n];
		const struct ir_tensor *shape = ir_input(graph, node, 1);

		if (node->op == IR_RESHAPE && node->input_count == 2 && shape && shape->rank != 1 &&
		    producers[node->inputs[1]] == IR_NONE)
			node->input_count = 1;
	}
}

static int check_order(struct ir_graph *graph, struct neutron_error *error)
{
	int32_t *producers;
	int ret = ir_find_producers(graph, &producers, error);

	if (ret)
		return ret == -EINVAL ? failure_in(error, -EBADMSG, "the file is damaged") : ret;
	mark_empty_constants(graph, producers);
	drop_unused_shapes(graph, producers);
	free(producers);
	return 0;
}

static int resize_inputs(struct ir_graph *graph, const struct shape *shapes,
			 struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; !ret && shapes && i < graph->input_count; i++) {
		struct ir_tensor *input = &graph->tensors[graph->inputs[i]];

		input->rank = shapes[i].rank;
		memcpy(input->shape, shapes[i].sizes, sizeof(input->shape));
		input->is_revised = true;
		ret = ir_check_shape(input, error);
	}
	return ret;
}

static int import_subgraph(const struct tflite_model *model, const struct shape *input_shapes,
			   const struct neutron_method *method, struct ir_graph *graph,
			   struct neutron_error *error)
{
	struct importer importer = {
		.model = model,
		.graph = graph,
		.method = method,
		.scales_left = (uint64_t)model->reader.size + SPARE_SCALES,
		.packed_bytes_left = (uint64_t)MAX_SHARING * model->reader.size,
	};
	int ret = 0;

	for (uint32_t i = 0; !ret && i < model->tensor_count; i++)
		ret = import_tensor(&importer, &model->tensors[i], error);
	for (uint32_t i = 0; !ret && i < model->operator_count; i++)
		ret = import_operator(&importer, i, error);
	ret = ret ?: import_interface(&importer, error);
	ret = ret ?: fb_check(&model->reader, error);
	ret = ret ?: check_order(graph, error);
	ret = ret ?: resize_inputs(graph, input_shapes, error);
	return ret ?: tflite_revise(model, graph, error);
}

int tflite_import(const struct tflite_model *model, const struct shape *input_shapes,
		  struct ir_graph *graph, struct neutron_error *error)
{
	return import_subgraph(model, input_shapes, NULL, graph, error);
}

int tflite_import_method(const struct neutron_model_info *info, uint32_t index,
			 struct ir_graph *graph, struct neutron_error *error)
{
	const struct neutron_method *method = info->methods[index];
	struct tflite_model *model = NULL;
	int ret = tflite_read(info->file, &model, error);

	ret = ret ?: tflite_read_subgraph(model, model->methods[index].subgraph, error);
	if (!ret && model->operator_count != method->operator_count)
		ret = failure(error, -E2BIG,
			      "the model's signatures together have too many tensors or operators");
	ret = ret ?: import_subgraph(model, NULL, method, graph, error);
	tflite_free(model);
	return ret;
}
