// SPDX-License-Identifier: GPL-2.0-only
/* The stand-in's node: its generations, its life, and how it shows in sysfs. */
#include <linux/firmware.h>
#include <linux/fs.h>
#include <linux/interrupt.h>
#include <linux/iommu.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "virt_vendor.h"

#define VENDOR_NAME "neutron"

/* The size of generation C's job structure is not known; 52 is one of the likely ones. */
static const struct vendor_generation vendor_generations[] = {
	[NEUTRON_VIRT_VENDOR_A] = { 28, VENDOR_LOG_GET },
	[NEUTRON_VIRT_VENDOR_B] = { 36, VENDOR_FIRMWARE_LOAD },
	[NEUTRON_VIRT_VENDOR_C] = { 52, VENDOR_CACHE_SYNC },
	[NEUTRON_VIRT_VENDOR_EARLY_D] = { 68, VENDOR_CACHE_SYNC, .wide = true },
	[NEUTRON_VIRT_VENDOR_D] = { 68, VENDOR_CACHE_SYNC, .wide = true, .power_mode = true },
	[NEUTRON_VIRT_VENDOR_D2] = { 68, VENDOR_CACHE_SYNC, .wide = true, .power_mode = true,
				     .reworked = true },
};

/* A board has one such node. */
static DEFINE_MUTEX(vendor_lock);
static struct vendor_node *vendor_present;

static void vendor_node_free(struct kref *ref)
{
	struct vendor_node *node = container_of(ref, struct vendor_node, ref);

	release_firmware(node->firmware);
	mtree_destroy(&node->buffers);
	put_device(&node->npu->board);
	kfree(node);
}

void vendor_node_put(struct vendor_node *node)
{
	kref_put(&node->ref, vendor_node_free);
}

/* A missing image fails the open, and a missing handshake does not. */
static int vendor_open(struct inode *inode, struct file *file)
{
	struct vendor_node *node;

	guard(mutex)(&vendor_lock);
	node = vendor_present;
	if (!node)
		return -ENODEV;

	guard(mutex)(&node->lock);
	if (!node->firmware) {
		int ret =
			request_firmware_direct(&node->firmware, node->image, &node->npu->pdev.dev);

		if (ret)
			return ret;
		vendor_boot(node, node->firmware);
	}
	kref_get(&node->ref);
	file->private_data = node;
	return 0;
}

static int vendor_release(struct inode *inode, struct file *file)
{
	vendor_node_put(file->private_data);
	return 0;
}

static const struct file_operations vendor_fops = {
	.owner = THIS_MODULE,
	.open = vendor_open,
	.release = vendor_release,
	.unlocked_ioctl = vendor_ioctl,
};

static ssize_t power_mode_show(struct kobject *kobj, struct kobj_attribute *attr, char *text)
{
	return sysfs_emit(text, "0\n");
}

static struct kobj_attribute vendor_power_mode = __ATTR_RO(power_mode);
static struct attribute *vendor_parameters[] = { &vendor_power_mode.attr, NULL };
static const struct attribute_group vendor_parameter_group = {
	.name = "parameters",
	.attrs = vendor_parameters,
};

static void vendor_module_free(struct kobject *kobj)
{
	kfree(kobj);
}

static const struct kobj_type vendor_module_type = {
	.release = vendor_module_free,
	.sysfs_ops = &kobj_sysfs_ops,
};

/* Makes /sys/module/neutron, unless our own driver has that name already. */
static int vendor_add_module(struct vendor_node *node)
{
	struct kset *modules = THIS_MODULE->mkobj.kobj.kset;
	struct kobject *driver = kset_find_obj(modules, VENDOR_NAME);

	kobject_put(driver);
	if (driver || !node->generation->power_mode)
		return 0;
	node->module = kzalloc(sizeof(*node->module), GFP_KERNEL);
	if (!node->module)
		return -ENOMEM;
	node->module->kset = modules;
	return kobject_init_and_add(node->module, &vendor_module_type, NULL, VENDOR_NAME) ?:
		       sysfs_create_group(node->module, &vendor_parameter_group);
}

static irqreturn_t vendor_interrupt(int irq, void *data)
{
	struct vendor_node *node = data;

	vendor_acknowledge(node);
	schedule_delayed_work(&node->completion, 0);
	return IRQ_HANDLED;
}

static int vendor_add_device(struct vendor_node *node)
{
	struct device *dev;
	int ret;

	node->major = __register_chrdev(0, 0, 1, VENDOR_NAME, &vendor_fops);
	if (node->major < 0)
		return node->major;
	node->class = class_create(VENDOR_NAME);
	ret = PTR_ERR_OR_ZERO(node->class);
	if (ret)
		goto err_unregister;
	dev = device_create(node->class, &node->npu->pdev.dev, MKDEV(node->major, 0), NULL,
			    VENDOR_NAME "0");
	ret = PTR_ERR_OR_ZERO(dev);
	if (!ret)
		return 0;

	class_destroy(node->class);
err_unregister:
	__unregister_chrdev(node->major, 0, 1, VENDOR_NAME);
	return ret;
}

/* All clients share one address space, as they do in NXP's kernel. */
static int vendor_attach(struct vendor_node *node)
{
	struct device *dev = &node->npu->pdev.dev;
	int ret;

	node->domain = iommu_paging_domain_alloc(dev);
	if (IS_ERR(node->domain))
		return PTR_ERR(node->domain);
	ret = iommu_attach_device(node->domain, dev);
	if (ret)
		goto err_free_domain;
	ret = request_irq(node->npu->irq.number, vendor_interrupt, 0, KBUILD_MODNAME, node);
	if (ret)
		goto err_detach;
	ret = vendor_add_module(node) ?: vendor_add_device(node);
	if (!ret)
		return 0;

	kobject_put(node->module);
	free_irq(node->npu->irq.number, node);
err_detach:
	iommu_detach_device(node->domain, dev);
err_free_domain:
	iommu_domain_free(node->domain);
	return ret;
}

int virt_vendor_add(struct virt_npu *npu, u32 generation, const char *image)
{
	struct vendor_node *node;
	int ret;

	guard(mutex)(&vendor_lock);
	if (vendor_present)
		return -EEXIST;
	node = kzalloc(sizeof(*node), GFP_KERNEL);
	if (!node)
		return -ENOMEM;
	kref_init(&node->ref);
	get_device(&npu->board);
	node->npu = npu;
	node->generation = &vendor_generations[generation];
	npu->uncached = !vendor_is_cached(node);
	strscpy(node->image, image, sizeof(node->image));
	INIT_DELAYED_WORK(&node->completion, vendor_job_work);
	mutex_init(&node->lock);
	mt_init_flags(&node->buffers, MT_FLAGS_ALLOC_RANGE);
	INIT_LIST_HEAD(&node->queue);

	ret = vendor_attach(node);
	if (ret) {
		vendor_node_put(node);
		return ret;
	}
	vendor_present = node;
	npu->vendor = node;
	return 0;
}

void virt_vendor_remove(struct virt_npu *npu)
{
	struct vendor_node *node = npu->vendor;

	guard(mutex)(&vendor_lock);
	device_destroy(node->class, MKDEV(node->major, 0));
	class_destroy(node->class);
	__unregister_chrdev(node->major, 0, 1, VENDOR_NAME);
	kobject_put(node->module);

	scoped_guard(mutex, &node->lock) {
		vendor_jobs_abort(node);
		iommu_detach_device(node->domain, &npu->pdev.dev);
		iommu_domain_free(node->domain);
		node->domain = NULL;
	}
	free_irq(npu->irq.number, node);
	cancel_delayed_work_sync(&node->completion);
	vendor_present = NULL;
	npu->vendor = NULL;
	vendor_node_put(node);
}
