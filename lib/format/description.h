/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_DESCRIPTION_H
#define FORMAT_DESCRIPTION_H

#include "base/arena.h"
#include "format/payload.h"

/* A container in the public API's terms. It points into the file, and owns everything else. */
struct description {
	struct neutron_model_info info;
	/* Set if there is no graph: what the model is, and what to do about it. */
	struct neutron_error unconverted;

	/* While it is built: */
	struct neutron_model_options options;
	const struct neutron_graph **graphs;
	uint64_t tensor_count;
	uint64_t transfer_bytes;
	struct arena arena;
};

/* Fill in a description that is zero but for its options. Release it, whatever the result. */
int describe_file(struct description *description, struct neutron_blob file,
		  struct neutron_error *error);
int describe_blobs(struct description *description, struct neutron_blob microcode,
		   struct neutron_blob weights, struct neutron_blob kernels,
		   struct neutron_error *error);
void description_release(struct description *description);

/* The rest is for the code that describes each container. */
int describe_tflite(struct description *description, struct neutron_error *error);
int describe_pte(struct description *description, struct neutron_error *error);

/* Zeroed memory that lasts as long as the description, or NULL. */
void *description_alloc(struct description *description, size_t count, size_t size);
const char *description_text(struct description *description, const void *text, size_t length);

/* Each of these allocates @count structures, and makes the model's list of pointers to them. */
int description_add_methods(struct description *description, uint32_t count,
			    struct neutron_method **methods, struct neutron_error *error);
int description_add_operators(struct description *description, struct neutron_method *method,
			      uint32_t count, struct neutron_operator **operators,
			      struct neutron_error *error);
int description_add_tensors(struct description *description, uint32_t count,
			    const struct neutron_tensor *const **list,
			    struct neutron_tensor **tensors, struct neutron_error *error);

/* Before the first graph is added: how many there will be. */
int description_expect_graphs(struct description *description, uint32_t count,
			      struct neutron_error *error);

/* A graph whose tensors have only what the payload says; the container may add the rest. */
struct graph_draft {
	struct neutron_graph *graph;
	struct neutron_tensor *inputs;
	struct neutron_tensor *outputs;
};

int description_add_graph(struct description *description, const struct payload *payload,
			  const char *target, struct graph_draft *draft,
			  struct neutron_error *error);

/* -EBADMSG unless the container agrees with the microcode's size table, which @tensor has. */
int check_tensor_bytes(const struct neutron_tensor *tensor, size_t container_bytes,
		       struct neutron_error *error);

#endif
