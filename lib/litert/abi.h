/* SPDX-License-Identifier: MIT */
/*
 * The part of LiteRT's binary interface that a delegate needs, for 64-bit Linux. It is the same from
 * TensorFlow 2.12 to LiteRT 2. No package ships the headers, and the runtimes export no functions,
 * so the structures are declared here and every call goes through the context.
 */
#ifndef LITERT_ABI_H
#define LITERT_ABI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum litert_status {
	LITERT_OK,
	LITERT_ERROR,
};

#define LITERT_OPERATOR_CUSTOM 32
#define LITERT_OPERATOR_DELEGATE 51

#define LITERT_MEMORY_CONSTANT 1
#define LITERT_MEMORY_ARENA 2
#define LITERT_MEMORY_CUSTOM 6

#define LITERT_TYPE_UINT8 3
#define LITERT_TYPE_INT8 9

#define LITERT_CPU_BACKEND_CONTEXT 3
#define LITERT_DELEGATE_ALLOWS_DYNAMIC_TENSORS 1

struct litert_indices {
	int count;
	int at[];
};

struct litert_tensor {
	int type;
	void *data;
	const struct litert_indices *shape;
	float scale;
	int32_t zero_point;
	int memory;
	size_t bytes;
	const void *unused_allocation;
	const char *name;
	uint64_t unused[6];
};

struct litert_node {
	const struct litert_indices *inputs;
	const struct litert_indices *outputs;
	const void *unused[2];
	void *user_data;
};

struct litert_context;

struct litert_registration {
	void *(*init)(struct litert_context *context, const char *parameters, size_t length);
	void (*free)(struct litert_context *context, void *user_data);
	enum litert_status (*prepare)(struct litert_context *context, struct litert_node *node);
	enum litert_status (*invoke)(struct litert_context *context, struct litert_node *node);
	const void *profiling_string;
	int32_t builtin_code;
	const char *custom_name;
	int version;
	/* It is passed by value, so there are zeros here for the fields of later releases too. */
	uint64_t zeros[16];
};

struct litert_delegate {
	void *data;
	enum litert_status (*prepare)(struct litert_context *context,
				      struct litert_delegate *delegate);
	const void *buffer_handle_hooks[3];
	int64_t flags;
	uint64_t zeros[8];
};

/* What a delegate's init() receives as its parameters. */
struct litert_delegate_parameters {
	struct litert_delegate *delegate;
	const struct litert_indices *nodes;
};

/* One subgraph of an interpreter. The runtime may move the tensors between two calls. */
struct litert_context {
	size_t tensor_count;
	enum litert_status (*get_execution_plan)(struct litert_context *context,
						 struct litert_indices **plan);
	struct litert_tensor *tensors;
	const void *unused_subgraph, *unused_resize;
	void (*report_error)(struct litert_context *context, const char *format, ...);
	const void *unused_add_tensors;
	enum litert_status (*get_node)(struct litert_context *context, int index,
				       struct litert_node **node,
				       struct litert_registration **registration);
	enum litert_status (*replace_nodes)(struct litert_context *context,
					    struct litert_registration registration,
					    const struct litert_indices *nodes,
					    struct litert_delegate *delegate);
	int unused_thread_count;
	void *(*get_external_context)(struct litert_context *context, int kind);
};

_Static_assert(sizeof(void *) == 8, "only the 64-bit interface is known");
_Static_assert(sizeof(struct litert_tensor) == 112 && offsetof(struct litert_tensor, name) == 56,
	       "TfLiteTensor");
_Static_assert(offsetof(struct litert_node, user_data) == 32, "TfLiteNode");
_Static_assert(offsetof(struct litert_registration, version) == 56, "TfLiteRegistration");
_Static_assert(offsetof(struct litert_delegate, flags) == 40, "TfLiteDelegate");
_Static_assert(offsetof(struct litert_context, replace_nodes) == 64, "TfLiteContext");

#endif
