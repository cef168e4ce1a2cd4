// SPDX-License-Identifier: MIT
/* Syncs, mappings, exports and queries. They keep to the constant part of a buffer. */
#include <errno.h>
#include <linux/dma-buf.h>
#include <poll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "race.h"

bool sync_constants(struct racer *racer, struct view *view)
{
	static const struct flaw flaws[] = { FLAW(sync_bo, direction, 2), FLAW(sync_bo, size, 0),
					     FLAW(sync_bo, offset, MIB) };
	struct drm_neutron_sync_bo args = { .handle = view->bo.handle };
	int ret;

	args.direction = below(racer, 2);
	args.offset = below(racer, LANES_OFFSET);
	args.size = 1 + below(racer, LANES_OFFSET - args.offset);
	ret = RACE_CALL(racer, view->bo.fd, SYNC_BO, &args, flaws);
	return !ret || refused(view, racer->world, "SYNC_BO", ret);
}

bool map_node(struct racer *racer, struct view *view)
{
	const struct buffer *buffer = view->buffer;
	const bool too_long = !below(racer, 4);
	const size_t size = too_long ? MIB + PAGE : SPARE_OFFSET + below(racer, 32) * PAGE;
	uint8_t *data =
		mmap(NULL, size, PROT_READ, MAP_SHARED, view->bo.fd, (off_t)buffer->map_offset);
	bool right;

	if (data == MAP_FAILED) {
		if (too_long ? errno != EINVAL : errno != EACCES || !view->closed)
			fail(racer->world, "mmap failed with %s", strerror(errno));
		return false;
	}

	if (below(racer, 2))
		madvise(data, size, MADV_DONTNEED);
	right = !too_long && is_filled(data + MARK_OFFSET, TENSOR_SIZE, buffer->mark);
	munmap(data, size);
	return right || fail(racer->world, "a mapping of %zu bytes shows the wrong memory", size);
}

static int pass_fences(struct racer *racer, int dmabuf)
{
	const int slot = racer->world->fences[below(racer, FENCES)];
	struct dma_buf_import_sync_file import = { DMA_BUF_SYNC_RW, slot };
	struct dma_buf_export_sync_file export = { DMA_BUF_SYNC_RW, -1 };
	int ret;

	poll(&(struct pollfd){ .fd = dmabuf, .events = POLLIN | POLLOUT }, 1, 0);
	if (below(racer, 2))
		return call(dmabuf, DMA_BUF_IOCTL_IMPORT_SYNC_FILE, &import);

	ret = call(dmabuf, DMA_BUF_IOCTL_EXPORT_SYNC_FILE, &export);
	if (!ret)
		replace_descriptor(slot, export.fd);
	return ret;
}

bool use_export(struct racer *racer, struct view *view)
{
	static const struct flaw flaws[] = {
		FLAW(export_range, handle, NO_SUCH_HANDLE),
		FLAW(export_range, offset, MIB),
		FLAW(export_range, size, 0),
		FLAW(export_range, flags, 2),
	};
	struct drm_neutron_export_range args = {
		view->bo.handle, below(racer, 2), MARK_OFFSET, TENSOR_SIZE, 0, 0
	};
	uint8_t seen[TENSOR_SIZE];
	uint32_t handle;
	int ret = RACE_CALL(racer, view->bo.fd, EXPORT_RANGE, &args, flaws);

	if (ret)
		return refused(view, racer->world, "EXPORT_RANGE", ret);
	if (prime_import(view->bo.fd, args.fd, &handle) != -EOPNOTSUPP)
		fail(racer->world, "PRIME did not refuse an exported range");

	ret = pass_fences(racer, args.fd) ?: dmabuf_read(args.fd, 0, sizeof(seen), seen);
	close(args.fd);
	if (ret)
		return fail(racer->world, "a dma-buf operation failed with %s", strerror(-ret));
	return is_filled(seen, sizeof(seen), view->buffer->mark) ||
	       fail(racer->world, "an export shows the wrong memory");
}

bool query_device(struct racer *racer, struct view *view)
{
	static const struct flaw flaws[] = { FLAW(query, type, 1000), FLAW(query, size, 4097) };
	uint8_t answer[256];
	struct drm_neutron_query args = { below(racer, 3), sizeof(answer), (uintptr_t)answer };
	const int ret = RACE_CALL(racer, view->bo.fd, QUERY, &args, flaws);

	if (fdinfo_number(view->bo.fd, "neutron-jobs-queued") > THREADS)
		fail(racer->world, "fdinfo counts more jobs than there are");
	return !ret || refused(view, racer->world, "QUERY", ret);
}
