/* SPDX-License-Identifier: MIT */
/* From a converted graph to the payload of a NeutronBackend delegate. */
#ifndef COMPILER_PTE_PACK_H
#define COMPILER_PTE_PACK_H

#include <neutron/model.h>

#define PACK_MAX_TENSORS 255

/* In the NPU's order of the inputs or of the outputs. */
struct pack_side {
	uint32_t count;
	uint8_t formats[PACK_MAX_TENSORS]; /* 1 for channels-last */
	uint8_t map[PACK_MAX_TENSORS]; /* which input or output argument of the call */
};

/* What a payload's header says. */
struct pack_header {
	struct pack_side inputs, outputs;
	uint32_t input_argument_count;
};

/* As the graph's own payload has it; without one, no formats and the arguments in order. */
struct pack_header pack_default_header(const struct neutron_graph *graph);

/*
 * For a .tflite whose only operator is a NeutronGraph: the call's arguments are the model's inputs
 * and outputs. For any other -ENOEXEC, with a message that lists the operators.
 */
int pack_whole_model_header(const struct neutron_model_info *model, struct pack_header *header,
			    struct neutron_error *error);

/* Variant C, for the caller to free. */
int pack_payload(const struct neutron_graph *graph, const struct pack_header *header, void **data,
		 size_t *size, struct neutron_error *error);

#endif
