// SPDX-License-Identifier: MIT
#include "compiler/tflite/refusals.h"

#include "base/error.h"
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
	for (uint32_t i = 0; !ret && i < model->tensor_count; i++)
		ret = refuse_tensor(&model->tensors[i], error);
	return ret;
}
