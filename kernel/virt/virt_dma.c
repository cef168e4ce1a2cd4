// SPDX-License-Identifier: GPL-2.0-only
/*
 * The DMA API of a virtual NPU: scatterlists and contiguous pages. Behind the IOMMU it behaves like
 * iommu-dma, and without one like dma-direct. Unlike them, it may sleep when it maps.
 */
#include <linux/delay.h>
#include <linux/dma-map-ops.h>
#include <linux/scatterlist.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#include "virt.h"

/* A range of the DMA API's address space, behind the IOMMU. */
struct virt_dma_mapping {
	struct rcu_head rcu;
	unsigned long first;
	unsigned long count;
	unsigned long pfns[];
};

bool virt_dma_translate(struct virt_npu *npu, u64 address, unsigned long *pfn)
{
	const unsigned long index = address >> PAGE_SHIFT;
	struct virt_dma_mapping *mapping;
	unsigned long page;

	*pfn = index;
	if (!npu->has_iommu)
		return true;

	guard(rcu)();
	mapping = mtree_load(&npu->dma_mappings, index);
	if (!mapping)
		return false;
	/* A mapping shows in the tree a moment before it knows its place. */
	page = index - READ_ONCE(mapping->first);
	if (page >= mapping->count)
		return false;
	*pfn = mapping->pfns[page];
	return true;
}

static unsigned long virt_dma_pages(struct scatterlist *sg)
{
	return PFN_UP(offset_in_page(sg->offset) + (u64)sg->length);
}

static void virt_dma_account(struct virt_npu *npu, s64 bytes)
{
	guard(spinlock_irqsave)(&npu->lock);
	npu->counters.dma_bytes += bytes;
}

static void virt_dma_complain(struct virt_npu *npu, const char *what, dma_addr_t handle)
{
	guard(spinlock_irqsave)(&npu->lock);
	virt_violation(npu, "%s, at DMA address %pad", what, &handle);
}

static void virt_dma_untrack(struct virt_npu *npu, struct scatterlist *sgl, int nents)
{
	struct scatterlist *sg;
	int i;

	for_each_sg(sgl, sg, nents, i) {
		virt_cache_untrack(PHYS_PFN(sg_phys(sg)), virt_dma_pages(sg));
		virt_dma_account(npu, -(s64)sg->length);
	}
}

static int virt_dma_track(struct virt_npu *npu, struct scatterlist *sgl, int nents)
{
	struct scatterlist *sg;
	int i, ret;

	for_each_sg(sgl, sg, nents, i) {
		ret = virt_cache_track(PHYS_PFN(sg_phys(sg)), virt_dma_pages(sg));
		if (ret) {
			virt_dma_untrack(npu, sgl, i);
			return ret;
		}
		virt_dma_account(npu, sg->length);
	}
	return 0;
}

/* Addresses come from the upper half of the mask, so that no other kind works by chance. */
static int virt_dma_reserve(struct virt_npu *npu, struct scatterlist *sgl, int nents, u64 *start)
{
	const unsigned long last = min_t(u64, dma_get_mask(&npu->pdev.dev) >> PAGE_SHIFT, LONG_MAX);
	struct virt_dma_mapping *mapping;
	unsigned long pages = 0, filled = 0;
	struct scatterlist *sg;
	int i;

	for_each_sg(sgl, sg, nents, i)
		pages += virt_dma_pages(sg);
	mapping = kvmalloc(struct_size(mapping, pfns, pages), GFP_KERNEL);
	if (!mapping)
		return -ENOMEM;
	for_each_sg(sgl, sg, nents, i) {
		for (unsigned long page = 0; page < virt_dma_pages(sg); page++)
			mapping->pfns[filled++] = PHYS_PFN(sg_phys(sg)) + page;
	}

	mapping->first = 0;
	mapping->count = pages;
	if (mtree_alloc_range(&npu->dma_mappings, &mapping->first, mapping, pages, last / 2 + 1,
			      last, GFP_KERNEL)) {
		kvfree(mapping);
		return -ENOMEM;
	}
	*start = (u64)mapping->first << PAGE_SHIFT;
	return 0;
}

/* Entries that are adjacent in device addresses become one segment, wherever their pages lie. */
static int virt_dma_merge(struct device *dev, struct scatterlist *sgl, int nents, u64 address)
{
	struct scatterlist *sg, *segment = NULL;
	int i, segments = 0;

	for_each_sg(sgl, sg, nents, i) {
		const dma_addr_t handle = address + offset_in_page(sg->offset);
		const unsigned int length = sg->length;

		address += (u64)virt_dma_pages(sg) << PAGE_SHIFT;
		sg_dma_address(sg) = DMA_MAPPING_ERROR;
		sg_dma_len(sg) = 0;
		if (segment && sg_dma_address(segment) + sg_dma_len(segment) == handle &&
		    (u64)sg_dma_len(segment) + length <= dma_get_max_seg_size(dev)) {
			sg_dma_len(segment) += length;
			continue;
		}
		segment = segment ? sg_next(segment) : sgl;
		sg_dma_address(segment) = handle;
		sg_dma_len(segment) = length;
		segments++;
	}
	return segments;
}

/* Returns the bytes that it synced. */
static size_t virt_dma_sync_list(struct device *dev, struct scatterlist *sgl, int nents,
				 bool to_device)
{
	struct scatterlist *sg;
	size_t bytes = 0;
	int i;

	for_each_sg(sgl, sg, nents, i) {
		if (!virt_cache_sync(sg_phys(sg), sg->length, to_device))
			virt_dma_complain(to_virt_npu(dev), "sync of a list that is not mapped",
					  sg_dma_address(sgl));
		bytes += sg->length;
	}
	return bytes;
}

/* A dma-buf's exporter makes these calls, so this is how a slow one looks to its importer. */
static void virt_dma_stall(struct virt_npu *npu, enum dma_data_direction dir)
{
	while (dir == DMA_TO_DEVICE && READ_ONCE(npu->config.flags) & NEUTRON_VIRT_STALL_IMPORTS &&
	       !fatal_signal_pending(current))
		msleep(20);
}

static int virt_dma_map_sg(struct device *dev, struct scatterlist *sgl, int nents,
			   enum dma_data_direction dir, unsigned long attrs)
{
	struct virt_npu *npu = to_virt_npu(dev);
	struct scatterlist *sg;
	u64 start;
	int i, ret;

	ret = virt_dma_track(npu, sgl, nents);
	if (ret)
		return ret;
	virt_dma_stall(npu, dir);
	if (!(attrs & DMA_ATTR_SKIP_CPU_SYNC))
		virt_dma_sync_list(dev, sgl, nents, true);

	if (!npu->has_iommu) {
		for_each_sg(sgl, sg, nents, i) {
			sg_dma_address(sg) = sg_phys(sg);
			sg_dma_len(sg) = sg->length;
		}
		return nents;
	}

	ret = virt_dma_reserve(npu, sgl, nents, &start);
	if (ret) {
		virt_dma_untrack(npu, sgl, nents);
		return ret;
	}
	return virt_dma_merge(dev, sgl, nents, start);
}

static void virt_dma_unmap_sg(struct device *dev, struct scatterlist *sgl, int nents,
			      enum dma_data_direction dir, unsigned long attrs)
{
	struct virt_npu *npu = to_virt_npu(dev);
	struct virt_dma_mapping *mapping;

	if (npu->has_iommu) {
		mapping = mtree_erase(&npu->dma_mappings, sg_dma_address(sgl) >> PAGE_SHIFT);
		if (!mapping) {
			virt_dma_complain(npu, "unmap of a list that is not mapped",
					  sg_dma_address(sgl));
			return;
		}
		kvfree_rcu(mapping, rcu);
	}
	if (!(attrs & DMA_ATTR_SKIP_CPU_SYNC) && dir != DMA_TO_DEVICE)
		virt_dma_sync_list(dev, sgl, nents, false);
	virt_dma_untrack(npu, sgl, nents);
	virt_dma_stall(npu, dir);
}

void virt_dma_count_sync(struct virt_npu *npu, size_t bytes, bool to_device)
{
	guard(spinlock_irqsave)(&npu->lock);
	if (to_device) {
		npu->counters.syncs_to_device++;
		npu->counters.bytes_to_device += bytes;
	} else {
		npu->counters.syncs_from_device++;
		npu->counters.bytes_from_device += bytes;
	}
}

/* How much of a range lies in physically consecutive pages, of which *@phys is the start. */
static size_t virt_dma_first_run(struct virt_npu *npu, dma_addr_t handle, size_t size,
				 phys_addr_t *phys)
{
	size_t run = PAGE_SIZE - offset_in_page(handle);
	unsigned long first, pfn;

	if (!virt_dma_translate(npu, handle, &first))
		return 0;
	*phys = PFN_PHYS(first) + offset_in_page(handle);
	while (run < size && virt_dma_translate(npu, handle + run, &pfn) &&
	       pfn == PHYS_PFN(*phys + run))
		run += PAGE_SIZE;
	return min(run, size);
}

/* Only the first address is translated. Hardware would go on into someone else's pages. */
static void virt_dma_sync_single(struct device *dev, dma_addr_t handle, size_t size, bool to_device)
{
	struct virt_npu *npu = to_virt_npu(dev);
	phys_addr_t phys = 0;
	const size_t run = virt_dma_first_run(npu, handle, size, &phys);

	if (!run || !virt_cache_sync(phys, run, to_device))
		virt_dma_complain(npu, "sync of memory that is not mapped", handle);
	else if (run < size)
		virt_dma_complain(npu, "one sync of pages that are not consecutive", handle);
	virt_dma_count_sync(npu, size, to_device);
}

static void virt_dma_sync_single_for_device(struct device *dev, dma_addr_t handle, size_t size,
					    enum dma_data_direction dir)
{
	virt_dma_sync_single(dev, handle, size, true);
}

static void virt_dma_sync_single_for_cpu(struct device *dev, dma_addr_t handle, size_t size,
					 enum dma_data_direction dir)
{
	if (dir != DMA_TO_DEVICE)
		virt_dma_sync_single(dev, handle, size, false);
}

static void virt_dma_sync_sg_for_device(struct device *dev, struct scatterlist *sgl, int nents,
					enum dma_data_direction dir)
{
	virt_dma_count_sync(to_virt_npu(dev), virt_dma_sync_list(dev, sgl, nents, true), true);
}

static void virt_dma_sync_sg_for_cpu(struct device *dev, struct scatterlist *sgl, int nents,
				     enum dma_data_direction dir)
{
	if (dir != DMA_TO_DEVICE)
		virt_dma_count_sync(to_virt_npu(dev), virt_dma_sync_list(dev, sgl, nents, false),
				    false);
}

/* As with dma-direct, the pages are zero in the CPU's view alone. */
static struct page *virt_dma_alloc_pages(struct device *dev, size_t size, dma_addr_t *handle,
					 enum dma_data_direction dir, gfp_t gfp)
{
	struct virt_npu *npu = to_virt_npu(dev);
	const unsigned int order = get_order(size);
	struct page *pages;

	if (npu->has_iommu || order > MAX_PAGE_ORDER)
		return NULL;
	pages = alloc_pages(gfp | __GFP_ZERO, order);
	if (!pages)
		return NULL;
	if (virt_cache_track(page_to_pfn(pages), PFN_UP(size))) {
		__free_pages(pages, order);
		return NULL;
	}
	virt_dma_account(npu, size);
	*handle = page_to_phys(pages);
	return pages;
}

static void virt_dma_free_pages(struct device *dev, size_t size, struct page *pages,
				dma_addr_t handle, enum dma_data_direction dir)
{
	struct virt_npu *npu = to_virt_npu(dev);

	scoped_guard(spinlock_irqsave, &npu->lock) {
		if (npu->in_job && npu->job_base == handle)
			virt_violation(npu, "the buffer of the running job was freed");
	}
	virt_cache_untrack(page_to_pfn(pages), PFN_UP(size));
	virt_dma_account(npu, -(s64)size);
	__free_pages(pages, get_order(size));
}

const struct dma_map_ops virt_dma_ops = {
	.alloc_pages_op = virt_dma_alloc_pages,
	.free_pages = virt_dma_free_pages,
	.map_sg = virt_dma_map_sg,
	.unmap_sg = virt_dma_unmap_sg,
	.sync_single_for_cpu = virt_dma_sync_single_for_cpu,
	.sync_single_for_device = virt_dma_sync_single_for_device,
	.sync_sg_for_cpu = virt_dma_sync_sg_for_cpu,
	.sync_sg_for_device = virt_dma_sync_sg_for_device,
};
