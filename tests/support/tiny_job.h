/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_TINY_JOB_H
#define SUPPORT_TINY_JOB_H

#include <stddef.h>
#include <stdint.h>

/*
 * A whole job for the virtual NPU, which needs no test framework: on int8 values, and saturating,
 * output[i] = input[i] + the one byte of weights. Offsets count from the start of the buffer and
 * are multiples of 64; those of the input and the output are multiples of 4096.
 */
struct tiny_job {
	uint32_t size; /* of the buffer */
	uint32_t tensor_array, microcode, tensor_count; /* the arguments of RUN */
	uint32_t weights, scratch, input, output;
	uint32_t elements;
};

/* Where everything goes, for an input and an output of @elements bytes. */
struct tiny_job tiny_job_plan(uint32_t elements);

/* Write the tensor array, microcode and weights. A test may move the plan's regions first. */
int tiny_job_write(const struct tiny_job *job, void *buffer, int8_t addend);

#endif
