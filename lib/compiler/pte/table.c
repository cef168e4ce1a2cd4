// SPDX-License-Identifier: MIT
#include "compiler/pte/table.h"

#include <math.h>

#include "compiler/pte/operators.h"

/* Far below a quantisation step, and above the differences between two ways to round. */
#define TOLERANCE 1e-5

static int32_t result_of(const struct dataflow *flow, uint32_t node)
{
	return flow->graph->nodes[node].outputs[0];
}

static bool is_number(const struct analysis *analysis, int32_t tensor)
{
	struct ir_tensor constant = analysis_constant(analysis, tensor);

	return constant.data && ir_tensor_elements(&constant) == 1;
}

/* What an operand is a function of: itself, if it has just been dequantised. */
static int32_t argument_behind(const struct analysis *analysis, int32_t tensor)
{
	if (analysis->argument_of[tensor] != IR_NONE)
		return analysis->argument_of[tensor];
	if (find_dequantize(analysis->flow, tensor) == IR_NONE || is_static(analysis->flow, tensor))
		return IR_NONE;
	return tensor;
}

/* Quantisers give each reader of a tensor a dequantize of its own. */
static bool hold_the_same(const struct dataflow *flow, int32_t a, int32_t b)
{
	struct call first = { flow, flow->tensors[a].producer };
	struct call second = { flow, flow->tensors[b].producer };

	return a == b || (flow_producer_id(flow, a) == ATEN_DEQUANTIZE &&
			  flow_producer_id(flow, b) == ATEN_DEQUANTIZE &&
			  flow_input(flow, first.node, 0) == flow_input(flow, second.node, 0) &&
			  affine_equal(call_signed_affine(first), call_signed_affine(second)));
}

static bool is_pointwise(const struct dataflow *flow, uint32_t index)
{
	const struct ir_node *node = &flow->graph->nodes[index];
	enum aten_id id = flow->nodes[index].id;

	if (!flow->nodes[index].kernel->formula || node->has_side_effects ||
	    !aten_is_number(flow_output(flow, index)->type))
		return false;
	if (aten_has(id, ATEN_MOVES))
		return find_dequantize(flow, node->inputs[0]) == IR_NONE;
	return id != ATEN_QUANTIZE && !aten_is_dequantize(id) && id != ATEN_BATCH_NORM &&
	       flow->nodes[index].kernel->formula != FORMULA_RANGE;
}

static int32_t find_argument(const struct analysis *analysis, uint32_t index)
{
	const struct dataflow *flow = analysis->flow;
	const struct ir_node *node = &flow->graph->nodes[index];
	int32_t argument = IR_NONE;

	if (!is_pointwise(flow, index) || node->input_count > FORMULA_MAX_OPERANDS)
		return IR_NONE;
	for (uint32_t i = 0; i < node->input_count; i++) {
		int32_t own = argument_behind(analysis, node->inputs[i]);

		if (is_number(analysis, node->inputs[i]))
			continue;
		if (own == IR_NONE || (argument != IR_NONE && !hold_the_same(flow, argument, own)))
			return IR_NONE;
		argument = own;
	}
	if (argument == IR_NONE ||
	    !same_shape(&flow->graph->tensors[argument], flow_output(flow, index)))
		return IR_NONE;
	return argument;
}

void functions_find(const struct analysis *analysis)
{
	const struct ir_graph *graph = analysis->flow->graph;

	for (uint32_t i = 0; i < graph->tensor_count; i++)
		analysis->argument_of[i] = IR_NONE;
	for (uint32_t n = 0; n < graph->node_count; n++)
		if (analysis->flow->nodes[n].id != ATEN_UNKNOWN)
			analysis->argument_of[result_of(analysis->flow, n)] =
				find_argument(analysis, n);
}

bool function_continues(const struct analysis *analysis, uint32_t node)
{
	const struct dataflow *flow = analysis->flow;
	const struct flow_tensor *result = &flow->tensors[result_of(flow, node)];

	for (uint32_t i = 0; i < result->user_count; i++)
		if (flow->nodes[result->users[i]].id != ATEN_UNKNOWN &&
		    analysis->argument_of[result_of(flow, result->users[i])] != IR_NONE)
			return true;
	return false;
}

/* The place of @node in an ascending list, or the one that it would get. */
static uint32_t place_in(const uint32_t *nodes, uint32_t count, uint32_t node)
{
	uint32_t place = 0;

	while (place < count && nodes[place] < node)
		place++;
	return place;
}

int function_gather(const struct analysis *analysis, uint32_t last,
		    uint32_t nodes[FUNCTION_MAX_NODES])
{
	const struct dataflow *flow = analysis->flow;
	int32_t argument = analysis->argument_of[result_of(flow, last)];
	uint32_t count = 0, done = 0;

	/* Producers come earlier, so the nodes that are done stay at the end of the list. */
	for (uint32_t reader = last;; reader = nodes[count - ++done]) {
		const struct ir_node *node = &flow->graph->nodes[reader];

		for (uint32_t i = 0; i < node->input_count; i++) {
			int32_t tensor = node->inputs[i];
			uint32_t producer = flow->tensors[tensor].producer;
			uint32_t place = place_in(nodes, count, producer);

			if (flow->nodes[reader].id == ATEN_DEQUANTIZE || tensor == argument ||
			    is_number(analysis, tensor) ||
			    (place < count && nodes[place] == producer))
				continue;
			if (count == FUNCTION_MAX_NODES)
				return -1;
			memmove(nodes + place + 1, nodes + place,
				(count++ - place) * sizeof(*nodes));
			nodes[place] = producer;
		}
		if (done == count)
			return (int)count;
	}
}

double function_apply(const struct analysis *analysis, const struct cluster *cluster, uint32_t last,
		      float argument)
{
	const struct dataflow *flow = analysis->flow;
	double results[FUNCTION_MAX_NODES + 1];

	for (uint32_t n = 0; n <= cluster->absorbed_count; n++) {
		uint32_t node = n < cluster->absorbed_count ? cluster->absorbed[n] : last;
		struct aten_pointwise pointwise = call_pointwise((struct call){ flow, node });
		double operands[FORMULA_MAX_OPERANDS];

		results[n] = argument;
		if (flow->nodes[node].id == ATEN_DEQUANTIZE)
			continue;
		for (uint32_t i = 0; i < FORMULA_MAX_OPERANDS; i++) {
			int32_t input = pointwise.operands[i].input, tensor;
			struct ir_tensor constant;

			operands[i] = pointwise.operands[i].number;
			if (input < 0)
				continue;
			tensor = flow->graph->nodes[node].inputs[input];
			constant = analysis_constant(analysis, tensor);
			if (constant.data)
				operands[i] = constant_element(&constant, 0);
			else if (analysis->argument_of[tensor] == IR_NONE)
				operands[i] = argument;
			else
				operands[i] = results[place_in(cluster->absorbed, n,
							       flow->tensors[tensor].producer)];
		}
		results[n] = aten_round(flow_output(flow, node)->type,
					formula_apply(pointwise.formula, operands));
	}
	return results[cluster->absorbed_count];
}

bool function_equals(const struct analysis *analysis, const struct cluster *cluster, uint32_t last,
		     enum formula formula)
{
	const struct dataflow *flow = analysis->flow;
	int32_t dequantize = find_dequantize(flow, analysis->argument_of[result_of(flow, last)]);
	struct affine affine = call_signed_affine((struct call){ flow, dequantize });

	for (int32_t level = INT8_MIN; level <= INT8_MAX; level++) {
		float x = ((float)level - (float)affine.zero_point) * affine.scale;
		double expected = formula_apply(formula, (double[FORMULA_MAX_OPERANDS]){ x });

		if (!(fabs(function_apply(analysis, cluster, last, x) - expected) <=
		      TOLERANCE * fabsf(x)))
			return false;
	}
	return true;
}
