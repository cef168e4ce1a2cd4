// SPDX-License-Identifier: GPL-2.0-only
/*
 * Syncing and mapping part of a scattered buffer. iommu-dma merges scattered pages into one DMA
 * segment, yet a single sync covers only the memory that follows its first page physically. So the
 * unit here is the physically contiguous run.
 */

#include <linux/bsearch.h>
#include <linux/dma-mapping.h>
#include <linux/iommu.h>
#include <linux/scatterlist.h>
#include <linux/slab.h>

#include "neutron_extents.h"

static int reserve(struct neutron_extents *extents, size_t count)
{
	extents->count = 0;
	extents->runs = kvmalloc_array(count, sizeof(*extents->runs), GFP_KERNEL_ACCOUNT);

	return extents->runs ? 0 : -ENOMEM;
}

void neutron_extents_fini(struct neutron_extents *extents)
{
	kvfree(extents->runs);
	extents->runs = NULL;
}

int neutron_extents_from_block(struct neutron_extents *extents, phys_addr_t phys, dma_addr_t dma,
			       u64 size)
{
	int ret = reserve(extents, 1);

	if (!ret)
		extents->runs[extents->count++] = (struct neutron_extent){ 0, size, phys, dma };

	return ret;
}

/* Walk the CPU entries and the DMA segments side by side. Returns how many bytes that covered. */
static u64 split_table(struct neutron_extents *extents, struct sg_table *table)
{
	struct scatterlist *entry = table->sgl, *segment = table->sgl;
	unsigned int entries = table->orig_nents, segments = table->nents;
	u64 offset = 0, in_entry = 0, in_segment = 0;

	while (entries && segments && sg_page(entry)) {
		struct neutron_extent run = {
			.offset = offset,
			.size = min(entry->length - in_entry, sg_dma_len(segment) - in_segment),
			.phys = sg_phys(entry) + in_entry,
			.dma = sg_dma_address(segment) + in_segment,
		};

		if (!run.size || !PAGE_ALIGNED(run.size | run.phys))
			break;

		extents->runs[extents->count++] = run;
		offset += run.size;
		in_entry += run.size;
		in_segment += run.size;

		if (in_entry == entry->length) {
			entry = sg_next(entry);
			entries--;
			in_entry = 0;
		}
		if (in_segment == sg_dma_len(segment)) {
			segment = sg_next(segment);
			segments--;
			in_segment = 0;
		}
	}

	return offset;
}

/* @table is mapped for DMA. It is refused unless its first @size bytes are whole pages. */
int neutron_extents_from_table(struct neutron_extents *extents, struct sg_table *table, u64 size)
{
	int ret = reserve(extents, (size_t)table->orig_nents + table->nents);

	if (ret)
		return ret;

	if (split_table(extents, table) < size) {
		neutron_extents_fini(extents);
		return -EINVAL;
	}

	return 0;
}

static int compare_offset(const void *key, const void *element)
{
	const struct neutron_extent *run = element;
	const u64 *offset = key;

	if (*offset < run->offset)
		return -1;
	return *offset - run->offset >= run->size;
}

/* The longest run that starts at @offset and has at most @limit bytes. */
static struct neutron_extent run_at(const struct neutron_extents *extents, u64 offset, u64 limit)
{
	const struct neutron_extent *run =
		bsearch(&offset, extents->runs, extents->count, sizeof(*run), compare_offset);
	u64 skip = offset - run->offset;

	return (struct neutron_extent){
		.offset = offset,
		.size = min(run->size - skip, limit),
		.phys = run->phys + skip,
		.dma = run->dma + skip,
	};
}

void neutron_extents_sync(const struct neutron_extents *extents, struct device *dev, u64 offset,
			  u64 size, enum neutron_sync sync)
{
	for (u64 done = 0; done < size;) {
		struct neutron_extent run = run_at(extents, offset + done, size - done);

		switch (sync) {
		case NEUTRON_SYNC_INPUT:
			dma_sync_single_for_device(dev, run.dma, run.size, DMA_TO_DEVICE);
			break;
		case NEUTRON_SYNC_BEFORE_OUTPUT:
			dma_sync_single_for_device(dev, run.dma, run.size, DMA_FROM_DEVICE);
			break;
		case NEUTRON_SYNC_OUTPUT:
			dma_sync_single_for_cpu(dev, run.dma, run.size, DMA_FROM_DEVICE);
			break;
		}

		done += run.size;
		cond_resched();
	}
}

/*
 * A binding can later replace any page. A block entry cannot be unmapped in part, and an unmap of a
 * whole block's worth frees its page table, so both directions go in smaller pieces.
 */
static u64 largest_size_without_blocks(const struct iommu_domain *domain)
{
	unsigned long blocks = domain->pgsize_bitmap & ~(2 * PAGE_SIZE - 1);

	return blocks ? BIT_ULL(__ffs(blocks)) - PAGE_SIZE : U64_MAX;
}

/* Mapping the range again will then need no memory. */
void neutron_unmap_keeping_tables(struct iommu_domain *domain, u64 address, u64 size)
{
	u64 limit = largest_size_without_blocks(domain);

	while (size) {
		u64 piece = min(size, limit);

		iommu_unmap(domain, address, piece);
		address += piece;
		size -= piece;
		cond_resched();
	}
}

/* Maps all of the range or none of it. */
int neutron_extents_map(const struct neutron_extents *extents, u64 offset, u64 size,
			struct iommu_domain *domain, u64 address, int prot)
{
	u64 limit = largest_size_without_blocks(domain);

	for (u64 done = 0; done < size;) {
		struct neutron_extent run = run_at(extents, offset + done, min(size - done, limit));
		int ret;

		ret = iommu_map(domain, address + done, run.phys, run.size, prot,
				GFP_KERNEL_ACCOUNT);
		if (ret) {
			neutron_unmap_keeping_tables(domain, address, done);
			return ret;
		}

		done += run.size;
		cond_resched();
	}

	return 0;
}
