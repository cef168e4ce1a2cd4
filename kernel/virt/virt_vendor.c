// SPDX-License-Identifier: GPL-2.0-only
/* The stand-in's node: its generations, its ioctls, and how it shows in sysfs. */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/firmware.h>
#include <linux/fs.h>
#include <linux/interrupt.h>
#include <linux/iommu.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "virt_vendor.h"

#define VENDOR_NAME "neutron"
#define VENDOR_SLOW_SYNC_MS 5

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

union vendor_ioctl_args {
	struct vendor_buffer_create buffer;
	struct vendor_job_args job;
	struct vendor_log_get log;
	struct vendor_firmware_load firmware;
	struct vendor_cache_sync sync;
};

int vendor_violation(struct vendor_node *node, const char *format, ...)
{
	struct va_format text = { .fmt = format };
	va_list args;

	guard(spinlock_irqsave)(&node->npu->lock);
	va_start(args, format);
	text.va = &args;
	virt_violation(node->npu, "%pV", &text);
	va_end(args);
	return -EINVAL;
}

/*
 * NXP's kernel clears a flag of the whole device for each sync, with no lock. A job in flight can
 * sync at any moment, so a call beside it counts as an overlap whether or not it met one.
 * @kind is &node->syncs or &node->readers.
 */
void vendor_call_begin(struct vendor_node *node, unsigned int *kind, const char *name)
{
	scoped_guard(spinlock_irqsave, &node->npu->lock) {
		const bool overlaps = node->syncs || (kind == &node->syncs && node->readers);

		if (vendor_is_cached(node) && (node->jobs_in_flight || overlaps))
			virt_violation(node->npu, "%s overlaps %s", name,
				       overlaps ? "another call, and one of them syncs" :
						  "the syncs of a job in flight");
		++*kind;
	}
	if (vendor_plays(node, NEUTRON_VIRT_SLOW_SYNC))
		msleep(VENDOR_SLOW_SYNC_MS);
}

void vendor_call_end(struct vendor_node *node, unsigned int *kind)
{
	guard(spinlock_irqsave)(&node->npu->lock);
	--*kind;
}

static int vendor_cache_sync(struct vendor_node *node, const struct vendor_cache_sync *args)
{
	struct vendor_buffer *buffer = vendor_buffer_of_fd(node, args->fd, "CACHE_SYNC");

	if (!buffer)
		return -EINVAL;
	if (!vendor_holds(buffer, args->offset, args->size))
		return vendor_violation(node, "CACHE_SYNC of %u bytes at %#x, outside the buffer",
					args->size, args->offset);
	vendor_buffer_sync(buffer, (struct vendor_range){ args->offset, args->size },
			   !args->to_cpu);
	return 0;
}

static int vendor_firmware_load(struct vendor_node *node, const struct vendor_firmware_load *args)
{
	struct vendor_buffer *buffer = vendor_buffer_of_fd(node, args->fd, "FIRMWARE_LOAD");
	const struct firmware *firmware;
	int ret;

	if (!buffer || !memchr(args->name, 0, sizeof(args->name)))
		return -EINVAL;
	if (buffer->firmware)
		return 0;
	ret = request_firmware_direct(&firmware, args->name[0] ? args->name : node->image,
				      &node->npu->pdev.dev);
	if (ret)
		return ret;
	ret = vendor_load_data(buffer, firmware, args->data_offset);
	if (ret) {
		release_firmware(firmware);
		return ret;
	}
	buffer->firmware = firmware;
	vendor_buffer_sync(buffer, (struct vendor_range){ 0, buffer->size }, true);
	node->firmware_id = 0;
	return 0;
}

static int vendor_ioctl_sync(struct vendor_node *node, unsigned int number,
			     const union vendor_ioctl_args *args)
{
	const bool plain = number == VENDOR_CACHE_SYNC;
	int ret = -ENODEV;

	vendor_call_begin(node, &node->syncs, plain ? "CACHE_SYNC" : "FIRMWARE_LOAD");
	scoped_guard(mutex, &node->lock) {
		if (node->domain)
			ret = plain ? vendor_cache_sync(node, &args->sync) :
				      vendor_firmware_load(node, &args->firmware);
	}
	vendor_call_end(node, &node->syncs);
	return ret;
}

static int vendor_ioctl_log(struct vendor_node *node, const struct vendor_log_get *args)
{
	u8 *text __free(kfree) = kmalloc(PAGE_SIZE, GFP_KERNEL);
	size_t size = 0;

	if (!text)
		return -ENOMEM;
	scoped_guard(mutex, &node->lock) {
		if (!node->domain)
			return -ENODEV;
		size = vendor_take_log(node, text, min_t(size_t, args->size, PAGE_SIZE));
	}
	return copy_to_user(u64_to_user_ptr(args->data), text, size) ? -EFAULT : size;
}

static struct file *vendor_create_file(struct vendor_node *node, unsigned int number,
				       union vendor_ioctl_args *args)
{
	guard(mutex)(&node->lock);
	if (!node->domain)
		return ERR_PTR(-ENODEV);
	if (number == VENDOR_BUFFER_CREATE)
		return vendor_buffer_create(node, &args->buffer);
	return vendor_job_create(node, &args->job, number == VENDOR_INFERENCE_CREATE);
}

static int vendor_ioctl_create(struct vendor_node *node, unsigned int number,
			       union vendor_ioctl_args *args, void __user *user)
{
	const bool buffer = number == VENDOR_BUFFER_CREATE;
	const int fd = get_unused_fd_flags(O_CLOEXEC);
	struct file *file;

	if (fd < 0)
		return fd;
	if (buffer)
		vendor_call_begin(node, &node->readers, "BUFFER_CREATE");
	file = vendor_create_file(node, number, args);
	if (buffer)
		vendor_call_end(node, &node->readers);

	if (!IS_ERR(file) && buffer && copy_to_user(user, &args->buffer, sizeof(args->buffer))) {
		fput(file);
		file = ERR_PTR(-EFAULT);
	}
	if (IS_ERR(file)) {
		put_unused_fd(fd);
		return PTR_ERR(file);
	}
	fd_install(fd, file);
	return fd;
}

/* 0 for a number that the node does not take. */
static size_t vendor_ioctl_size(const struct vendor_node *node, unsigned int number)
{
	if (!vendor_knows(node, number))
		return 0;
	switch (number) {
	case VENDOR_BUFFER_CREATE:
		return sizeof(struct vendor_buffer_create);
	case VENDOR_INFERENCE_CREATE:
	case VENDOR_KERNEL_LOAD:
		return node->generation->job_bytes;
	case VENDOR_LOG_GET:
		return sizeof(struct vendor_log_get);
	case VENDOR_FIRMWARE_LOAD:
		return sizeof(struct vendor_firmware_load);
	case VENDOR_CACHE_SYNC:
		return sizeof(struct vendor_cache_sync);
	default:
		return 0;
	}
}

static long vendor_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	struct vendor_node *node = file->private_data;
	const unsigned int number = _IOC_NR(cmd);
	const size_t size = vendor_ioctl_size(node, number);
	void __user *user = (void __user *)arg;
	union vendor_ioctl_args args;

	if (!size || cmd != VENDOR_IOCTL(number, size)) {
		dev_info_ratelimited(&node->npu->board, "unknown ioctl %#x\n", cmd);
		return -EINVAL;
	}
	memset(&args, 0, sizeof(args));
	if (copy_from_user(&args, user, min(size, sizeof(args))))
		return -EFAULT;
	if (number == VENDOR_LOG_GET)
		return vendor_ioctl_log(node, &args.log);
	if (number == VENDOR_CACHE_SYNC || number == VENDOR_FIRMWARE_LOAD)
		return vendor_ioctl_sync(node, number, &args);
	return vendor_ioctl_create(node, number, &args, user);
}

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
