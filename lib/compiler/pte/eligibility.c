// SPDX-License-Identifier: MIT
/* Which clusters could be delegated, each taken by itself. */
#include <ctype.h>

#include "base/error.h"
#include "compiler/pte/operators.h"
#include "compiler/pte/schedule.h"

/* Names are in lower case with "_" for ".", which entries such as "aten_add.Tensor" need not be. */
static bool name_contains(const char *name, const char *entry, size_t length)
{
	for (; *name; name++) {
		size_t i = 0;

		while (i < length &&
		       name[i] == (entry[i] == '.' ? '_' : tolower((uint8_t)entry[i])))
			i++;
		if (i == length)
			return true;
	}
	return false;
}

static bool is_barred(const char *name, const char *entries)
{
	while (*entries) {
		size_t length = strcspn(entries, ",");

		if (length && name_contains(name, entries, length))
			return true;
		entries += length + (entries[length] == ',');
	}
	return false;
}

bool names_a_node(const struct dataflow *flow, const char *entry, size_t length)
{
	for (uint32_t n = 0; n < flow->graph->node_count; n++)
		if (name_contains(flow->nodes[n].label, entry, length))
			return true;
	return false;
}

/* Quantisation and the arranging of weights are no operators in a user's eyes. */
static bool can_be_barred(struct site site)
{
	return aten_operator(site.id)->name &&
	       !(aten_has(site.id, ATEN_MOVES) && is_static(site.call.flow, site.operands[0]));
}

static const char *why_barred(const struct flow_node *node, const char *not_to_delegate)
{
	if (is_barred(node->label, not_to_delegate))
		return "It is among the operators not to delegate.";
	return node->barred;
}

static const char *member_reason(struct site site, const char *not_to_delegate)
{
	const char *barred = why_barred(&site.call.flow->nodes[site.call.node],
					can_be_barred(site) ? not_to_delegate : "");

	if (barred)
		return barred;
	if (!flow_is_used(site.call.flow, site_result(site)))
		return "Nothing reads its result.";
	return aten_reason(site);
}

static int check_members(const struct analysis *analysis, struct cluster *cluster,
			 const char *not_to_delegate, struct neutron_error *error)
{
	bool has_source = false;

	for (uint32_t i = 0; i < cluster->absorbed_count && !cluster->reason; i++)
		cluster->reason =
			why_barred(&analysis->flow->nodes[cluster->absorbed[i]], not_to_delegate);
	for (uint32_t i = 0; i < cluster->member_count && !cluster->reason; i++) {
		struct site site = cluster_site(analysis, cluster, i);
		const char *sentence = member_reason(site, not_to_delegate);

		for (uint32_t operand = 0; operand < site.operand_count; operand++)
			has_source |= site_source(site, operand) != IR_NONE;
		if (sentence && site.call.node != cluster_compute(cluster) &&
		    aten_operator(site.id)->name) {
			sentence = ir_printf(analysis->flow->graph, "It is quantised with %s: %s",
					     site.call.flow->nodes[site.call.node].label, sentence);
			if (!sentence)
				return out_of_memory(error);
		}
		cluster->reason = sentence;
	}
	if (!cluster->reason && !has_source)
		cluster->reason = "At least one input must not be a constant.";
	return 0;
}

int check_eligibility(const struct analysis *analysis, struct lowering *lowering,
		      const char *not_to_delegate, struct neutron_error *error)
{
	uint32_t *all = ir_alloc(analysis->flow->graph, analysis->cluster_count, sizeof(*all));
	int ret = 0;

	if (!all)
		return out_of_memory(error);
	for (uint32_t i = 0; i < analysis->cluster_count; i++)
		all[i] = i;
	formats_infer(analysis, all, analysis->cluster_count);

	for (uint32_t i = 0; !ret && i < analysis->cluster_count; i++) {
		struct cluster *cluster = &analysis->clusters[i];

		ret = check_members(analysis, cluster, not_to_delegate, error);
		if (!ret && !cluster->reason)
			ret = lower_try(lowering, cluster, error);
	}
	return ret;
}
