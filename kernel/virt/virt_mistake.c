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

/* The operations are called directly, since DMA API debugging would object first. */
static int virt_mistake_sync(struct device *dev, bool after_unmap)
{
	struct page *pages = alloc_pages(GFP_KERNEL | __GFP_COMP, 1);
	struct scatterlist sgl[2];
	dma_addr_t handle;
	int segments;

	if (!pages)
		return -ENOMEM;
	sg_init_table(sgl, ARRAY_SIZE(sgl));
	sg_set_page(&sgl[0], pages + 1, PAGE_SIZE, 0);
	sg_set_page(&sgl[1], pages, PAGE_SIZE, 0);

	segments = virt_dma_ops.map_sg(dev, sgl, ARRAY_SIZE(sgl), DMA_TO_DEVICE, 0);
	if (segments > 0) {
		handle = sg_dma_address(sgl);
		if (!after_unmap)
			virt_dma_ops.sync_single_for_device(dev, handle, sg_dma_len(sgl),
							    DMA_TO_DEVICE);
		virt_dma_ops.unmap_sg(dev, sgl, ARRAY_SIZE(sgl), DMA_TO_DEVICE, 0);
		if (after_unmap)
			virt_dma_ops.sync_single_for_device(dev, handle, 1, DMA_TO_DEVICE);
	}
	__free_pages(pages, 1);
	return min(segments, 0);
}

static int virt_mistake_switch_domain(struct device *dev)
{
	struct iommu_domain *domain = iommu_paging_domain_alloc(dev);
	int ret;

	if (IS_ERR(domain))
		return PTR_ERR(domain);
	ret = iommu_attach_device(domain, dev);
	if (!ret)
		iommu_detach_device(domain, dev);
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
		return virt_mistake_sync(&npu->pdev.dev,
					 mistake == NEUTRON_VIRT_MISTAKE_SYNC_UNMAPPED);
	case NEUTRON_VIRT_MISTAKE_SWITCH_DOMAIN:
		return virt_mistake_switch_domain(&npu->pdev.dev);
	case NEUTRON_VIRT_MISTAKE_IGNORE_INTERRUPT:
		return virt_mistake_ignore_interrupt(npu);
	default:
		return -EINVAL;
	}
}
