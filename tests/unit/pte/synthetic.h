/* SPDX-License-Identifier: MIT */
/* Writing a .pte that export cannot be made to write, or that is too large to keep. */
#ifndef PTE_SYNTHETIC_H
#define PTE_SYNTHETIC_H

#include <stdbool.h>

#include "compiler/builder.h"
#include "compiler/ir.h"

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

/* One method, `forward`. Zero-initialise it. The functions return the index of a new value. */
struct synthetic {
	struct builder builder;
	struct builder_list values, instructions, operators, constants;
	uint64_t arena_bytes;
	int32_t shape[IR_MAX_RANK];
	size_t rank; /* 0 for the usual shape */
	bool calls_backend;
};

/* For the tensors that follow. */
void synthetic_set_shape(struct synthetic *program, const int32_t *shape, size_t rank);

/* An activation at an address of its own, or at @offset. */
int32_t synthetic_tensor(struct synthetic *program, enum synthetic_type type);
int32_t synthetic_tensor_at(struct synthetic *program, enum synthetic_type type, uint64_t offset);
int32_t synthetic_int(struct synthetic *program, int64_t number);
int32_t synthetic_ints(struct synthetic *program, const int32_t *numbers, size_t count);
int32_t synthetic_none(struct synthetic *program);
/* An int8 constant. */
int32_t synthetic_constant(struct synthetic *program, const int8_t *data, size_t size);

/* A kernel with these arguments and then the out argument @result, which it returns. */
int32_t synthetic_kernel(struct synthetic *program, const char *name, const char *overload,
			 int32_t result, const int32_t *arguments, size_t count);
void synthetic_delegate(struct synthetic *program, uint64_t scratch_bytes, const int32_t *arguments,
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

/* The file, for the caller to free; NULL when out of memory. */
void *synthetic_finish(struct synthetic *program, const int32_t *inputs, size_t input_count,
		       const int32_t *outputs, size_t output_count, size_t *size);

#endif
