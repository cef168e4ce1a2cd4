// SPDX-License-Identifier: GPL-2.0-only
/* What surrounds a virtual NPU: its parent device, its platform device and its power domain. */
#include <linux/dma-map-ops.h>
#include <linux/idr.h>
#include <linux/module.h>
#include <linux/pm_runtime.h>
#include <linux/property.h>
#include <linux/slab.h>

#include "virt.h"

static DEFINE_IDA(virt_ids);

static int virt_domain_set_power(struct device *dev, bool on)
{
	struct virt_npu *npu = to_virt_npu(dev);

	guard(spinlock_irqsave)(&npu->lock);
	return virt_set_power(npu, on);
}

static int virt_domain_activate(struct device *dev)
{
	return virt_domain_set_power(dev, true);
}

/* Like a generic power domain, it is on for probe and goes off if the driver leaves it idle. */
static void virt_domain_sync(struct device *dev)
{
	guard(spinlock_irqsave)(&dev->power.lock);
	if (pm_runtime_suspended(dev))
		virt_domain_set_power(dev, false);
}

static void virt_domain_dismiss(struct device *dev)
{
	virt_domain_set_power(dev, false);
}

static int virt_domain_runtime_suspend(struct device *dev)
{
	return pm_generic_runtime_suspend(dev) ?: virt_domain_set_power(dev, false);
}

static int virt_domain_runtime_resume(struct device *dev)
{
	int ret = virt_domain_set_power(dev, true) ?: pm_generic_runtime_resume(dev);

	if (ret)
		virt_domain_set_power(dev, false);
	return ret;
}

static int virt_domain_suspend_noirq(struct device *dev)
{
	struct virt_npu *npu = to_virt_npu(dev);

	guard(spinlock_irqsave)(&npu->lock);
	npu->counters.system_sleeps++;
	npu->powered_before_sleep = npu->powered;
	return virt_set_power(npu, false);
}

static int virt_domain_resume_noirq(struct device *dev)
{
	struct virt_npu *npu = to_virt_npu(dev);

	guard(spinlock_irqsave)(&npu->lock);
	return virt_set_power(npu, npu->powered_before_sleep);
}

static struct dev_pm_domain virt_power_domain = {
	.ops = { RUNTIME_PM_OPS(virt_domain_runtime_suspend, virt_domain_runtime_resume, NULL)
			 NOIRQ_SYSTEM_SLEEP_PM_OPS(virt_domain_suspend_noirq,
						   virt_domain_resume_noirq) },
	.activate = virt_domain_activate,
	.sync = virt_domain_sync,
	.dismiss = virt_domain_dismiss,
};

static void virt_board_release(struct device *board)
{
	struct virt_npu *npu = container_of(board, struct virt_npu, board);

	if (npu->id >= 0)
		ida_free(&virt_ids, npu->id);
	mtree_destroy(&npu->dma_mappings);
	free_page((unsigned long)npu->stopped);
	kvfree(npu->itcm);
	kvfree(npu->dtcm);
	kfree(npu);
	module_put(THIS_MODULE);
}

static int virt_board_add(struct virt_npu *npu)
{
	int ret;

	npu->id = ida_alloc(&virt_ids, GFP_KERNEL);
	npu->stopped = (u8 *)get_zeroed_page(GFP_KERNEL);
	npu->itcm = kvmalloc(NEUTRON_ITCM_SIZE, GFP_KERNEL);
	npu->dtcm = kvmalloc(NEUTRON_DTCM_SIZE, GFP_KERNEL);
	if (npu->id < 0 || !npu->stopped || !npu->itcm || !npu->dtcm)
		return -ENOMEM;

	ret = dev_set_name(&npu->board, "neutron-virt.%d", npu->id) ?: device_add(&npu->board);
	if (ret)
		return ret;
	ret = virt_regs_init(npu) ?: virt_clocks_init(npu) ?: virt_irq_init(npu);
	if (ret)
		device_del(&npu->board);
	return ret;
}

struct virt_npu *virt_board_create(void)
{
	struct virt_npu *npu = kzalloc(sizeof(*npu), GFP_KERNEL);
	int ret;

	if (!npu)
		return ERR_PTR(-ENOMEM);
	spin_lock_init(&npu->lock);
	mutex_init(&npu->plug_lock);
	init_waitqueue_head(&npu->firmware_wait);
	mt_init_flags(&npu->dma_mappings, MT_FLAGS_ALLOC_RANGE | MT_FLAGS_USE_RCU);

	/* Buffers and domains can outlive the control file, and they call into this module. */
	__module_get(THIS_MODULE);
	device_initialize(&npu->board);
	npu->board.release = virt_board_release;

	ret = virt_board_add(npu);
	if (ret) {
		put_device(&npu->board);
		return ERR_PTR(ret);
	}
	return npu;
}

void virt_board_destroy(struct virt_npu *npu)
{
	virt_board_unplug(npu);
	scoped_guard(spinlock_irqsave, &npu->lock) {
		/* Only a test that played the host can have left it running. */
		npu->config.flags |= NEUTRON_VIRT_QUIET;
		virt_set_power(npu, false);
	}
	virt_irq_fini(npu);
	device_unregister(&npu->board);
}

static void virt_board_release_pdev(struct device *dev)
{
	put_device(&to_virt_npu(dev)->board);
}

/* By this, libneutron knows that the device is no silicon. */
static ssize_t virtual_target_show(struct device *dev, struct device_attribute *attr, char *text)
{
	return sysfs_emit(text, "%s\n", to_virt_npu(dev)->target);
}
static DEVICE_ATTR_RO(virtual_target);

static struct attribute *virt_board_attrs[] = { &dev_attr_virtual_target.attr, NULL };
ATTRIBUTE_GROUPS(virt_board);

static void virt_board_init_pdev(struct virt_npu *npu, const struct neutron_virt_plug *args)
{
	struct platform_device *pdev = &npu->pdev;
	const u32 flags = args->flags;

	device_initialize(&pdev->dev);
	/* The driver binds by name, so it leaves the other one to the stand-in. */
	pdev->name = virt_plug_vendor(args) ? VIRT_DEVICE_NAME "-vendor" : VIRT_DEVICE_NAME;
	pdev->id = npu->id;
	pdev->dev.parent = get_device(&npu->board);
	pdev->dev.release = virt_board_release_pdev;
	pdev->dev.pm_domain = &virt_power_domain;
	pdev->dev.groups = virt_board_groups;
	strscpy(npu->target, args->target, sizeof(npu->target));

	pdev->platform_dma_mask = DMA_BIT_MASK(32);
	pdev->dev.coherent_dma_mask = DMA_BIT_MASK(32);
	pdev->dev.dma_mask = &pdev->platform_dma_mask;
	pdev->dev.dma_parms = &pdev->dma_parms;
	set_dma_ops(&pdev->dev, &virt_dma_ops);
	npu->has_iommu = !(flags & NEUTRON_VIRT_PLUG_NO_IOMMU);

	npu->irq_resource = DEFINE_RES_IRQ(npu->irq.number);
	pdev->resource = &npu->irq_resource;
	pdev->num_resources = flags & NEUTRON_VIRT_PLUG_NO_INTERRUPT ? 0 : 1;
}

static int virt_board_add_pdev(struct virt_npu *npu, const struct neutron_virt_plug *args)
{
	char compatible[sizeof("linux,-neutron") + sizeof(args->target)];
	const struct property_entry properties[] = {
		PROPERTY_ENTRY_STRING("compatible", compatible),
		PROPERTY_ENTRY_STRING("firmware-name", args->firmware),
		{}
	};
	int ret;

	snprintf(compatible, sizeof(compatible), "linux,%s-neutron", args->target);
	ret = device_create_managed_software_node(&npu->pdev.dev, properties, NULL);
	if (ret)
		return ret;
	if (npu->has_iommu)
		ret = virt_iommu_add_master(npu);
	if (!ret)
		ret = platform_device_add(&npu->pdev);
	if (ret)
		device_remove_software_node(&npu->pdev.dev);
	return ret;
}

int virt_board_plug(struct virt_npu *npu, struct neutron_virt_plug *args)
{
	int ret;

	guard(mutex)(&npu->plug_lock);
	if (npu->was_plugged)
		return -EBUSY;
	npu->was_plugged = true;

	virt_board_init_pdev(npu, args);
	ret = virt_board_add_pdev(npu, args);
	if (ret) {
		platform_device_put(&npu->pdev);
		return ret;
	}
	if (virt_plug_vendor(args))
		ret = virt_vendor_add(npu, virt_plug_vendor(args), args->firmware);
	if (ret) {
		platform_device_unregister(&npu->pdev);
		return ret;
	}
	npu->plugged = true;
	virt_debugfs_add(npu);
	strscpy_pad(args->name, dev_name(&npu->pdev.dev));
	return 0;
}

void virt_board_unplug(struct virt_npu *npu)
{
	guard(mutex)(&npu->plug_lock);
	if (!npu->plugged)
		return;
	npu->plugged = false;
	virt_debugfs_remove(npu);
	if (npu->vendor)
		virt_vendor_remove(npu);
	platform_device_unregister(&npu->pdev);
}

void virt_board_get_counters(struct virt_npu *npu, struct neutron_virt_counters *counters)
{
	guard(spinlock_irqsave)(&npu->lock);
	*counters = npu->counters;
	counters->powered = npu->powered;
	counters->clocks = hweight_long(npu->clocks_on);
}
