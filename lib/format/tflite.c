// SPDX-License-Identifier: MIT
#include "format/tflite.h"

#include <stdlib.h>

#include "base/util.h"
#include "format/limits.h"

static const enum neutron_type types[] = {
	[0] = NEUTRON_TYPE_FLOAT32, [1] = NEUTRON_TYPE_FLOAT16, [2] = NEUTRON_TYPE_INT32,
	[3] = NEUTRON_TYPE_UINT8,   [4] = NEUTRON_TYPE_INT64,	[6] = NEUTRON_TYPE_BOOL,
	[7] = NEUTRON_TYPE_INT16,   [9] = NEUTRON_TYPE_INT8,	[10] = NEUTRON_TYPE_FLOAT64,
	[16] = NEUTRON_TYPE_UINT16,
};

int tflite_type_code(enum neutron_type type)
{
	for (size_t code = 0; type != NEUTRON_TYPE_UNKNOWN && code < ARRAY_SIZE(types); code++)
		if (types[code] == type)
			return (int)code;
	return -1;
}

int tflite_buffer(const struct tflite_model *model, uint32_t index, struct neutron_blob *data,
		  struct neutron_error *error)
{
	struct fb_vector buffers = fb_vector(model->root, TFLITE_MODEL_BUFFERS, FB_OFFSET_SIZE);
	struct fb_table buffer;
	uint64_t offset, size;

	*data = (struct neutron_blob){ 0 };
	/* Buffer 0 means "no data", and some writers leave it out. */
	if (!index && !buffers.count)
		return fb_check(&model->reader, error);

	buffer = fb_table_at(buffers, index);
	offset = fb_u64(buffer, TFLITE_BUFFER_OFFSET, 0);
	size = fb_u64(buffer, TFLITE_BUFFER_SIZE, 0);
	/* An offset of 1 is the writer's placeholder. */
	if (offset <= 1)
		*data = fb_bytes(buffer, TFLITE_BUFFER_DATA);
	else if (offset <= model->reader.size && size <= model->reader.size - offset)
		*data = (struct neutron_blob){ model->reader.data + offset, size };
	else
		return failure(
			error, -EBADMSG,
			"the file is truncated or damaged: buffer %u ends past its %zu bytes",
			index, model->reader.size);
	return fb_check(&model->reader, error);
}

static int read_tensor(const struct tflite_model *model, struct fb_table table,
		       struct tflite_tensor *tensor, struct neutron_error *error)
{
	struct fb_table quantization = fb_table(table, TFLITE_TENSOR_QUANTIZATION);
	struct fb_vector sizes = fb_vector(table, TFLITE_TENSOR_SHAPE, sizeof(int32_t));
	int ret;

	*tensor = (struct tflite_tensor){
		.table = table,
		.name = fb_string(table, TFLITE_TENSOR_NAME),
		.type = type_from_code(types, ARRAY_SIZE(types),
				       fb_i8(table, TFLITE_TENSOR_TYPE, 0)),
		.buffer = fb_u32(table, TFLITE_TENSOR_BUFFER, 0),
		.scales = fb_vector(quantization, TFLITE_QUANTIZATION_SCALE, sizeof(float)),
		.zero_points =
			fb_vector(quantization, TFLITE_QUANTIZATION_ZERO_POINT, sizeof(int64_t)),
		.quantized_dimension = fb_i32(quantization, TFLITE_QUANTIZATION_DIMENSION, 0),
	};
	ret = tflite_buffer(model, tensor->buffer, &tensor->data, error);
	return ret ?: shape_read(sizes, tensor->type, &tensor->shape, &tensor->bytes, error);
}

static int read_tensors(struct tflite_model *model, struct neutron_error *error)
{
	struct fb_vector tables =
		fb_vector(model->subgraph, TFLITE_SUBGRAPH_TENSORS, FB_OFFSET_SIZE);
	int ret =
		limit_check(model->total.tensors += tables.count, LIMIT_TENSORS, "tensors", error);

	if (ret)
		return ret;
	model->tensors = calloc(tables.count + 1, sizeof(*model->tensors));
	if (!model->tensors)
		return out_of_memory(error);
	model->tensor_count = tables.count;

	for (uint32_t i = 0; i < tables.count; i++) {
		ret = read_tensor(model, fb_table_at(tables, i), &model->tensors[i], error);
		if (ret)
			return failure_in(error, ret, "tensor %u", i);
	}
	return fb_check(&model->reader, error);
}

static int read_operator(const struct tflite_model *model, struct fb_table table,
			 struct tflite_operator *op, uint64_t *operands,
			 struct neutron_error *error)
{
	struct fb_vector codes =
		fb_vector(model->root, TFLITE_MODEL_OPERATOR_CODES, FB_OFFSET_SIZE);
	struct fb_table code = fb_table_at(codes, fb_u32(table, TFLITE_OPERATOR_OPCODE_INDEX, 0));
	int32_t deprecated_code = fb_i8(code, TFLITE_OPCODE_DEPRECATED_BUILTIN_CODE, 0);
	int32_t builtin_code = fb_i32(code, TFLITE_OPCODE_BUILTIN_CODE, 0);
	int ret;

	*op = (struct tflite_operator){
		.table = table,
		.builtin_code = MAX(deprecated_code, builtin_code),
		.version = fb_i32(code, TFLITE_OPCODE_VERSION, 1),
		.custom_code = fb_string(code, TFLITE_OPCODE_CUSTOM_CODE),
		.inputs = fb_vector(table, TFLITE_OPERATOR_INPUTS, sizeof(int32_t)),
		.outputs = fb_vector(table, TFLITE_OPERATOR_OUTPUTS, sizeof(int32_t)),
		.options_type = fb_u8(table, TFLITE_OPERATOR_OPTIONS_TYPE, 0),
		.options = fb_table(table, TFLITE_OPERATOR_OPTIONS),
		.custom_options = fb_bytes(table, TFLITE_OPERATOR_CUSTOM_OPTIONS),
	};
	*operands += (uint64_t)op->inputs.count + op->outputs.count;
	ret = fb_check(&model->reader, error);
	ret = ret ?: limit_check(*operands, LIMIT_OPERANDS, "or more operands", error);
	if (!ret)
		ret = fb_check_indices(op->inputs, TFLITE_OMITTED_TENSOR, model->tensor_count,
				       "tensor", error);
	if (ret)
		return ret;
	return fb_check_indices(op->outputs, TFLITE_OMITTED_TENSOR, model->tensor_count, "tensor",
				error);
}

static int read_operators(struct tflite_model *model, struct neutron_error *error)
{
	struct fb_vector tables =
		fb_vector(model->subgraph, TFLITE_SUBGRAPH_OPERATORS, FB_OFFSET_SIZE);
	int ret = limit_check(model->total.operators += tables.count, LIMIT_OPERATORS, "operators",
			      error);

	if (ret)
		return ret;
	model->operators = calloc(tables.count + 1, sizeof(*model->operators));
	if (!model->operators)
		return out_of_memory(error);
	model->operator_count = tables.count;

	for (uint32_t i = 0; i < tables.count; i++) {
		ret = read_operator(model, fb_table_at(tables, i), &model->operators[i],
				    &model->total.operands, error);
		if (ret)
			return failure_in(error, ret, "operator %u", i);
	}
	return fb_check(&model->reader, error);
}

static int read_root(struct tflite_model *model, struct neutron_blob file,
		     struct neutron_error *error)
{
	struct fb_vector subgraphs;
	uint32_t version;

	model->root = fb_root(&model->reader, file);
	version = fb_u32(model->root, TFLITE_MODEL_VERSION, 0);
	model->description = fb_string(model->root, TFLITE_MODEL_DESCRIPTION);
	subgraphs = fb_vector(model->root, TFLITE_MODEL_SUBGRAPHS, FB_OFFSET_SIZE);
	if (model->reader.damaged)
		return fb_check(&model->reader, error);
	if (version != TFLITE_SCHEMA_VERSION)
		return failure(error, -ENOTSUP,
			       "unknown .tflite schema version %u; only %d is known", version,
			       TFLITE_SCHEMA_VERSION);
	if (!subgraphs.count)
		return failure(error, -EBADMSG, "the file is damaged: it has no subgraph");

	model->subgraph_count = subgraphs.count;
	return limit_check(subgraphs.count, LIMIT_METHODS, "subgraphs", error);
}

/* A signature of a subgraph that the file lacks is ignored. */
static int read_methods(struct tflite_model *model, struct neutron_error *error)
{
	struct fb_vector signatures =
		fb_vector(model->root, TFLITE_MODEL_SIGNATURE_DEFS, FB_OFFSET_SIZE);
	int ret = limit_check(signatures.count, LIMIT_METHODS - 1, "signatures", error);

	if (ret)
		return ret;
	model->methods = calloc(signatures.count + 1, sizeof(*model->methods));
	if (!model->methods)
		return out_of_memory(error);
	model->methods[model->method_count++].signature = "";
	for (uint32_t i = 0; !ret && i < signatures.count; i++) {
		struct fb_table table = fb_table_at(signatures, i);
		struct tflite_method method = {
			.signature = fb_string(table, TFLITE_SIGNATURE_KEY),
			.subgraph = fb_u32(table, TFLITE_SIGNATURE_SUBGRAPH, 0),
		};

		while (method.first < model->method_count &&
		       model->methods[method.first].subgraph != method.subgraph)
			method.first++;
		if (!method.subgraph && !*model->methods[0].signature)
			model->methods[0] = method;
		else if (method.subgraph < model->subgraph_count)
			model->methods[model->method_count++] = method;
		ret = limit_count_name(&model->total.name_bytes, method.signature, error);
	}
	return ret ?: fb_check(&model->reader, error);
}

static int count_tensor_names(const struct tflite_model *model, struct fb_vector ids,
			      uint64_t *total, struct neutron_error *error)
{
	int ret = 0;

	for (uint32_t i = 0; !ret && i < ids.count; i++)
		if (fb_i32_at(ids, i) != TFLITE_OMITTED_TENSOR)
			ret = limit_count_name(total, model->tensors[fb_i32_at(ids, i)].name,
					       error);
	return ret;
}

static int check_names(struct tflite_model *model, struct neutron_error *error)
{
	uint64_t *total = &model->total.name_bytes;
	int ret = count_tensor_names(model, model->inputs, total, error);

	ret = ret ?: count_tensor_names(model, model->outputs, total, error);
	for (uint32_t i = 0; !ret && i < model->tensor_count; i++)
		ret = limit_count_name(total, model->tensors[i].name, error);
	for (uint32_t i = 0; !ret && i < model->operator_count; i++) {
		const struct tflite_operator *op = &model->operators[i];

		ret = limit_count_name(total, model->name, error);
		ret = ret ?: limit_count_name(total, op->custom_code, error);
		ret = ret ?: count_tensor_names(model, op->inputs, total, error);
		ret = ret ?: count_tensor_names(model, op->outputs, total, error);
	}
	return ret;
}

static int read_interface(struct tflite_model *model, struct neutron_error *error)
{
	int ret;

	model->inputs = fb_vector(model->subgraph, TFLITE_SUBGRAPH_INPUTS, sizeof(int32_t));
	model->outputs = fb_vector(model->subgraph, TFLITE_SUBGRAPH_OUTPUTS, sizeof(int32_t));
	ret = fb_check(&model->reader, error);
	if (!ret)
		ret = limit_check((uint64_t)model->inputs.count + model->outputs.count,
				  LIMIT_TENSORS, "inputs and outputs", error);
	model->total.operands += model->inputs.count + model->outputs.count;
	ret = ret ?: limit_check(model->total.operands, LIMIT_OPERANDS, "or more operands", error);
	ret = ret ?: fb_check_indices(model->inputs, 0, model->tensor_count, "tensor", error);
	return ret ?: fb_check_indices(model->outputs, 0, model->tensor_count, "tensor", error);
}

static void forget_subgraph(struct tflite_model *model)
{
	free(model->tensors);
	free(model->operators);
	model->tensors = NULL;
	model->operators = NULL;
	model->tensor_count = 0;
	model->operator_count = 0;
}

int tflite_read_subgraph(struct tflite_model *model, uint32_t index, struct neutron_error *error)
{
	int ret;

	if (index == model->subgraph_index && model->operators)
		return 0;
	forget_subgraph(model);
	model->subgraph_index = index;
	model->subgraph =
		fb_table_at(fb_vector(model->root, TFLITE_MODEL_SUBGRAPHS, FB_OFFSET_SIZE), index);
	model->name = fb_string(model->subgraph, TFLITE_SUBGRAPH_NAME);
	ret = read_tensors(model, error);
	ret = ret ?: read_interface(model, error);
	ret = ret ?: read_operators(model, error);
	ret = ret ?: check_names(model, error);
	if (ret)
		forget_subgraph(model);
	return ret && index ? failure_in(error, ret, "subgraph %u", index) : ret;
}

int tflite_rewind(struct tflite_model *model, struct neutron_error *error)
{
	if (!model->subgraph_index && model->operators)
		return 0;
	memset(&model->total, 0, sizeof(model->total));
	return tflite_read_subgraph(model, 0, error);
}

int tflite_read(struct neutron_blob file, struct tflite_model **model, struct neutron_error *error)
{
	struct tflite_model *created;
	int ret;

	if (!fb_has_identifier(file, TFLITE_IDENTIFIER))
		return failure(error, -EBADMSG, "not a .tflite model: it lacks the identifier %s",
			       TFLITE_IDENTIFIER);
	created = calloc(1, sizeof(*created));
	if (!created)
		return out_of_memory(error);

	ret = read_root(created, file, error);
	ret = ret ?: read_methods(created, error);
	ret = ret ?: tflite_read_subgraph(created, 0, error);
	if (ret) {
		tflite_free(created);
		return ret;
	}
	*model = created;
	return 0;
}

void tflite_free(struct tflite_model *model)
{
	if (!model)
		return;
	forget_subgraph(model);
	free(model->methods);
	free(model);
}

const char *tflite_operator_name(const struct tflite_operator *op)
{
	if (op->builtin_code == TFLITE_BUILTIN_CUSTOM && *op->custom_code)
		return op->custom_code;
	return tflite_builtin_name(op->builtin_code) ?: "UNKNOWN";
}

bool tflite_is_neutron_graph(const struct tflite_operator *op)
{
	return op->builtin_code == TFLITE_BUILTIN_CUSTOM &&
	       !strcmp(op->custom_code, TFLITE_NEUTRON_GRAPH);
}
