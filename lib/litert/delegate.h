/* SPDX-License-Identifier: MIT */
#ifndef LITERT_DELEGATE_H
#define LITERT_DELEGATE_H

#include <pthread.h>
#include <stdatomic.h>

#include <neutron/neutron.h>

#include "litert/abi.h"

/* One delegate may serve several interpreters, on several threads. */
struct delegate {
	struct litert_delegate litert;
	/* Python's garbage collector may destroy a delegate before its interpreters. */
	atomic_uint references;
	char *device_name;
	uint32_t timeout_ms;
	bool zero_copy;

	pthread_mutex_t lock; /* over the rest */
	struct neutron_device *device;
	/* The interpreter that was served last, and the context of its main subgraph. */
	const void *interpreter;
	const struct litert_context *main_context;
	struct subgraph *claiming; /* for init(), which takes no argument of ours */
	struct graph_node *nodes; /* newest first */
};

/* What the nodes of one subgraph share. Only one thread at a time uses an interpreter. */
struct subgraph {
	struct litert_context *context;
	unsigned int references;
	bool is_main;
	size_t tensor_count;
	struct loan {
		void *data; /* the job's memory that the tensor was given, or NULL */
		bool is_computed; /* by a node, so the application does not supply it */
		bool is_intermediate; /* computed, and lent as the input of a graph */
	} loans[];
};

struct operand {
	int tensor;
	enum neutron_direction direction;
	uint32_t index; /* among the job's inputs or outputs */
	void *place; /* in the job buffer */
	size_t bytes;
	int dmabuf; /* -1 until it is asked for */
};

/* One NeutronGraph node. */
struct graph_node {
	struct graph_node *next;
	struct delegate *delegate;
	struct subgraph *subgraph;
	struct neutron_job *job; /* NULL if the node could not be loaded, for the reason in error */
	struct neutron_error error;
	struct operand *operands; /* the inputs, then the outputs */
	uint32_t input_count, operand_count;
};

extern const struct litert_registration graph_node_registration;

void delegate_put(struct delegate *delegate);
void subgraph_put(struct subgraph *subgraph);

/* Make the node's tensors lie in its job buffer where that is safe, or end that. */
void loans_grant(const struct graph_node *node);
void loans_recall(const struct graph_node *node);

/* Keep the handle that hal_dmabuf_get_instance() gives up to date. */
void dmabuf_note_created(struct delegate *delegate);
void dmabuf_note_destroyed(struct delegate *delegate);

#endif
