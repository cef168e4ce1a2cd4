/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_MICROCODE_H
#define FORMAT_MICROCODE_H

#include <stdbool.h>

#include <neutron/model.h>

#define MICROCODE_MAGIC 0x64434d6eu
/* "virt": the build hash of all microcode for the virt target. */
#define MICROCODE_VIRT_MARKER 0x74726976u
#define MICROCODE_MIN_HEADER_BYTES 64
#define MICROCODE_V1_HEADER_BYTES 80
#define MICROCODE_BLOB_ALIGNMENT 16

/* The header, the code, padding to 16 bytes, a second section, and the size table. */
struct microcode {
	enum neutron_microcode_layout layout;
	uint32_t build_hash;
	uint32_t microcode_bytes;
	uint32_t weights_bytes;
	uint32_t kernels_bytes;
	uint32_t scratch_bytes;
	uint32_t profile_bytes;
	uint32_t debug_bytes;
	uint32_t input_count; /* 1 to LIMIT_GRAPH_TENSORS */
	uint32_t output_count; /* likewise */
	struct neutron_blob code;
	struct neutron_blob transfers; /* the second section; see transfers.h */
	const uint8_t *size_table;
};

bool microcode_has_magic(struct neutron_blob blob);

/* The length that a header claims, for callers that get no size. It reads 28 bytes. */
uint32_t microcode_claimed_bytes(const void *header);

/* @blob may go on past the microcode's end. The result points into it. */
int microcode_parse(struct neutron_blob blob, struct microcode *microcode,
		    struct neutron_error *error);

uint32_t microcode_input_bytes(const struct microcode *microcode, uint32_t index);
uint32_t microcode_output_bytes(const struct microcode *microcode, uint32_t index);

/*
 * Write v1 microcode of microcode_composed_bytes() bytes. The size table is copied from
 * @microcode->size_table; its layout, microcode_bytes and transfers are ignored.
 */
size_t microcode_composed_bytes(const struct microcode *microcode);
void microcode_compose(const struct microcode *microcode, void *destination);

#endif
