// SPDX-License-Identifier: MIT
#include "ir/tflite/revise.h"

#include "base/error.h"
#include "base/util.h"
#include "ir/fold.h"

/* Folding may spend this much, and a multiple of the file's size. */
#define FOLD_SPARE_BYTES (16u << 20)
#define FOLD_BYTES_PER_BYTE 4
#define FOLD_WORK_PER_BYTE 4

struct reviser {
	const struct tflite_model *model;
	struct ir_graph *graph;
	/* An input's open batch is taken as stored. Without one, an open first axis depends on data. */
	bool has_open_batch;
	struct fold_budget budget;
};

int tflite_open_axis(const struct tflite_tensor *tensor, uint32_t first)
{
	struct fb_vector signature =
		fb_vector(tensor->table, TFLITE_TENSOR_SHAPE_SIGNATURE, sizeof(int32_t));

	for (uint32_t axis = first; axis < MIN(signature.count, IR_MAX_RANK); axis++)
		if (fb_i32_at(signature, axis) < 0)
			return (int)axis;
	return -1;
}

/* Such an operator's first output axis is a count of what it found, whatever the batch size. */
static bool counts_its_results(const struct ir_node *node)
{
	static const char *const names[] = { "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5",
					     "UNIQUE", "WHERE" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(node->name, names[i]))
			return true;
	return false;
}

static bool has_stored_shape(const struct reviser *r, int32_t index)
{
	const struct shape *stored = &r->model->tensors[index].shape;
	const struct ir_tensor *tensor = &r->graph->tensors[index];

	return tensor->reason != ir_dynamic_shape && tensor->rank == stored->rank &&
	       !memcmp(tensor->shape, stored->sizes, stored->rank * sizeof(*stored->sizes));
}

static bool inputs_have_stored_shapes(const struct reviser *r, const struct ir_node *node)
{
	for (uint32_t i = 0; i < node->input_count; i++)
		if (node->inputs[i] != IR_NONE && !has_stored_shape(r, node->inputs[i]))
			return false;
	return true;
}

/*
 * Mark the outputs whose stored shapes may be placeholders, for want of a rule that computes them.
 * An open first axis is usually the batch, and a shape without axes a scalar. Only where a tensor
 * comes from shows that it is neither.
 */
static void distrust_outputs(const struct reviser *r, const struct ir_node *node)
{
	bool is_custom = r->model->operators[node->position].builtin_code == TFLITE_BUILTIN_CUSTOM;
	bool varies = counts_its_results(node) || !inputs_have_stored_shapes(r, node);

	for (uint32_t i = 0; i < node->output_count; i++) {
		const struct tflite_tensor *source = &r->model->tensors[node->outputs[i]];
		struct ir_tensor *tensor = &r->graph->tensors[node->outputs[i]];
		bool lacks_rank =
			!source->shape.rank && !fb_u8(source->table, TFLITE_TENSOR_HAS_RANK, 0);

		if (!tensor->reason &&
		    (lacks_rank ? varies || is_custom :
				  tflite_open_axis(source, r->has_open_batch && !varies) >= 0))
			tensor->reason = ir_dynamic_shape;
	}
}

/* A graph's microcode has its sizes built in, so its outputs are as stored and its inputs must be. */
static int check_graph_inputs(const struct reviser *r, const struct ir_node *node,
			      struct neutron_error *error)
{
	for (uint32_t i = 0; i < node->input_count; i++) {
		const struct ir_tensor *tensor = ir_input(r->graph, node, i);

		if (tensor && tensor->is_revised &&
		    ir_tensor_bytes(tensor) != r->model->tensors[node->inputs[i]].bytes)
			return failure(
				error, -EBADMSG,
				"operator %u, a Neutron graph, takes %zu bytes of tensor \"%.100s\", but the operators before it make %zu; export the model with fixed sizes and convert it again",
				node->position, r->model->tensors[node->inputs[i]].bytes,
				tensor->name, ir_tensor_bytes(tensor));
	}
	return 0;
}

/* 1 if the node was folded. */
static int revise_node(struct reviser *r, struct ir_node *node, struct neutron_error *error)
{
	if (node->op == IR_NEUTRON_GRAPH)
		return check_graph_inputs(r, node, error);
	distrust_outputs(r, node);
	if (!ir_infer_shapes(r->graph, node) || node->has_side_effects)
		return 0;
	return ir_fold(r->graph, node, &r->budget, error);
}

int tflite_revise(const struct tflite_model *model, struct ir_graph *graph,
		  struct neutron_error *error)
{
	/* Each signature is imported by itself, so each gets its share. */
	uint64_t bytes = (FOLD_SPARE_BYTES + (uint64_t)FOLD_BYTES_PER_BYTE * model->reader.size) /
			 model->method_count;
	struct reviser r = { model, graph, false, { bytes, FOLD_WORK_PER_BYTE * bytes } };
	uint32_t kept = 0;

	for (uint32_t i = 0; i < graph->input_count; i++)
		r.has_open_batch |= !tflite_open_axis(&model->tensors[graph->inputs[i]], 0);
	for (uint32_t n = 0; n < graph->node_count; n++) {
		int ret = revise_node(&r, &graph->nodes[n], error);

		if (ret < 0)
			return ret;
		if (!ret)
			graph->nodes[kept++] = graph->nodes[n];
	}
	graph->node_count = kept;
	return fb_check(&model->reader, error);
}
