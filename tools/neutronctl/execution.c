// SPDX-License-Identifier: MIT
#include "neutronctl/execution.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "neutronctl/interrupt.h"
#include "neutronctl/memory.h"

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
	execution->output_data = zero_alloc(info->output_count, sizeof(*execution->output_data));
	if (execution->settings.detection.enabled)
		ret = detection_check_model(info, &execution->settings.detection,
					    &execution->detector, error);
	return ret ? failure_in(error, ret, "%s", execution->model.path) : 0;
}

/* Each run then makes its outputs, so that their time is part of it. */
static int map_outputs(struct execution *execution, unsigned int index, struct neutron_error *error)
{
	if (execution->settings.dry_run || execution->settings.boxes_only)
		return 0;
	for (uint32_t i = 0; i < execution->info->output_count; i++) {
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

/* Boxes are placed in the first input. */
static int set_pixels(struct execution *execution, struct neutron_inference *inference,
		      uint32_t index, const struct input_file *input, struct neutron_error *error)
{
	uint64_t start = monotonic_ns();
	int ret = neutron_inference_set_frame(inference, index, &input->frame, &input->options,
					      index ? NULL : &execution->mapping, error);

	if (!index && input->resizing.visible.width)
		execution->mapping = input->resizing;
	if (input->kind == INPUT_FRAME) {
		execution->has_frame = true;
		execution->frame_ns = monotonic_ns() - start;
	}
	return ret;
}

static int set_tensor(struct neutron_inference *inference, uint32_t index,
		      const struct input_file *input, struct neutron_error *error)
{
	const struct neutron_data_format floats = {
		.size = sizeof(floats),
		.type = NEUTRON_TYPE_FLOAT32,
		.quantization = &input->quantization,
	};

	return neutron_inference_set_input(inference, index, input->data, input->size,
					   input->kind == INPUT_REALS ? &floats : NULL, error);
}

int execution_set_inputs(struct execution *execution, struct neutron_inference *inference,
			 const struct input_file *input_files, struct neutron_error *error)
{
	int ret = 0;

	execution->mapping = (struct neutron_mapping){ 0 };
	for (uint32_t i = 0; i < execution->info->input_count && !ret; i++)
		ret = input_file_has_pixels(&input_files[i]) ?
			      set_pixels(execution, inference, i, &input_files[i], error) :
			      set_tensor(inference, i, &input_files[i], error);
	return ret;
}

int execution_detect(struct execution *execution, struct neutron_inference *inference,
		     struct neutron_error *error)
{
	uint64_t start = monotonic_ns();
	int ret;

	if (!execution->settings.detection.enabled)
		return 0;
	ret = neutron_inference_get_detections(
		inference, &execution->settings.detection.options,
		execution->mapping.visible.width ? &execution->mapping : NULL,
		&execution->detections.all, &execution->detections.count, error);
	execution->boxes_ns = monotonic_ns() - start;
	return ret;
}

int execution_run(struct execution *execution, const struct input_file *input_files,
		  struct neutron_error *error)
{
	struct neutron_inference *inference = execution->inferences[0];
	int ret = execution_set_inputs(execution, inference, input_files, error);

	ret = ret ?: neutron_inference_run(inference, error);
	return ret ?: execution_detect(execution, inference, error);
}

void execution_free(struct execution *execution)
{
	for (unsigned int i = 0; i < execution->settings.inference_count; i++)
		neutron_inference_free(execution->inferences[i]);
	free(execution->output_data);
	free(execution->quantizations);
	neutron_runner_info_free(execution->info);
	neutron_device_close(execution->device);
	model_close(&execution->model);
}
