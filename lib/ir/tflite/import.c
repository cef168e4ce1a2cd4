// SPDX-License-Identifier: MIT
#include "ir/tflite/import.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "ir/tflite/opcodes.h"

_Static_assert(IR_MAX_RANK == NEUTRON_MAX_RANK, "a shape is copied whole");

/* Beyond one for each byte of the file, which only tensors that share their scales can exceed. */
#define SPARE_SCALES (1u << 20)

static const char dynamic_shape[] = "has a dynamic shape";

struct importer {
	const struct tflite_model *model;
	struct ir_graph *graph;
	/* An open batch size is taken as stored. Without one, an open first axis depends on data. */
	bool has_open_batch;
	uint64_t scales_left;
};

int tflite_dynamic_axis(const struct tflite_tensor *tensor, uint32_t first)
{
	struct fb_vector signature =
		fb_vector(tensor->table, TFLITE_TENSOR_SHAPE_SIGNATURE, sizeof(int32_t));

	for (uint32_t axis = first; axis < MIN(signature.count, IR_MAX_RANK); axis++)
		if (fb_i32_at(signature, axis) < 0)
			return (int)axis;
	return -1;
}

static const char *reason_of(const struct importer *importer, const struct tflite_tensor *tensor)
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
	if (tflite_dynamic_axis(tensor, importer->has_open_batch) >= 0)
		return dynamic_shape;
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

static int import_tensor(struct importer *importer, const struct tflite_tensor *source,
			 struct neutron_error *error)
{
	bool is_sparse = fb_table(source->table, TFLITE_TENSOR_SPARSITY).position;
	struct ir_tensor tensor = {
		.name = source->name,
		.type = source->type,
		.rank = source->shape.rank,
		.data = source->data.size ? source->data.data : NULL,
		.reason = reason_of(importer, source),
	};
	int ret = import_quantization(importer, source, &tensor, error);

	if (ret)
		return ret;
	/* Its bytes are not the elements, and the reason keeps everyone from reading them. */
	if (is_sparse)
		tensor.type = NEUTRON_TYPE_UNKNOWN;
	else if (tensor.data && source->data.size < source->bytes)
		return failure(
			error, -EBADMSG,
			"the file is damaged: tensor \"%.100s\" has %zu bytes where its shape needs %zu",
			source->name, source->data.size, source->bytes);
	memcpy(tensor.shape, source->shape.sizes, tensor.rank * sizeof(*tensor.shape));
	ret = ir_add_tensor(importer->graph, &tensor, error);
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

/* Such an operator's first output axis is a count of what it found, whatever the batch size. */
static bool counts_its_results(const struct ir_node *node)
{
	static const char *const names[] = { "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5",
					     "UNIQUE", "WHERE" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(node->name, names[i]))
			return true;
	return false;
}

static bool reads_dynamic_shape(const struct ir_graph *graph, const struct ir_node *node)
{
	for (uint32_t i = 0; i < node->input_count; i++)
		if (ir_input(graph, node, i) && ir_input(graph, node, i)->reason == dynamic_shape)
			return true;
	return false;
}

/*
 * An open first axis is usually the batch, and a shape without axes a scalar. Only where a tensor
 * comes from shows that it is neither, and that the stored size is a placeholder.
 */
static void mark_dynamic_outputs(struct importer *importer, const struct tflite_operator *op,
				 const struct ir_node *node)
{
	bool is_custom = node->op == IR_OPAQUE && op->builtin_code == TFLITE_BUILTIN_CUSTOM;
	bool varies = counts_its_results(node) || reads_dynamic_shape(importer->graph, node);

	for (uint32_t i = 0; i < node->output_count; i++) {
		const struct tflite_tensor *source = &importer->model->tensors[node->outputs[i]];
		bool lacks_rank =
			!source->shape.rank && !fb_u8(source->table, TFLITE_TENSOR_HAS_RANK, 0);

		if (lacks_rank ? varies || is_custom : varies && !tflite_dynamic_axis(source, 0))
			importer->graph->tensors[node->outputs[i]].reason = dynamic_shape;
	}
}

static int import_operator(struct importer *importer, const struct tflite_operator *op,
			   struct neutron_error *error)
{
	struct ir_node node = {
		.name = tflite_operator_name(op),
		.inputs = indices_of(op->inputs),
		.input_count = op->inputs.count,
		.outputs = indices_of(op->outputs),
	};
	int ret = node.inputs && node.outputs ? 0 : out_of_memory(error);

	if (!ret) {
		opcode_import(op, &node);
		for (uint32_t i = 0; i < op->outputs.count; i++)
			if (node.outputs[i] != TFLITE_OMITTED_TENSOR)
				node.outputs[node.output_count++] = node.outputs[i];
		if (node.output_count != op->outputs.count)
			node.op = IR_OPAQUE;
		node.has_side_effects |= touches_variable(importer->model, &node);
		mark_dynamic_outputs(importer, op, &node);
		ret = ir_add_node(importer->graph, &node, error);
	}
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

static int check_order(struct ir_graph *graph, struct neutron_error *error)
{
	int32_t *producers;
	int ret = ir_find_producers(graph, &producers, error);

	if (ret)
		return ret == -EINVAL ? failure_in(error, -EBADMSG, "the file is damaged") : ret;
	mark_empty_constants(graph, producers);
	free(producers);
	return 0;
}

int tflite_import(const struct tflite_model *model, struct ir_graph *graph,
		  struct neutron_error *error)
{
	struct importer importer = {
		.model = model,
		.graph = graph,
		.scales_left = (uint64_t)model->reader.size + SPARE_SCALES,
	};
	int ret = 0;

	for (uint32_t i = 0; i < model->inputs.count; i++)
		if (!tflite_dynamic_axis(&model->tensors[fb_i32_at(model->inputs, i)], 0))
			importer.has_open_batch = true;
	for (uint32_t i = 0; !ret && i < model->tensor_count; i++)
		ret = import_tensor(&importer, &model->tensors[i], error);
	for (uint32_t i = 0; !ret && i < model->operator_count; i++)
		ret = import_operator(&importer, &model->operators[i], error);
	if (!ret)
		ret = import_interface(&importer, error);
	if (!ret)
		ret = fb_check(&model->reader, error);
	return ret ? ret : check_order(graph, error);
}
