// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/error.h"
#include "base/util.h"
#include "compiler/pte/operators.h"
#include "compiler/pte/table.h"

/* These keep the search linear. */
#define MAX_OPERANDS 64
#define MAX_CHAIN 16 /* from a dequantize to the compute node */
#define MAX_OWNED 128

/* Inputs beyond these give the same 8-bit result as the largest would. */
#define SIGMOID_INPUT_LIMIT 6.25f
#define TANH_INPUT_LIMIT 3.125f

#define NOT_DEQUANTIZED "It is not quantised: an input does not come from a dequantize."
#define NOT_QUANTIZED "It is not quantised: its result does not go to a quantize alone."
#define NO_FUNCTION "The target has it only as part of a function of one quantised tensor."
#define TOO_LARGE "Its cluster has too many inputs or auxiliary nodes."

struct search {
	struct analysis *analysis;
	const struct dataflow *flow;
	struct cluster cluster;
	struct member members[MAX_OPERANDS * MAX_CHAIN + MAX_OWNED + 2];
	int32_t pattern_operands[2];
	uint32_t absorbed[FUNCTION_MAX_NODES];
	uint32_t prelu_count;
};

static int32_t first_input(const struct dataflow *flow, uint32_t node)
{
	return flow->graph->nodes[node].inputs[0];
}

static int32_t first_output(const struct dataflow *flow, uint32_t node)
{
	return flow->graph->nodes[node].outputs[0];
}

int32_t find_dequantize(const struct dataflow *flow, int32_t tensor)
{
	for (int i = 0; i < MAX_CHAIN && aten_has(flow_producer_id(flow, tensor), ATEN_MOVES); i++)
		tensor = first_input(flow, flow->tensors[tensor].producer);
	if (flow_producer_id(flow, tensor) != ATEN_DEQUANTIZE)
		return IR_NONE;
	return flow->tensors[tensor].producer;
}

static bool can_be_folded(enum aten_id id)
{
	return aten_has(id, ATEN_MOVES) || aten_is_dequantize(id) || id == ATEN_QUANTIZE;
}

bool is_static(const struct dataflow *flow, int32_t tensor)
{
	for (int i = 0; i < MAX_CHAIN && can_be_folded(flow_producer_id(flow, tensor)); i++)
		tensor = first_input(flow, flow->tensors[tensor].producer);
	return flow->graph->tensors[tensor].data;
}

struct affine call_signed_affine(struct call call)
{
	struct affine affine;

	if (call_affine(call, &affine) &&
	    (flow_input(call.flow, call.node, 0)->type == NEUTRON_TYPE_UINT8 ||
	     flow_output(call.flow, call.node)->type == NEUTRON_TYPE_UINT8)) {
		affine.zero_point += INT8_MIN;
		affine.min += INT8_MIN;
		affine.max += INT8_MIN;
	}
	return affine;
}

struct site cluster_site(const struct analysis *analysis, const struct cluster *cluster,
			 uint32_t member)
{
	uint32_t index = cluster->members[member].node;
	const struct ir_node *node = &analysis->flow->graph->nodes[index];
	bool computes = index == cluster_compute(cluster);

	return (struct site){
		.call = { analysis->flow, index },
		.id = computes ? cluster->id : analysis->flow->nodes[index].id,
		.operands = computes ? cluster->operands : node->inputs,
		.operand_count = computes ? cluster->operand_count : 1,
		.output = cluster->members[member].output,
		.cluster = cluster,
		.analysis = analysis,
	};
}

int32_t site_source(struct site site, uint32_t operand)
{
	int32_t tensor = site.operands[operand];

	if (site.cluster->in_bytes)
		return site_input(site, operand)->data ? IR_NONE : tensor;
	return aten_is_dequantize(site.id) && !is_static(site.call.flow, tensor) ? tensor : IR_NONE;
}

bool site_is_exit(struct site site)
{
	return site.cluster->in_bytes ||
	       (site.id == ATEN_QUANTIZE && site.call.node >= cluster_compute(site.cluster));
}

static int32_t member_result(const struct search *search, uint32_t index)
{
	struct member member = search->members[index];

	return search->flow->graph->nodes[member.node].outputs[member.output];
}

static void add_member(struct search *search, uint32_t node)
{
	search->members[search->cluster.member_count++] = (struct member){ .node = node };
}

static bool has_one_user(const struct dataflow *flow, int32_t tensor)
{
	return flow->tensors[tensor].user_count == 1 && !flow->tensors[tensor].is_output;
}

static bool tests_sign(const struct analysis *analysis, int32_t node)
{
	const struct dataflow *flow = analysis->flow;
	struct ir_tensor limit;

	if (node == IR_NONE || flow->nodes[node].kernel->formula != FORMULA_GT)
		return false;
	if (flow->graph->nodes[node].input_count == 1)
		return call_number((struct call){ flow, node }, 1, 0) == 0;
	limit = analysis_constant(analysis, flow->graph->nodes[node].inputs[1]);
	return limit.data && ir_tensor_elements(&limit) == 1 && constant_element(&limit, 0) == 0;
}

/* Export writes prelu(x, alpha) as where(x > 0, x, alpha * x). */
static bool match_prelu(struct search *search, uint32_t where)
{
	const struct dataflow *flow = search->flow;
	const int32_t *operands = flow->graph->nodes[where].inputs, *factors;
	int32_t x = operands[1], greater = flow->tensors[operands[0]].producer;
	int32_t product = flow->tensors[operands[2]].producer;

	if (!tests_sign(search->analysis, greater) ||
	    flow_producer_id(flow, operands[2]) != ATEN_MUL || !has_one_user(flow, operands[0]) ||
	    !has_one_user(flow, operands[2]))
		return false;
	factors = flow->graph->nodes[product].inputs;
	if (first_input(flow, greater) != x || (factors[0] != x && factors[1] != x) ||
	    flow->graph->nodes[greater].has_side_effects ||
	    flow->graph->nodes[product].has_side_effects)
		return false;

	search->pattern_operands[0] = x;
	search->pattern_operands[1] = factors[factors[0] == x];
	search->cluster.id = ATEN_PRELU;
	search->cluster.operands = search->pattern_operands;
	search->cluster.operand_count = 2;
	search->absorbed[0] = greater;
	search->absorbed[1] = product;
	search->cluster.absorbed_count = 2;
	return true;
}

/* Whether one operator between a dequantize and a quantize is better left to its own lowering. */
static bool needs_no_table(const struct dataflow *flow, uint32_t node)
{
	for (uint32_t i = 0; i < flow->graph->nodes[node].input_count; i++)
		if (find_dequantize(flow, flow->graph->nodes[node].inputs[i]) == IR_NONE)
			return false;
	return aten_operator(flow->nodes[node].id)->name &&
	       !aten_has(flow->nodes[node].id, ATEN_CURVED);
}

/* NXP's targets have no tables, but their hardswish is worth finding in its decomposition. */
static bool match_function(struct search *search, uint32_t last)
{
	const struct analysis *analysis = search->analysis;
	bool nxp = target_is_nxp(analysis->target);
	struct cluster function = {
		.id = nxp ? ATEN_HARDSWISH : ATEN_TABLE,
		.operands = &analysis->argument_of[first_output(search->flow, last)],
		.operand_count = 1,
		.absorbed = search->absorbed,
	};
	int count;

	if (function.operands[0] == IR_NONE || function_continues(analysis, last) ||
	    needs_no_table(search->flow, last))
		return false;
	count = function_gather(analysis, last, search->absorbed);
	function.absorbed_count = count;
	if (count < 0 || (nxp && !function_equals(analysis, &function, last, FORMULA_HARDSWISH)))
		return false;
	search->cluster = function;
	return true;
}

/* Why a pointwise node that ends no function is no compute node on virt; NULL if it can be one. */
static const char *left_to_a_table(const struct analysis *analysis, uint32_t node)
{
	const struct flow_node *described = &analysis->flow->nodes[node];
	bool has_lowering = aten_operator(described->id)->lower;

	if (target_is_nxp(analysis->target) || !described->kernel->formula)
		return NULL;
	if (analysis->argument_of[first_output(analysis->flow, node)] == IR_NONE)
		return has_lowering ? NULL : NO_FUNCTION;
	if (function_continues(analysis, node))
		return NOT_QUANTIZED;
	return has_lowering ? NULL : TOO_LARGE;
}

/* Quantisers other than NXP's leave these alone. */
static bool may_be_float(enum aten_id id, uint32_t operand)
{
	return (id == ATEN_CONVOLUTION && operand == 2) || (id == ATEN_ADDMM && operand == 0) ||
	       (id == ATEN_PRELU && operand == 1);
}

/* From an activation it ends at a dequantize; from weights it goes on to their constant. */
static const char *walk_up(struct search *search, uint32_t operand)
{
	const struct dataflow *flow = search->flow;
	int32_t tensor = search->cluster.operands[operand];
	bool weights = is_static(flow, tensor), dequantized = false;
	uint32_t chain[MAX_CHAIN], length = 0;

	while (weights ? !flow->graph->tensors[tensor].data : !dequantized) {
		enum aten_id id = flow_producer_id(flow, tensor);

		if (!weights && !aten_is_dequantize(id) &&
		    !aten_has(id, ATEN_AUXILIARY | ATEN_PREPARES))
			return NOT_DEQUANTIZED;
		if (length == MAX_CHAIN)
			return TOO_LARGE;
		dequantized |= aten_is_dequantize(id);
		chain[length] = flow->tensors[tensor].producer;
		tensor = first_input(flow, chain[length++]);
	}
	if (!dequantized && !may_be_float(search->cluster.id, operand))
		return NOT_DEQUANTIZED;
	while (length)
		add_member(search, chain[--length]);
	return NULL;
}

static const char *walk_down(struct search *search)
{
	const struct dataflow *flow = search->flow;
	struct cluster *cluster = &search->cluster;

	for (uint32_t next = cluster->borrowed_count; next < cluster->member_count; next++) {
		const struct flow_tensor *result = &flow->tensors[member_result(search, next)];

		if (flow->nodes[search->members[next].node].id == ATEN_QUANTIZE)
			continue;
		if (result->is_output || !result->user_count)
			return NOT_QUANTIZED;
		for (uint32_t i = 0; i < result->user_count; i++) {
			enum aten_id id = flow->nodes[result->users[i]].id;

			if (id != ATEN_QUANTIZE && !aten_has(id, ATEN_AUXILIARY))
				return NOT_QUANTIZED;
			if (first_input(flow, result->users[i]) != member_result(search, next))
				return NOT_QUANTIZED;
			if (cluster->member_count - cluster->borrowed_count >= MAX_OWNED)
				return TOO_LARGE;
			add_member(search, result->users[i]);
		}
	}
	return NULL;
}

static struct affine wanted_by(const struct analysis *analysis, uint32_t user)
{
	const struct dataflow *flow = analysis->flow;
	enum aten_id id = flow->nodes[user].id;
	float limit = id == ATEN_SIGMOID ? SIGMOID_INPUT_LIMIT : TANH_INPUT_LIMIT;

	if (id == ATEN_QUANTIZE)
		return call_signed_affine((struct call){ flow, user });
	if (id != ATEN_SIGMOID && id != ATEN_TANH)
		return analysis->wanted[first_output(flow, user)];
	/* Values that were only moved are exact at the scale that they have. */
	if (find_dequantize(flow, first_input(flow, user)) != IR_NONE)
		return (struct affine){ 0 };
	return (struct affine){ .scale = limit / INT8_MAX };
}

/* The graph gives the float tensors inside a cluster no scale: take it from what follows. */
static const char *choose_quantization(const struct search *search)
{
	const struct dataflow *flow = search->flow;

	for (uint32_t i = search->cluster.member_count; i-- > search->cluster.borrowed_count;) {
		int32_t index = member_result(search, i);
		const struct flow_tensor *result = &flow->tensors[index];
		struct affine *wanted = &search->analysis->wanted[index];

		if (search->cluster.in_bytes)
			*wanted = search->analysis->meanings[index];
		if (search->cluster.in_bytes ||
		    flow->nodes[search->members[i].node].id == ATEN_QUANTIZE)
			continue;
		*wanted = wanted_by(search->analysis, result->users[0]);
		for (uint32_t user = 1; user < result->user_count; user++)
			if (!affine_equal(*wanted,
					  wanted_by(search->analysis, result->users[user])))
				return "Its result is quantised in more than one way.";
	}
	return NULL;
}

/* A split is a member for each part that is used. */
static const char *add_compute(struct search *search, uint32_t compute)
{
	const struct ir_node *node = &search->flow->graph->nodes[compute];
	struct cluster *cluster = &search->cluster;

	cluster->borrowed_count = cluster->member_count;
	for (uint32_t i = 0; cluster->id == ATEN_SPLIT && i < node->output_count; i++) {
		if (i == MAX_OWNED / 2)
			return TOO_LARGE;
		if (flow_is_used(search->flow, node->outputs[i]))
			search->members[cluster->member_count++] = (struct member){ compute, i };
	}
	if (cluster->member_count == cluster->borrowed_count)
		add_member(search, compute);
	return NULL;
}

static const char *walk(struct search *search, uint32_t compute)
{
	struct cluster *cluster = &search->cluster;
	const char *reason = cluster->operand_count > MAX_OPERANDS ? TOO_LARGE : NULL;

	for (uint32_t i = 0; !reason && !cluster->in_bytes && i < cluster->operand_count; i++)
		reason = walk_up(search, i);
	reason = reason ?: add_compute(search, compute);
	return reason || cluster->in_bytes ? reason : walk_down(search);
}

static bool can_compute(struct search *search, uint32_t node)
{
	const struct dataflow *flow = search->flow;
	const struct analysis *analysis = search->analysis;
	const struct ir_node *described = &flow->graph->nodes[node];
	enum aten_id id = flow->nodes[node].id;

	search->cluster = (struct cluster){
		.id = id,
		.operands = described->inputs,
		.operand_count = aten_has(id, ATEN_ONE_OPERAND) ? 1 : described->input_count,
		.absorbed = search->absorbed,
		.in_bytes = rearranges_bytes(flow, node),
	};
	if (id == ATEN_UNKNOWN || analysis->cluster_of[node] != IR_NONE)
		return false;
	if (analysis->folded[described->outputs[0]] ||
	    (can_be_folded(id) && is_static(flow, described->inputs[0]))) {
		analysis->unclustered[node] = ARRANGES_CONSTANTS;
		return false;
	}
	if ((id == ATEN_WHERE && match_prelu(search, node)) || match_function(search, node))
		return true;
	analysis->unclustered[node] = left_to_a_table(analysis, node);
	/* What is left where export removed a dropout, and no reason to leave the NPU. */
	if (id == ATEN_QUANTIZE)
		return flow_producer_id(flow, described->inputs[0]) == ATEN_DEQUANTIZE;
	return aten_operator(id)->name && !analysis->unclustered[node];
}

static int keep_cluster(struct search *search, struct neutron_error *error)
{
	const struct dataflow *flow = search->flow;
	struct analysis *analysis = search->analysis;
	int32_t index = (int32_t)analysis->cluster_count++;
	struct cluster *cluster = &analysis->clusters[index];
	struct flow_node *compute;

	*cluster = search->cluster;
	cluster->reason = choose_quantization(search);
	cluster->members = ir_copy(flow->graph, search->members,
				   cluster->member_count * sizeof(struct member));
	cluster->operands =
		ir_copy(flow->graph, cluster->operands, cluster->operand_count * sizeof(int32_t));
	cluster->absorbed =
		ir_copy(flow->graph, search->absorbed, cluster->absorbed_count * sizeof(uint32_t));
	if (!cluster->members || !cluster->operands || !cluster->absorbed)
		return out_of_memory(error);

	for (uint32_t i = 0; i < cluster->member_count + cluster->absorbed_count; i++) {
		uint32_t node = i < cluster->member_count ?
					cluster->members[i].node :
					cluster->absorbed[i - cluster->member_count];

		if (analysis->cluster_of[node] == IR_NONE)
			analysis->cluster_of[node] = index;
	}
	compute = &flow->nodes[cluster_compute(cluster)];
	if (cluster->id == ATEN_PRELU && compute->id == ATEN_WHERE)
		compute->label =
			aten_number_label(flow->graph, "aten_prelu_default", search->prelu_count++);
	return compute->label ? 0 : out_of_memory(error);
}

int clusters_find(const struct dataflow *flow, const struct target *target, bool is_partition,
		  struct analysis *analysis, struct neutron_error *error)
{
	struct ir_graph *graph = flow->graph;
	size_t nodes = graph->node_count + 1, tensors = graph->tensor_count + 1;
	struct search search = { .analysis = analysis, .flow = flow };
	int ret;

	*analysis = (struct analysis){
		.flow = flow,
		.target = target,
		.is_partition = is_partition,
		.meanings = ir_alloc(graph, tensors, sizeof(struct affine)),
		.folded = ir_alloc(graph, tensors, sizeof(const void *)),
		.argument_of = ir_alloc(graph, tensors, sizeof(int32_t)),
		.clusters = ir_alloc(graph, nodes, sizeof(struct cluster)),
		.cluster_of = ir_alloc(graph, nodes, sizeof(int32_t)),
		.unclustered = ir_alloc(graph, nodes, sizeof(const char *)),
		.wanted = ir_alloc(graph, tensors, sizeof(struct affine)),
		.channels_last = ir_alloc(graph, tensors, sizeof(bool)),
		.format_group = ir_alloc(graph, tensors, sizeof(uint32_t)),
	};
	if (!analysis->clusters || !analysis->cluster_of || !analysis->unclustered ||
	    !analysis->wanted || !analysis->channels_last || !analysis->format_group ||
	    !analysis->meanings || !analysis->folded || !analysis->argument_of)
		return out_of_memory(error);
	for (size_t i = 0; i < nodes; i++)
		analysis->cluster_of[i] = IR_NONE;

	ret = constants_fold(analysis, error);
	meanings_find(analysis);
	functions_find(analysis);
	for (uint32_t node = 0; !ret && node < graph->node_count; node++) {
		if (!can_compute(&search, node))
			continue;
		analysis->unclustered[node] = walk(&search, node);
		if (!analysis->unclustered[node])
			ret = keep_cluster(&search, error);
	}
	return ret;
}
