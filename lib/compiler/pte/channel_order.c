// SPDX-License-Identifier: MIT
/*
 * Format inference. Tensors that operators such as add join form a group, and the NPU holds a group
 * channels-last if a convolution, a pool or a dim order wants that of any tensor in it.
 */
#include "compiler/pte/operators.h"

typedef void visit_tensor(struct site site, int32_t tensor);

static uint32_t group_of(const struct analysis *analysis, uint32_t tensor)
{
	uint32_t *parent = analysis->format_group;

	while (parent[tensor] != tensor) {
		parent[tensor] = parent[parent[tensor]];
		tensor = parent[tensor];
	}
	return tensor;
}

static bool has_format(struct site site, int32_t tensor)
{
	return site.call.flow->graph->tensors[tensor].rank == 4 &&
	       !is_static(site.call.flow, tensor);
}

static void reset(struct site site, int32_t tensor)
{
	site.analysis->format_group[tensor] = tensor;
	site.analysis->channels_last[tensor] = false;
}

static void join(struct site site, int32_t tensor)
{
	if (aten_has(site.id, ATEN_KEEPS_AXES) && has_format(site, tensor) &&
	    has_format(site, site_result(site)))
		site.analysis->format_group[group_of(site.analysis, tensor)] =
			group_of(site.analysis, site_result(site));
}

static void fix(struct site site, int32_t tensor)
{
	bool fixed = aten_has(site.id, ATEN_SPATIAL) &&
		     (tensor == site.operands[0] || tensor == site_result(site));

	if (has_format(site, tensor) &&
	    (fixed || site.call.flow->tensors[tensor].order == DIM_ORDER_CHANNELS_LAST))
		site.analysis->channels_last[group_of(site.analysis, tensor)] = true;
}

static void spread(struct site site, int32_t tensor)
{
	bool *channels_last = site.analysis->channels_last;

	channels_last[tensor] = channels_last[group_of(site.analysis, tensor)];
}

static void visit_cluster(const struct analysis *analysis, const struct cluster *cluster,
			  visit_tensor *visit)
{
	for (uint32_t member = 0; member < cluster->member_count; member++) {
		struct site site = cluster_site(analysis, cluster, member);

		for (uint32_t i = 0; i < site.operand_count; i++)
			visit(site, site.operands[i]);
		visit(site, site_result(site));
	}
}

void formats_infer(const struct analysis *analysis, const uint32_t *clusters, uint32_t count)
{
	static visit_tensor *const passes[] = { reset, join, fix, spread, NULL };

	for (size_t pass = 0; passes[pass]; pass++)
		for (uint32_t i = 0; i < count; i++)
			visit_cluster(analysis, &analysis->clusters[clusters[i]], passes[pass]);
}
