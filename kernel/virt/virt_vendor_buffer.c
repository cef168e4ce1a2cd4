// SPDX-License-Identifier: GPL-2.0-only
/* The stand-in's buffers, and the rules of their cache maintenance. */
#include <linux/anon_inodes.h>
#include <linux/dma-buf.h>
#include <linux/firmware.h>
#include <linux/iommu.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "virt_vendor.h"

#define VENDOR_POOL_BYTES (960ULL * SZ_1M)
#define VENDOR_LINE_BYTES 64

static unsigned long vendor_buffer_lines(const struct vendor_buffer *buffer)
{
	return DIV_ROUND_UP(buffer->size, VENDOR_LINE_BYTES);
}

static void vendor_buffer_free(struct kref *ref)
{
	struct vendor_buffer *buffer = container_of(ref, struct vendor_buffer, ref);
	struct vendor_node *node = buffer->node;

	if (node->domain && buffer->mapped)
		iommu_unmap(node->domain, buffer->address, buffer->mapped << PAGE_SHIFT);
	for (unsigned long i = 0; i < buffer->mapped; i++) {
		if (buffer->view[i] != buffer->pages[i])
			put_page(buffer->view[i]);
		virt_cache_untrack(page_to_pfn(buffer->pages[i]), 1);
		put_page(buffer->pages[i]);
	}
	if (buffer->slot)
		mtree_erase(&node->buffers, buffer->slot);
	node->pool_used -= (u64)buffer->page_count << PAGE_SHIFT;
	release_firmware(buffer->firmware);
	kvfree(buffer->flushed);
	kvfree(buffer->view);
	kvfree(buffer->pages);
	kfree(buffer);
}

void vendor_buffer_put(struct vendor_buffer *buffer)
{
	kref_put(&buffer->ref, vendor_buffer_free);
}

/* A process that ends cannot keep its buffer. That is harmless if its jobs then never run. */
static void vendor_buffer_release(struct vendor_buffer *buffer)
{
	struct vendor_node *node = buffer->node;

	scoped_guard(mutex, &node->lock) {
		if (buffer->jobs && !(current->flags & PF_EXITING))
			vendor_violation(node,
					 "a buffer was released under a job that has not ended");
		buffer->released = true;
		vendor_buffer_put(buffer);
	}
	vendor_node_put(node);
}

static int vendor_buffer_map(struct vendor_buffer *buffer, struct vm_area_struct *vma)
{
	struct vendor_node *node = buffer->node;
	int ret;

	vendor_call_begin(node, &node->readers, "mmap()");
	vm_flags_set(vma, VM_DONTEXPAND);
	if (node->generation->reworked)
		ret = vm_map_pages_zero(vma, buffer->view, buffer->page_count);
	else
		ret = vm_map_pages(vma, buffer->view, buffer->page_count);
	vendor_call_end(node, &node->readers);
	return ret;
}

static int vendor_file_mmap(struct file *file, struct vm_area_struct *vma)
{
	return vendor_buffer_map(file->private_data, vma);
}

static int vendor_file_release(struct inode *inode, struct file *file)
{
	vendor_buffer_release(file->private_data);
	return 0;
}

static const struct file_operations vendor_buffer_fops = {
	.owner = THIS_MODULE,
	.mmap = vendor_file_mmap,
	.release = vendor_file_release,
};

static struct sg_table *vendor_dmabuf_map(struct dma_buf_attachment *attachment,
					  enum dma_data_direction direction)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static void vendor_dmabuf_unmap(struct dma_buf_attachment *attachment, struct sg_table *table,
				enum dma_data_direction direction)
{
}

static int vendor_dmabuf_mmap(struct dma_buf *dmabuf, struct vm_area_struct *vma)
{
	return vendor_buffer_map(dmabuf->priv, vma);
}

static void vendor_dmabuf_release(struct dma_buf *dmabuf)
{
	vendor_buffer_release(dmabuf->priv);
}

/* With no hooks for CPU access, DMA_BUF_IOCTL_SYNC succeeds and does nothing. */
static const struct dma_buf_ops vendor_dmabuf_ops = {
	.map_dma_buf = vendor_dmabuf_map,
	.unmap_dma_buf = vendor_dmabuf_unmap,
	.mmap = vendor_dmabuf_mmap,
	.release = vendor_dmabuf_release,
};

static struct file *vendor_buffer_file(struct vendor_buffer *buffer)
{
	DEFINE_DMA_BUF_EXPORT_INFO(info);
	struct dma_buf *dmabuf;

	if (!buffer->node->generation->reworked)
		return anon_inode_getfile("neutron-buffer", &vendor_buffer_fops, buffer, O_RDWR);
	info.ops = &vendor_dmabuf_ops;
	info.size = buffer->page_count << PAGE_SHIFT;
	info.flags = O_RDWR;
	info.priv = buffer;
	dmabuf = dma_buf_export(&info);
	return IS_ERR(dmabuf) ? ERR_CAST(dmabuf) : dmabuf->file;
}

/* The result stays valid under the node's lock, which a release needs. */
struct vendor_buffer *vendor_buffer_of_fd(struct vendor_node *node, u32 fd, const char *call)
{
	struct dma_buf *dmabuf = dma_buf_get(fd);
	struct file *file = IS_ERR(dmabuf) ? fget(fd) : dmabuf->file;
	struct vendor_buffer *buffer = NULL;

	if (!IS_ERR(dmabuf) && dmabuf->ops == &vendor_dmabuf_ops)
		buffer = dmabuf->priv;
	else if (file && file->f_op == &vendor_buffer_fops)
		buffer = file->private_data;
	if (!buffer || buffer->node != node) {
		vendor_violation(node, "%s names descriptor %d, which is no buffer", call, fd);
		buffer = NULL;
	}
	if (file)
		fput(file);
	return buffer;
}

/* The address is aligned to the size rounded up to a power of two, and to nothing larger. */
static int vendor_buffer_place(struct vendor_buffer *buffer)
{
	const unsigned long alignment = roundup_pow_of_two(buffer->page_count);
	const bool wide = buffer->node->generation->wide;
	const unsigned long last =
		min_t(u64, DMA_BIT_MASK(wide ? NEUTRON_ADDRESS_BITS : 32) >> PAGE_SHIFT, LONG_MAX);

	if (mtree_alloc_rrange(&buffer->node->buffers, &buffer->slot, buffer, 3 * alignment, 1,
			       last, GFP_KERNEL)) {
		buffer->slot = 0;
		return -ENOMEM;
	}
	buffer->address = (u64)(ALIGN(buffer->slot, alignment) | alignment) << PAGE_SHIFT;
	return 0;
}

/* A cached buffer is zero in the CPU's view alone. An uncached one has no view but DRAM. */
static int vendor_buffer_add_page(struct vendor_buffer *buffer)
{
	struct page *page =
		alloc_page(GFP_KERNEL | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	const unsigned long i = buffer->mapped;
	int ret;

	if (!page)
		return -ENOMEM;
	ret = virt_cache_track(page_to_pfn(page), 1);
	if (ret)
		goto err_put;
	ret = iommu_map(buffer->node->domain, buffer->address + ((u64)i << PAGE_SHIFT),
			page_to_phys(page), PAGE_SIZE, IOMMU_READ | IOMMU_WRITE, GFP_KERNEL);
	if (ret)
		goto err_untrack;

	buffer->pages[i] = page;
	buffer->view[i] = page;
	if (!vendor_is_cached(buffer->node)) {
		virt_cache_sync(page_to_phys(page), PAGE_SIZE, true);
		buffer->view[i] = virt_cache_get_dram(page_to_pfn(page));
	}
	buffer->mapped++;
	return 0;

err_untrack:
	virt_cache_untrack(page_to_pfn(page), 1);
err_put:
	put_page(page);
	return ret;
}

static int vendor_buffer_fill(struct vendor_buffer *buffer)
{
	int ret;

	if (buffer->node->pool_used > VENDOR_POOL_BYTES)
		return -ENOMEM;
	buffer->pages = kvcalloc(buffer->page_count, sizeof(*buffer->pages), GFP_KERNEL);
	buffer->view = kvcalloc(buffer->page_count, sizeof(*buffer->view), GFP_KERNEL);
	buffer->flushed =
		kvcalloc(BITS_TO_LONGS(vendor_buffer_lines(buffer)), sizeof(long), GFP_KERNEL);
	if (!buffer->pages || !buffer->view || !buffer->flushed)
		return -ENOMEM;
	ret = vendor_buffer_place(buffer);
	while (!ret && buffer->mapped < buffer->page_count)
		ret = vendor_buffer_add_page(buffer);
	return ret;
}

struct file *vendor_buffer_create(struct vendor_node *node, struct vendor_buffer_create *args)
{
	struct vendor_buffer *buffer;
	struct file *file;
	int ret;

	if (!args->size)
		return ERR_PTR(-EINVAL);
	buffer = kzalloc(sizeof(*buffer), GFP_KERNEL);
	if (!buffer)
		return ERR_PTR(-ENOMEM);
	kref_init(&buffer->ref);
	buffer->node = node;
	buffer->size = args->size;
	buffer->page_count = PFN_UP((u64)args->size);
	node->pool_used += (u64)buffer->page_count << PAGE_SHIFT;

	ret = vendor_buffer_fill(buffer);
	file = ret ? ERR_PTR(ret) : vendor_buffer_file(buffer);
	if (IS_ERR(file)) {
		vendor_buffer_put(buffer);
		return file;
	}
	kref_get(&node->ref);
	args->address = buffer->address;
	return file;
}

static u32 vendor_page_part(u32 offset, u32 end)
{
	return min_t(u32, end - offset, PAGE_SIZE - offset_in_page(offset));
}

static phys_addr_t vendor_buffer_phys(const struct vendor_buffer *buffer, u32 offset)
{
	return page_to_phys(buffer->pages[PFN_DOWN(offset)]) + offset_in_page(offset);
}

/* @range lies in the buffer. */
void vendor_buffer_sync(struct vendor_buffer *buffer, struct vendor_range range, bool to_device)
{
	const u32 end = range.offset + range.size, first_line = range.offset / VENDOR_LINE_BYTES;

	if (!range.size || !vendor_is_cached(buffer->node))
		return;
	for (u32 at = range.offset; at < end; at += vendor_page_part(at, end))
		virt_cache_sync(vendor_buffer_phys(buffer, at), vendor_page_part(at, end),
				to_device);
	bitmap_set(buffer->flushed, first_line, DIV_ROUND_UP(end, VENDOR_LINE_BYTES) - first_line);
	virt_dma_count_sync(buffer->node->npu, range.size, to_device);
}

/* What the CPU wrote and did not sync can leave the cache at any time, over the NPU's results. */
void vendor_buffer_check_outputs(struct vendor_buffer *buffer, struct vendor_range range)
{
	const u32 end = range.offset + range.size;

	if (buffer->abandoned || !vendor_is_cached(buffer->node))
		return;
	for (u32 at = range.offset; at < end; at += vendor_page_part(at, end)) {
		if (!virt_cache_agrees(vendor_buffer_phys(buffer, at), vendor_page_part(at, end))) {
			vendor_violation(buffer->node,
					 "the outputs of a job are dirty in the CPU's cache");
			return;
		}
	}
}

/* The same holds for the zeros of a new buffer. */
void vendor_buffer_check_zeros(struct vendor_buffer *buffer)
{
	unsigned long line;

	if (!vendor_is_cached(buffer->node))
		return;
	for_each_clear_bit(line, buffer->flushed, vendor_buffer_lines(buffer)) {
		const u32 at = line * VENDOR_LINE_BYTES;
		struct page *dram = virt_cache_get_dram(PHYS_PFN(vendor_buffer_phys(buffer, at)));
		const bool written = memchr_inv(page_address(dram) + offset_in_page(at),
						VIRT_POISON, VENDOR_LINE_BYTES);

		put_page(dram);
		if (written) {
			vendor_violation(buffer->node,
					 "the NPU wrote at %#x, where the cache still holds zeros",
					 at);
			return;
		}
	}
}
