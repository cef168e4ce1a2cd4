// SPDX-License-Identifier: MIT
/* One inference, step by step. */
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/util.h"
#include "neutronctl/engine/engine.h"

const char *stage_name(enum stage stage)
{
	static const char *const names[STAGE_COUNT] = {
		[STAGE_INPUT] = "input", [STAGE_SUBMIT] = "submit", [STAGE_WAIT] = "wait",
		[STAGE_NPU] = "npu",	 [STAGE_OUTPUT] = "output", [STAGE_HOST] = "host",
	};

	return names[stage];
}

static void end_stage(struct lane *lane, enum stage stage)
{
	uint64_t now = monotonic_ns();

	lane->stage_ns[stage] += now - lane->stage_start;
	lane->stage_start = now;
}

static bool is_bare_payload(const struct lane *lane)
{
	return lane->engine->model.info->container == NEUTRON_CONTAINER_PAYLOAD;
}

/* Whether input @index is converted straight into a job buffer, and not into the plan's memory. */
static bool goes_straight(const struct lane *lane, uint32_t index)
{
	const struct port *port = lane->engine->feed_ports[index];
	const struct ir_tensor *tensor = &lane->plan.ir.tensors[lane->plan.ir.inputs[index]];
	const struct feed *feed = &lane->feeds[index];

	if (!port || is_bare_payload(lane))
		return false;
	if (feed->kind != FEED_IMAGE)
		return true;
	return tensor->rank == 4 && feed->channels_first == port->npu_channels_last &&
	       (tensor->type != NEUTRON_TYPE_FLOAT32 || port->fused_step != IR_NONE);
}

static struct neutron_data_format float_format(const struct neutron_quantization *quantization)
{
	return (struct neutron_data_format){
		.size = sizeof(struct neutron_data_format),
		.type = NEUTRON_TYPE_FLOAT32,
		.quantization = quantization,
	};
}

static int set_input(struct lane *lane, uint32_t argument, struct neutron_error *error)
{
	const struct port *port = &lane->engine->steps[lane->step].inputs[argument];
	const struct neutron_quantization *quantization = NULL;
	const struct plan *plan = &lane->plan;
	struct neutron_job *job = lane->jobs[lane->step];
	int32_t tensor = plan->ir.nodes[lane->step].inputs[argument];
	struct neutron_data_format floats;
	struct feed source = { 0 };

	if (tensor == IR_NONE)
		return 0;
	if (port->fused_step != IR_NONE) {
		tensor = plan->ir.nodes[port->fused_step].inputs[0];
		quantization = &plan->steps[port->fused_step].quantization;
	}

	if (port->feed != IR_NONE && goes_straight(lane, port->feed)) {
		source = lane->feeds[port->feed];
	} else {
		source.data = plan->data[tensor];
		source.size = ir_tensor_bytes(&plan->ir.tensors[tensor]);
	}
	if (!quantization && source.kind != FEED_BYTES)
		quantization = &source.quantization;

	if (source.kind == FEED_IMAGE)
		return neutron_job_set_image(job, argument, &source.image, quantization, error);
	floats = float_format(quantization);
	return neutron_job_set_input(job, argument, source.data, source.size,
				     quantization ? &floats : NULL, error);
}

static int get_output(struct lane *lane, uint32_t argument, struct neutron_error *error)
{
	int32_t fused_step = lane->engine->steps[lane->step].outputs[argument].fused_step;
	const struct plan *plan = &lane->plan;
	int32_t tensor = plan->ir.nodes[lane->step].outputs[argument];
	struct neutron_data_format floats;

	if (fused_step != IR_NONE) {
		tensor = plan->ir.nodes[fused_step].outputs[0];
		floats = float_format(&plan->steps[fused_step].quantization);
	}
	return neutron_job_get_output(lane->jobs[lane->step], argument, plan->data[tensor],
				      ir_tensor_bytes(&plan->ir.tensors[tensor]),
				      fused_step != IR_NONE ? &floats : NULL, error);
}

/* A bare payload has no shapes to transpose by, so its tensors pass in the NPU's own layout. */
static int copy_bare(struct lane *lane, enum neutron_direction direction,
		     struct neutron_error *error)
{
	const struct neutron_graph *graph = lane->engine->steps[lane->step].graph;
	const struct ir_node *node = &lane->plan.ir.nodes[lane->step];
	bool is_input = direction == NEUTRON_INPUT;

	for (uint32_t i = 0; i < (is_input ? graph->input_count : graph->output_count); i++) {
		int32_t tensor = is_input ? node->inputs[graph->inputs[i]->argument] :
					    node->outputs[graph->outputs[i]->argument];
		void *ours = lane->plan.data[tensor], *npu;
		size_t size;
		int ret = neutron_job_get_memory(lane->jobs[lane->step], direction, i, &npu, &size,
						 error);

		if (ret)
			return ret;
		if (size != ir_tensor_bytes(&lane->plan.ir.tensors[tensor]))
			return failure(error, -EBADMSG, "one argument has two sizes");
		memcpy(is_input ? npu : ours, is_input ? ours : npu, size);
	}
	return 0;
}

static int transfer(struct lane *lane, enum neutron_direction direction,
		    struct neutron_error *error)
{
	const struct ir_node *node = &lane->plan.ir.nodes[lane->step];
	bool is_input = direction == NEUTRON_INPUT;
	int ret = 0;

	if (is_bare_payload(lane))
		return copy_bare(lane, direction, error);
	for (uint32_t i = 0; i < (is_input ? node->input_count : node->output_count) && !ret; i++)
		ret = is_input ? set_input(lane, i, error) : get_output(lane, i, error);
	return ret;
}

static int graph_failure(const struct lane *lane, int code, struct neutron_error *error)
{
	return failure_in(error, code, "graph %u", lane->plan.steps[lane->step].graph);
}

static int submit_graph(struct lane *lane, struct neutron_error *error)
{
	int ret = transfer(lane, NEUTRON_INPUT, error);

	end_stage(lane, STAGE_INPUT);
	if (!ret)
		ret = neutron_job_submit(lane->jobs[lane->step], error);
	end_stage(lane, STAGE_SUBMIT);
	lane->in_flight = !ret;
	return ret ? graph_failure(lane, ret, error) : 0;
}

static int advance(struct lane *lane, struct neutron_error *error)
{
	for (; lane->step < lane->plan.ir.node_count; lane->step++) {
		enum plan_step_kind kind = lane->plan.steps[lane->step].kind;
		int ret;

		if (kind == PLAN_GRAPH)
			return submit_graph(lane, error);
		/* A dry run has no values for the host to work on. */
		if (kind != PLAN_HOST || lane->engine->settings.dry_run)
			continue;

		ret = plan_run_step(&lane->plan, lane->step, error);
		end_stage(lane, STAGE_HOST);
		if (ret)
			return ret;
	}
	return 0;
}

int lane_start(struct lane *lane, const struct feed *feeds, struct neutron_error *error)
{
	const struct ir_graph *ir = &lane->plan.ir;
	int ret = 0;

	memset(lane->stage_ns, 0, sizeof(lane->stage_ns));
	lane->stage_start = monotonic_ns();
	lane->feeds = feeds;
	lane->step = 0;

	for (uint32_t i = 0; i < ir->input_count && !ret; i++)
		if (!goes_straight(lane, i))
			ret = feed_store(&feeds[i], &ir->tensors[ir->inputs[i]],
					 lane->plan.data[ir->inputs[i]], error);
	end_stage(lane, STAGE_INPUT);
	return ret ? ret : advance(lane, error);
}

/* The NPU's own time is part of the wait; or of the submission, if that was preempted. */
static void set_npu_time_apart(struct lane *lane)
{
	uint64_t npu = neutron_job_get_timings(lane->jobs[lane->step])->device_ns;
	uint64_t of_wait = MIN(npu, lane->stage_ns[STAGE_WAIT]);
	uint64_t of_submit = MIN(npu - of_wait, lane->stage_ns[STAGE_SUBMIT]);

	lane->stage_ns[STAGE_WAIT] -= of_wait;
	lane->stage_ns[STAGE_SUBMIT] -= of_submit;
	lane->stage_ns[STAGE_NPU] += of_wait + of_submit;
}

int lane_resume(struct lane *lane, struct neutron_error *error)
{
	int ret = neutron_job_wait(lane->jobs[lane->step], NEUTRON_WAIT_FOREVER, error);

	lane->in_flight = false;
	end_stage(lane, STAGE_WAIT);
	set_npu_time_apart(lane);
	if (!ret && !lane->engine->settings.dry_run)
		ret = transfer(lane, NEUTRON_OUTPUT, error);
	end_stage(lane, STAGE_OUTPUT);
	if (ret)
		return graph_failure(lane, ret, error);

	lane->step++;
	return advance(lane, error);
}

int lane_run(struct lane *lane, const struct feed *feeds, struct neutron_error *error)
{
	int ret = lane_start(lane, feeds, error);

	while (!ret && lane->in_flight)
		ret = lane_resume(lane, error);
	return ret;
}
