/* SPDX-License-Identifier: MIT */
#ifndef NPU_SESSION_H
#define NPU_SESSION_H

#include "npu/buffer_layout.h"

/* Only the reference count and the taken sets change after creation, and the hook's links. */
struct neutron_session {
	atomic_uint references;
	atomic_bool set_taken[NEUTRON_MAX_JOBS];

	struct neutron_device *device;
	struct neutron_session_options options;
	bool dry_run;
	struct process_hook hook;
	struct buffer buffer;
	struct buffer_layout layout;
	struct tensor_array array;

	/* Copied from the graph, without the names. */
	bool has_payload;
	uint32_t argument_count[DIRECTION_COUNT];
	uint32_t tensor_count[DIRECTION_COUNT];
	struct neutron_tensor *tensors[DIRECTION_COUNT];
	struct neutron_tensor tensor_storage[];
};

#endif
