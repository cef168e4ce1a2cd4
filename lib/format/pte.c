// SPDX-License-Identifier: MIT
#include "format/pte.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "format/limits.h"

#define PROGRAM_VERSION 0

/* The extended header's fields, as offsets in the file. */
enum {
	EXTENDED_MAGIC = 8,
	EXTENDED_LENGTH = 12,
	EXTENDED_PROGRAM_SIZE = 16,
	EXTENDED_SEGMENT_BASE = 24,
	EXTENDED_MIN_END = 32,
};

/* What the methods read so far have claimed together. */
struct totals {
	uint64_t values;
	uint64_t delegates;
	uint64_t chains;
	uint64_t instructions;
	uint64_t operands;
	uint64_t name_bytes;
};

static const enum neutron_type types[] = {
	[0] = NEUTRON_TYPE_UINT8,   [1] = NEUTRON_TYPE_INT8,	[2] = NEUTRON_TYPE_INT16,
	[3] = NEUTRON_TYPE_INT32,   [4] = NEUTRON_TYPE_INT64,	[5] = NEUTRON_TYPE_FLOAT16,
	[6] = NEUTRON_TYPE_FLOAT32, [7] = NEUTRON_TYPE_FLOAT64, [11] = NEUTRON_TYPE_BOOL,
	[27] = NEUTRON_TYPE_UINT16,
};

enum neutron_type pte_type_from_code(int64_t code)
{
	return type_from_code(types, ARRAY_SIZE(types), code);
}

bool pte_calls_neutron(const struct pte_method *method, const struct pte_instruction *call)
{
	return call->type == PTE_DELEGATE_CALL &&
	       !strcmp(method->delegates[call->index].id, PTE_NEUTRON_BACKEND);
}

int pte_segment(const struct pte_program *program, uint32_t index, struct neutron_blob *data,
		struct neutron_error *error)
{
	struct fb_vector segments = fb_vector(program->root, PTE_PROGRAM_SEGMENTS, FB_OFFSET_SIZE);
	struct fb_table segment = fb_table_at(segments, index);
	uint64_t offset = fb_u64(segment, PTE_SEGMENT_OFFSET, 0);
	uint64_t size = fb_u64(segment, PTE_SEGMENT_SIZE, 0);
	uint64_t base = program->segment_base;
	uint64_t room = base && base <= program->file.size ? program->file.size - base : 0;

	*data = (struct neutron_blob){ 0 };
	if (program->reader.damaged || !size)
		return fb_check(&program->reader, error);
	if (offset > room || size > room - offset)
		return failure(
			error, -EBADMSG,
			"the file is truncated or damaged: segment %u is not within its %zu bytes",
			index, program->file.size);
	*data = (struct neutron_blob){ program->file.data + base + offset, size };
	return 0;
}

struct pte_value pte_value(const struct pte_method *method, size_t index)
{
	struct fb_table value = fb_table_at(method->values, index);

	return (struct pte_value){ fb_u8(value, PTE_UNION_TYPE, 0),
				   fb_table(value, PTE_UNION_TABLE) };
}

static bool read_dim_order(struct fb_vector order, struct pte_tensor *tensor)
{
	unsigned int seen = 0;

	if (order.count && order.count != tensor->shape.rank)
		return false;
	for (uint32_t i = 0; i < tensor->shape.rank; i++) {
		uint32_t dimension = order.count ? fb_u8_at(order, i) : i;

		if (dimension >= tensor->shape.rank || seen & 1u << dimension)
			return false;
		seen |= 1u << dimension;
		tensor->dim_order[i] = dimension;
	}
	return true;
}

int pte_tensor(const struct pte_method *method, size_t index, struct pte_tensor *tensor,
	       struct neutron_error *error)
{
	struct pte_value value = pte_value(method, index);
	struct fb_table table = value.table, allocation;
	struct fb_vector sizes, order;
	int ret;

	if (method->values.reader->damaged)
		return fb_check(method->values.reader, error);
	if (value.type != PTE_VALUE_TENSOR)
		return failure(error, -EBADMSG, "value %zu is not a tensor", index);

	allocation = fb_table(table, PTE_TENSOR_ALLOCATION_INFO);
	sizes = fb_vector(table, PTE_TENSOR_SIZES, sizeof(int32_t));
	order = fb_vector(table, PTE_TENSOR_DIM_ORDER, sizeof(uint8_t));
	*tensor = (struct pte_tensor){
		.table = table,
		.type = pte_type_from_code(fb_i8(table, PTE_TENSOR_SCALAR_TYPE, 0)),
		.dynamic = fb_i8(table, PTE_TENSOR_SHAPE_DYNAMISM, 0) != 0,
		.data_buffer_index = fb_u32(table, PTE_TENSOR_DATA_BUFFER_IDX, 0),
		.planned = allocation.position != 0,
		.memory_id = fb_u32(allocation, PTE_ALLOCATION_MEMORY_ID, 0),
		.memory_offset = (uint64_t)fb_u32(allocation, PTE_ALLOCATION_OFFSET_HIGH, 0) << 32 |
				 fb_u32(allocation, PTE_ALLOCATION_OFFSET_LOW, 0),
	};
	ret = fb_check(table.reader, error);
	ret = ret ?: shape_read(sizes, tensor->type, &tensor->shape, &tensor->bytes, error);
	if (!ret && !read_dim_order(order, tensor))
		ret = failure(error, -EBADMSG,
			      "its dim order is not a permutation of its dimensions");
	return ret ? failure_in(error, ret, "tensor %zu", index) : 0;
}

void pte_operator_name(const struct pte_method *method, uint32_t index, char *name, size_t size)
{
	struct fb_table op = fb_table_at(method->operators, index);
	const char *overload = fb_string(op, PTE_OPERATOR_OVERLOAD);
	/* The precision keeps a huge name from being scanned to its end. */
	int most = (int)MIN(size, INT32_MAX);

	snprintf(name, size, "%.*s%s%.*s", most, fb_string(op, PTE_OPERATOR_NAME),
		 *overload ? "." : "", most, overload);
}

bool pte_compile_spec(const struct pte_delegate *delegate, const char *key,
		      struct neutron_blob *value)
{
	for (uint32_t i = 0; i < delegate->compile_specs.count; i++) {
		struct fb_table spec = fb_table_at(delegate->compile_specs, i);

		if (!strcmp(fb_string(spec, PTE_SPEC_KEY), key)) {
			*value = fb_bytes(spec, PTE_SPEC_VALUE);
			return true;
		}
	}
	return false;
}

static int read_delegate(const struct pte_program *program, struct fb_table table,
			 struct pte_delegate *delegate, struct neutron_error *error)
{
	struct fb_table processed = fb_table(table, PTE_DELEGATE_PROCESSED);
	struct fb_vector inline_data =
		fb_vector(program->root, PTE_PROGRAM_BACKEND_DELEGATE_DATA, FB_OFFSET_SIZE);
	int ret;

	*delegate = (struct pte_delegate){
		.table = table,
		.id = fb_string(table, PTE_DELEGATE_ID),
		.location = fb_u8(processed, PTE_PROCESSED_LOCATION, PTE_LOCATION_INLINE),
		.data_index = fb_u32(processed, PTE_PROCESSED_INDEX, 0),
		.compile_specs = fb_vector(table, PTE_DELEGATE_COMPILE_SPECS, FB_OFFSET_SIZE),
	};
	ret = limit_check(delegate->compile_specs.count, LIMIT_COMPILE_SPECS, "compile specs",
			  error);
	if (ret)
		return ret;
	if (delegate->location == PTE_LOCATION_SEGMENT)
		return pte_segment(program, delegate->data_index, &delegate->data, error);
	if (delegate->location != PTE_LOCATION_INLINE)
		return failure(error, -ENOTSUP, "unknown data location %u", delegate->location);
	delegate->data = fb_bytes(fb_table_at(inline_data, delegate->data_index), PTE_CONTENT);
	return fb_check(&program->reader, error);
}

static int read_delegates(const struct pte_program *program, struct pte_method *method,
			  struct totals *totals, struct neutron_error *error)
{
	struct fb_vector tables = fb_vector(method->table, PTE_PLAN_DELEGATES, FB_OFFSET_SIZE);
	int ret = limit_check(totals->delegates += tables.count, LIMIT_GRAPHS, "delegates", error);

	if (ret)
		return ret;
	method->delegates = calloc(tables.count + 1, sizeof(*method->delegates));
	if (!method->delegates)
		return out_of_memory(error);
	method->delegate_count = tables.count;

	for (uint32_t i = 0; i < tables.count; i++) {
		ret = read_delegate(program, fb_table_at(tables, i), &method->delegates[i], error);
		if (ret)
			return failure_in(error, ret, "delegate %u", i);
	}
	return 0;
}

static int read_instruction(const struct pte_method *method, struct fb_table table,
			    struct pte_instruction *instruction, struct totals *totals,
			    struct neutron_error *error)
{
	uint32_t callees;
	int ret;

	instruction->type = fb_u8(table, PTE_UNION_TYPE, 0);
	instruction->table = fb_table(table, PTE_UNION_TABLE);
	if (table.reader->damaged)
		return fb_check(table.reader, error);
	if (instruction->type < PTE_KERNEL_CALL || instruction->type > PTE_FREE_CALL)
		return failure(error, -ENOTSUP, "unknown instruction type %u", instruction->type);
	if (instruction->type > PTE_DELEGATE_CALL)
		return 0;

	instruction->index = fb_u32(instruction->table, PTE_CALL_INDEX, 0);
	instruction->args = fb_vector(instruction->table, PTE_CALL_ARGS, sizeof(int32_t));
	callees = instruction->type == PTE_KERNEL_CALL ? method->operators.count :
							 method->delegate_count;
	if (instruction->index >= callees)
		return failure(error, -EBADMSG, "the file is damaged: it calls %s %u of %u",
			       instruction->type == PTE_KERNEL_CALL ? "operator" : "delegate",
			       instruction->index, callees);
	ret = limit_check(totals->operands += instruction->args.count, LIMIT_OPERANDS,
			  "or more operands", error);
	return ret ?: fb_check_indices(instruction->args, 0, method->values.count, "value", error);
}

static struct fb_vector chain_instructions(struct fb_vector chains, uint32_t index)
{
	return fb_vector(fb_table_at(chains, index), PTE_CHAIN_INSTRUCTIONS, FB_OFFSET_SIZE);
}

static int read_instructions(struct pte_method *method, struct totals *totals,
			     struct neutron_error *error)
{
	struct fb_vector chains = fb_vector(method->table, PTE_PLAN_CHAINS, FB_OFFSET_SIZE);
	int ret = limit_check(totals->chains += chains.count, LIMIT_OPERATORS, "chains", error);
	uint64_t count = 0;

	for (uint32_t i = 0; !ret && i < chains.count; i++)
		count += chain_instructions(chains, i).count;
	if (!ret)
		ret = limit_check(totals->instructions += count, LIMIT_OPERATORS, "instructions",
				  error);
	if (ret)
		return ret;
	method->chain_count = chains.count;
	method->instructions = calloc(count + 1, sizeof(*method->instructions));
	if (!method->instructions)
		return out_of_memory(error);

	for (uint32_t i = 0; i < chains.count; i++) {
		struct fb_vector tables = chain_instructions(chains, i);

		for (uint32_t j = 0; j < tables.count && method->instruction_count < count; j++) {
			ret = read_instruction(method, fb_table_at(tables, j),
					       &method->instructions[method->instruction_count],
					       totals, error);
			if (ret)
				return failure_in(error, ret, "instruction %u",
						  method->instruction_count);
			method->instruction_count++;
		}
	}
	return 0;
}

static int count_names(const struct pte_method *method, uint64_t *total,
		       struct neutron_error *error)
{
	int ret = limit_count_name(total, method->name, error);

	for (uint32_t i = 0; !ret && i < method->instruction_count; i++) {
		const struct pte_instruction *call = &method->instructions[i];

		ret = limit_count_name(total, method->name, error);
		if (!ret && call->type == PTE_DELEGATE_CALL)
			ret = limit_count_name(total, method->delegates[call->index].id, error);
	}
	return ret;
}

static int read_method(const struct pte_program *program, struct fb_table table,
		       struct pte_method *method, struct totals *totals,
		       struct neutron_error *error)
{
	int ret;

	*method = (struct pte_method){
		.table = table,
		.name = fb_string(table, PTE_PLAN_NAME),
		.values = fb_vector(table, PTE_PLAN_VALUES, FB_OFFSET_SIZE),
		.inputs = fb_vector(table, PTE_PLAN_INPUTS, sizeof(int32_t)),
		.outputs = fb_vector(table, PTE_PLAN_OUTPUTS, sizeof(int32_t)),
		.operators = fb_vector(table, PTE_PLAN_OPERATORS, FB_OFFSET_SIZE),
	};
	totals->values += method->values.count;
	totals->operands += (uint64_t)method->inputs.count + method->outputs.count;
	ret = fb_check(&program->reader, error);
	ret = ret ?: limit_check(totals->values, LIMIT_VALUES, "values", error);
	ret = ret ?: limit_check(totals->operands, LIMIT_OPERANDS, "or more operands", error);
	ret = ret ?: limit_check(method->operators.count, LIMIT_OPERATORS, "operators", error);
	ret = ret ?: fb_check_indices(method->inputs, 0, method->values.count, "value", error);
	ret = ret ?: fb_check_indices(method->outputs, 0, method->values.count, "value", error);
	ret = ret ?: read_delegates(program, method, totals, error);
	ret = ret ?: read_instructions(method, totals, error);
	ret = ret ?: count_names(method, &totals->name_bytes, error);
	return ret ?: fb_check(&program->reader, error);
}

/* Find the segments, and the FlatBuffer's own part of the file. */
static int read_extended_header(struct pte_program *program, struct neutron_blob *flatbuffer,
				struct neutron_error *error)
{
	const uint8_t *file = program->file.data;
	uint64_t program_size;

	*flatbuffer = program->file;
	if (program->file.size < EXTENDED_LENGTH ||
	    memcmp(file + EXTENDED_MAGIC, PTE_EXTENDED_HEADER_MAGIC, sizeof(uint32_t)) != 0)
		return 0;
	if (program->file.size < EXTENDED_MIN_END ||
	    load_u32(file + EXTENDED_LENGTH) < EXTENDED_MIN_END - EXTENDED_MAGIC)
		return failure(
			error, -EBADMSG,
			"the file is truncated or damaged: its extended header is too short");

	memcpy(&program_size, file + EXTENDED_PROGRAM_SIZE, sizeof(program_size));
	memcpy(&program->segment_base, file + EXTENDED_SEGMENT_BASE, sizeof(program->segment_base));
	if (program_size > program->file.size)
		return failure(
			error, -EBADMSG,
			"the file is truncated or damaged: it has %zu bytes of a program of %llu",
			program->file.size, (unsigned long long)program_size);
	flatbuffer->size = program_size;
	return 0;
}

/* Constants are in segments too, so this notices a file that was cut short after the program. */
static int check_segments(const struct pte_program *program, struct neutron_error *error)
{
	uint32_t count = fb_vector(program->root, PTE_PROGRAM_SEGMENTS, FB_OFFSET_SIZE).count;
	int ret = limit_check(count, LIMIT_TENSORS, "segments", error);
	struct neutron_blob data;

	for (uint32_t i = 0; !ret && i < count; i++)
		ret = pte_segment(program, i, &data, error);
	return ret;
}

static int read_program(struct pte_program *program, struct neutron_error *error)
{
	struct totals totals = { 0 };
	struct neutron_blob flatbuffer;
	struct fb_vector plans;
	uint32_t version;
	int ret = read_extended_header(program, &flatbuffer, error);

	if (ret)
		return ret;
	program->root = fb_root(&program->reader, flatbuffer);
	version = fb_u32(program->root, PTE_PROGRAM_VERSION, PROGRAM_VERSION);
	plans = fb_vector(program->root, PTE_PROGRAM_EXECUTION_PLAN, FB_OFFSET_SIZE);
	ret = check_segments(program, error);
	ret = ret ?: fb_check(&program->reader, error);
	ret = ret ?: limit_check(plans.count, LIMIT_METHODS, "methods", error);
	if (ret)
		return ret;
	if (version != PROGRAM_VERSION)
		return failure(error, -ENOTSUP, "unknown .pte program version %u; only %d is known",
			       version, PROGRAM_VERSION);
	if (!plans.count)
		return failure(error, -EBADMSG, "the file is damaged: it has no method");

	program->methods = calloc(plans.count, sizeof(*program->methods));
	if (!program->methods)
		return out_of_memory(error);
	program->method_count = plans.count;
	for (uint32_t i = 0; i < plans.count; i++) {
		ret = read_method(program, fb_table_at(plans, i), &program->methods[i], &totals,
				  error);
		if (ret)
			return failure_in(error, ret, "method %u", i);
	}
	return 0;
}

int pte_read(struct neutron_blob file, struct pte_program **program, struct neutron_error *error)
{
	struct pte_program *created;
	int ret;

	if (!fb_has_identifier(file, PTE_IDENTIFIER))
		return failure(error, -EBADMSG, "not a .pte program: it lacks the identifier %s",
			       PTE_IDENTIFIER);
	created = calloc(1, sizeof(*created));
	if (!created)
		return out_of_memory(error);

	created->file = file;
	ret = read_program(created, error);
	if (ret) {
		pte_free(created);
		return ret;
	}
	*program = created;
	return 0;
}

void pte_free(struct pte_program *program)
{
	if (!program)
		return;
	for (uint32_t i = 0; i < program->method_count; i++) {
		free(program->methods[i].delegates);
		free(program->methods[i].instructions);
	}
	free(program->methods);
	free(program);
}
