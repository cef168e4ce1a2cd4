/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_SAMPLE_GRAPHS_H
#define SUPPORT_SAMPLE_GRAPHS_H

#include <neutron/model.h>

/* Small graphs for the virt target, whose results are easy to predict. They need no framework. */

/* A variant C payload, to be freed by the caller. It has no data if it could not be made. */
struct sample {
	uint8_t *data;
	size_t size;
};

/* output[i] = input[i] + addend, on int8 and saturating. */
struct adder {
	uint32_t elements;
	int8_t addend;
	uint32_t repeats; /* does the same work again this often, to be slow */
	uint32_t unused_weights;
	bool channels_last_input;
	bool channels_last_output;
};

struct sample sample_adder(struct adder adder);

static inline int8_t add_saturating(int8_t a, int8_t b)
{
	return (int8_t)(a + b > INT8_MAX ? INT8_MAX : a + b < INT8_MIN ? INT8_MIN : a + b);
}

/*
 * Permuted maps and mixed formats. Its arguments are:
 *   input 0: int8, channels-last    output 0: input 3 as the NPU saw it, formatless
 *   input 1: int8, formatless       output 1: input 1 + MIXER_ADDEND, formatless
 *   input 2: unused                 output 2: input 0 + input 1, channels-last
 *   input 3: int32, channels-last
 * Every tensor has MIXER_ELEMENTS elements. The NPU takes the inputs 3, 0, 1 and gives 2, 0, 1.
 */
#define MIXER_ELEMENTS 120
#define MIXER_ADDEND 5

struct sample sample_mixer(void);

#endif
