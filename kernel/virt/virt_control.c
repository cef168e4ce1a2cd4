// SPDX-License-Identifier: GPL-2.0-only
/* The control node, through which a process creates a virtual NPU and plays its firmware. */
#include <linux/compat.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "virt.h"

#define VIRT_PLUG_FLAGS (NEUTRON_VIRT_PLUG_NO_IOMMU | NEUTRON_VIRT_PLUG_NO_INTERRUPT)
#define VIRT_VENDOR_FLAGS (NEUTRON_VIRT_FOREIGN_FIRMWARE * 2 - NEUTRON_VIRT_EARLY_DONE)
#define VIRT_CONFIG_FLAGS ((NEUTRON_VIRT_STALL_IMPORTS * 2 - 1) | VIRT_VENDOR_FLAGS)

#define virt_is_string(array) (strnlen(array, sizeof(array)) < sizeof(array))

union virt_ioctl_args {
	struct neutron_virt_plug plug;
	struct neutron_virt_config config;
	struct neutron_virt_event event;
	struct neutron_virt_writes writes;
	struct neutron_virt_transfer transfer;
	struct neutron_virt_violation violation;
	struct neutron_virt_counters counters;
	struct neutron_virt_host_access access;
};

static int virt_control_plug(struct virt_npu *npu, struct neutron_virt_plug *args)
{
	const u32 vendor = virt_plug_vendor(args);
	const u32 known = vendor ? NEUTRON_VIRT_PLUG_VENDOR(vendor) : VIRT_PLUG_FLAGS;

	if (args->flags & ~known || vendor > NEUTRON_VIRT_VENDOR_D2 || args->pad ||
	    !virt_is_string(args->target) || !virt_is_string(args->firmware))
		return -EINVAL;
	return virt_board_plug(npu, args);
}

static int virt_control_configure(struct virt_npu *npu, const struct neutron_virt_config *args)
{
	if (args->flags & ~VIRT_CONFIG_FLAGS)
		return -EINVAL;
	guard(spinlock_irqsave)(&npu->lock);
	npu->config = *args;
	return 0;
}

static int virt_control_next_event(struct virt_npu *npu, struct neutron_virt_event *event)
{
	/* The driver waits for a running job after tasks were frozen. Silicon would go on. */
	current->flags |= PF_NOFREEZE;

	guard(spinlock_irqsave)(&npu->lock);
	return virt_mailbox_next_event(npu, event);
}

static int virt_control_set_registers(struct virt_npu *npu, const struct neutron_virt_writes *args)
{
	if (args->count > ARRAY_SIZE(args->writes))
		return -EINVAL;
	for (u32 i = 0; i < args->count; i++) {
		if (!virt_is_register(args->writes[i].offset))
			return -EINVAL;
	}

	guard(spinlock_irqsave)(&npu->lock);
	if (!virt_firmware_is_live(npu, args->epoch))
		return -ESTALE;
	for (u32 i = 0; i < args->count; i++)
		virt_firmware_write(npu, args->writes[i].offset, args->writes[i].value);
	return 0;
}

static int virt_control_report(struct virt_npu *npu, const struct neutron_virt_violation *args)
{
	if (!virt_is_string(args->text))
		return -EINVAL;
	guard(spinlock_irqsave)(&npu->lock);
	virt_violation(npu, "%s", args->text);
	return 0;
}

static int virt_control_bus_access(struct virt_npu *npu, struct neutron_virt_host_access *args)
{
	guard(spinlock_irqsave)(&npu->lock);
	switch (args->space) {
	case NEUTRON_VIRT_SPACE_REGISTERS:
		if (!virt_is_register(args->address))
			return -EINVAL;
		if (args->write)
			virt_host_write(npu, args->address, args->value);
		else
			args->value = virt_host_read(npu, args->address);
		return 0;
	case NEUTRON_VIRT_SPACE_TCM:
		if (args->write)
			virt_host_write_tcm(npu, args->address, args->value);
		else
			args->value = virt_host_read_tcm(npu, args->address);
		return 0;
	case NEUTRON_VIRT_SPACE_POWER:
		if (!args->write || args->value > 1 || args->address > VIRT_CLOCKS)
			return -EINVAL;
		if (args->address)
			return virt_set_clock(npu, args->address - 1, args->value);
		return virt_set_power(npu, args->value);
	default:
		return -EINVAL;
	}
}

static int virt_control_host_access(struct virt_npu *npu, struct neutron_virt_host_access *args)
{
	if (args->write > 1)
		return -EINVAL;

	guard(mutex)(&npu->plug_lock);
	if (!npu->plugged)
		return virt_control_bus_access(npu, args);

	guard(device)(&npu->pdev.dev);
	if (npu->pdev.dev.driver || npu->vendor)
		return -EBUSY;
	if (args->space == NEUTRON_VIRT_SPACE_MISTAKE)
		return virt_make_mistake(npu, args->value);
	return virt_control_bus_access(npu, args);
}

static int virt_control_dispatch(struct virt_npu *npu, unsigned int cmd,
				 union virt_ioctl_args *args)
{
	switch (cmd) {
	case NEUTRON_VIRT_PLUG:
		return virt_control_plug(npu, &args->plug);
	case NEUTRON_VIRT_UNPLUG:
		virt_board_unplug(npu);
		return 0;
	case NEUTRON_VIRT_CONFIGURE:
		return virt_control_configure(npu, &args->config);
	case NEUTRON_VIRT_NEXT_EVENT:
		return virt_control_next_event(npu, &args->event);
	case NEUTRON_VIRT_SET_REGISTERS:
		return virt_control_set_registers(npu, &args->writes);
	case NEUTRON_VIRT_READ:
	case NEUTRON_VIRT_WRITE:
		return virt_mover_transfer(npu, &args->transfer, cmd == NEUTRON_VIRT_WRITE);
	case NEUTRON_VIRT_REPORT:
		return virt_control_report(npu, &args->violation);
	case NEUTRON_VIRT_GET_COUNTERS:
		virt_board_get_counters(npu, &args->counters);
		return 0;
	case NEUTRON_VIRT_HOST_ACCESS:
		return virt_control_host_access(npu, &args->access);
	default:
		return -ENOTTY;
	}
}

static long virt_control_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	void __user *user = (void __user *)arg;
	const size_t size = _IOC_SIZE(cmd);
	union virt_ioctl_args args;
	int ret;

	if (size > sizeof(args))
		return -ENOTTY;
	memset(&args, 0, sizeof(args));
	if (_IOC_DIR(cmd) & _IOC_WRITE && copy_from_user(&args, user, size))
		return -EFAULT;
	ret = virt_control_dispatch(file->private_data, cmd, &args);
	if (!ret && _IOC_DIR(cmd) & _IOC_READ && copy_to_user(user, &args, size))
		return -EFAULT;
	return ret;
}

static __poll_t virt_control_poll(struct file *file, poll_table *wait)
{
	struct virt_npu *npu = file->private_data;

	poll_wait(file, &npu->firmware_wait, wait);
	guard(spinlock_irqsave)(&npu->lock);
	if (npu->fetched_epoch != npu->epoch)
		return EPOLLIN | EPOLLRDNORM | EPOLLPRI;
	return npu->has_command ? EPOLLIN | EPOLLRDNORM : 0;
}

static int virt_control_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct virt_npu *npu = file->private_data;

	if (vma->vm_pgoff || vma_pages(vma) != 1 || vma->vm_flags & VM_WRITE)
		return -EINVAL;
	vm_flags_mod(vma, VM_DONTEXPAND, VM_MAYWRITE);
	return vm_insert_page(vma, vma->vm_start, virt_to_page(npu->stopped));
}

static int virt_control_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	file->private_data = virt_board_create();
	return PTR_ERR_OR_ZERO(file->private_data);
}

static int virt_control_release(struct inode *inode, struct file *file)
{
	virt_board_destroy(file->private_data);
	return 0;
}

static const struct file_operations virt_control_fops = {
	.owner = THIS_MODULE,
	.open = virt_control_open,
	.release = virt_control_release,
	.unlocked_ioctl = virt_control_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.poll = virt_control_poll,
	.mmap = virt_control_mmap,
};

static struct miscdevice virt_control = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "neutron-virt",
	.fops = &virt_control_fops,
};

static int __init virt_init(void)
{
	int ret;

	/* Without these options the model of the cache would silently do nothing. */
	if (!IS_ENABLED(CONFIG_ARCH_HAS_DMA_OPS) || !IS_ENABLED(CONFIG_DMA_NEED_SYNC)) {
		pr_err("neutron_virt: this kernel lacks CONFIG_ARCH_HAS_DMA_OPS or CONFIG_DMA_NEED_SYNC\n");
		return -EOPNOTSUPP;
	}
	ret = virt_iommu_init();
	if (ret)
		return ret;
	virt_debugfs_init();
	ret = misc_register(&virt_control);
	if (ret) {
		virt_debugfs_fini();
		virt_iommu_fini();
	}
	return ret;
}
module_init(virt_init);

static void __exit virt_exit(void)
{
	misc_deregister(&virt_control);
	virt_debugfs_fini();
	virt_iommu_fini();
}
module_exit(virt_exit);

MODULE_DESCRIPTION("Virtual NXP eIQ Neutron NPU");
MODULE_LICENSE("GPL");
MODULE_SOFTDEP("pre: neutron");
