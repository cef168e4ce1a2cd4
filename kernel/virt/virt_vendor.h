/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The stand-in for /dev/neutron0, the node of the driver in NXP's own kernels. It drives a virtual
 * NPU as that driver would. Where that driver would corrupt memory, this reports a violation.
 */
#ifndef VIRT_VENDOR_H
#define VIRT_VENDOR_H

#include <linux/kref.h>
#include <linux/workqueue.h>

#include "virt.h"

/* Every number has this type and is declared write-only, even where data comes back. */
#define VENDOR_IOCTL(number, size) _IOC(_IOC_WRITE, 0x01, number, size)

enum {
	VENDOR_BUFFER_CREATE = 7,
	VENDOR_INFERENCE_CREATE = 8,
	VENDOR_KERNEL_LOAD = 9,
	VENDOR_INFERENCE_STATE = 10,
	VENDOR_LOG_GET = 11,
	VENDOR_FIRMWARE_LOAD = 12,
	VENDOR_CACHE_SYNC = 13,
};

struct vendor_buffer_create {
	u32 size;
	u32 pad;
	u64 address;
};

struct vendor_firmware_load {
	u32 fd;
	u32 pad;
	u64 data_offset;
	char name[50];
	u8 tail[6];
};

struct vendor_cache_sync {
	s32 fd;
	u32 offset;
	u32 size;
	u32 to_cpu;
};

struct vendor_log_get {
	u64 data;
	u32 size;
	u32 pad;
};

struct vendor_range {
	u32 offset;
	u32 size;
};

/* The job structure of the last generation. The earlier ones lack @base_high, and end sooner. */
struct vendor_job_args {
	u32 tensor_offset;
	u32 microcode_offset;
	u32 tensor_count;
	u32 ignored;
	u32 base_low;
	u32 base_high;
	u32 firmware_id;
	u32 buffer_fd;
	struct vendor_range input;
	struct vendor_range output;
	u32 reserved[5];
};

/**
 * struct vendor_generation - what sets the kernels apart
 * @job_bytes: the size of the job structure, which is part of the ioctl's number
 * @last_ioctl: the highest number that it knows
 * @wide: addresses have 48 bits, and an interrupt ends a job
 * @power_mode: the module parameter of that name exists
 * @reworked: it saves the error code, knows the idle value 0xa1, and makes dma-bufs
 */
struct vendor_generation {
	u8 job_bytes;
	u8 last_ioctl;
	bool wide;
	bool power_mode;
	bool reworked;
};

struct file;
struct firmware;
struct vendor_job;

/* It lives until the NPU is unplugged and every file is closed. */
struct vendor_node {
	struct kref ref;
	struct virt_npu *npu;
	const struct vendor_generation *generation;
	char image[sizeof_field(struct neutron_virt_plug, firmware)];
	struct class *class;
	struct kobject *module;
	int major;
	struct delayed_work completion;

	/* Under the NPU's lock, since mmap() must not wait for a job to start. */
	unsigned int syncs; /* calls under way that clear the device's coherent flag */
	unsigned int readers; /* calls under way that depend on it */
	unsigned int jobs_in_flight;

	struct mutex lock; /* for all that follows, and for buffers and jobs */
	struct iommu_domain *domain; /* NULL once unplugged */
	const struct firmware *firmware; /* read at the first open */
	u32 firmware_id;
	struct maple_tree buffers; /* by page of the device's address space */
	u64 pool_used;
	struct list_head queue;
	struct vendor_job *active; /* on the NPU, even if its file is closed */
	struct vendor_job *late; /* done, with its outputs not yet invalidated */
	u64 memory_faults;
};

struct vendor_buffer {
	struct kref ref; /* its file, and each job */
	struct vendor_node *node;
	u64 address;
	u32 size;
	unsigned long slot; /* in &vendor_node.buffers */
	unsigned long page_count;
	unsigned long mapped; /* pages that the NPU can reach */
	struct page **pages;
	struct page **view; /* what mmap() shows: @pages, or the DRAM behind them */
	unsigned long *flushed; /* a bit for each line whose first zeros have left the cache */
	const struct firmware *firmware;
	unsigned int jobs; /* that have not ended */
	bool released; /* NXP's kernel would have freed it */
	bool abandoned; /* a job on it never ended, so the NPU may have written anything */
};

static inline bool vendor_knows(const struct vendor_node *node, unsigned int number)
{
	return number <= node->generation->last_ioctl;
}

static inline bool vendor_is_cached(const struct vendor_node *node)
{
	return vendor_knows(node, VENDOR_CACHE_SYNC);
}

static inline bool vendor_plays(const struct vendor_node *node, u32 flag)
{
	return READ_ONCE(node->npu->config.flags) & flag;
}

static inline bool vendor_holds(const struct vendor_buffer *buffer, u64 offset, u64 size)
{
	return offset <= buffer->size && size <= buffer->size - offset;
}

/* virt_vendor.c */
void vendor_node_put(struct vendor_node *node);

/* virt_vendor_ioctl.c */
long vendor_ioctl(struct file *file, unsigned int cmd, unsigned long arg);
/* Returns -EINVAL. */
__printf(2, 3) int vendor_violation(struct vendor_node *node, const char *format, ...);
void vendor_call_begin(struct vendor_node *node, unsigned int *kind, const char *name);
void vendor_call_end(struct vendor_node *node, unsigned int *kind);

/* All that follows needs the node's lock. */

/* virt_vendor_core.c */
u32 vendor_read(struct vendor_node *node, u32 offset);
void vendor_acknowledge(struct vendor_node *node);
void vendor_power_off(struct vendor_node *node);
bool vendor_boot(struct vendor_node *node, const struct firmware *firmware);
bool vendor_is_up(struct vendor_node *node);
bool vendor_is_idle(struct vendor_node *node);
bool vendor_finishes_soon(struct vendor_node *node);
bool vendor_send_run(struct vendor_node *node, const struct vendor_job_args *args);
void vendor_send_reset(struct vendor_node *node);
size_t vendor_take_log(struct vendor_node *node, u8 *text, size_t size);
int vendor_load_data(struct vendor_buffer *buffer, const struct firmware *firmware, u64 offset);

/* virt_vendor_buffer.c */
struct file *vendor_buffer_create(struct vendor_node *node, struct vendor_buffer_create *args);
struct vendor_buffer *vendor_buffer_of_fd(struct vendor_node *node, u32 fd, const char *call);
void vendor_buffer_put(struct vendor_buffer *buffer);
void vendor_buffer_sync(struct vendor_buffer *buffer, struct vendor_range range, bool to_device);
void vendor_buffer_check_outputs(struct vendor_buffer *buffer, struct vendor_range range);
void vendor_buffer_check_zeros(struct vendor_buffer *buffer);

/* virt_vendor_job.c. The work takes the lock itself. */
struct file *vendor_job_create(struct vendor_node *node, struct vendor_job_args *args, bool run);
void vendor_job_work(struct work_struct *work);
void vendor_jobs_abort(struct vendor_node *node);

#endif
