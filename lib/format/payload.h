/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_PAYLOAD_H
#define FORMAT_PAYLOAD_H

#include "format/limits.h"
#include "format/microcode.h"

/* The inputs or the outputs of a payload, in the NPU's order. */
struct payload_tensors {
	uint32_t count;
	uint8_t formats[LIMIT_GRAPH_TENSORS]; /* 1: channels-last */
	uint8_t map[LIMIT_GRAPH_TENSORS]; /* index among the input or the output arguments */
};

/* The data of a NeutronBackend delegate. */
struct payload {
	enum neutron_payload_variant variant;
	uint32_t input_argument_count;
	struct payload_tensors inputs;
	struct payload_tensors outputs;
	struct neutron_blob microcode;
	struct neutron_blob weights;
	struct neutron_blob kernels;
	struct microcode header;
};

/* Whether the microcode's magic is at a place where a payload header could end. */
bool payload_is_plausible(struct neutron_blob blob);

/*
 * @argument_count is that of the DelegateCall, or 0 if unknown. With NEUTRON_PAYLOAD_AUTO, bytes
 * that read differently as variants A and B give -ENOTUNIQ.
 */
int payload_parse(struct neutron_blob blob, uint32_t argument_count,
		  enum neutron_payload_variant variant, struct payload *payload,
		  struct neutron_error *error);

/*
 * The payload that the blobs of a NeutronGraph node amount to: identity maps, no formats and no
 * variant. A size may be NEUTRON_SIZE_FROM_HEADER.
 */
int payload_from_blobs(struct neutron_blob microcode, struct neutron_blob weights,
		       struct neutron_blob kernels, struct payload *payload,
		       struct neutron_error *error);

/*
 * Write variant C, of payload_composed_bytes() bytes. @payload->variant is ignored, and of its
 * header only the layout is used, for the version byte.
 */
size_t payload_composed_bytes(const struct payload *payload);
void payload_compose(const struct payload *payload, void *destination);

#endif
