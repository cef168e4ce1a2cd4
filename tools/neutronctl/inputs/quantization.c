// SPDX-License-Identifier: MIT
/* The quantisation that each input meets first, against which its range is checked. */
#include "neutronctl/execution.h"
#include "neutronctl/memory.h"

static struct neutron_quantization find_quantization(const struct execution *execution,
						     uint32_t index)
{
	const struct neutron_tensor *input = execution->info->inputs[index];
	const struct neutron_runner_info *info = execution->info;
	struct neutron_quantization quantization = { 0 };

	neutron_inference_get_input_quantization(execution->inferences[0], index, &quantization,
						 NULL);
	for (uint32_t n = 0;
	     input->type == NEUTRON_TYPE_FLOAT32 && quantization.scale == 0 && n < info->step_count;
	     n++)
		if (info->steps[n]->kind == NEUTRON_STEP_GRAPH)
			compiled_input_quantization(
				execution->model.info->graphs[info->steps[n]->graph], input->id,
				&quantization);
	return quantization;
}

void execution_check_ranges(struct execution *execution, const struct input_file *input_files)
{
	uint32_t count = execution->info->input_count;

	if (!execution->quantizations) {
		execution->quantizations = zero_alloc(count, sizeof(*execution->quantizations));
		for (uint32_t i = 0; i < count; i++)
			execution->quantizations[i] = find_quantization(execution, i);
	}
	for (uint32_t i = 0; i < count; i++)
		input_file_check_range(&input_files[i], execution->info->inputs[i],
				       &execution->quantizations[i]);
}
