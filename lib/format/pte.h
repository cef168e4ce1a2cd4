/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_PTE_H
#define FORMAT_PTE_H

#include "format/flatbuffer.h"
#include "format/shape.h"

#define PTE_IDENTIFIER "ET12"
#define PTE_EXTENDED_HEADER_MAGIC "eh00"
#define PTE_NEUTRON_BACKEND "NeutronBackend"

/* Field ids. */
enum {
	PTE_PROGRAM_VERSION,
	PTE_PROGRAM_EXECUTION_PLAN,
	PTE_PROGRAM_CONSTANT_BUFFER,
	PTE_PROGRAM_BACKEND_DELEGATE_DATA,
	PTE_PROGRAM_SEGMENTS,
	PTE_PROGRAM_CONSTANT_SEGMENT,
	PTE_PROGRAM_MUTABLE_DATA_SEGMENTS,
	PTE_PROGRAM_NAMED_DATA,
};

enum {
	PTE_PLAN_NAME,
	PTE_PLAN_CONTAINER_META_TYPE,
	PTE_PLAN_VALUES,
	PTE_PLAN_INPUTS,
	PTE_PLAN_OUTPUTS,
	PTE_PLAN_CHAINS,
	PTE_PLAN_OPERATORS,
	PTE_PLAN_DELEGATES,
	PTE_PLAN_NON_CONST_BUFFER_SIZES,
};

enum {
	PTE_TENSOR_SCALAR_TYPE,
	PTE_TENSOR_STORAGE_OFFSET,
	PTE_TENSOR_SIZES,
	PTE_TENSOR_DIM_ORDER,
	PTE_TENSOR_REQUIRES_GRAD,
	PTE_TENSOR_DATA_BUFFER_IDX,
	PTE_TENSOR_ALLOCATION_INFO,
	PTE_TENSOR_LAYOUT,
	PTE_TENSOR_SHAPE_DYNAMISM,
	PTE_TENSOR_EXTRA_TENSOR_INFO,
};

enum {
	PTE_ALLOCATION_MEMORY_ID,
	PTE_ALLOCATION_OFFSET_LOW,
	PTE_ALLOCATION_OFFSET_HIGH
};
enum {
	PTE_EXTRA_MUTABLE_SEGMENT,
	PTE_EXTRA_NAME,
	PTE_EXTRA_LOCATION
};
enum {
	PTE_DELEGATE_ID,
	PTE_DELEGATE_PROCESSED,
	PTE_DELEGATE_COMPILE_SPECS
};
enum {
	PTE_PROCESSED_LOCATION,
	PTE_PROCESSED_INDEX
};
enum {
	PTE_SPEC_KEY,
	PTE_SPEC_VALUE
};
enum {
	PTE_SEGMENT_OFFSET,
	PTE_SEGMENT_SIZE
};
enum {
	PTE_SUBSEGMENT_INDEX,
	PTE_SUBSEGMENT_OFFSETS
};
enum {
	PTE_CHAIN_INPUTS,
	PTE_CHAIN_OUTPUTS,
	PTE_CHAIN_INSTRUCTIONS
};
enum {
	PTE_CALL_INDEX,
	PTE_CALL_ARGS,
	PTE_CALL_SCRATCH /* of a delegate call */
};
enum {
	PTE_SCRATCH_ALLOCATION,
	PTE_SCRATCH_SIZE
};
enum {
	PTE_OPERATOR_NAME,
	PTE_OPERATOR_OVERLOAD
};
/* An EValue or an Instruction. */
enum {
	PTE_UNION_TYPE,
	PTE_UNION_TABLE
};
/* The one field of a scalar, a list, a constant buffer or inline delegate data. */
enum {
	PTE_CONTENT
};

enum pte_location {
	PTE_LOCATION_INLINE,
	PTE_LOCATION_SEGMENT
};

enum pte_value_type {
	PTE_VALUE_NULL = 1,
	PTE_VALUE_INT,
	PTE_VALUE_BOOL,
	PTE_VALUE_DOUBLE,
	PTE_VALUE_TENSOR,
	PTE_VALUE_STRING,
	PTE_VALUE_INT_LIST,
	PTE_VALUE_DOUBLE_LIST,
	PTE_VALUE_BOOL_LIST,
	PTE_VALUE_TENSOR_LIST,
	PTE_VALUE_OPTIONAL_TENSOR_LIST,
};

enum pte_instruction_type {
	PTE_KERNEL_CALL = 1,
	PTE_DELEGATE_CALL,
	PTE_MOVE_CALL,
	PTE_JUMP_FALSE_CALL,
	PTE_FREE_CALL,
};

struct pte_value {
	enum pte_value_type type; /* as in the file, so possibly none of the above */
	struct fb_table table;
};

struct pte_tensor {
	struct fb_table table;
	enum neutron_type type;
	struct shape shape;
	uint8_t dim_order[NEUTRON_MAX_RANK]; /* a permutation */
	size_t bytes;
	bool dynamic;
	uint32_t data_buffer_index; /* 0: no stored data */
	bool planned;
	uint32_t memory_id;
	uint64_t memory_offset;
};

struct pte_delegate {
	struct fb_table table;
	const char *id;
	enum pte_location location;
	uint32_t data_index;
	struct neutron_blob data;
	struct fb_vector compile_specs;
};

struct pte_instruction {
	enum pte_instruction_type type;
	struct fb_table table;
	/* For kernel and delegate calls only: */
	uint32_t index; /* valid in the method's operators or delegates */
	struct fb_vector args; /* i32: a valid value index */
};

struct pte_method {
	struct fb_table table;
	const char *name;
	struct fb_vector values;
	struct fb_vector inputs; /* i32: a valid value index */
	struct fb_vector outputs; /* likewise */
	struct fb_vector operators;
	uint32_t chain_count;
	uint32_t delegate_count;
	struct pte_delegate *delegates;
	uint32_t instruction_count; /* of all chains, in order */
	struct pte_instruction *instructions;
};

/* It points into the file. */
struct pte_program {
	struct fb_reader reader;
	struct neutron_blob file;
	struct fb_table root;
	uint64_t segment_base; /* 0 without an extended header */
	uint32_t method_count;
	struct pte_method *methods;
};

int pte_read(struct neutron_blob file, struct pte_program **program, struct neutron_error *error);
void pte_free(struct pte_program *program);

int pte_segment(const struct pte_program *program, uint32_t index, struct neutron_blob *data,
		struct neutron_error *error);

/* A bad index damages the reader, as in format/flatbuffer.h. */
struct pte_value pte_value(const struct pte_method *method, size_t index);

/* Fails if value @index is not a tensor. */
int pte_tensor(const struct pte_method *method, size_t index, struct pte_tensor *tensor,
	       struct neutron_error *error);

/* Such as "aten::add.out", cut to fit. */
void pte_operator_name(const struct pte_method *method, uint32_t index, char *name, size_t size);

/* -ENOEXEC, saying so, for a program that was not quantised. */
int pte_refuse_float(const struct pte_program *program, struct neutron_error *error);

bool pte_calls_neutron(const struct pte_method *method, const struct pte_instruction *call);

/* The value of a compile spec, which has no terminator. */
bool pte_compile_spec(const struct pte_delegate *delegate, const char *key,
		      struct neutron_blob *value);

enum neutron_type pte_type_from_code(int64_t code);

/* -ENOEXEC, saying whose it is, for a program that other backends run and Neutron does not. */
int pte_refuse_foreign(const struct pte_program *program, struct neutron_error *error);

#endif
