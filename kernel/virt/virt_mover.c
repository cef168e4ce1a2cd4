// SPDX-License-Identifier: GPL-2.0-only
/* The firmware's reach: registers, TCMs, and job memory through the base register and the IOMMU. */
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "virt.h"

static struct page *virt_mover_get_page(struct virt_npu *npu, u32 epoch, u64 offset, bool write,
					unsigned long *pfn)
{
	struct page *dram = NULL;

	guard(spinlock_irqsave)(&npu->lock);
	if (!virt_firmware_is_live(npu, epoch) || !npu->in_job)
		return ERR_PTR(-ESTALE);
	if (offset <= U32_MAX && virt_iommu_translate(npu, npu->job_base + offset, write, pfn))
		dram = virt_cache_get_dram(*pfn);
	if (!dram) {
		npu->counters.memory_faults++;
		return ERR_PTR(-ENXIO);
	}
	return dram;
}

static int virt_mover_copy_job(struct virt_npu *npu, const struct neutron_virt_transfer *args,
			       bool write)
{
	u8 __user *data = u64_to_user_ptr(args->data);
	u64 offset = args->address;
	size_t left = args->size;

	while (left) {
		const size_t part = min(left, PAGE_SIZE - offset_in_page(offset));
		unsigned long pfn, missed;
		struct page *dram = virt_mover_get_page(npu, args->epoch, offset, write, &pfn);
		void *bytes;

		if (IS_ERR(dram))
			return PTR_ERR(dram);
		if (args->space == NEUTRON_VIRT_SPACE_SYNCED_JOB && !npu->uncached &&
		    !virt_cache_agrees(PFN_PHYS(pfn) + offset_in_page(offset), part)) {
			put_page(dram);
			return -ENODATA;
		}
		bytes = page_address(dram) + offset_in_page(offset);
		missed =
			write ? copy_from_user(bytes, data, part) : copy_to_user(data, bytes, part);
		put_page(dram);
		if (missed)
			return -EFAULT;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
		data += part;
		offset += part;
		left -= part;
	}
	return 0;
}

static int virt_mover_copy_locked(struct virt_npu *npu, const struct neutron_virt_transfer *args,
				  void *bounce, bool write)
{
	void *local = NULL;

	guard(spinlock_irqsave)(&npu->lock);
	if (args->space == NEUTRON_VIRT_SPACE_TCM)
		local = virt_tcm_at(npu, args->address, args->size);
	else if (!write && virt_is_register(args->address) &&
		 args->size <= NEUTRON_REGS_SIZE - args->address)
		local = (u8 *)npu->regs + args->address;
	if (!local)
		return -EINVAL;
	if (!virt_firmware_is_live(npu, args->epoch))
		return -ESTALE;
	memcpy(write ? local : bounce, write ? bounce : local, args->size);
	return 0;
}

static int virt_mover_copy_local(struct virt_npu *npu, const struct neutron_virt_transfer *args,
				 bool write)
{
	void __user *data = u64_to_user_ptr(args->data);
	void *bounce;
	int ret;

	if (!args->size || args->size > NEUTRON_ITCM_SIZE)
		return -EINVAL;
	bounce = kvmalloc(args->size, GFP_KERNEL);
	if (!bounce)
		return -ENOMEM;
	if (write && copy_from_user(bounce, data, args->size))
		ret = -EFAULT;
	else
		ret = virt_mover_copy_locked(npu, args, bounce, write);
	if (!ret && !write && copy_to_user(data, bounce, args->size))
		ret = -EFAULT;
	kvfree(bounce);
	return ret;
}

int virt_mover_transfer(struct virt_npu *npu, const struct neutron_virt_transfer *args, bool write)
{
	switch (args->space) {
	case NEUTRON_VIRT_SPACE_REGISTERS:
	case NEUTRON_VIRT_SPACE_TCM:
		return virt_mover_copy_local(npu, args, write);
	case NEUTRON_VIRT_SPACE_JOB:
		return virt_mover_copy_job(npu, args, write);
	case NEUTRON_VIRT_SPACE_SYNCED_JOB:
		return write ? -EINVAL : virt_mover_copy_job(npu, args, false);
	default:
		return -EINVAL;
	}
}
