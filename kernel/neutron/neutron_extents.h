/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_EXTENTS_H
#define NEUTRON_EXTENTS_H

#include <linux/types.h>

struct device;
struct iommu_domain;
struct sg_table;

/**
 * struct neutron_extent - A run of memory that is contiguous both physically and for the DMA API
 * @offset: Its place in the whole.
 * @size: Its length.
 * @phys: Its physical address.
 * @dma: Its DMA API handle. Behind an IOMMU, no job ever uses this address.
 */
struct neutron_extent {
	u64 offset;
	u64 size;
	phys_addr_t phys;
	dma_addr_t dma;
};

/**
 * struct neutron_extents - The memory of a buffer or a dma-buf
 * @runs: In order of offset, without gaps.
 * @count: Their number.
 */
struct neutron_extents {
	struct neutron_extent *runs;
	unsigned int count;
};

enum neutron_sync {
	NEUTRON_SYNC_INPUT,
	NEUTRON_SYNC_BEFORE_OUTPUT,
	NEUTRON_SYNC_OUTPUT,
};

int neutron_extents_from_table(struct neutron_extents *extents, struct sg_table *table, u64 size);
int neutron_extents_from_block(struct neutron_extents *extents, phys_addr_t phys, dma_addr_t dma,
			       u64 size);
void neutron_extents_fini(struct neutron_extents *extents);

/* The caller has checked that the range lies inside the memory. */
void neutron_extents_sync(const struct neutron_extents *extents, struct device *dev, u64 offset,
			  u64 size, enum neutron_sync sync);
int neutron_extents_map(const struct neutron_extents *extents, u64 offset, u64 size,
			struct iommu_domain *domain, u64 address, int prot);
void neutron_unmap_keeping_tables(struct iommu_domain *domain, u64 address, u64 size);

#endif
