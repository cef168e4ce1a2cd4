// SPDX-License-Identifier: MIT
#include "compiler/tflite/refusals.h"

#include "base/error.h"
#include "ir/tflite/import.h"
#include "compiler/tflite/schema.h"
#include "format/target.h"

static int refuse_converted(const struct tflite_model *model, struct neutron_error *error)
{
	struct converter_stamp stamp;

	for (uint32_t i = 0; i < model->operator_count; i++) {
		if (!tflite_is_neutron_graph(&model->operators[i]))
			continue;
		converter_stamp_parse(model->description, &stamp);
		return failure(
			error, -ENOEXEC,
			"the model is already converted, for %s; run it as it is, or compile the original model",
			*stamp.target ? stamp.target : "an unnamed target");
	}
	return 0;
}

static int refuse_dynamic_inputs(const struct tflite_model *model, struct neutron_error *error)
{
	for (uint32_t i = 0; i < model->inputs.count; i++) {
		const struct tflite_tensor *input = &model->tensors[fb_i32_at(model->inputs, i)];
		int axis = tflite_dynamic_axis(input, 1);

		if (axis >= 0)
			return failure(
				error, -ENOTSUP,
				"the model has a dynamic shape: axis %d of input \"%.100s\" has no fixed size; export it with fixed sizes",
				axis, input->name);
	}
	return 0;
}

static int refuse_tensor(const struct tflite_tensor *tensor, struct neutron_error *error)
{
	struct fb_table quantization = fb_table(tensor->table, TFLITE_TENSOR_QUANTIZATION);

	if (fb_u32(tensor->table, TFLITE_TENSOR_EXTERNAL_BUFFER, 0))
		return failure(
			error, -ENOTSUP,
			"the model keeps \"%.100s\" in a separate file; export it with its weights inside",
			tensor->name);
	if (fb_u8(quantization, TFLITE_QUANTIZATION_DETAILS_TYPE, 0) > TFLITE_DETAILS_CUSTOM)
		return failure(
			error, -ENOTSUP,
			"the model quantises \"%.100s\" by blocks or along several axes; quantise it to int8 per tensor or per channel",
			tensor->name);
	return 0;
}

int refuse_unusual_model(const struct tflite_model *model, struct neutron_error *error)
{
	int ret = refuse_converted(model, error);

	if (!ret)
		ret = tflite_refuse_foreign(model, error);
	if (!ret)
		ret = refuse_dynamic_inputs(model, error);
	for (uint32_t i = 0; !ret && i < model->tensor_count; i++)
		ret = refuse_tensor(&model->tensors[i], error);
	return ret;
}

static bool computes_in(const struct ir_graph *graph, enum neutron_type type)
{
	for (uint32_t i = 0; i < graph->tensor_count; i++)
		if (!graph->tensors[i].data && graph->tensors[i].type == type)
			return true;
	return false;
}

int refuse_unusual_types(const struct ir_graph *graph, struct neutron_error *error)
{
	if (computes_in(graph, NEUTRON_TYPE_INT8))
		return 0;
	if (computes_in(graph, NEUTRON_TYPE_INT16))
		return failure(
			error, -ENOEXEC,
			"this model has int16 activations, and the NPU computes in int8; quantise it to int8");
	if (computes_in(graph, NEUTRON_TYPE_FLOAT32) || computes_in(graph, NEUTRON_TYPE_FLOAT16))
		return failure(
			error, -ENOEXEC,
			"this is a float model, and the NPU computes in int8; quantise its weights and activations to int8 first");
	return 0;
}
