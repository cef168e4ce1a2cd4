// SPDX-License-Identifier: MIT
#include "model_runner.h"

#include <string.h>

#include "runner/runner.h"

static int load(struct model_runner *runner, const void *data, size_t size, uint32_t flags,
		struct neutron_error *error)
{
	const struct neutron_runner_options options = { .size = sizeof(options), .flags = flags };
	struct neutron_device *device = NULL;
	int ret = neutron_model_from_memory(data, size, NULL, &runner->model, error);

	if (!ret && !(flags & RUNNER_HOST_ONLY))
		ret = neutron_device_open("sim", NULL, &device, error);
	ret = ret ?: runner_create(device, runner->model, &options, &runner->runner, error);
	ret = ret ?: neutron_inference_create(runner->runner, &runner->inference, error);
	neutron_device_close(device);
	if (ret)
		return ret;

	runner->info = neutron_runner_get_info(runner->runner);
	runner->plan = &runner->runner->plan;
	/* An input that a test leaves alone is zero. */
	for (uint32_t i = 0; i < runner->info->input_count; i++)
		model_runner_tensor(runner, NEUTRON_INPUT, i, &size);
	return 0;
}

static bool mentions(const void *data, size_t size, const char *name)
{
	return memmem(data, size, name, strlen(name));
}

int model_runner_open(struct model_runner *runner, const void *data, size_t size,
		      struct neutron_error *error)
{
	const struct compile_options options = { 0 };

	*runner = (struct model_runner){ 0 };
	if (mentions(data, size, "NeutronGraph") || mentions(data, size, "NeutronBackend"))
		return load(runner, data, size, 0, error);
	return compile_model(data, size, &options, &runner->compiled, error) ?:
		       load(runner, runner->compiled.data, runner->compiled.size, 0, error);
}

int model_runner_open_host(struct model_runner *runner, const void *data, size_t size,
			   struct neutron_error *error)
{
	*runner = (struct model_runner){ 0 };
	return load(runner, data, size, RUNNER_HOST_ONLY, error);
}

int model_runner_open_plain(struct model_runner *runner, const void *data, size_t size,
			    struct neutron_error *error)
{
	*runner = (struct model_runner){ 0 };
	return load(runner, data, size, RUNNER_HOST_ONLY | RUNNER_PLAIN, error);
}

void model_runner_close(struct model_runner *runner)
{
	neutron_inference_free(runner->inference);
	neutron_runner_free(runner->runner);
	neutron_model_free(runner->model);
	compile_result_free(&runner->compiled);
}

void *model_runner_tensor(const struct model_runner *runner, enum neutron_direction direction,
			  uint32_t index, size_t *size)
{
	void *data = NULL;

	*size = 0;
	neutron_inference_get_memory(runner->inference, direction, index, &data, size, NULL);
	return data;
}

int model_runner_run(struct model_runner *runner, struct neutron_error *error)
{
	return neutron_inference_run(runner->inference, error);
}

int model_runner_check(const void *data, size_t size, const char *method,
		       struct neutron_error *error)
{
	const struct neutron_runner_options options = { .size = sizeof(options), .method = method };
	struct neutron_model *model;
	int ret = neutron_model_from_memory(data, size, NULL, &model, error);

	if (ret)
		return ret;
	ret = neutron_runner_check(model, &options, NULL, error);
	neutron_model_free(model);
	return ret;
}
