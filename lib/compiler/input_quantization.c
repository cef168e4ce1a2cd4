// SPDX-License-Identifier: MIT
#include <string.h>

#include "compiler/compiler.h"
#include "sim/stream.h"

static bool find_quantize(const struct neutron_graph *graph, uint32_t input,
			  struct neutron_quantization *quantization)
{
	struct isa_instruction step;
	struct microcode microcode;
	struct stream_reader reader;

	if (strcmp(graph->target, COMPILE_TARGET) != 0 ||
	    microcode_parse(graph->microcode, &microcode, NULL) || stream_verify(&microcode, NULL))
		return false;

	for (reader = stream_open(&microcode); stream_next(&reader, &step);) {
		int32_t lowest = step.outputs[0].type == ISA_INT8 ? INT8_MIN : 0;

		if (step.opcode != ISA_QUANTIZE || step.inputs[0].space != ISA_INPUT ||
		    step.inputs[0].index != input || isa_type_size(step.outputs[0].type) != 1)
			continue;
		*quantization = (struct neutron_quantization){ step.outputs[0].scale,
							       step.outputs[0].zero_point, lowest,
							       lowest + UINT8_MAX,
							       NEUTRON_ROUNDING_TFLITE };
		return true;
	}
	return false;
}

bool compiled_input_quantization(const struct neutron_graph *graph, int32_t tensor_id,
				 struct neutron_quantization *quantization)
{
	for (uint32_t i = 0; i < graph->input_count; i++)
		if (graph->inputs[i]->id == tensor_id)
			return find_quantize(graph, i, quantization);
	return false;
}
