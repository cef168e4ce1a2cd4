/* SPDX-License-Identifier: MIT */
/* dma-bufs for tests. Functions return a descriptor or zero, or a negative errno. */
#ifndef SUPPORT_DMABUF_H
#define SUPPORT_DMABUF_H

#include "support/guest/job.h"

/* Zeroed memory that no NPU owns. */
int udmabuf_create(uint64_t size);

int bo_export_range(const struct bo *bo, uint64_t offset, uint64_t size, uint32_t flags);
int bo_export_whole(const struct bo *bo);
int prime_import(int fd, int dmabuf, uint32_t *handle);

int bo_bind(const struct bo *bo, uint64_t offset, uint64_t size, int dmabuf, uint64_t dmabuf_offset,
	    uint32_t flags);
int bo_unbind(const struct bo *bo, uint64_t offset);

/* Through a mapping, inside DMA_BUF_IOCTL_SYNC. @offset is page-aligned. */
int dmabuf_fill(int dmabuf, uint64_t offset, size_t size, uint8_t value);
int dmabuf_read(int dmabuf, uint64_t offset, size_t size, void *data);

bool is_filled(const void *data, size_t size, uint8_t value);

#endif
