// SPDX-License-Identifier: MIT
#include "base/util.h"
#include "format/description.h"
#include "format/target.h"
#include "format/tflite.h"

static int describe_tensor(const struct tflite_model *model, int32_t id,
			   struct neutron_tensor *tensor, struct neutron_error *error)
{
	const struct tflite_tensor *source;
	int64_t zero_point = 0;

	if (id == TFLITE_OMITTED_TENSOR)
		return failure(error, -EBADMSG, "one of its tensors is left out");
	source = &model->tensors[id];
	tensor->name = source->name;
	tensor->id = id;
	tensor->type = source->type;
	tensor->rank = source->shape.rank;
	for (uint32_t i = 0; i < tensor->rank; i++) {
		tensor->shape[i] = source->shape.sizes[i];
		tensor->dim_order[i] = i;
	}

	if (source->scales.count != 1)
		return 0;
	if (source->zero_points.count)
		zero_point = fb_i64_at(source->zero_points, 0);
	if (zero_point < INT32_MIN || zero_point > INT32_MAX)
		return failure(error, -EBADMSG, "tensor %d has the absurd zero point %lld", id,
			       (long long)zero_point);
	tensor->scale = fb_f32_at(source->scales, 0);
	tensor->zero_point = (int32_t)zero_point;
	return 0;
}

static int describe_node_tensors(const struct tflite_model *model, struct fb_vector ids,
				 struct neutron_tensor *tensors, uint32_t count,
				 struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; !ret && i < count; i++) {
		int32_t id = fb_i32_at(ids, i);

		ret = describe_tensor(model, id, &tensors[i], error);
		ret = ret ?: check_tensor_bytes(&tensors[i], model->tensors[id].bytes, error);
	}
	return ret;
}

/* The data of the input that is @from_end places from the end; 1 is the last. */
static struct neutron_blob trailing_input(const struct tflite_model *model,
					  const struct tflite_operator *node, uint32_t from_end)
{
	int32_t id = TFLITE_OMITTED_TENSOR;

	if (from_end && from_end <= node->inputs.count)
		id = fb_i32_at(node->inputs, node->inputs.count - from_end);
	return id == TFLITE_OMITTED_TENSOR ? (struct neutron_blob){ 0 } : model->tensors[id].data;
}

static int read_node(const struct tflite_model *model, const struct tflite_operator *node,
		     struct payload *payload, struct neutron_error *error)
{
	const struct microcode *header = &payload->header;
	/* Microcode and weights; then kernels, unless the layout is legacy. */
	uint32_t blobs = microcode_has_magic(trailing_input(model, node, 3)) ? 3 : 2;
	uint32_t inputs, outputs;
	int ret = payload_from_blobs(trailing_input(model, node, blobs),
				     trailing_input(model, node, blobs - 1),
				     trailing_input(model, node, blobs - 2), payload, error);

	if (ret)
		return ret;
	inputs = header->input_count + (header->layout == NEUTRON_MICROCODE_LEGACY ? 2 : 3);
	/* Scratch; then profile and debug, from v1 on. */
	outputs = header->output_count + (header->layout == NEUTRON_MICROCODE_V1 ? 3 : 1);
	if (node->inputs.count != inputs || node->outputs.count != outputs ||
	    node->inputs.count != header->input_count + blobs)
		return failure(
			error, -EBADMSG,
			"it has %u inputs and %u outputs, but its microcode implies %u and %u",
			node->inputs.count, node->outputs.count, inputs, outputs);
	return 0;
}

static uint32_t method_of(const struct tflite_model *model)
{
	uint32_t index = 0;

	while (model->methods[index].subgraph != model->subgraph_index)
		index++;
	return index;
}

static int describe_node(struct description *description, const struct tflite_model *model,
			 uint32_t position, const char *target, struct neutron_operator *op,
			 struct neutron_error *error)
{
	const struct tflite_operator *node = &model->operators[position];
	struct graph_draft draft;
	struct payload payload;
	int ret;

	ret = read_node(model, node, &payload, error);
	ret = ret ?: description_add_graph(description, &payload, target, &draft, error);
	if (ret)
		return ret;
	draft.graph->method = method_of(model);
	draft.graph->position = position;
	op->graph = draft.graph;
	ret = describe_node_tensors(model, node->inputs, draft.inputs, payload.inputs.count, error);
	if (ret)
		return ret;
	return describe_node_tensors(model, node->outputs, draft.outputs, payload.outputs.count,
				     error);
}

/* The first @count of @ids, without those that are left out. */
static const int32_t *copy_ids(struct description *description, struct fb_vector ids,
			       uint32_t count, uint32_t *copied)
{
	int32_t *copy = description_alloc(description, count, sizeof(*copy));

	for (uint32_t i = 0; copy && i < count; i++)
		if (fb_i32_at(ids, i) != TFLITE_OMITTED_TENSOR)
			copy[(*copied)++] = fb_i32_at(ids, i);
	return copy;
}

static int describe_operator(struct description *description, const struct tflite_model *model,
			     uint32_t position, const char *target, struct neutron_operator *op,
			     struct neutron_error *error)
{
	const struct tflite_operator *source = &model->operators[position];
	uint32_t inputs = source->inputs.count, outputs = source->outputs.count;

	op->name = tflite_operator_name(source);
	if (tflite_is_neutron_graph(source)) {
		int ret = describe_node(description, model, position, target, op, error);

		if (ret)
			return failure_in(error, ret, "%s operator %u", op->name, position);
		inputs = op->graph->input_count;
		outputs = op->graph->output_count;
	}
	op->inputs = copy_ids(description, source->inputs, inputs, &op->input_count);
	op->outputs = copy_ids(description, source->outputs, outputs, &op->output_count);
	return op->inputs && op->outputs ? 0 : out_of_memory(error);
}

static int describe_arguments(struct description *description, const struct tflite_model *model,
			      struct fb_vector ids, const struct neutron_tensor *const **list,
			      struct neutron_error *error)
{
	struct neutron_tensor *tensors;
	int ret = description_add_tensors(description, ids.count, list, &tensors, error);

	for (uint32_t i = 0; !ret && i < ids.count; i++) {
		tensors[i].bytes = model->tensors[fb_i32_at(ids, i)].bytes;
		ret = describe_tensor(model, fb_i32_at(ids, i), &tensors[i], error);
	}
	return ret;
}

static int describe_subgraph(struct description *description, const struct tflite_model *model,
			     const char *target, struct neutron_method *method,
			     struct neutron_error *error)
{
	struct neutron_operator *operators;
	int ret;

	method->input_count = model->inputs.count;
	method->output_count = model->outputs.count;
	ret = describe_arguments(description, model, model->inputs, &method->inputs, error);
	if (!ret)
		ret = describe_arguments(description, model, model->outputs, &method->outputs,
					 error);
	if (!ret)
		ret = description_add_operators(description, method, model->operator_count,
						&operators, error);
	for (uint32_t i = 0; !ret && i < model->operator_count; i++)
		ret = describe_operator(description, model, i, target, &operators[i], error);
	return ret;
}

/*
 * A further signature whose subgraph is beyond the reader does not keep the others from being used.
 * It is described as empty, and whoever runs it gets the error.
 */
static int enter_method(struct tflite_model *model, uint32_t index, struct neutron_error *error)
{
	int ret = tflite_read_subgraph(model, model->methods[index].subgraph, error);

	return ret && index && ret != -ENOMEM && !model->reader.damaged ? 1 : ret;
}

static int count_graphs(struct tflite_model *model, uint32_t *count, struct neutron_error *error)
{
	for (uint32_t m = 0; m < model->method_count; m++) {
		int ret = model->methods[m].first == m ? enter_method(model, m, error) : 1;

		if (ret < 0)
			return ret;
		for (uint32_t i = 0; !ret && i < model->operator_count; i++)
			*count += tflite_is_neutron_graph(&model->operators[i]);
	}
	return tflite_rewind(model, error);
}

static int describe_method(struct description *description, struct tflite_model *model,
			   const char *target, struct neutron_method *methods, uint32_t index,
			   struct neutron_error *error)
{
	const struct tflite_method *source = &model->methods[index];
	int ret = 0;

	if (source->first != index) {
		methods[index] = methods[source->first];
	} else {
		ret = enter_method(model, index, error);
		ret = ret ?: describe_subgraph(description, model, target, &methods[index], error);
	}
	methods[index].name = index ? source->signature : model->name;
	methods[index].signature = source->signature;
	return MIN(ret, 0);
}

static int describe_model(struct description *description, struct tflite_model *model,
			  struct neutron_error *error)
{
	struct neutron_method *methods;
	struct converter_stamp stamp;
	uint32_t graph_count = 0;
	int ret;

	converter_stamp_parse(model->description, &stamp);
	description->info.converter_version =
		description_text(description, stamp.version, strlen(stamp.version));
	if (!description->info.converter_version)
		return out_of_memory(error);

	ret = count_graphs(model, &graph_count, error);
	ret = ret ?: description_expect_graphs(description, graph_count, error);
	if (!ret && !graph_count && !tflite_refuse_foreign(model, &description->unconverted))
		tflite_refuse_types(model, &description->unconverted);
	ret = ret ?: description_add_methods(description, model->method_count, &methods, error);
	for (uint32_t i = 0; !ret && i < model->method_count; i++)
		ret = describe_method(description, model, stamp.target, methods, i, error);
	return ret;
}

int describe_tflite(struct description *description, struct neutron_error *error)
{
	struct tflite_model *model;
	int ret = tflite_read(description->info.file, &model, error);

	if (ret)
		return ret;
	ret = describe_model(description, model, error);
	tflite_free(model);
	return ret;
}
