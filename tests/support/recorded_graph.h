/* SPDX-License-Identifier: MIT */
#ifndef SUPPORT_RECORDED_GRAPH_H
#define SUPPORT_RECORDED_GRAPH_H

#include <stddef.h>
#include <stdint.h>

/*
 * Microcode in the form of NXP's for the i.MX 95, with transfer records and nothing to compute. It
 * has two inputs and two outputs, so its tensors have these numbers.
 */
enum recorded_tensor {
	RECORDED_INPUT_0,
	RECORDED_INPUT_1,
	RECORDED_WEIGHTS,
	RECORDED_OUTPUT_0,
	RECORDED_OUTPUT_1,
	RECORDED_KERNELS,
	RECORDED_SCRATCH,
	RECORDED_TENSORS,
};

#define RECORDED_BYTES(tensor) (256u * ((tensor) + 1))
#define RECORDED_MAX_WORDS 1024

/* Opcodes 6 and 7 write, and 3, 5 and 7 go by rows, here of 16 bytes. */
struct recorded_transfer {
	uint32_t opcode, tensor, offset, bytes;
};

/* Word numbers in the result: of the first chunk's header, and of its instruction. */
#define RECORDED_FIRST_CHUNK 24
#define RECORDED_FIRST_INSTRUCTION 30

/*
 * Each transfer gets a chunk of its own. With no @transfers, each tensor is read or written once in
 * full, and the scratch is both. Returns the size in bytes.
 */
size_t recorded_microcode(uint32_t *words, const struct recorded_transfer *transfers, size_t count);

#endif
