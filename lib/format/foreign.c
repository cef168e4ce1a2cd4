// SPDX-License-Identifier: MIT
/* Recognise models that were made for something other than Neutron, or that it cannot compute, to say what they are. */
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
	}
	return 0;
}

static bool computes_in(const struct tflite_model *model, enum neutron_type type, bool with_scale)
{
	for (uint32_t i = 0; i < model->tensor_count; i++) {
		const struct tflite_tensor *tensor = &model->tensors[i];

		if (!tensor->data.size && tensor->type == type &&
		    (!with_scale || tensor->scales.count))
			return true;
	}
	return false;
}

static bool has_int8_constants(const struct tflite_model *model)
{
	for (uint32_t i = 0; i < model->tensor_count; i++)
		if (model->tensors[i].data.size && model->tensors[i].type == NEUTRON_TYPE_INT8)
			return true;
	return false;
}

int tflite_refuse_types(const struct tflite_model *model, struct neutron_error *error)
{
	const char *kind;

	if (computes_in(model, NEUTRON_TYPE_INT8, true) ||
	    computes_in(model, NEUTRON_TYPE_UINT8, true))
		return 0;
	if (computes_in(model, NEUTRON_TYPE_INT16, false))
		kind = "this model has int16 activations";
	else if (!computes_in(model, NEUTRON_TYPE_FLOAT32, false) &&
		 !computes_in(model, NEUTRON_TYPE_FLOAT16, false))
		return 0;
	else if (has_int8_constants(model))
		kind = "this is a dynamic-range model, with float activations";
	else
		kind = "this is a float model";
	return failure(
		error, -ENOEXEC,
		"%s, and the NPU computes in int8; quantise its weights and activations to int8 and compile that, or run it on the CPU with LiteRT",
		kind);
}

int pte_refuse_float(const struct pte_program *program, struct neutron_error *error)
{
	bool has_operators = false;

	for (uint32_t i = 0; i < program->method_count; i++) {
		const struct pte_method *method = &program->methods[i];

		for (uint32_t j = 0; j < method->instruction_count; j++) {
			char name[64];

			if (method->instructions[j].type != PTE_KERNEL_CALL)
				continue;
			pte_operator_name(method, method->instructions[j].index, name,
					  sizeof(name));
			if (strstr(name, "dequantize_per_"))
				return 0;
			has_operators = true;
		}
	}
	if (!has_operators)
		return 0;
	return failure(
		error, -ENOEXEC,
		"this is a float model, and the NPU computes in int8; quantise it with convert_pt2e() before the export and compile that, or run it on the CPU with ExecuTorch");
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
