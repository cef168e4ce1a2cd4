// SPDX-License-Identifier: MIT
/* Recognise models that were made for something other than Neutron, to say what they are. */
#include "base/error.h"
#include "base/util.h"
#include "format/pte.h"
#include "format/tflite.h"

#define REMEDY "; start again from the model that it was compiled from"

static const char *vendor_of(const char *name)
{
	static const char *const vendors[][2] = {
		{ "ethos-u", "Arm Ethos-U, by Vela" },
		{ "edgetpu-custom-op", "Google Edge TPU" },
		{ "vsi-npu", "a VeriSilicon NPU" },
		{ "DISPATCH_OP", "a LiteRT vendor plug-in" },
		{ "QnnBackend", "Qualcomm QNN" },
		{ "EthosUBackend", "Arm Ethos-U" },
		{ "ArmBackend", "Arm Ethos-U" },
		{ "NeuropilotBackend", "MediaTek NeuroPilot" },
		{ "CoreMLBackend", "Apple Core ML" },
		{ "MPSBackend", "Apple Metal" },
		{ "VulkanBackend", "Vulkan" },
		{ "OpenvinoBackend", "Intel OpenVINO" },
		{ "XnnpackBackend", "XNNPACK" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(vendors); i++)
		if (!strcmp(name, vendors[i][0]))
			return vendors[i][1];
	return NULL;
}

static bool has_uint8_weights(const struct tflite_model *model, const struct tflite_operator *op)
{
	const char *name = tflite_operator_name(op);
	int32_t weights = op->inputs.count > 1 ? fb_i32_at(op->inputs, 1) : TFLITE_OMITTED_TENSOR;

	if (strcmp(name, "CONV_2D") != 0 && strcmp(name, "DEPTHWISE_CONV_2D") != 0 &&
	    strcmp(name, "FULLY_CONNECTED") != 0)
		return false;
	return weights != TFLITE_OMITTED_TENSOR &&
	       model->tensors[weights].type == NEUTRON_TYPE_UINT8;
}

int tflite_refuse_foreign(const struct tflite_model *model, struct neutron_error *error)
{
	for (uint32_t i = 0; i < model->operator_count; i++) {
		const struct tflite_operator *op = &model->operators[i];
		const char *name = tflite_operator_name(op);

		if (vendor_of(name))
			return failure(
				error, -ENOEXEC,
				"the model was compiled for %s (operator \"%s\"), not for Neutron" REMEDY,
				vendor_of(name), name);
		if (!strcmp(name, "NeutronOp"))
			return failure(
				error, -ENOEXEC,
				"the model carries custom Neutron firmware (operator \"NeutronOp\"), which is not supported; convert it to NeutronGraph nodes");
		if (has_uint8_weights(model, op))
			return failure(
				error, -ENOEXEC,
				"this is a legacy uint8 model (%s has uint8 weights) and Neutron needs int8; quantise it again with TensorFlow 2's full-integer scheme",
				name);
	}
	return 0;
}

int pte_refuse_foreign(const struct pte_program *program, struct neutron_error *error)
{
	const char *foreign = NULL;

	for (uint32_t i = 0; i < program->method_count; i++) {
		const struct pte_method *method = &program->methods[i];

		for (uint32_t j = 0; j < method->delegate_count; j++) {
			if (!strcmp(method->delegates[j].id, PTE_NEUTRON_BACKEND))
				return 0;
			foreign = foreign ?: method->delegates[j].id;
		}
	}
	if (!foreign)
		return 0;
	return failure(error, -ENOEXEC,
		       "the model was compiled for %s (delegate \"%.64s\"), not for Neutron" REMEDY,
		       vendor_of(foreign) ?: "another backend", foreign);
}
