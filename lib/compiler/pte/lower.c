// SPDX-License-Identifier: MIT
#include <math.h>

#include "base/error.h"
#include "base/util.h"
#include "compiler/pte/lower.h"
#include "compiler/pte/lowering.h"
#include "compiler/pte/operators.h"

/* Many operators can share one constant, and each gets a copy. */
#define MAX_TRIED_BYTES (4 * EMIT_MAX_BYTES)

const int32_t to_channels_last[4] = { 0, 2, 3, 1 }, to_channels_first[4] = { 0, 3, 1, 2 };

struct lowering *lowering_create(const struct analysis *analysis, bool npu_converts_formats)
{
	struct ir_graph *owner = analysis->flow->graph;
	struct lowering *lowering = ir_alloc(owner, 1, sizeof(*lowering));

	if (!lowering)
		return NULL;
	lowering->analysis = analysis;
	lowering->npu_converts_formats = npu_converts_formats;
	lowering->tensors = ir_alloc(owner, owner->tensor_count + 1, sizeof(struct lowered));
	return lowering->tensors ? lowering : NULL;
}

static const struct ir_tensor *described(const struct lowering *lowering, int32_t tensor)
{
	return &lowering->analysis->flow->graph->tensors[tensor];
}

static struct forms *forms_of(const struct lowering *lowering, int32_t tensor)
{
	const struct lowered *lowered = &lowering->tensors[tensor];

	return lowered->generation == lowering->generation ? lowered->forms : NULL;
}

static void set_form(struct lowering *lowering, int32_t tensor, struct operand operand,
		     bool channels_last)
{
	struct forms *forms = emit_alloc(&lowering->emitter, 1, sizeof(*forms));

	if (!forms)
		return;
	forms->in[channels_last] = operand;
	forms->exists[channels_last] = true;
	lowering->tensors[tensor] = (struct lowered){ forms, lowering->generation };
}

/* Put the axes of a constant with any dim order in the order of its shape. */
static struct operand load_constant(struct lowering *lowering, int32_t tensor)
{
	const struct pte_tensor *stored = &lowering->analysis->flow->tensors[tensor].stored;
	struct ir_tensor constant = *described(lowering, tensor);
	int32_t permutation[IR_MAX_RANK] = { 0 };

	lowering->emitter.allocated += ir_tensor_bytes(&constant);
	constant.channels_last = false;
	for (uint32_t i = 0; i < constant.rank; i++) {
		constant.shape[i] = stored->shape.sizes[stored->dim_order[i]];
		permutation[stored->dim_order[i]] = (int32_t)i;
	}
	return emit_transpose(&lowering->emitter, emit_constant(constant, constant.data),
			      permutation);
}

struct operand lowering_fetch(struct lowering *lowering, int32_t tensor, bool channels_last)
{
	struct forms *forms = forms_of(lowering, tensor);

	if (!forms && described(lowering, tensor)->data) {
		set_form(lowering, tensor, load_constant(lowering, tensor), false);
		forms = forms_of(lowering, tensor);
	}
	if (!forms || (channels_last && described(lowering, tensor)->rank != 4)) {
		emit_refuse(&lowering->emitter, MALFORMED);
		return emit_constant(*described(lowering, tensor), NULL);
	}
	if (!forms->exists[channels_last]) {
		forms->in[channels_last] =
			emit_transpose(&lowering->emitter, forms->in[!channels_last],
				       channels_last ? to_channels_last : to_channels_first);
		forms->exists[channels_last] = true;
	}
	return forms->in[channels_last];
}

bool lowering_has_channels_last(const struct lowering *lowering, int32_t tensor)
{
	const struct forms *forms = forms_of(lowering, tensor);

	return forms && forms->exists[true];
}

static struct ir_tensor in_format(const struct ir_tensor *tensor, bool channels_last)
{
	return channels_last ? tensor_permuted(tensor, to_channels_last) : *tensor;
}

struct ir_tensor lowering_describe(struct lowering *lowering, struct site site, bool channels_last)
{
	struct ir_tensor shaped = in_format(site_output(site), channels_last);

	return emit_describe(&lowering->emitter, &shaped, site_wanted(site));
}

void lowering_define(struct lowering *lowering, struct site site, struct operand result,
		     bool channels_last)
{
	struct ir_tensor expected = in_format(site_output(site), channels_last);

	if (!same_shape(&expected, &result.tensor))
		emit_refuse(&lowering->emitter, MALFORMED);
	result = emit_requantize(&lowering->emitter, result, site_wanted(site));
	set_form(lowering, site_result(site), result, channels_last);
}

/* The result is the input, and shares whatever transposition either needs. */
static void define_as_input(struct lowering *lowering, struct site site)
{
	if (!same_shape(site_input(site, 0), site_output(site)))
		emit_refuse(&lowering->emitter, MALFORMED);
	lowering->tensors[site_result(site)] = lowering->tensors[site.operands[0]];
}

void lower_clone(struct lowering *lowering, struct site site)
{
	bool channels_last = lowering_has_channels_last(lowering, site.operands[0]);

	lowering_define(lowering, site, lowering_fetch(lowering, site.operands[0], channels_last),
			channels_last);
}

void lower_quantize(struct lowering *lowering, struct site site)
{
	bool channels_last = lowering_has_channels_last(lowering, site.operands[0]);
	struct operand x = lowering_fetch(lowering, site.operands[0], channels_last), result;
	struct affine affine = call_signed_affine(site.call);

	result = emit_requantize(&lowering->emitter, x, affine);
	if (!x.tensor.data)
		result = emit_clamp(&lowering->emitter, result,
				    (float)(affine.min - affine.zero_point) * affine.scale,
				    (float)(affine.max - affine.zero_point) * affine.scale);
	if (!x.tensor.data && result.index == x.index)
		define_as_input(lowering, site);
	else
		lowering_define(lowering, site, result, channels_last);
}

static struct ir_quantization read_quantization(struct emitter *emitter, struct site site)
{
	int32_t axis = site.id == ATEN_DEQUANTIZE ? 0 : call_axis(site.call, 3);
	int32_t shift = site_input(site, 0)->type == NEUTRON_TYPE_UINT8 ? INT8_MIN : 0;
	uint32_t count = 1;
	int32_t *zero_points;
	float *scales;

	if (site.id != ATEN_DEQUANTIZE && !call_has_constant_channels(site.call))
		emit_refuse(emitter, "Weights must have a constant scale for each channel.");
	else if (site.id != ATEN_DEQUANTIZE)
		count = site_input(site, 0)->shape[axis];
	scales = emit_alloc(emitter, count, sizeof(*scales));
	zero_points = emit_alloc(emitter, count, sizeof(*zero_points));
	if (!scales || !zero_points)
		return (struct ir_quantization){ 0 };

	for (uint32_t i = 0; i < count; i++) {
		double zero_point = call_channel_parameter(site.call, 2, i) + shift;

		scales[i] = (float)call_channel_parameter(site.call, 1, i);
		if (isnormal(scales[i]) && scales[i] > 0 && zero_point >= INT8_MIN &&
		    zero_point <= INT8_MAX)
			zero_points[i] = (int32_t)zero_point;
		else
			emit_refuse(emitter, "Scales must be positive, and zero points must fit.");
	}
	return (struct ir_quantization){ count, count > 1 ? axis : 0, scales, zero_points };
}

static struct operand make_signed(struct emitter *emitter, struct operand x)
{
	size_t count = ir_tensor_elements(&x.tensor);
	int8_t *data = emit_alloc(emitter, count, 1);

	for (size_t i = 0; data && i < count; i++)
		data[i] = (int8_t)(((const uint8_t *)x.tensor.data)[i] + INT8_MIN);
	x.tensor.type = NEUTRON_TYPE_INT8;
	return emit_constant(x.tensor, data);
}

static void dequantize_constant(struct lowering *lowering, struct site site)
{
	struct operand x = lowering_fetch(lowering, site.operands[0], false);

	if (!x.tensor.data)
		emit_refuse(&lowering->emitter, MALFORMED);
	else if (x.tensor.type == NEUTRON_TYPE_UINT8)
		x = make_signed(&lowering->emitter, x);
	else if (x.tensor.type != NEUTRON_TYPE_INT8 && x.tensor.type != NEUTRON_TYPE_INT32)
		emit_refuse(&lowering->emitter, "Constants must be int8, uint8 or int32.");
	x.tensor.quantization = read_quantization(&lowering->emitter, site);
	lowering_define(lowering, site, x, false);
}

/* Whether the NPU's side of a partition's edge is channels-last. */
static bool crosses_channels_last(const struct lowering *lowering, int32_t tensor, bool is_input)
{
	const int32_t *shape = described(lowering, tensor)->shape;
	int32_t macs = (int32_t)lowering->analysis->target->num_macs;

	if (described(lowering, tensor)->channels_last)
		return true;
	if (!lowering->analysis->channels_last[tensor])
		return false;
	return !lowering->npu_converts_formats || shape[0] != 1 || shape[1] % macs ||
	       (is_input ? shape[3] : shape[2] * shape[3]) % macs;
}

static struct ir_tensor describe_edge(struct lowering *lowering, int32_t tensor,
				      struct affine affine, bool channels_last)
{
	struct ir_tensor shaped = in_format(described(lowering, tensor), channels_last), edge;

	if (shaped.type == NEUTRON_TYPE_UINT8)
		affine.zero_point -= INT8_MIN;
	edge = emit_describe(&lowering->emitter, &shaped, affine);
	edge.type = shaped.type;
	return edge;
}

static void add_input(struct lowering *lowering, int32_t tensor, struct affine affine)
{
	bool channels_last = crosses_channels_last(lowering, tensor, true);
	struct emitter *emitter = &lowering->emitter;
	struct operand x =
		emit_input(emitter, describe_edge(lowering, tensor, affine, channels_last));

	set_form(lowering, tensor, emit_requantize(emitter, x, affine), channels_last);
	if (forms_of(lowering, tensor))
		forms_of(lowering, tensor)->input = x.index;
}

/* Make the graph take the operands that come from the host. */
static void add_sources(struct lowering *lowering, struct site site)
{
	for (uint32_t i = 0; i < site.operand_count; i++) {
		int32_t source = site_source(site, i);

		if (source != IR_NONE && !forms_of(lowering, source))
			add_input(lowering, source, lowering->analysis->meanings[source]);
	}
}

struct operand lowering_fetch_part(struct lowering *lowering, struct site site, uint32_t index,
				   bool channels_last)
{
	struct operand x = lowering_fetch(lowering, site.operands[index], channels_last);

	if (!site.cluster->in_bytes || !x.tensor.data)
		return x;
	if (x.tensor.type != site_output(site)->type)
		emit_refuse(&lowering->emitter, MALFORMED);
	else if (x.tensor.type == NEUTRON_TYPE_UINT8)
		x = make_signed(&lowering->emitter, x);
	return emit_constant(emit_describe(&lowering->emitter, &x.tensor, site_wanted(site)),
			     x.tensor.data);
}

void lower_dequantize(struct lowering *lowering, struct site site)
{
	if (site_source(site, 0) == IR_NONE)
		dequantize_constant(lowering, site);
	else
		define_as_input(lowering, site);
}

static void begin_graph(struct lowering *lowering, struct ir_graph *graph)
{
	lowering->emitter = (struct emitter){ .graph = graph };
	lowering->generation++;
}

static void lower_cluster(struct lowering *lowering, const struct cluster *cluster)
{
	for (uint32_t i = 0; i < cluster->member_count && !lowering->emitter.status; i++) {
		struct site site = cluster_site(lowering->analysis, cluster, i);

		lowering->emitter.label = site.call.flow->nodes[site.call.node].label;
		lowering->emitter.origin = cluster;
		add_sources(lowering, site);
		if (!forms_of(lowering, site_result(site)))
			aten_operator(site.id)->lower(lowering, site);
	}
}

int lower_try(struct lowering *lowering, struct cluster *cluster, struct neutron_error *error)
{
	struct ir_graph graph = { 0 };

	begin_graph(lowering, &graph);
	lower_cluster(lowering, cluster);
	ir_graph_free(&graph);
	cluster->reason = lowering->emitter.refusal;
	lowering->tried_bytes += MIN(lowering->emitter.allocated, EMIT_MAX_BYTES);
	if (lowering->tried_bytes > MAX_TRIED_BYTES)
		return failure(error, -E2BIG,
			       "the operators' weights add up to over %d GiB, the limit",
			       (int)(MAX_TRIED_BYTES >> 30));
	return lowering->emitter.status == -ENOMEM ? out_of_memory(error) : 0;
}

static bool is_listed(const int32_t *list, uint32_t count, int32_t item)
{
	while (count--)
		if (list[count] == item)
			return true;
	return false;
}

/* @taken lists the inputs and outputs so far, none of which can serve a second time. */
static int32_t add_output(struct lowering *lowering, int32_t tensor, const int32_t *taken,
			  uint32_t taken_count)
{
	bool channels_last = crosses_channels_last(lowering, tensor, false);
	const struct analysis *analysis = lowering->analysis;
	struct emitter *emitter = &lowering->emitter;
	struct operand x;

	emitter->origin =
		&analysis->clusters[analysis->cluster_of[analysis->flow->tensors[tensor].producer]];
	x = lowering_fetch(lowering, tensor, channels_last);
	if (described(lowering, tensor)->type == NEUTRON_TYPE_UINT8)
		x = emit_node(emitter, IR_QUANTIZE, NULL, &x, 1,
			      describe_edge(lowering, tensor, operand_affine(x), channels_last));
	else if (x.tensor.data || is_listed(taken, taken_count, x.index))
		x = emit_copy(emitter, x);
	return x.index;
}

static int connect_edges(struct lowering *lowering, const struct partition *edges,
			 struct neutron_error *error)
{
	struct emitter *emitter = &lowering->emitter;
	uint32_t inputs = edges->input_count, total = inputs + edges->output_count;
	int32_t *indices = emit_alloc(emitter, total, sizeof(*indices));

	emitter->label = "output";
	for (uint32_t i = 0; indices && i < total && !emitter->status; i++) {
		int32_t tensor = i < inputs ? edges->inputs[i] : edges->outputs[i - inputs];

		indices[i] = i < inputs ? forms_of(lowering, tensor)->input :
					  add_output(lowering, tensor, indices, i);
		if (!emitter->status)
			emitter->graph->tensors[indices[i]].channels_last =
				crosses_channels_last(lowering, tensor, i < inputs);
	}
	if (emitter->status == -ENOMEM)
		return out_of_memory(error);
	if (emitter->status)
		return failure(error, -ENOTSUP, "cannot lower it: %s", emitter->refusal);
	return ir_set_interface(emitter->graph, indices, inputs, indices + inputs,
				edges->output_count, error);
}

int lower_partition(struct lowering *lowering, const uint32_t *clusters, uint32_t count,
		    const struct partition *edges, struct ir_graph *graph,
		    struct neutron_error *error)
{
	formats_infer(lowering->analysis, clusters, count);
	begin_graph(lowering, graph);
	for (uint32_t i = 0; i < count; i++)
		lower_cluster(lowering, &lowering->analysis->clusters[clusters[i]]);
	return connect_edges(lowering, edges, error);
}
