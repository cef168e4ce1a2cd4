// SPDX-License-Identifier: GPL-2.0-only
/*
 * The cache that the NPU does not snoop. A page that is mapped for DMA plays the CPU's cache, and a
 * second page plays the DRAM behind it, which is all that the NPU sees. Nothing moves between the
 * two but by a sync. All virtual NPUs share this memory, as they would on one board.
 */
#include <linux/highmem.h>
#include <linux/xarray.h>

#include "virt.h"

/* By the CPU's frame number. A DRAM page's private word counts its mappings. */
static DEFINE_XARRAY_FLAGS(virt_dram, XA_FLAGS_LOCK_IRQ);

static int virt_cache_track_page(unsigned long pfn)
{
	struct page *fresh, *known;

	fresh = alloc_page(GFP_KERNEL | __GFP_RETRY_MAYFAIL | __GFP_NOWARN);
	if (!fresh)
		return -ENOMEM;
	memset64(page_address(fresh), VIRT_POISON * 0x0101010101010101ULL, PAGE_SIZE / sizeof(u64));
	set_page_private(fresh, 1);

	xa_lock_irq(&virt_dram);
	known = __xa_cmpxchg(&virt_dram, pfn, NULL, fresh, GFP_KERNEL);
	if (known && !xa_is_err(known))
		set_page_private(known, page_private(known) + 1);
	xa_unlock_irq(&virt_dram);

	if (known) {
		set_page_private(fresh, 0);
		put_page(fresh);
	}
	return xa_err(known);
}

int virt_cache_track(unsigned long pfn, unsigned long count)
{
	for (unsigned long i = 0; i < count; i++) {
		int ret = virt_cache_track_page(pfn + i);

		if (ret) {
			virt_cache_untrack(pfn, i);
			return ret;
		}
		cond_resched();
	}
	return 0;
}

void virt_cache_untrack(unsigned long pfn, unsigned long count)
{
	for (; count; count--, pfn++) {
		struct page *dram;

		guard(spinlock_irqsave)(&virt_dram.xa_lock);
		dram = xa_load(&virt_dram, pfn);
		if (!dram)
			continue;
		set_page_private(dram, page_private(dram) - 1);
		if (!page_private(dram))
			put_page(__xa_erase(&virt_dram, pfn));
	}
}

/* A reference to the DRAM behind a page, or NULL if that is not mapped for DMA. */
struct page *virt_cache_get_dram(unsigned long pfn)
{
	struct page *dram;

	guard(spinlock_irqsave)(&virt_dram.xa_lock);
	dram = xa_load(&virt_dram, pfn);
	if (dram)
		get_page(dram);
	return dram;
}

/* Stops, and returns false, at a page that is not mapped for DMA. */
bool virt_cache_sync(phys_addr_t phys, size_t size, bool to_device)
{
	while (size) {
		const size_t offset = offset_in_page(phys);
		const size_t part = min(size, PAGE_SIZE - offset);
		struct page *dram = virt_cache_get_dram(PHYS_PFN(phys));
		struct page *cache;

		if (!dram)
			return false;
		cache = pfn_to_page(PHYS_PFN(phys));
		if (to_device)
			memcpy_page(dram, offset, cache, offset, part);
		else
			memcpy_page(cache, offset, dram, offset, part);
		put_page(dram);
		phys += part;
		size -= part;
	}
	return true;
}

/* Whether the CPU and the NPU see the same bytes, in a range within one page. */
bool virt_cache_agrees(phys_addr_t phys, size_t size)
{
	struct page *dram = virt_cache_get_dram(PHYS_PFN(phys));
	void *cache;
	bool same;

	if (!dram)
		return false;
	cache = kmap_local_page(pfn_to_page(PHYS_PFN(phys)));
	same = !memcmp(cache + offset_in_page(phys), page_address(dram) + offset_in_page(phys),
		       size);
	kunmap_local(cache);
	put_page(dram);
	return same;
}
