// SPDX-License-Identifier: MIT
/* As loops.c, for the host's operators. A constant size lets the compiler unroll the inner loops. */
#include "ops/simd/rows.c" // NOLINT(bugprone-suspicious-include): its steps are static

#ifdef __aarch64__

#define LOOP(name, type, ...)                                                                   \
	void name(uint8_t *restrict to, const uint8_t *from, size_t count, const type *shared); \
	__attribute__((flatten)) void name(uint8_t *restrict to, const uint8_t *from,           \
					   size_t count, const type *shared)                    \
	{                                                                                       \
		type state = *shared;                                                           \
                                                                                                \
		for (; count; count--, to += VECTOR_BYTES, from += VECTOR_BYTES) {              \
			__VA_ARGS__;                                                            \
		}                                                                               \
	}

#define COMBINE(kind) store_bytes(to, combine_bytes(&state, kind, load_bytes(to), load_bytes(from)))

/* The input with the larger scale is only halved. */
LOOP(add_16, struct binary, state.input[0] = (struct multiplier){ 1 << 30, 0 },
     state.input[1].mantissa |= 1, COMBINE(OP_ADD))
LOOP(multiply_16, struct binary, COMBINE(OP_MUL))
LOOP(softmax_of_16_256, struct softmax_columns, state.columns = to, state.size = 16,
     state.lanes = VECTOR_BYTES, softmax_columns(&state))
LOOP(weighted_sum_of_16_256, struct weighted_columns, state.columns = from, state.output = to,
     state.size = 16, state.lanes = VECTOR_BYTES, weigh_columns(&state))
LOOP(interpolate_int8_16, struct interpolation, EACH(i, 4) state.pixels[i] = from + i * count;
     state.output = to, state.lanes = VECTOR_BYTES, interpolate_int8(&state))
LOOP(table_of_256_16, struct loaded_table,
     store_bytes(to, look_up(&state, OP_TABLE_SIZE, load_bytes(from))))

#endif
