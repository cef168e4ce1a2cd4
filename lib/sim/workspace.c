// SPDX-License-Identifier: MIT
#include "sim/workspace.h"

#include <stdlib.h>

#include "base/util.h"

void *workspace_reserve(struct workspace *workspace, uint64_t size)
{
	if (size > WORKSPACE_MAX_BYTES)
		return NULL;
	if (size <= workspace->size)
		return workspace->data;

	workspace_release(workspace);
	size = align_up(size, WORKSPACE_ALIGNMENT);
	workspace->data = aligned_alloc(WORKSPACE_ALIGNMENT, size);
	if (workspace->data)
		workspace->size = size;
	return workspace->data;
}

void workspace_release(struct workspace *workspace)
{
	free(workspace->data);
	*workspace = (struct workspace){ 0 };
}
