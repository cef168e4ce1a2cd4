// SPDX-License-Identifier: MIT
#include "model_runner.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"

static int create_jobs(struct model_runner *runner, struct neutron_error *error)
{
	const struct neutron_model_info *info = neutron_model_get_info(runner->model);
	int ret = neutron_device_open("sim", NULL, &runner->device, error);

	runner->sessions = calloc(info->graph_count, sizeof(struct neutron_session *));
	runner->jobs = calloc(info->graph_count, sizeof(struct neutron_job *));
	if (!runner->sessions || !runner->jobs)
		return out_of_memory(error);

	runner->graph_count = info->graph_count;
	for (uint32_t i = 0; !ret && i < info->graph_count; i++) {
		ret = neutron_session_create(runner->device, info->graphs[i], NULL,
					     &runner->sessions[i], error);
		if (!ret)
			ret = neutron_job_create(runner->sessions[i], &runner->jobs[i], error);
	}
	return ret;
}

static bool mentions(const void *data, size_t size, const char *name)
{
	return memmem(data, size, name, strlen(name));
}

int model_runner_open(struct model_runner *runner, const void *data, size_t size,
		      struct neutron_error *error)
{
	const struct compile_options options = { 0 };
	int ret;

	*runner = (struct model_runner){ 0 };
	if (!mentions(data, size, "NeutronGraph") && !mentions(data, size, "NeutronBackend")) {
		ret = compile_model(data, size, &options, &runner->compiled, error);
		if (ret)
			return ret;
		data = runner->compiled.data;
		size = runner->compiled.size;
	}

	ret = neutron_model_from_memory(data, size, NULL, &runner->model, error);
	if (!ret)
		ret = plan_load(data, size, NULL, &runner->plan, error);
	if (!ret)
		ret = plan_prepare(&runner->plan, error);
	return ret ? ret : create_jobs(runner, error);
}

void model_runner_close(struct model_runner *runner)
{
	for (uint32_t i = 0; i < runner->graph_count; i++) {
		neutron_job_free(runner->jobs[i]);
		neutron_session_free(runner->sessions[i]);
	}
	free(runner->jobs);
	free(runner->sessions);
	neutron_device_close(runner->device);
	neutron_model_free(runner->model);
	plan_free(&runner->plan);
	compile_result_free(&runner->compiled);
}

static size_t tensor_bytes(const struct plan *plan, int32_t tensor)
{
	return ir_tensor_bytes(&plan->ir.tensors[tensor]);
}

void *model_runner_tensor(const struct model_runner *runner, enum neutron_direction direction,
			  uint32_t index, size_t *size)
{
	const struct ir_graph *ir = &runner->plan.ir;
	const int32_t *tensors = direction == NEUTRON_INPUT ? ir->inputs : ir->outputs;

	*size = 0;
	if (index >= (direction == NEUTRON_INPUT ? ir->input_count : ir->output_count))
		return NULL;
	*size = tensor_bytes(&runner->plan, tensors[index]);
	return runner->plan.data[tensors[index]];
}

static int run_graph(const struct plan *plan, const struct ir_node *node, struct neutron_job *job,
		     struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; !ret && i < node->input_count; i++)
		ret = neutron_job_set_input(job, i, plan->data[node->inputs[i]],
					    tensor_bytes(plan, node->inputs[i]), NULL, error);
	if (!ret)
		ret = neutron_job_run(job, error);
	for (uint32_t i = 0; !ret && i < node->output_count; i++)
		ret = neutron_job_get_output(job, i, plan->data[node->outputs[i]],
					     tensor_bytes(plan, node->outputs[i]), NULL, error);
	return ret;
}

int model_runner_run(struct model_runner *runner, struct neutron_error *error)
{
	struct plan *plan = &runner->plan;
	int ret = 0;

	for (uint32_t i = 0; !ret && i < plan->ir.node_count; i++) {
		if (plan->steps[i].kind == PLAN_GRAPH)
			ret = run_graph(plan, &plan->ir.nodes[i],
					runner->jobs[plan->steps[i].graph], error);
		else
			ret = plan_run_step(plan, i, error);
	}
	return ret;
}
