// SPDX-License-Identifier: MIT
/* The hal_dmabuf_* functions, through which a GPU or a 2D engine fills and reads the tensors. */
#include <errno.h>
#include <linux/dma-buf.h>
#include <string.h>
#include <sys/ioctl.h>

#include "litert/delegate.h"
#include "litert/exports.h"

_Static_assert(sizeof(struct hal_tensor_info) == 96, "the callers' structure");

/* hal_dmabuf_get_instance() has no argument, so this has to be global. */
static _Atomic(struct delegate *) latest;

void dmabuf_note_created(struct delegate *delegate)
{
	latest = delegate;
}

void dmabuf_note_destroyed(struct delegate *delegate)
{
	atomic_compare_exchange_strong(&latest, &delegate, NULL);
}

void *hal_dmabuf_get_instance(void)
{
	return latest;
}

static bool can_share(const struct delegate *delegate)
{
	return delegate->zero_copy && delegate->device &&
	       neutron_device_get_info(delegate->device)->can_export;
}

int hal_dmabuf_is_supported(void *handle)
{
	struct delegate *delegate = handle;
	bool supported;

	if (!delegate)
		return 0;
	pthread_mutex_lock(&delegate->lock);
	supported = can_share(delegate);
	pthread_mutex_unlock(&delegate->lock);
	return supported;
}

static int describe(struct graph_node *node, struct operand *operand, struct hal_tensor_info *info)
{
	const struct litert_tensor *tensor = &node->subgraph->context->tensors[operand->tensor];

	if (tensor->type != LITERT_TYPE_INT8 && tensor->type != LITERT_TYPE_UINT8)
		return -ENOTSUP;
	if (operand->dmabuf < 0) {
		int ret = neutron_job_export(node->job, operand->direction, operand->index,
					     &operand->dmabuf, NULL);

		if (ret)
			return ret;
	}
	*info = (struct hal_tensor_info){
		.size = operand->bytes,
		.rank = tensor->shape->count <= HAL_MAX_RANK ? tensor->shape->count : 0,
		.fd = operand->dmabuf,
		.type = tensor->type == LITERT_TYPE_INT8 ? HAL_INT8 : HAL_UINT8,
	};
	for (size_t i = 0; i < info->rank; i++)
		info->shape[i] = tensor->shape->at[i];
	return 0;
}

/* The index is one of the newest interpreter. Its tensor must lie in a job buffer right now. */
static int find_and_describe(const struct delegate *delegate, int index,
			     struct hal_tensor_info *info)
{
	for (struct graph_node *node = delegate->nodes; node; node = node->next) {
		const struct litert_context *context = node->subgraph->context;

		for (uint32_t i = 0; context == delegate->main_context && i < node->operand_count;
		     i++) {
			struct operand *operand = &node->operands[i];

			if (operand->tensor == index &&
			    context->tensors[index].data == operand->place)
				return describe(node, operand, info);
		}
	}
	return -ERANGE;
}

static int look_up(struct delegate *delegate, int index, struct hal_tensor_info *info)
{
	int ret;

	if (!delegate || index < 0)
		return -EINVAL;
	pthread_mutex_lock(&delegate->lock);
	ret = can_share(delegate) ? find_and_describe(delegate, index, info) : -ENOTSUP;
	pthread_mutex_unlock(&delegate->lock);
	return ret;
}

static int set_errno(int ret)
{
	errno = -ret;
	return -1;
}

int hal_dmabuf_get_tensor_info(void *handle, int tensor, struct hal_tensor_info *info, size_t size)
{
	int ret;

	if (!info || size < sizeof(*info))
		return set_errno(-EINVAL);
	memset(info, 0, size);
	ret = look_up(handle, tensor, info);
	return ret ? set_errno(ret) : 0;
}

static int sync_tensor(void *handle, int tensor, uint64_t flags)
{
	struct dma_buf_sync sync = { .flags = flags };
	struct hal_tensor_info info;
	int ret = look_up(handle, tensor, &info);

	if (ret)
		return set_errno(ret);
	do
		ret = ioctl(info.fd, DMA_BUF_IOCTL_SYNC, &sync);
	while (ret && (errno == EINTR || errno == EAGAIN));
	return ret;
}

int hal_dmabuf_sync_for_device(void *handle, int tensor)
{
	return sync_tensor(handle, tensor, DMA_BUF_SYNC_END | DMA_BUF_SYNC_WRITE);
}

int hal_dmabuf_sync_for_cpu(void *handle, int tensor)
{
	return sync_tensor(handle, tensor, DMA_BUF_SYNC_START | DMA_BUF_SYNC_READ);
}
