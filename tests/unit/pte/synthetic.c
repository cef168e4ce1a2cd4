// SPDX-License-Identifier: MIT
#include "synthetic.h"

#include <stdlib.h>

#include "base/util.h"

#define MAX_ARGUMENTS 16

static builder_ref indices(struct synthetic *program, const int32_t *items, size_t count)
{
	return builder_vector(&program->builder, items, count, sizeof(*items));
}

static int32_t add_union(struct synthetic *program, struct builder_list *list, uint8_t type,
			 const struct builder_fields *content)
{
	struct builder_fields fields = { 0 };

	fields_set(&fields, PTE_UNION_TYPE, 1, type);
	fields_set_ref(&fields, PTE_UNION_TABLE, builder_table(&program->builder, content));
	return (int32_t)builder_list_add(&program->builder, list, &fields);
}

static int32_t add_scalar(struct synthetic *program, enum pte_value_type type, const void *bits)
{
	struct builder_fields content = { 0 };
	uint64_t value;

	if (bits) {
		memcpy(&value, bits, sizeof(value));
		fields_set(&content, PTE_CONTENT, sizeof(value), value);
	}
	return add_union(program, &program->values, type, &content);
}

int32_t synthetic_int(struct synthetic *program, int64_t number)
{
	return add_scalar(program, PTE_VALUE_INT, &number);
}

int32_t synthetic_real(struct synthetic *program, double number)
{
	return add_scalar(program, PTE_VALUE_DOUBLE, &number);
}

int32_t synthetic_list(struct synthetic *program, enum pte_value_type type, builder_ref content)
{
	struct builder_fields fields = { 0 };

	fields_set_ref(&fields, PTE_CONTENT, content);
	return add_union(program, &program->values, type, &fields);
}

int32_t synthetic_ints(struct synthetic *program, const int32_t *numbers, size_t count)
{
	int64_t items[IR_MAX_RANK];

	for (size_t i = 0; i < count; i++)
		items[i] = synthetic_int(program, numbers[i]);
	return synthetic_list(program, PTE_VALUE_INT_LIST,
			      builder_vector(&program->builder, items, count, sizeof(*items)));
}

int32_t synthetic_none(struct synthetic *program)
{
	return add_scalar(program, PTE_VALUE_NULL, NULL);
}

static builder_ref allocation(struct synthetic *program, uint32_t arena, uint64_t offset)
{
	struct builder_fields fields = { 0 };

	fields_set(&fields, PTE_ALLOCATION_MEMORY_ID, 4, arena);
	fields_set(&fields, PTE_ALLOCATION_OFFSET_LOW, 4, offset);
	return builder_table(&program->builder, &fields);
}

void synthetic_set_shape(struct synthetic *program, const int32_t *shape, size_t rank)
{
	memcpy(program->shape, shape, rank * sizeof(*shape));
	program->rank = rank;
}

int32_t synthetic_describe(struct synthetic *program, struct synthetic_tensor tensor)
{
	static const uint8_t contiguous[IR_MAX_RANK] = { 0, 1, 2, 3, 4, 5, 6, 7 };
	struct builder_fields fields = { 0 };
	uint64_t bytes = sizeof(float);

	if (!program->rank)
		synthetic_set_shape(program, VALUES(1, SYNTHETIC_CHANNELS, 4, 4));
	for (size_t i = 0; i < program->rank; i++)
		bytes *= program->shape[i];
	fields_set(&fields, PTE_TENSOR_SCALAR_TYPE, 1, tensor.type);
	fields_set_ref(&fields, PTE_TENSOR_SIZES, indices(program, program->shape, program->rank));
	fields_set_ref(&fields, PTE_TENSOR_DIM_ORDER,
		       builder_vector(&program->builder, tensor.dim_order ?: contiguous,
				      program->rank, 1));
	fields_set(&fields, PTE_TENSOR_DATA_BUFFER_IDX, 4, tensor.buffer);
	if (tensor.arena) {
		fields_set_ref(&fields, PTE_TENSOR_ALLOCATION_INFO,
			       allocation(program, tensor.arena, tensor.offset));
		program->arena_bytes = MAX(program->arena_bytes, tensor.offset + bytes);
	}
	return add_union(program, &program->values, PTE_VALUE_TENSOR, &fields);
}

uint32_t synthetic_buffer(struct synthetic *program, builder_ref bytes)
{
	struct builder_fields buffer = { 0 };

	/* Index 0 stands for no data. */
	if (!program->constants.count)
		builder_list_add(&program->builder, &program->constants, &buffer);
	fields_set_ref(&buffer, PTE_CONTENT, bytes);
	return builder_list_add(&program->builder, &program->constants, &buffer);
}

int32_t synthetic_constant(struct synthetic *program, const int8_t *data, size_t size)
{
	uint32_t buffer =
		synthetic_buffer(program, builder_bytes(&program->builder, data, size, 16));

	return synthetic_describe(
		program, (struct synthetic_tensor){ .type = SYNTHETIC_INT8, .buffer = buffer });
}

int32_t synthetic_tensor_at(struct synthetic *program, enum synthetic_type type, uint64_t offset)
{
	return synthetic_describe(
		program, (struct synthetic_tensor){ .type = type, .arena = 1, .offset = offset });
}

int32_t synthetic_tensor(struct synthetic *program, enum synthetic_type type)
{
	return synthetic_tensor_at(program, type, program->arena_bytes);
}

void synthetic_instruction(struct synthetic *program, enum pte_instruction_type type,
			   const struct builder_fields *fields)
{
	add_union(program, &program->instructions, type, fields);
	program->calls_backend |= type == PTE_DELEGATE_CALL;
}

int32_t synthetic_kernel(struct synthetic *program, const char *name, const char *overload,
			 int32_t result, const int32_t *arguments, size_t count)
{
	struct builder_fields kernel = { 0 }, call = { 0 };
	int32_t all[MAX_ARGUMENTS];

	memcpy(all, arguments, count * sizeof(*all));
	all[count] = all[count + 1] = result;
	fields_set_ref(&kernel, PTE_OPERATOR_NAME, builder_text(&program->builder, name));
	fields_set_ref(&kernel, PTE_OPERATOR_OVERLOAD, builder_text(&program->builder, overload));
	fields_set(&call, PTE_CALL_INDEX, 4,
		   builder_list_add(&program->builder, &program->operators, &kernel));
	fields_set_ref(&call, PTE_CALL_ARGS, indices(program, all, count + 2));
	synthetic_instruction(program, PTE_KERNEL_CALL, &call);
	return result;
}

builder_ref synthetic_repeat(struct synthetic *program, const struct builder_fields *table,
			     size_t count)
{
	builder_ref shared = builder_table(&program->builder, table), vector;
	builder_ref *refs = calloc(count + 1, sizeof(*refs));

	if (!refs)
		abort();
	for (size_t i = 0; i < count; i++)
		refs[i] = shared;
	vector = builder_refs(&program->builder, refs, count);
	free(refs);
	return vector;
}

void synthetic_delegate(struct synthetic *program, uint64_t scratch_bytes, const int32_t *arguments,
			size_t count)
{
	struct builder_fields call = { 0 }, scratch = { 0 };

	if (scratch_bytes) {
		fields_set_ref(&scratch, PTE_SCRATCH_ALLOCATION,
			       allocation(program, 1, program->arena_bytes));
		fields_set(&scratch, PTE_SCRATCH_SIZE, 8, scratch_bytes);
		fields_set_ref(&call, PTE_CALL_SCRATCH, synthetic_repeat(program, &scratch, 1));
		program->arena_bytes += scratch_bytes;
	}
	fields_set_ref(&call, PTE_CALL_ARGS, indices(program, arguments, count));
	synthetic_instruction(program, PTE_DELEGATE_CALL, &call);
}

static int32_t convert(struct synthetic *program, const char *name, int32_t x, double scale,
		       int32_t result)
{
	int32_t arguments[6] = { x };

	arguments[1] = synthetic_real(program, scale);
	arguments[2] = synthetic_int(program, 0);
	arguments[3] = synthetic_int(program, INT8_MIN);
	arguments[4] = synthetic_int(program, INT8_MAX);
	arguments[5] = synthetic_int(program, SYNTHETIC_INT8);
	return synthetic_kernel(program, name, "out", result, arguments, ARRAY_SIZE(arguments));
}

int32_t synthetic_quantize(struct synthetic *program, int32_t x)
{
	return convert(program, "quantized_decomposed::quantize_per_tensor", x, SYNTHETIC_SCALE,
		       synthetic_tensor(program, SYNTHETIC_INT8));
}

int32_t synthetic_dequantize(struct synthetic *program, int32_t x, double scale)
{
	return convert(program, "quantized_decomposed::dequantize_per_tensor", x, scale,
		       synthetic_tensor(program, SYNTHETIC_FLOAT));
}

int32_t synthetic_unary(struct synthetic *program, const char *name, int32_t x)
{
	return synthetic_kernel(program, name, "out", synthetic_tensor(program, SYNTHETIC_FLOAT),
				&x, 1);
}

int32_t synthetic_add(struct synthetic *program, int32_t x, int32_t y)
{
	int32_t alpha = synthetic_int(program, 1);

	return synthetic_kernel(program, "aten::add", "out",
				synthetic_tensor(program, SYNTHETIC_FLOAT), VALUES(x, y, alpha));
}

int32_t synthetic_abs(struct synthetic *program, int32_t x)
{
	x = synthetic_dequantize(program, x, SYNTHETIC_SCALE);
	return synthetic_quantize(program, synthetic_unary(program, "aten::abs", x));
}

static int32_t add_weights(struct synthetic *program)
{
	int8_t data[SYNTHETIC_CHANNELS * SYNTHETIC_CHANNELS];
	size_t rank = program->rank;
	int32_t shape[IR_MAX_RANK], weights;

	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = (int8_t)(i * 37 + MAX(program->constants.count, 1));
	memcpy(shape, program->shape, sizeof(shape));
	synthetic_set_shape(program, VALUES(SYNTHETIC_CHANNELS, SYNTHETIC_CHANNELS, 1, 1));
	weights = synthetic_constant(program, data, sizeof(data));
	weights = synthetic_dequantize(program, weights, 1.0 / 256);
	synthetic_set_shape(program, shape, rank);
	return weights;
}

int32_t synthetic_convolution(struct synthetic *program, int32_t x)
{
	int32_t weights = add_weights(program), none = synthetic_none(program);
	int32_t ones = synthetic_ints(program, VALUES(1, 1));
	int32_t zeros = synthetic_ints(program, VALUES(0, 0));
	int32_t transposed = add_scalar(program, PTE_VALUE_BOOL, NULL);
	int32_t groups = synthetic_int(program, 1);

	return synthetic_kernel(
		program, "aten::convolution", "out", synthetic_tensor(program, SYNTHETIC_FLOAT),
		VALUES(x, weights, none, ones, zeros, ones, transposed, zeros, groups));
}

static void set_default(struct builder_fields *fields, unsigned int id, builder_ref ref)
{
	if (!fields->sizes[id])
		fields_set_ref(fields, id, ref);
}

static void add_backend(struct synthetic *program)
{
	struct builder_fields processed = { 0 }, data = { 0 };
	struct builder *builder = &program->builder;

	set_default(&program->delegate, PTE_DELEGATE_ID, builder_text(builder, SYNTHETIC_BACKEND));
	set_default(&program->delegate, PTE_DELEGATE_PROCESSED, builder_table(builder, &processed));
	set_default(&program->plan, PTE_PLAN_DELEGATES,
		    synthetic_repeat(program, &program->delegate, 1));
	fields_set_ref(&data, PTE_CONTENT, builder_text(builder, "inline data"));
	set_default(&program->root, PTE_PROGRAM_BACKEND_DELEGATE_DATA,
		    synthetic_repeat(program, &data, 1));
}

void synthetic_end_method(struct synthetic *program, const char *name, const int32_t *inputs,
			  size_t input_count, const int32_t *outputs, size_t output_count)
{
	uint64_t arenas[] = { 0, program->arena_bytes, program->arena_bytes };
	struct builder_fields *plan = &program->plan;
	struct builder *builder = &program->builder;

	set_default(&program->chain, PTE_CHAIN_INSTRUCTIONS,
		    builder_list_end(builder, &program->instructions));
	set_default(plan, PTE_PLAN_NAME, builder_text(builder, name));
	set_default(plan, PTE_PLAN_VALUES, builder_list_end(builder, &program->values));
	set_default(plan, PTE_PLAN_INPUTS, indices(program, inputs, input_count));
	set_default(plan, PTE_PLAN_OUTPUTS, indices(program, outputs, output_count));
	set_default(plan, PTE_PLAN_CHAINS, synthetic_repeat(program, &program->chain, 1));
	set_default(plan, PTE_PLAN_OPERATORS, builder_list_end(builder, &program->operators));
	set_default(plan, PTE_PLAN_NON_CONST_BUFFER_SIZES,
		    builder_vector(builder, arenas, ARRAY_SIZE(arenas), sizeof(*arenas)));
	if (program->calls_backend)
		add_backend(program);
	builder_list_add(builder, &program->methods, plan);

	*program = (struct synthetic){
		.builder = program->builder,
		.methods = program->methods,
		.constants = program->constants,
		.root = program->root,
	};
}

void *synthetic_file(struct synthetic *program, size_t *size)
{
	struct builder_fields *root = &program->root;
	struct builder *builder = &program->builder;
	void *file = NULL;

	set_default(root, PTE_PROGRAM_EXECUTION_PLAN, builder_list_end(builder, &program->methods));
	set_default(root, PTE_PROGRAM_CONSTANT_BUFFER,
		    builder_list_end(builder, &program->constants));
	builder_finish(builder, builder_table(builder, root), PTE_IDENTIFIER, NULL, 0, &file, size,
		       NULL);
	return file;
}

void *synthetic_finish(struct synthetic *program, const int32_t *inputs, size_t input_count,
		       const int32_t *outputs, size_t output_count, size_t *size)
{
	synthetic_end_method(program, "forward", inputs, input_count, outputs, output_count);
	return synthetic_file(program, size);
}
