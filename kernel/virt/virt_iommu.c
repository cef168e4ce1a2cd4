// SPDX-License-Identifier: GPL-2.0-only
/*
 * One IOMMU for all virtual NPUs, each in a group of its own. The core is told that the default
 * domain is an identity mapping, which keeps iommu-dma out of the way; it stands for the address
 * space of virt_dma.c.
 */
#include <linux/dma-map-ops.h>
#include <linux/iommu.h>
#include <linux/module.h>
#include <linux/property.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "../neutron/neutron_compat.h"
#include "virt.h"

#define VIRT_PTE_WRITE BIT(0)
#define VIRT_PTE_READ BIT(1)
#define VIRT_PTE_PFN_SHIFT 2
/* What one page table covers. As on SMMUv3, only an unmap in units of this size frees tables. */
#define VIRT_BLOCK_SIZE (PAGE_SIZE / sizeof(u64) * PAGE_SIZE)

struct virt_domain {
	struct iommu_domain domain;
	struct virt_npu *npu;
	struct xarray ptes; /* an entry is zero, not absent, while its table exists */
};

static struct iommu_device virt_iommu;

static struct virt_domain *to_virt_domain(struct iommu_domain *domain)
{
	return container_of(domain, struct virt_domain, domain);
}

static unsigned long virt_iommu_pte(struct iommu_domain *domain, u64 address)
{
	void *entry = xa_load(&to_virt_domain(domain)->ptes, address >> PAGE_SHIFT);

	return entry ? xa_to_value(entry) : 0;
}

bool virt_iommu_translate(struct virt_npu *npu, u64 address, bool write, unsigned long *pfn)
{
	unsigned long pte;

	lockdep_assert_held(&npu->lock);
	if (!npu->domain || npu->domain->type == IOMMU_DOMAIN_IDENTITY)
		return virt_dma_translate(npu, address, pfn);
	if (npu->domain->type == IOMMU_DOMAIN_BLOCKED)
		return false;
	pte = virt_iommu_pte(npu->domain, address);
	*pfn = pte >> VIRT_PTE_PFN_SHIFT;
	return pte & (write ? VIRT_PTE_WRITE : VIRT_PTE_READ);
}

static int virt_iommu_attach(NEUTRON_ATTACH_DEV_ARGS(struct iommu_domain *domain,
						     struct device *dev))
{
	struct virt_npu *npu = to_virt_npu(dev);

	/* SMMUv3 allocates here. */
	might_alloc(GFP_KERNEL);

	guard(spinlock_irqsave)(&npu->lock);
	if (npu->config.flags & NEUTRON_VIRT_LOW_MEMORY && current->flags & PF_MEMALLOC)
		virt_violation(npu, "an IOMMU domain was attached out of the memory reserves");
	if (npu->in_job && npu->domain != domain)
		virt_violation(npu, "the IOMMU domain was changed during a job");
	if (domain->type & __IOMMU_DOMAIN_PAGING)
		npu->counters.domain_switches++;
	npu->domain = domain;
	return 0;
}

static int virt_iommu_map(struct iommu_domain *domain, unsigned long iova, phys_addr_t phys,
			  size_t pgsize, size_t pgcount, int prot, gfp_t gfp, size_t *mapped)
{
	const unsigned long access =
		(prot & IOMMU_READ ? VIRT_PTE_READ : 0) | (prot & IOMMU_WRITE ? VIRT_PTE_WRITE : 0);
	struct virt_domain *virt = to_virt_domain(domain);
	const bool low_memory = READ_ONCE(virt->npu->config.flags) & NEUTRON_VIRT_LOW_MEMORY;

	for (size_t i = 0; i < PFN_DOWN(pgcount * pgsize); i++) {
		const unsigned long pte = (PHYS_PFN(phys) + i) << VIRT_PTE_PFN_SHIFT | access;
		const unsigned long index = PFN_DOWN(iova) + i;
		const void *old = xa_load(&virt->ptes, index);
		int ret;

		if (old && xa_to_value(old))
			return -EEXIST;
		if (!old && low_memory)
			return -ENOMEM;
		ret = xa_err(xa_store(&virt->ptes, index, xa_mk_value(pte), gfp));
		if (ret)
			return ret;
		*mapped += PAGE_SIZE;
	}
	return 0;
}

static size_t virt_iommu_unmap(struct iommu_domain *domain, unsigned long iova, size_t pgsize,
			       size_t pgcount, struct iommu_iotlb_gather *gather)
{
	struct virt_domain *virt = to_virt_domain(domain);
	struct virt_npu *npu = virt->npu;
	void *empty = pgsize == PAGE_SIZE ? xa_mk_value(0) : NULL;
	const size_t pages = PFN_DOWN(pgcount * pgsize);
	size_t done = 0;

	for (; done < pages && virt_iommu_pte(domain, iova + done * PAGE_SIZE); done++)
		xa_store(&virt->ptes, PFN_DOWN(iova) + done, empty, GFP_NOWAIT);

	guard(spinlock_irqsave)(&npu->lock);
	/* A part of it may go, to make room for a dma-buf that the job does not use. */
	if (npu->in_job && npu->domain == domain && npu->job_base == iova &&
	    done * PAGE_SIZE >= NEUTRON_BASE_ALIGN)
		virt_violation(npu, "the buffer of the running job was unmapped");
	if (done < pages)
		virt_violation(npu, "unmap of address %#lx, which is not mapped",
			       iova + done * PAGE_SIZE);
	return done * PAGE_SIZE;
}

static phys_addr_t virt_iommu_iova_to_phys(struct iommu_domain *domain, dma_addr_t iova)
{
	const unsigned long pte = virt_iommu_pte(domain, iova);

	return pte ? PFN_PHYS(pte >> VIRT_PTE_PFN_SHIFT) + offset_in_page(iova) : 0;
}

static void virt_iommu_domain_free(struct iommu_domain *domain)
{
	struct virt_domain *virt = to_virt_domain(domain);
	struct virt_npu *npu = virt->npu;

	scoped_guard(spinlock_irqsave, &npu->lock) {
		if (npu->domain == domain) {
			virt_violation(npu, "an IOMMU domain was freed while attached");
			npu->domain = NULL;
		}
		npu->counters.domains--;
	}
	xa_destroy(&virt->ptes);
	kfree(virt);
	put_device(&npu->board);
}

static const struct iommu_domain_ops virt_paging_ops = {
	.attach_dev = virt_iommu_attach,
	.map_pages = virt_iommu_map,
	.unmap_pages = virt_iommu_unmap,
	.iova_to_phys = virt_iommu_iova_to_phys,
	.free = virt_iommu_domain_free,
};

static struct iommu_domain *virt_iommu_domain_alloc(struct device *dev)
{
	struct virt_domain *virt = kzalloc(sizeof(*virt), GFP_KERNEL);
	struct virt_npu *npu = to_virt_npu(dev);

	if (!virt)
		return ERR_PTR(-ENOMEM);
	virt->domain.pgsize_bitmap = PAGE_SIZE | VIRT_BLOCK_SIZE;
	virt->domain.geometry.aperture_end = DMA_BIT_MASK(NEUTRON_ADDRESS_BITS);
	virt->domain.geometry.force_aperture = true;
	xa_init(&virt->ptes);
	virt->npu = npu;
	get_device(&npu->board);

	guard(spinlock_irqsave)(&npu->lock);
	npu->counters.domains++;
	return &virt->domain;
}

static const struct iommu_domain_ops virt_fixed_ops = { .attach_dev = virt_iommu_attach };

static struct iommu_domain virt_identity_domain = {
	.type = IOMMU_DOMAIN_IDENTITY,
	.ops = &virt_fixed_ops,
};

static struct iommu_domain virt_blocked_domain = {
	.type = IOMMU_DOMAIN_BLOCKED,
	.ops = &virt_fixed_ops,
};

static struct iommu_device *virt_iommu_probe_device(struct device *dev)
{
	return get_dma_ops(dev) == &virt_dma_ops ? &virt_iommu : ERR_PTR(-ENODEV);
}

static int virt_iommu_def_domain_type(struct device *dev)
{
	return IOMMU_DOMAIN_IDENTITY;
}

static const struct iommu_ops virt_iommu_ops = {
	.owner = THIS_MODULE,
	.identity_domain = &virt_identity_domain,
	.blocked_domain = &virt_blocked_domain,
	.release_domain = &virt_blocked_domain,
	.domain_alloc_paging = virt_iommu_domain_alloc,
	.probe_device = virt_iommu_probe_device,
	.device_group = generic_device_group,
	.def_domain_type = virt_iommu_def_domain_type,
	.default_domain_ops = &virt_paging_ops,
};

/*
 * Tie a device that is not yet added to this IOMMU, whatever others the machine has. This is what
 * iommu_fwspec_init() does, but that wants a lock which modules cannot take. The IOMMU core frees
 * both structures when the device is removed.
 */
int virt_iommu_add_master(struct virt_npu *npu)
{
	struct iommu_fwspec *fwspec = kzalloc(sizeof(*fwspec), GFP_KERNEL);
	struct dev_iommu *param = kzalloc(sizeof(*param), GFP_KERNEL);

	if (!fwspec || !param) {
		kfree(fwspec);
		kfree(param);
		return -ENOMEM;
	}
	fwspec->iommu_fwnode = fwnode_handle_get(virt_iommu.fwnode);
	mutex_init(&param->lock);
	param->fwspec = fwspec;
	npu->pdev.dev.iommu = param;
	return 0;
}

int virt_iommu_init(void)
{
	int ret;

	virt_iommu.fwnode = fwnode_create_software_node(NULL, NULL);
	if (IS_ERR(virt_iommu.fwnode))
		return PTR_ERR(virt_iommu.fwnode);
	ret = iommu_device_sysfs_add(&virt_iommu, NULL, NULL, "neutron-virt");
	if (ret)
		goto err_remove_node;
	ret = iommu_device_register(&virt_iommu, &virt_iommu_ops, NULL);
	if (ret)
		goto err_remove_sysfs;
	return 0;

err_remove_sysfs:
	iommu_device_sysfs_remove(&virt_iommu);
err_remove_node:
	fwnode_remove_software_node(virt_iommu.fwnode);
	return ret;
}

void virt_iommu_fini(void)
{
	iommu_device_unregister(&virt_iommu);
	iommu_device_sysfs_remove(&virt_iommu);
	fwnode_remove_software_node(virt_iommu.fwnode);
}
