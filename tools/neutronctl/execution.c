// SPDX-License-Identifier: MIT
#include "neutronctl/execution.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "neutronctl/interrupt.h"
#include "neutronctl/memory.h"

const char *stage_name(enum stage stage)
{
	static const char *const names[STAGE_COUNT] = {
		[STAGE_INPUT] = "input", [STAGE_SUBMIT] = "submit", [STAGE_WAIT] = "wait",
		[STAGE_NPU] = "npu",	 [STAGE_OUTPUT] = "output", [STAGE_HOST] = "host",
	};

	return names[stage];
}

uint64_t stage_ns(const struct neutron_inference *inference, enum stage stage)
{
	const struct neutron_inference_timings *timings = neutron_inference_get_timings(inference);
	const uint64_t ns[STAGE_COUNT] = {
		[STAGE_INPUT] = timings->input_ns,   [STAGE_SUBMIT] = timings->submit_ns,
		[STAGE_WAIT] = timings->wait_ns,     [STAGE_NPU] = timings->device_ns,
		[STAGE_OUTPUT] = timings->output_ns, [STAGE_HOST] = timings->host_ns,
	};

	return ns[stage];
}

static struct neutron_runner_options runner_options(const struct execution *execution)
{
	const struct execution_settings *settings = &execution->settings;
	bool one_graph = settings->graph != WHOLE_MODEL;

	return (struct neutron_runner_options){
		.size = sizeof(struct neutron_runner_options),
		.method = execution->model.method->name,
		.graph = one_graph ? settings->graph : 0,
		.inference_count = settings->inference_count,
		.timeout_ms = settings->timeout_ms,
		.flags = NEUTRON_RUNNER_TIMINGS | (one_graph ? NEUTRON_RUNNER_ONE_GRAPH : 0) |
			 (settings->dry_run ? NEUTRON_RUNNER_DRY_RUN : 0),
	};
}

/* In the form that the readers and writers of files take. It borrows from @tensors. */
static struct ir_tensor *for_files(const struct neutron_tensor *const *tensors, uint32_t count)
{
	struct ir_tensor *result = zero_alloc(count, sizeof(*result));

	for (uint32_t i = 0; i < count; i++) {
		const struct neutron_tensor *tensor = tensors[i];

		result[i] = (struct ir_tensor){
			.name = tensor->name,
			.type = tensor->type,
			.rank = tensor->rank,
			.quantization = { .count = tensor->scale != 0,
					  .scales = &tensor->scale,
					  .zero_points = &tensor->zero_point },
			.channels_last = tensor->rank &&
					 tensor->dim_order[tensor->rank - 1] != tensor->rank - 1,
		};
		memcpy(result[i].shape, tensor->shape, sizeof(tensor->shape));
	}
	return result;
}

/* Put the runner's refusal in terms of our options. */
static void add_remedy(const struct execution *execution, int code, struct neutron_error *error)
{
	const struct neutron_model_info *model = execution->model.info;
	const struct neutron_error cause = *error;

	if (code == -ENOEXEC && model->graph_count)
		error_format(error, "method '%.64s' has no Neutron graph; try --method %.64s",
			     execution->model.method->name,
			     model->methods[model->graphs[0]->method]->name);
	else if ((code == -ENOTSUP || code == -E2BIG) && execution->settings.graph == WHOLE_MODEL)
		error_format(error, "%.400s; --graph N runs one Neutron graph alone",
			     cause.message);
}

int execution_load(struct execution *execution, struct neutron_error *error)
{
	const struct neutron_runner_options options = runner_options(execution);
	const struct neutron_runner_info *info;
	int ret = neutron_model_check_converted(execution->model.parsed, error);

	ret = ret   ?:
		      neutron_runner_check(execution->model.parsed, &options, &execution->info,
					   error);
	if (ret && error)
		add_remedy(execution, ret, error);
	if (ret)
		return failure_in(error, ret, "%s", execution->model.path);

	info = execution->info;
	execution->inputs = for_files(info->inputs, info->input_count);
	execution->outputs = for_files(info->outputs, info->output_count);
	execution->output_data = zero_alloc(info->output_count, sizeof(*execution->output_data));
	return 0;
}

/* Each run then makes its outputs, so that their time is part of it. */
static int map_outputs(struct execution *execution, unsigned int index, struct neutron_error *error)
{
	for (uint32_t i = 0; !execution->settings.dry_run && i < execution->info->output_count;
	     i++) {
		void *data;
		int ret = neutron_inference_get_memory(execution->inferences[index], NEUTRON_OUTPUT,
						       i, &data, NULL, error);

		if (ret)
			return ret;
		if (!index)
			execution->output_data[i] = data;
	}
	return 0;
}

int execution_connect(struct execution *execution, struct neutron_error *error)
{
	const struct neutron_runner_options options = runner_options(execution);
	const struct neutron_device_options device_options = {
		.size = sizeof(device_options),
		.flags = execution->settings.dry_run ? NEUTRON_DEVICE_DRY_RUN : 0,
	};
	struct neutron_runner *runner = NULL;
	int ret = neutron_device_open(execution->settings.device, &device_options,
				      &execution->device, error);

	if (ret)
		return ret;
	if (neutron_device_get_info(execution->device)->interface == NEUTRON_INTERFACE_VENDOR)
		interrupt_through_exit();
	ret = neutron_runner_create(execution->device, execution->model.parsed, &options, &runner,
				    error);
	for (unsigned int i = 0; i < execution->settings.inference_count && !ret; i++)
		ret = neutron_inference_create(runner, &execution->inferences[i], error) ?:
			      map_outputs(execution, i, error);
	neutron_runner_free(runner);
	return ret ? failure_in(error, ret, "%s", execution->model.path) : 0;
}

static int set_input(struct neutron_inference *inference, uint32_t index,
		     const struct input_file *input, struct neutron_error *error)
{
	const struct neutron_data_format floats = {
		.size = sizeof(floats),
		.type = NEUTRON_TYPE_FLOAT32,
		.quantization = &input->quantization,
	};

	if (input->kind == INPUT_IMAGE)
		return neutron_inference_set_image(inference, index, &input->image,
						   &input->quantization, error);
	return neutron_inference_set_input(inference, index, input->data, input->size,
					   input->kind == INPUT_REALS ? &floats : NULL, error);
}

int execution_set_inputs(const struct execution *execution, struct neutron_inference *inference,
			 const struct input_file *input_files, struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; i < execution->info->input_count && !ret; i++)
		ret = set_input(inference, i, &input_files[i], error);
	return ret;
}

int execution_run(const struct execution *execution, const struct input_file *input_files,
		  struct neutron_error *error)
{
	return execution_set_inputs(execution, execution->inferences[0], input_files, error) ?:
		       neutron_inference_run(execution->inferences[0], error);
}

void execution_free(struct execution *execution)
{
	for (unsigned int i = 0; i < execution->settings.inference_count; i++)
		neutron_inference_free(execution->inferences[i]);
	free(execution->output_data);
	free(execution->inputs);
	free(execution->outputs);
	neutron_runner_info_free(execution->info);
	neutron_device_close(execution->device);
	model_close(&execution->model);
}
