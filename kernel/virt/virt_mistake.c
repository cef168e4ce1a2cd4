// SPDX-License-Identifier: GPL-2.0-only
/*
 * Mistakes that only kernel code can make, made on request, so that tests can show that the checks
 * for them fire. No driver is bound meanwhile.
 */
#include <linux/dma-map-ops.h>
#include <linux/interrupt.h>
#include <linux/iommu.h>
#include <linux/scatterlist.h>

#include "virt.h"

/* Unless the firmware is idle, this is a mistake of its own. */
static void virt_mistake_start_job(struct virt_npu *npu, u64 base)
{
	static const u32 lows[] = { NEUTRON_BASEDDRL, NEUTRON_BASEINOUTL, NEUTRON_BASESPILLL };

	guard(spinlock_irqsave)(&npu->lock);
	for (size_t i = 0; i < ARRAY_SIZE(lows); i++) {
		virt_host_write(npu, lows[i], lower_32_bits(base));
		virt_host_write(npu, lows[i] + sizeof(u32), upper_32_bits(base));
	}
	virt_host_write(npu, NEUTRON_MBOX_COMMAND, NEUTRON_CMD_RUN);
}

/* The operations are called directly, since DMA API debugging would object first. */
static int virt_mistake_with_list(struct virt_npu *npu, u32 mistake)
{
	struct device *dev = &npu->pdev.dev;
	struct scatterlist sgl[2];
	struct page *pages;
	dma_addr_t handle;
	int segments;

	if (!npu->has_iommu)
		return -ENODEV;
	pages = alloc_pages(GFP_KERNEL | __GFP_COMP, 1);
	if (!pages)
		return -ENOMEM;
	sg_init_table(sgl, ARRAY_SIZE(sgl));
	sg_set_page(&sgl[0], pages + 1, PAGE_SIZE, 0);
	sg_set_page(&sgl[1], pages, PAGE_SIZE, 0);

	segments = virt_dma_ops.map_sg(dev, sgl, ARRAY_SIZE(sgl), DMA_TO_DEVICE, 0);
	if (segments <= 0)
		goto out_free;
	handle = sg_dma_address(sgl);
	if (mistake == NEUTRON_VIRT_MISTAKE_SYNC_SEGMENT)
		virt_dma_ops.sync_single_for_device(dev, handle, sg_dma_len(sgl), DMA_TO_DEVICE);
	virt_dma_ops.unmap_sg(dev, sgl, ARRAY_SIZE(sgl), DMA_TO_DEVICE, 0);

	if (mistake == NEUTRON_VIRT_MISTAKE_SYNC_UNMAPPED)
		virt_dma_ops.sync_single_for_device(dev, handle, 1, DMA_TO_DEVICE);
	else if (mistake == NEUTRON_VIRT_MISTAKE_SYNC_UNMAPPED_LIST)
		virt_dma_ops.sync_sg_for_device(dev, sgl, ARRAY_SIZE(sgl), DMA_TO_DEVICE);
	else if (mistake == NEUTRON_VIRT_MISTAKE_UNMAP_LIST_TWICE)
		virt_dma_ops.unmap_sg(dev, sgl, ARRAY_SIZE(sgl), DMA_TO_DEVICE, 0);
out_free:
	__free_pages(pages, 1);
	return min(segments, 0);
}

static int virt_mistake_free_job(struct virt_npu *npu)
{
	struct device *dev = &npu->pdev.dev;
	struct page *pages;
	dma_addr_t handle;

	if (npu->has_iommu)
		return -ENODEV;
	pages = virt_dma_ops.alloc_pages_op(dev, NEUTRON_BASE_ALIGN, &handle, DMA_BIDIRECTIONAL,
					    GFP_KERNEL);
	if (!pages)
		return -ENOMEM;
	virt_mistake_start_job(npu, handle);
	virt_dma_ops.free_pages(dev, NEUTRON_BASE_ALIGN, pages, handle, DMA_BIDIRECTIONAL);
	return 0;
}

/* The mover reaches only pages that are mapped for DMA, so any page can stand for the buffer. */
static int virt_mistake_unmap_job(struct virt_npu *npu, struct iommu_domain *domain)
{
	size_t mapped = 0;
	int ret = 0;

	for (; mapped < NEUTRON_BASE_ALIGN; mapped += PAGE_SIZE) {
		ret = iommu_map(domain, mapped, page_to_phys(ZERO_PAGE(0)), PAGE_SIZE, IOMMU_READ,
				GFP_KERNEL);
		if (ret)
			break;
	}
	if (!ret)
		virt_mistake_start_job(npu, 0);
	iommu_unmap(domain, 0, mapped);
	return ret;
}

static int virt_mistake_with_domain(struct virt_npu *npu, u32 mistake)
{
	struct device *dev = &npu->pdev.dev;
	struct iommu_domain *domain = iommu_paging_domain_alloc(dev);
	int ret;

	if (IS_ERR(domain))
		return PTR_ERR(domain);
	ret = iommu_attach_device(domain, dev);
	if (ret)
		goto out_free;
	if (mistake == NEUTRON_VIRT_MISTAKE_UNMAP_JOB)
		ret = virt_mistake_unmap_job(npu, domain);
	else if (mistake == NEUTRON_VIRT_MISTAKE_UNMAP_HOLE)
		iommu_unmap(domain, 0, PAGE_SIZE);
	iommu_detach_device(domain, dev);

	/* Only the hardware is left attached, as the IOMMU core would use the freed domain. */
	if (mistake == NEUTRON_VIRT_MISTAKE_FREE_ATTACHED) {
		guard(spinlock_irqsave)(&npu->lock);
		npu->domain = domain;
	}
out_free:
	iommu_domain_free(domain);
	return ret;
}

static irqreturn_t virt_mistake_handler(int irq, void *data)
{
	return IRQ_HANDLED;
}

static int virt_mistake_ignore_interrupt(struct virt_npu *npu)
{
	const int ret = request_irq(npu->irq.number, virt_mistake_handler, 0, KBUILD_MODNAME, npu);

	if (ret)
		return ret;
	/* The work queues itself again for as long as it has an interrupt to deliver. */
	irq_work_sync(&npu->irq.work);
	free_irq(npu->irq.number, npu);
	return 0;
}

int virt_make_mistake(struct virt_npu *npu, u32 mistake)
{
	switch (mistake) {
	case NEUTRON_VIRT_MISTAKE_SYNC_SEGMENT:
	case NEUTRON_VIRT_MISTAKE_SYNC_UNMAPPED:
	case NEUTRON_VIRT_MISTAKE_SYNC_UNMAPPED_LIST:
	case NEUTRON_VIRT_MISTAKE_UNMAP_LIST_TWICE:
		return virt_mistake_with_list(npu, mistake);
	case NEUTRON_VIRT_MISTAKE_SWITCH_DOMAIN:
	case NEUTRON_VIRT_MISTAKE_UNMAP_HOLE:
	case NEUTRON_VIRT_MISTAKE_UNMAP_JOB:
	case NEUTRON_VIRT_MISTAKE_FREE_ATTACHED:
		return virt_mistake_with_domain(npu, mistake);
	case NEUTRON_VIRT_MISTAKE_FREE_JOB:
		return virt_mistake_free_job(npu);
	case NEUTRON_VIRT_MISTAKE_IGNORE_INTERRUPT:
		return virt_mistake_ignore_interrupt(npu);
	default:
		return -EINVAL;
	}
}
