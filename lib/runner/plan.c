// SPDX-License-Identifier: MIT
#include "runner/plan.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "ir/memory.h"

#define TENSOR_ALIGNMENT 16

int plan_create_steps(struct plan *plan, struct neutron_error *error)
{
	plan->steps = ir_alloc(&plan->ir, plan->ir.node_count, sizeof(*plan->steps));
	if (!plan->steps)
		return out_of_memory(error);
	for (uint32_t n = 0; n < plan->ir.node_count; n++)
		if (plan->ir.nodes[n].op == IR_NEUTRON_GRAPH)
			plan->steps[n].kind = PLAN_GRAPH;
	return 0;
}

/* Where a tensor meets a graph. */
struct graph_port {
	bool is_input, is_output;
	uint32_t reader, input, writer, output;
};

static void find_ports(const struct plan *plan, struct graph_port *ports)
{
	for (uint32_t n = 0; n < plan->ir.node_count; n++) {
		const struct ir_node *node = &plan->ir.nodes[n];

		if (plan->steps[n].kind != PLAN_GRAPH)
			continue;
		for (uint32_t i = 0; i < node->input_count; i++) {
			ports[node->inputs[i]].is_input = true;
			ports[node->inputs[i]].reader = n;
			ports[node->inputs[i]].input = i;
		}
		for (uint32_t i = 0; i < node->output_count; i++) {
			ports[node->outputs[i]].is_output = true;
			ports[node->outputs[i]].writer = n;
			ports[node->outputs[i]].output = i;
		}
	}
}

static void fuse(struct plan_step *step, const struct ir_node *node, const struct graph_port *ports,
		 const uint32_t *readers)
{
	bool quantizes = step->kind == PLAN_QUANTIZE;
	int32_t tensor = quantizes ? node->outputs[0] : node->inputs[0];
	const struct graph_port *port = &ports[tensor];

	if (step->reason || readers[tensor] != 1 ||
	    !(quantizes ? port->is_input : port->is_output)) {
		step->kind = PLAN_HOST;
		return;
	}
	step->graph_step = quantizes ? port->reader : port->writer;
	step->graph_operand = quantizes ? port->input : port->output;
}

int plan_find_fusions(struct plan *plan, struct neutron_error *error)
{
	struct graph_port *ports = calloc(plan->ir.tensor_count + 1, sizeof(*ports));
	uint32_t *readers = ir_count_readers(&plan->ir);
	int ret = ports && readers ? 0 : out_of_memory(error);

	if (!ret)
		find_ports(plan, ports);
	for (uint32_t n = 0; !ret && n < plan->ir.node_count; n++)
		if (plan->steps[n].kind == PLAN_QUANTIZE || plan->steps[n].kind == PLAN_DEQUANTIZE)
			fuse(&plan->steps[n], &plan->ir.nodes[n], ports, readers);
	free(ports);
	free(readers);
	return ret;
}

static int check_steps(const struct plan *plan, struct neutron_error *error)
{
	bool has_graph = false;

	for (uint32_t n = 0; n < plan->ir.node_count; n++)
		has_graph |= plan->steps[n].kind == PLAN_GRAPH;
	if (!has_graph)
		return failure(
			error, -ENOEXEC,
			"the model has no Neutron graph; convert it with \"neutronctl compile\" or NXP's converter");
	for (uint32_t n = 0; n < plan->ir.node_count; n++)
		if (plan->steps[n].reason)
			return failure(error, -ENOTSUP,
				       "operator %u, %.100s, cannot run on the host: %s", n,
				       plan->ir.nodes[n].name, plan->steps[n].reason);
	return 0;
}

struct lifetimes {
	const struct ir_graph *ir;
	struct memory_block *blocks;
	bool *has_value;
};

static void keep_alive(struct lifetimes *lives, int32_t tensor, uint32_t step)
{
	struct memory_block *block = &lives->blocks[tensor];

	if (lives->ir->tensors[tensor].data)
		return;
	block->first = block->size ? MIN(block->first, step) : step;
	block->last = MAX(block->last, step);
	block->size = MAX(ir_tensor_bytes(&lives->ir->tensors[tensor]), 1);
}

static void note_write(struct lifetimes *lives, int32_t tensor, uint32_t step)
{
	lives->has_value[tensor] = true;
	keep_alive(lives, tensor, step);
}

static int note_read(struct lifetimes *lives, int32_t tensor, uint32_t step,
		     struct neutron_error *error)
{
	if (tensor == IR_NONE)
		return 0;
	if (!lives->has_value[tensor] && !lives->ir->tensors[tensor].data)
		return failure(error, -EINVAL, "tensor %d, \"%.100s\", is read but never written",
			       tensor, lives->ir->tensors[tensor].name);
	keep_alive(lives, tensor, step);
	return 0;
}

static int find_lifetimes(const struct plan *plan, struct lifetimes *lives,
			  struct neutron_error *error)
{
	const struct ir_graph *ir = &plan->ir;
	int ret = 0;

	for (uint32_t i = 0; i < ir->input_count; i++) {
		note_write(lives, ir->inputs[i], 0);
		keep_alive(lives, ir->inputs[i], ir->node_count);
	}
	for (uint32_t n = 0; !ret && n < ir->node_count; n++) {
		const struct ir_node *node = &ir->nodes[n];

		for (uint32_t i = 0; !ret && i < node->input_count; i++)
			ret = note_read(lives, node->inputs[i], n, error);
		for (uint32_t i = 0; i < node->output_count; i++)
			note_write(lives, node->outputs[i], n);
		if (plan->steps[n].kind == PLAN_QUANTIZE)
			keep_alive(lives, node->inputs[0], plan->steps[n].graph_step);
		if (plan->steps[n].kind == PLAN_DEQUANTIZE)
			keep_alive(lives, node->outputs[0], plan->steps[n].graph_step);
	}
	for (uint32_t i = 0; !ret && i < ir->output_count; i++) {
		ret = note_read(lives, ir->outputs[i], ir->node_count, error);
		keep_alive(lives, ir->outputs[i], 0);
	}
	return ret;
}

static int allocate_tensors(struct plan *plan, struct memory_block *blocks,
			    struct neutron_error *error)
{
	uint64_t total;
	int ret = memory_plan(blocks, plan->ir.tensor_count, TENSOR_ALIGNMENT, &total, error);

	if (ret)
		return ret;
	if (total > PLAN_MAX_MEMORY_BYTES)
		return failure(error, -E2BIG,
			       "the model's tensors need %llu MiB; the limit is %llu",
			       (unsigned long long)total >> 20,
			       (unsigned long long)PLAN_MAX_MEMORY_BYTES >> 20);
	plan->arena = calloc(1, MAX(total, 1));
	plan->data = ir_alloc(&plan->ir, plan->ir.tensor_count, sizeof(*plan->data));
	if (!plan->arena || !plan->data)
		return out_of_memory(error);
	for (uint32_t i = 0; i < plan->ir.tensor_count; i++)
		plan->data[i] = blocks[i].size ? (uint8_t *)plan->arena + blocks[i].offset :
						 (void *)plan->ir.tensors[i].data;
	return 0;
}

int plan_prepare(struct plan *plan, struct neutron_error *error)
{
	struct lifetimes lives = {
		.ir = &plan->ir,
		.blocks = calloc(plan->ir.tensor_count + 1, sizeof(*lives.blocks)),
		.has_value = calloc(plan->ir.tensor_count + 1, sizeof(*lives.has_value)),
	};
	int ret = lives.blocks && lives.has_value ? check_steps(plan, error) : out_of_memory(error);

	if (!ret)
		ret = find_lifetimes(plan, &lives, error);
	if (!ret)
		ret = allocate_tensors(plan, lives.blocks, error);
	free(lives.blocks);
	free(lives.has_value);
	return ret;
}

int plan_run_step(struct plan *plan, uint32_t step, struct neutron_error *error)
{
	int ret = plan->executor->run_step(plan, step, error);

	if (ret)
		return failure_in(error, ret, "operator %u, %.100s", step,
				  plan->ir.nodes[step].name);
	return 0;
}

void plan_free(struct plan *plan)
{
	if (plan->executor && plan->executor->release)
		plan->executor->release(plan);
	free(plan->arena);
	ir_graph_free(&plan->ir);
	*plan = (struct plan){ 0 };
}
