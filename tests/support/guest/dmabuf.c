// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/udmabuf.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/guest/dmabuf.h"

int udmabuf_create(uint64_t size)
{
	const int memory = memfd_create("frame", MFD_ALLOW_SEALING | MFD_CLOEXEC);
	const int device = open("/dev/udmabuf", O_RDWR | O_CLOEXEC);
	struct udmabuf_create create = { memory, UDMABUF_FLAGS_CLOEXEC, 0, size };
	int fd = -1;

	if (memory >= 0 && device >= 0 && !ftruncate(memory, (off_t)size) &&
	    !fcntl(memory, F_ADD_SEALS, F_SEAL_SHRINK))
		fd = ioctl(device, UDMABUF_CREATE, &create);
	if (fd < 0)
		fd = -errno;
	if (device >= 0)
		close(device);
	if (memory >= 0)
		close(memory);
	return fd;
}

int bo_export_range(const struct bo *bo, uint64_t offset, uint64_t size, uint32_t flags)
{
	struct drm_neutron_export_range args = {
		.handle = bo->handle, .flags = flags, .offset = offset, .size = size
	};

	return call(bo->fd, DRM_IOCTL_NEUTRON_EXPORT_RANGE, &args) ?: args.fd;
}

int bo_export_whole(const struct bo *bo)
{
	struct drm_prime_handle args = { .handle = bo->handle, .flags = DRM_CLOEXEC | DRM_RDWR };

	return call(bo->fd, DRM_IOCTL_PRIME_HANDLE_TO_FD, &args) ?: args.fd;
}

int prime_import(int fd, int dmabuf, uint32_t *handle)
{
	struct drm_prime_handle args = { .fd = dmabuf };
	const int ret = call(fd, DRM_IOCTL_PRIME_FD_TO_HANDLE, &args);

	*handle = args.handle;
	return ret;
}

int bo_bind(const struct bo *bo, uint64_t offset, uint64_t size, int dmabuf, uint64_t dmabuf_offset,
	    uint32_t flags)
{
	struct drm_neutron_bind args = {
		bo->handle, flags, offset, size, dmabuf_offset, dmabuf, 0
	};

	return call(bo->fd, DRM_IOCTL_NEUTRON_BIND, &args);
}

int bo_unbind(const struct bo *bo, uint64_t offset)
{
	struct drm_neutron_unbind args = { .handle = bo->handle, .offset = offset };

	return call(bo->fd, DRM_IOCTL_NEUTRON_UNBIND, &args);
}

/* Reads into @data, or else fills with @value. */
static int access_mapped(int dmabuf, uint64_t offset, size_t size, void *data, uint8_t value)
{
	struct dma_buf_sync sync = { data ? DMA_BUF_SYNC_READ : DMA_BUF_SYNC_WRITE };
	void *map = mmap(NULL, size, data ? PROT_READ : PROT_READ | PROT_WRITE, MAP_SHARED, dmabuf,
			 (off_t)offset);
	int ret;

	if (map == MAP_FAILED)
		return -errno;

	ret = call(dmabuf, DMA_BUF_IOCTL_SYNC, &sync);
	if (!ret) {
		if (data)
			memcpy(data, map, size);
		else
			memset(map, value, size);
		sync.flags |= DMA_BUF_SYNC_END;
		ret = call(dmabuf, DMA_BUF_IOCTL_SYNC, &sync);
	}
	munmap(map, size);
	return ret;
}

int dmabuf_fill(int dmabuf, uint64_t offset, size_t size, uint8_t value)
{
	return access_mapped(dmabuf, offset, size, NULL, value);
}

int dmabuf_read(int dmabuf, uint64_t offset, size_t size, void *data)
{
	return access_mapped(dmabuf, offset, size, data, 0);
}

bool is_filled(const void *data, size_t size, uint8_t value)
{
	const uint8_t *bytes = data;

	return bytes[0] == value && !memcmp(bytes, bytes + 1, size - 1);
}
