// SPDX-License-Identifier: MIT
#include "neutronctl/engine/engine.h"

#include <stdlib.h>

#include "base/error.h"
#include "neutronctl/amounts.h"
#include "neutronctl/memory.h"

/* The library limits each job buffer, but a small file can claim thousands of them. */
#define MAX_NPU_BYTES ((uint64_t)2 << 30)

/* A .pte's plan has no scales, though the program may state those of its inputs and outputs. */
static int adopt_scales(struct ir_graph *ir, const int32_t *ids, uint32_t count,
			const struct neutron_tensor *const *stated, uint32_t stated_count,
			struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; count == stated_count && i < count && !ret; i++)
		if (stated[i]->scale && !ir->tensors[ids[i]].quantization.count)
			ret = ir_set_quantization(ir, ids[i], stated[i]->scale,
						  stated[i]->zero_point, error);
	return ret;
}

static int check_method(const struct model *model, struct neutron_error *error)
{
	const struct neutron_model_info *info = model->info;

	for (uint32_t i = 0; i < info->graph_count; i++)
		if (info->methods[info->graphs[i]->method] == model->method)
			return 0;
	return failure(error, -ENOEXEC, "method '%.64s' has no Neutron graph; try --method %.64s",
		       model->method->name, info->methods[info->graphs[0]->method]->name);
}

static int load_method(const struct model *model, struct plan *plan, struct neutron_error *error)
{
	const struct neutron_method *method = model->method;
	struct ir_graph *ir = &plan->ir;
	int ret = check_method(model, error);

	ret = ret ?: model_plan(model, plan, error);
	ret = ret ?: plan_prepare(plan, error);
	if (!ret)
		ret = adopt_scales(ir, ir->inputs, ir->input_count, method->inputs,
				   method->input_count, error);
	if (!ret)
		ret = adopt_scales(ir, ir->outputs, ir->output_count, method->outputs,
				   method->output_count, error);
	return ret;
}

static int load_plan(const struct engine *engine, struct plan *plan, struct neutron_error *error)
{
	const struct model *model = &engine->model;
	int ret;

	if (engine->settings.graph == WHOLE_MODEL)
		ret = load_method(model, plan, error);
	else
		ret = model_plan_graph(model, engine->settings.graph, plan, error) ?:
			      plan_prepare(plan, error);

	if (ret == -ENOTSUP && error) {
		struct neutron_error cause = *error;

		error_format(error, "%.400s; --graph N runs one Neutron graph alone",
			     cause.message);
	}
	return ret;
}

static struct port *new_ports(uint32_t count)
{
	struct port *ports = zero_alloc(count, sizeof(*ports));

	for (uint32_t i = 0; i < count; i++)
		ports[i] = (struct port){ .fused_step = IR_NONE, .feed = IR_NONE };
	return ports;
}

static int add_graph_step(struct engine *engine, uint32_t step, uint32_t index,
			  struct neutron_error *error)
{
	const struct neutron_model_info *info = engine->model.info;
	const struct neutron_graph *graph = index < info->graph_count ? info->graphs[index] : NULL;
	const struct ir_node *node = &engine->ir->nodes[step];
	struct graph_step *added = &engine->steps[step];

	if (!graph || node->input_count != graph->input_argument_count ||
	    node->output_count != graph->output_count)
		return failure(error, -EBADMSG, "operator %u does not fit its Neutron graph", step);

	added->graph = graph;
	added->inputs = new_ports(node->input_count);
	added->outputs = new_ports(node->output_count);
	for (uint32_t i = 0; i < graph->input_count; i++)
		added->inputs[graph->inputs[i]->argument].npu_channels_last =
			graph->inputs[i]->channels_last;
	engine->graph_count++;
	return 0;
}

static int add_steps(struct engine *engine, const struct plan_step *steps,
		     struct neutron_error *error)
{
	uint32_t count = engine->ir->node_count;

	engine->steps = zero_alloc(count, sizeof(*engine->steps));
	for (uint32_t n = 0; n < count; n++) {
		int ret = steps[n].kind == PLAN_GRAPH ?
				  add_graph_step(engine, n, steps[n].graph, error) :
				  0;

		if (ret)
			return ret;
	}
	for (uint32_t n = 0; n < count; n++) {
		const struct graph_step *graph = &engine->steps[steps[n].graph_step];

		if (steps[n].kind == PLAN_QUANTIZE)
			graph->inputs[steps[n].graph_operand].fused_step = (int32_t)n;
		else if (steps[n].kind == PLAN_DEQUANTIZE)
			graph->outputs[steps[n].graph_operand].fused_step = (int32_t)n;
		else
			continue;
		engine->fused_count++;
	}
	engine->host_count = count - engine->graph_count;
	return 0;
}

static void find_feed_ports(struct engine *engine)
{
	const struct ir_graph *ir = engine->ir;
	struct port **port_of_tensor = zero_alloc(ir->tensor_count, sizeof(struct port *));
	uint32_t *readers = must_exist(ir_count_readers(ir));

	for (uint32_t n = 0; n < ir->node_count; n++) {
		for (uint32_t i = 0; engine->steps[n].graph && i < ir->nodes[n].input_count; i++) {
			struct port *port = &engine->steps[n].inputs[i];
			int32_t tensor = port->fused_step == IR_NONE ?
						 ir->nodes[n].inputs[i] :
						 ir->nodes[port->fused_step].inputs[0];

			if (tensor != IR_NONE && readers[tensor] == 1)
				port_of_tensor[tensor] = port;
		}
	}

	engine->feed_ports = zero_alloc(ir->input_count, sizeof(struct port *));
	for (uint32_t i = 0; i < ir->input_count; i++) {
		struct port *port = port_of_tensor[ir->inputs[i]];

		if (port)
			port->feed = (int32_t)i;
		engine->feed_ports[i] = port;
	}
	free(readers);
	free(port_of_tensor);
}

static struct neutron_session_options session_options(const struct engine *engine)
{
	return (struct neutron_session_options){
		.size = sizeof(struct neutron_session_options),
		.job_count = engine->settings.lane_count,
		.timeout_ms = engine->settings.timeout_ms,
		.flags = NEUTRON_SESSION_TIMINGS,
	};
}

static int check_npu_memory(const struct engine *engine, struct neutron_error *error)
{
	const struct neutron_session_options options = session_options(engine);
	uint64_t total = 0;

	for (uint32_t n = 0; n < engine->ir->node_count; n++) {
		const struct neutron_graph *graph = engine->steps[n].graph;
		uint64_t bytes = 0;
		int ret = graph ? neutron_session_memory(graph, &options, &bytes, error) : 0;

		if (ret)
			return ret;
		total += bytes;
	}
	if (total <= MAX_NPU_BYTES)
		return 0;
	return failure(
		error, -E2BIG,
		"its graphs need %s together, and the limit is %s; --graph N runs one Neutron graph alone",
		bytes_text(total).text, bytes_text(MAX_NPU_BYTES).text);
}

int engine_load(struct engine *engine, struct neutron_error *error)
{
	int ret = neutron_model_check_converted(engine->model.parsed, error);

	engine->lanes = zero_alloc(engine->settings.lane_count, sizeof(*engine->lanes));
	engine->ir = &engine->lanes[0].plan.ir;
	for (unsigned int i = 0; i < engine->settings.lane_count && !ret; i++) {
		engine->lanes[i].engine = engine;
		ret = load_plan(engine, &engine->lanes[i].plan, error);
	}
	if (!ret)
		ret = add_steps(engine, engine->lanes[0].plan.steps, error);
	if (!ret)
		ret = check_npu_memory(engine, error);
	if (ret)
		return failure_in(error, ret, "%s", engine->model.path);
	find_feed_ports(engine);
	return 0;
}

static int create_session(struct engine *engine, uint32_t step, struct neutron_error *error)
{
	const struct neutron_session_options options = session_options(engine);
	struct graph_step *graph = &engine->steps[step];
	int ret = neutron_session_create(engine->device, graph->graph, &options, &graph->session,
					 error);

	for (unsigned int i = 0; i < engine->settings.lane_count && !ret; i++)
		ret = neutron_job_create(graph->session, &engine->lanes[i].jobs[step], error);
	return ret ? failure_in(error, ret, "%s", engine->model.path) : 0;
}

int engine_connect(struct engine *engine, struct neutron_error *error)
{
	const struct neutron_device_options options = {
		.size = sizeof(options),
		.flags = engine->settings.dry_run ? NEUTRON_DEVICE_DRY_RUN : 0,
	};
	uint32_t step_count = engine->ir->node_count;
	int ret = neutron_device_open(engine->settings.device, &options, &engine->device, error);

	for (unsigned int i = 0; i < engine->settings.lane_count; i++)
		engine->lanes[i].jobs = zero_alloc(step_count, sizeof(struct neutron_job *));
	for (uint32_t n = 0; n < step_count && !ret; n++)
		if (engine->steps[n].graph)
			ret = create_session(engine, n, error);
	return ret;
}

void engine_free(struct engine *engine)
{
	uint32_t step_count = engine->steps ? engine->ir->node_count : 0;

	for (unsigned int i = 0; engine->lanes && i < engine->settings.lane_count; i++) {
		struct lane *lane = &engine->lanes[i];

		for (uint32_t n = 0; lane->jobs && n < step_count; n++)
			neutron_job_free(lane->jobs[n]);
		free(lane->jobs);
		plan_free(&lane->plan);
	}
	for (uint32_t n = 0; n < step_count; n++) {
		neutron_session_free(engine->steps[n].session);
		free(engine->steps[n].inputs);
		free(engine->steps[n].outputs);
	}
	free(engine->feed_ports);
	free(engine->steps);
	free(engine->lanes);
	neutron_device_close(engine->device);
	model_close(&engine->model);
}
