/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_CRAFTED_H
#define FORMAT_CRAFTED_H

#include "support/sample_graphs.h"
#include "support/test.h"

/* Files that the corpus lacks, written with the field numbers of the published schemas. */

struct crafted_microcode {
	enum neutron_microcode_layout layout;
	uint32_t build_hash;
	uint32_t inputs, outputs; /* tensor i, of both together, has CRAFTED_TENSOR_BYTES(i) */
};

#define CRAFTED_TENSOR_BYTES(i) (12 * ((i) + 1))
#define CRAFTED_WEIGHTS_BYTES 20
#define CRAFTED_SCRATCH_BYTES 777

/* Returns its size. @words has room for 1024. */
size_t craft_microcode(struct crafted_microcode spec, uint32_t *words);

struct sample craft_payload(const void *header, size_t header_size, struct crafted_microcode spec);

/* Counts of 0 mean 1. Everything that is repeated is one shared object. */
struct crafted_tflite {
	uint32_t tensors, operators, operands, rank, subgraphs;
	int32_t dimension, operand;
	uint32_t version;
	const char *custom_code, *tensor_name;
};

struct sample craft_tflite(struct crafted_tflite spec);

/*
 * Each method calls another backend and then, @calls times, a Neutron delegate with @payload. The
 * values are int8 tensors of the shape [1, 3, 2, 2 * (i + 1)], which has CRAFTED_TENSOR_BYTES(i).
 */
struct crafted_pte {
	struct sample payload;
	bool in_segment;
	uint32_t methods, calls, values;
	const int32_t *args;
	uint32_t arg_count;
	const char *target, *method_name;
};

struct sample craft_pte(struct crafted_pte spec);

/* Parse and free @file, which must be refused. */
void assert_file_refused(struct sample file, int code, const char *cause);

#endif
