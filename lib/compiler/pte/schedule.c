// SPDX-License-Identifier: MIT
/* The partitioner sees a graph of units: each delegable cluster as one node, and the host's nodes. */
#include <stdlib.h>

#include "base/error.h"
#include "compiler/pte/operators.h"
#include "compiler/pte/schedule.h"

struct scheduler {
	struct schedule *schedule;
	const struct analysis *analysis;
	const struct dataflow *flow;
	bool allow_no_op_partitions;

	struct ir_node *cluster_units;
	bool *needed; /* for each tensor: a unit reads it, or the caller does */
	bool *on_host; /* for each node */

	struct ir_graph units; /* it borrows the flow's tensors */
	bool *delegable;
	uint32_t *node_of_unit; /* a host node, or a cluster's compute node */
	struct partitioning partitioning;
};

static int describe_unit(const struct analysis *analysis, const struct cluster *cluster,
			 struct ir_node *unit, struct neutron_error *error)
{
	uint32_t most_inputs = cluster->borrowed_count + cluster->operand_count;

	unit->name = "cluster";
	unit->inputs = ir_alloc(analysis->flow->graph, most_inputs + cluster->member_count,
				sizeof(int32_t));
	if (!unit->inputs)
		return out_of_memory(error);
	unit->outputs = unit->inputs + most_inputs;
	for (uint32_t i = 0; i < cluster->member_count; i++) {
		struct site site = cluster_site(analysis, cluster, i);

		for (uint32_t n = 0; i <= cluster->borrowed_count && n < site.operand_count; n++)
			if (site_source(site, n) != IR_NONE)
				unit->inputs[unit->input_count++] = site_source(site, n);
		if (site_is_exit(site))
			unit->outputs[unit->output_count++] = site_result(site);
	}
	return 0;
}

static struct cluster *cluster_of(const struct analysis *analysis, uint32_t node)
{
	int32_t index = analysis->cluster_of[node];

	return index == IR_NONE ? NULL : &analysis->clusters[index];
}

static bool is_compute(const struct analysis *analysis, uint32_t node)
{
	const struct cluster *cluster = cluster_of(analysis, node);

	return cluster && node == cluster_compute(cluster);
}

static void mark_needed(const struct scheduler *s, const struct ir_node *reader)
{
	for (uint32_t i = 0; i < reader->input_count; i++)
		s->needed[reader->inputs[i]] = true;
}

static void find_host_nodes(const struct scheduler *s)
{
	const struct ir_graph *graph = s->flow->graph;

	for (uint32_t i = 0; i < graph->tensor_count; i++)
		s->needed[i] = s->flow->tensors[i].is_output;
	for (uint32_t n = graph->node_count; n--;) {
		const struct cluster *cluster = cluster_of(s->analysis, n);
		const struct ir_node *node = &graph->nodes[n];

		if (!cluster && node->output_count && s->analysis->folded[node->outputs[0]])
			s->on_host[n] = s->needed[node->outputs[0]] ||
					!s->flow->tensors[node->outputs[0]].user_count;
		else if (!cluster)
			s->on_host[n] = true;
		else if (n < cluster_compute(cluster))
			s->on_host[n] = s->needed[node->outputs[0]] || node->has_side_effects;
		else
			s->on_host[n] = cluster->reason;
		if (s->on_host[n])
			mark_needed(s, node);
		else if (is_compute(s->analysis, n))
			mark_needed(s, &s->cluster_units[s->analysis->cluster_of[n]]);
	}
}

static void build_units(struct scheduler *s)
{
	const struct ir_graph *graph = s->flow->graph;

	find_host_nodes(s);
	s->units.node_count = 0;
	for (uint32_t n = 0; n < graph->node_count; n++) {
		uint32_t unit = s->units.node_count;

		if (s->on_host[n])
			s->units.nodes[unit] = graph->nodes[n];
		else if (is_compute(s->analysis, n))
			s->units.nodes[unit] = s->cluster_units[s->analysis->cluster_of[n]];
		else
			continue;
		s->delegable[unit] = !s->on_host[n];
		s->node_of_unit[unit] = n;
		s->units.node_count++;
	}
}

static struct cluster *cluster_at(const struct scheduler *s, const struct partition *partition,
				  uint32_t index)
{
	return cluster_of(s->analysis, s->node_of_unit[partition->nodes[index]]);
}

/* NULL if the partition has work to do, or may stand without any. */
static const char *idle_reason(const struct scheduler *s, const struct partition *partition)
{
	uint32_t operators = 0;
	bool needs_work = false;

	for (uint32_t n = 0; n < partition->node_count; n++) {
		const struct cluster *cluster = cluster_at(s, partition, n);

		for (uint32_t i = 0; i < cluster->member_count; i++) {
			struct site site = cluster_site(s->analysis, cluster, i);

			if (!aten_changes_nothing(site))
				return NULL;
			operators += aten_operator(site.id)->name != NULL;
			needs_work |= aten_has(site.id, ATEN_NXP_NEEDS_WORK);
		}
	}
	if (!s->allow_no_op_partitions)
		return "Its partition would change nothing, and no-op partitions are not allowed.";
	if (operators == 1 && needs_work && target_is_nxp(s->analysis->target) &&
	    !s->analysis->is_partition)
		return "It changes nothing, so NXP's converter does not take it alone.";
	return NULL;
}

static bool bar_idle_partitions(const struct scheduler *s)
{
	bool barred = false;

	for (uint32_t i = 0; i < s->partitioning.count; i++) {
		const struct partition *partition = &s->partitioning.partitions[i];
		const char *reason = idle_reason(s, partition);

		for (uint32_t n = 0; reason && n < partition->node_count; n++)
			cluster_at(s, partition, n)->reason = reason;
		barred |= reason != NULL;
	}
	return barred;
}

/* Each round but the last bars a cluster, so it ends. */
static int partition_until_valid(struct scheduler *s, struct neutron_error *error)
{
	struct partition_request request = { .delegable = s->delegable };
	int ret;

	do {
		partitioning_free(&s->partitioning);
		build_units(s);
		ret = partition_graph(&s->units, &request, &s->partitioning, error);
	} while (!ret && bar_idle_partitions(s));
	return ret;
}

static int add_call(const struct scheduler *s, const struct partition *partition,
		    struct neutron_error *error)
{
	struct schedule *schedule = s->schedule;
	uint32_t index = schedule->call_count++, inputs = partition->input_count;
	size_t arguments = inputs + partition->output_count;
	struct delegate_call *call = &schedule->calls[index];
	struct ir_graph *owner = s->flow->graph;

	call->clusters = ir_alloc(owner, partition->node_count, sizeof(*call->clusters));
	call->arguments = ir_alloc(owner, 2 * arguments, sizeof(*call->arguments));
	call->fused = ir_alloc(owner, arguments, sizeof(*call->fused));
	if (!call->clusters || !call->arguments || !call->fused)
		return out_of_memory(error);
	for (uint32_t n = 0; n < partition->node_count; n++) {
		call->clusters[n] = cluster_at(s, partition, n) - s->analysis->clusters;
		schedule->call_of_cluster[call->clusters[n]] = (int32_t)index;
	}
	call->cluster_count = partition->node_count;

	memcpy(call->arguments, partition->inputs, inputs * sizeof(int32_t));
	memcpy(call->arguments + inputs, partition->outputs,
	       partition->output_count * sizeof(int32_t));
	call->edges = (struct partition){
		.inputs = memcpy(call->arguments + arguments, call->arguments,
				 arguments * sizeof(int32_t)),
		.outputs = call->arguments + arguments + inputs,
		.input_count = inputs,
		.output_count = partition->output_count,
	};
	schedule->steps[schedule->step_count++] = (struct step){
		.node = IR_NONE,
		.call = call,
		.inputs = call->arguments,
		.outputs = call->arguments + inputs,
		.input_count = inputs,
		.output_count = partition->output_count,
	};
	return 0;
}

/* A node that is only borrowed goes with its first reader, whose call must be known. */
static int32_t find_call(const struct scheduler *s, uint32_t node)
{
	const struct cluster *cluster = cluster_of(s->analysis, node);
	const struct flow_tensor *result;

	if (s->on_host[node])
		return IR_NONE;
	if (cluster && node >= cluster_compute(cluster))
		return s->schedule->call_of_cluster[s->analysis->cluster_of[node]];
	result = &s->flow->tensors[s->flow->graph->nodes[node].outputs[0]];
	return s->schedule->call_of_node[result->users[0]];
}

static int list_steps(const struct scheduler *s, struct neutron_error *error)
{
	struct schedule *schedule = s->schedule;
	int ret = 0;

	for (uint32_t i = 0; !ret && i < s->units.node_count; i++) {
		uint32_t unit = s->partitioning.order[i];
		int32_t partition = s->partitioning.partition_of[unit];
		const struct ir_node *node = &s->units.nodes[unit];

		if (partition == IR_NONE)
			schedule->steps[schedule->step_count++] = (struct step){
				.node = (int32_t)s->node_of_unit[unit],
				.inputs = node->inputs,
				.outputs = node->outputs,
				.input_count = node->input_count,
				.output_count = node->output_count,
			};
		else if (partition == (int32_t)schedule->call_count)
			ret = add_call(s, &s->partitioning.partitions[partition], error);
	}
	for (uint32_t n = s->flow->graph->node_count; !ret && n--;)
		schedule->call_of_node[n] = find_call(s, n);
	return ret;
}

static int allocate_tables(struct scheduler *s, struct neutron_error *error)
{
	struct ir_graph *graph = s->flow->graph;
	size_t nodes = graph->node_count, clusters = s->analysis->cluster_count;
	struct schedule *schedule = s->schedule;

	s->units = *graph;
	s->units.nodes = ir_alloc(graph, nodes, sizeof(struct ir_node));
	s->cluster_units = ir_alloc(graph, clusters, sizeof(struct ir_node));
	s->needed = ir_alloc(graph, graph->tensor_count, sizeof(bool));
	s->on_host = ir_alloc(graph, nodes, sizeof(bool));
	s->delegable = ir_alloc(graph, nodes, sizeof(bool));
	s->node_of_unit = ir_alloc(graph, nodes, sizeof(uint32_t));
	schedule->steps = ir_alloc(graph, nodes, sizeof(struct step));
	schedule->calls = ir_alloc(graph, clusters, sizeof(struct delegate_call));
	schedule->call_of_cluster = ir_alloc(graph, clusters, sizeof(int32_t));
	schedule->call_of_node = ir_alloc(graph, nodes, sizeof(int32_t));
	if (!s->units.nodes || !s->cluster_units || !s->needed || !s->on_host || !s->delegable ||
	    !s->node_of_unit || !schedule->steps || !schedule->calls ||
	    !schedule->call_of_cluster || !schedule->call_of_node || !schedule->lowering)
		return out_of_memory(error);
	return 0;
}

int schedule_method(const struct dataflow *flow, const struct target *target,
		    const struct pte_compile_options *options, struct schedule *schedule,
		    struct neutron_error *error)
{
	struct analysis *analysis = &schedule->analysis;
	struct scheduler s = {
		.schedule = schedule,
		.analysis = analysis,
		.flow = flow,
		.allow_no_op_partitions = options->allow_no_op_partitions || options->as_partition,
	};
	int ret = clusters_find(flow, target, options->as_partition, analysis, error);

	if (ret)
		return ret;
	schedule->lowering = lowering_create(analysis, !options->host_format_conversion);
	ret = allocate_tables(&s, error);
	if (!ret)
		ret = check_eligibility(analysis, schedule->lowering,
					options->operators_not_to_delegate, error);
	for (uint32_t i = 0; !ret && i < analysis->cluster_count; i++)
		ret = describe_unit(analysis, &analysis->clusters[i], &s.cluster_units[i], error);
	if (!ret)
		ret = partition_until_valid(&s, error);
	if (!ret)
		ret = list_steps(&s, error);
	partitioning_free(&s.partitioning);
	if (!ret && options->fuse_quantization)
		ret = schedule_fuse_quantization(schedule, error);
	return ret;
}

const char *schedule_reason(const struct schedule *schedule, uint32_t node)
{
	const struct analysis *analysis = &schedule->analysis;
	const struct flow_node *described = &analysis->flow->nodes[node];
	const struct cluster *cluster = cluster_of(analysis, node);

	if (described->instruction && described->instruction->type == PTE_DELEGATE_CALL)
		return "Another backend runs it.";
	if (described->id == ATEN_QUANTIZE && (!cluster || node != cluster_compute(cluster)))
		return "It quantises a float tensor of the host's.";
	if (aten_is_dequantize(described->id))
		return "The host needs its result as float.";
	if (cluster)
		return cluster->reason ? cluster->reason : "The host needs its result too.";
	if (analysis->unclustered[node])
		return analysis->unclustered[node];
	return "The target does not have this operator.";
}
