// SPDX-License-Identifier: GPL-2.0-only
/* The ioctls of the stand-in's node, and the rule that nothing may overlap a sync. */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/firmware.h>
#include <linux/fs.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "virt_vendor.h"

#define VENDOR_SLOW_SYNC_MS 5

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

long vendor_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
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
