/* SPDX-License-Identifier: MIT */
/* Writing a .pte that export cannot be made to write, or that is too large to keep. */
#ifndef PTE_SYNTHETIC_H
#define PTE_SYNTHETIC_H

#include <stdbool.h>

#include "compiler/builder.h"
#include "ir/ir.h"
#include "format/pte.h"

#define SYNTHETIC_CHANNELS 8
/* Of an activation of the usual shape, 1 x 8 x 4 x 4. */
#define SYNTHETIC_ELEMENTS 128
#define SYNTHETIC_BACKEND "OtherBackend"

/* For a function that takes a list and its length. */
#define VALUES(...) (int32_t[]){ __VA_ARGS__ }, sizeof((int32_t[]){ __VA_ARGS__ }) / sizeof(int32_t)

enum synthetic_type {
	SYNTHETIC_INT8 = 1,
	SYNTHETIC_FLOAT = 6,
	SYNTHETIC_BOOL = 11,
};

/* Zero-initialise it. The functions return the index of a new value of the current method. */
struct synthetic {
	struct builder builder;
	struct builder_list methods, values, instructions, operators, constants;
	uint64_t arena_bytes; /* of each of the two arenas */
	int32_t shape[IR_MAX_RANK];
	size_t rank; /* 0 for the usual shape */
	bool calls_backend;
	/* Fields that a test adds to these tables, or puts in place of the usual ones. */
	struct builder_fields root, plan, chain, delegate;
};

struct synthetic_tensor {
	uint8_t type; /* the schema's ScalarType */
	uint32_t buffer; /* of a constant */
	uint32_t arena; /* 0 if it is not planned */
	uint64_t offset;
	const uint8_t *dim_order; /* NULL for contiguous */
};

/* For the tensors that follow. */
void synthetic_set_shape(struct synthetic *program, const int32_t *shape, size_t rank);

/* An activation at an address of its own, or at @offset. */
int32_t synthetic_tensor(struct synthetic *program, enum synthetic_type type);
int32_t synthetic_tensor_at(struct synthetic *program, enum synthetic_type type, uint64_t offset);
int32_t synthetic_describe(struct synthetic *program, struct synthetic_tensor tensor);
int32_t synthetic_real(struct synthetic *program, double number);
int32_t synthetic_int(struct synthetic *program, int64_t number);
int32_t synthetic_ints(struct synthetic *program, const int32_t *numbers, size_t count);
int32_t synthetic_none(struct synthetic *program);
/* A list or a string, whose one field is @content. */
int32_t synthetic_list(struct synthetic *program, enum pte_value_type type, builder_ref content);
/* Returns the index of a new constant buffer. */
uint32_t synthetic_buffer(struct synthetic *program, builder_ref bytes);
/* An int8 constant. */
int32_t synthetic_constant(struct synthetic *program, const int8_t *data, size_t size);

/* A kernel with these arguments and then the out argument @result, which it returns. */
int32_t synthetic_kernel(struct synthetic *program, const char *name, const char *overload,
			 int32_t result, const int32_t *arguments, size_t count);
void synthetic_delegate(struct synthetic *program, uint64_t scratch_bytes, const int32_t *arguments,
			size_t count);

void synthetic_instruction(struct synthetic *program, enum pte_instruction_type type,
			   const struct builder_fields *fields);
/* A vector that lists one table @count times. */
builder_ref synthetic_repeat(struct synthetic *program, const struct builder_fields *table,
			     size_t count);

/* Each of these has a float result, except for quantize. */
int32_t synthetic_quantize(struct synthetic *program, int32_t x);
int32_t synthetic_dequantize(struct synthetic *program, int32_t x, double scale);
int32_t synthetic_unary(struct synthetic *program, const char *name, int32_t x);
int32_t synthetic_add(struct synthetic *program, int32_t x, int32_t y);
int32_t synthetic_convolution(struct synthetic *program, int32_t x);

/* From int8 to int8, as a cluster. */
int32_t synthetic_abs(struct synthetic *program, int32_t x);

#define SYNTHETIC_SCALE 0.03125

/* What follows belongs to another method. */
void synthetic_end_method(struct synthetic *program, const char *name, const int32_t *inputs,
			  size_t input_count, const int32_t *outputs, size_t output_count);
/* The file, for the caller to free; NULL when out of memory. */
void *synthetic_file(struct synthetic *program, size_t *size);
/* Both of those, for the method `forward`. */
void *synthetic_finish(struct synthetic *program, const int32_t *inputs, size_t input_count,
		       const int32_t *outputs, size_t output_count, size_t *size);

#endif
