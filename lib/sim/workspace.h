/* SPDX-License-Identifier: MIT */
#ifndef SIM_WORKSPACE_H
#define SIM_WORKSPACE_H

#include <stddef.h>
#include <stdint.h>

#define WORKSPACE_MAX_BYTES (64u << 20)
#define WORKSPACE_ALIGNMENT 64

/* Working memory that only grows. Starts zeroed. */
struct workspace {
	void *data;
	size_t size;
};

/* At least @size bytes with any contents, or NULL when over the limit or out of memory. */
void *workspace_reserve(struct workspace *workspace, uint64_t size);
void workspace_release(struct workspace *workspace);

#endif
