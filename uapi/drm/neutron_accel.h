/* SPDX-License-Identifier: GPL-2.0-only WITH Linux-syscall-note */
#ifndef _UAPI_NEUTRON_ACCEL_H_
#define _UAPI_NEUTRON_ACCEL_H_

#ifdef __KERNEL__
#include <uapi/drm/drm.h>
#else
#include <drm.h> /* from libdrm */
#endif

#if defined(__cplusplus)
extern "C" {
#endif

/**
 * DOC: Overview
 *
 * A job runs out of one buffer, which holds its microcode, weights, tensor
 * array and tensors. The kernel does not know how they are laid out. The
 * device is not cache coherent: it sees only what was synced to it, and the
 * CPU sees only what was synced back. In these comments a "file" is one open
 * file description of the node.
 *
 * Ioctls 0 to 2 have the numbers and layouts of NXP's proposed driver. Those
 * from 0x20 on are this driver's own. With them an inference takes two system
 * calls, %DRM_IOCTL_NEUTRON_SUBMIT and %DRM_IOCTL_NEUTRON_WAIT.
 *
 * Any ioctl can fail with ``EINVAL`` (a bad argument), ``ENOENT`` (an unknown
 * handle or job), ``EFAULT``, ``ENOMEM``, ``EINTR`` (call it again unchanged)
 * or, once the device is gone, ``ENODEV``.
 */

/**
 * DOC: Extension rules
 *
 * - Every structure has the same layout for 32-bit and 64-bit programs: its
 *   size is a multiple of 8, each field is naturally aligned, and a pointer
 *   travels as a ``__u64``.
 * - Padding is explicit. It must be zero, as must unknown flags.
 * - Ioctls, fields, flags and enumerators are only ever appended. Zero in a new
 *   field selects the earlier behaviour.
 * - An ioctl's own structure may be shorter or longer than the kernel's. Missing
 *   fields read as zero and surplus ones are ignored, so a new input field comes
 *   with a flag, which an older kernel refuses.
 * - An array states the size of its elements. Elements longer than the kernel's
 *   are accepted if the surplus is zero, and refused with ``E2BIG`` otherwise.
 * - Each addition raises the driver's minor version. What depends on the
 *   hardware has a bit in &drm_neutron_device_info.features.
 */

#define DRM_NEUTRON_CREATE_BO 0x00
#define DRM_NEUTRON_SYNC_BO 0x01
#define DRM_NEUTRON_SUBMIT_JOB 0x02
/* 0x03 to 0x1f are left to NXP's interface. */
#define DRM_NEUTRON_QUERY 0x20
#define DRM_NEUTRON_SUBMIT 0x21
#define DRM_NEUTRON_WAIT 0x22
#define DRM_NEUTRON_EXPORT_RANGE 0x23
#define DRM_NEUTRON_BIND 0x24
#define DRM_NEUTRON_UNBIND 0x25

#define DRM_IOCTL_NEUTRON_CREATE_BO \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEUTRON_CREATE_BO, struct drm_neutron_create_bo)
#define DRM_IOCTL_NEUTRON_SYNC_BO \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEUTRON_SYNC_BO, struct drm_neutron_sync_bo)
#define DRM_IOCTL_NEUTRON_SUBMIT_JOB \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEUTRON_SUBMIT_JOB, struct drm_neutron_submit_job)
#define DRM_IOCTL_NEUTRON_QUERY \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEUTRON_QUERY, struct drm_neutron_query)
#define DRM_IOCTL_NEUTRON_SUBMIT \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEUTRON_SUBMIT, struct drm_neutron_submit)
#define DRM_IOCTL_NEUTRON_WAIT \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEUTRON_WAIT, struct drm_neutron_wait)
#define DRM_IOCTL_NEUTRON_EXPORT_RANGE \
	DRM_IOWR(DRM_COMMAND_BASE + DRM_NEUTRON_EXPORT_RANGE, struct drm_neutron_export_range)
#define DRM_IOCTL_NEUTRON_BIND DRM_IOW(DRM_COMMAND_BASE + DRM_NEUTRON_BIND, struct drm_neutron_bind)
#define DRM_IOCTL_NEUTRON_UNBIND \
	DRM_IOW(DRM_COMMAND_BASE + DRM_NEUTRON_UNBIND, struct drm_neutron_unbind)

/**
 * struct drm_neutron_create_bo - Argument of %DRM_IOCTL_NEUTRON_CREATE_BO
 * @size: In: from 1 to &drm_neutron_device_info.max_bo_size. Out: rounded up
 *	to 1 MiB.
 * @handle: Out: the GEM handle.
 * @pad: Must be zero.
 * @map_offset: Out: the offset to give mmap(), with ``MAP_SHARED``.
 *
 * The CPU and the device both see zeros in the new buffer. ``ENOSPC`` means that
 * the file's device address space is full.
 */
struct drm_neutron_create_bo {
	__u64 size;
	__u32 handle;
	__u32 pad;
	__u64 map_offset;
};

/**
 * enum drm_neutron_sync_dir - Direction of cache maintenance
 * @DRM_NEUTRON_SYNC_TO_DEVICE: The device will read what the CPU wrote.
 * @DRM_NEUTRON_SYNC_FROM_DEVICE: The CPU will read what the device wrote.
 */
enum drm_neutron_sync_dir {
	DRM_NEUTRON_SYNC_TO_DEVICE = 0,
	DRM_NEUTRON_SYNC_FROM_DEVICE = 1,
};

/**
 * struct drm_neutron_sync_bo - Argument of %DRM_IOCTL_NEUTRON_SYNC_BO
 * @handle: The buffer.
 * @direction: An &enum drm_neutron_sync_dir.
 * @size: Length of the range; not zero.
 * @offset: Start of the range, which must lie inside the buffer.
 *
 * The call does not wait for jobs.
 */
struct drm_neutron_sync_bo {
	__u32 handle;
	__u32 direction;
	__u64 size;
	__u64 offset;
};

/**
 * enum drm_neutron_job_type - Kinds of job
 * @DRM_NEUTRON_JOB_INFERENCE: Run microcode.
 */
enum drm_neutron_job_type {
	DRM_NEUTRON_JOB_INFERENCE = 0,
};

/**
 * struct drm_neutron_inference_job - What the firmware is told to run
 * @tensor_offset: Offset of the tensor array; a multiple of 4.
 * @microcode_offset: Offset of the microcode; a multiple of 16 inside the
 *	buffer.
 * @tensor_count: Entries in the tensor array; not zero. That many 32-bit words
 *	must fit in the buffer at @tensor_offset.
 * @pad: Must be zero.
 */
struct drm_neutron_inference_job {
	__u32 tensor_offset;
	__u32 microcode_offset;
	__u32 tensor_count;
	__u32 pad[5];
};

/**
 * struct drm_neutron_submit_job - Argument of %DRM_IOCTL_NEUTRON_SUBMIT_JOB
 * @type: An &enum drm_neutron_job_type.
 * @bo_handle: The job's buffer.
 * @inference: The job.
 * @syncobj_handle: The syncobj that receives the job's fence.
 * @pad: Must be zero.
 *
 * The same as %DRM_IOCTL_NEUTRON_SUBMIT with no flags, no ranges, the default
 * timeout and one syncobj to signal.
 */
struct drm_neutron_submit_job {
	__u32 type;
	__u32 bo_handle;
	struct drm_neutron_inference_job inference;
	__u32 syncobj_handle;
	__u32 pad;
};

/**
 * enum drm_neutron_query_type - What %DRM_IOCTL_NEUTRON_QUERY returns
 * @DRM_NEUTRON_QUERY_DEVICE: A &struct drm_neutron_device_info.
 * @DRM_NEUTRON_QUERY_FIRMWARE: A &struct drm_neutron_firmware_info.
 * @DRM_NEUTRON_QUERY_COUNTERS: A &struct drm_neutron_counters.
 */
enum drm_neutron_query_type {
	DRM_NEUTRON_QUERY_DEVICE = 0,
	DRM_NEUTRON_QUERY_FIRMWARE = 1,
	DRM_NEUTRON_QUERY_COUNTERS = 2,
};

/**
 * struct drm_neutron_query - Argument of %DRM_IOCTL_NEUTRON_QUERY
 * @type: An &enum drm_neutron_query_type.
 * @size: In: bytes at @pointer, at most 4096. Out: the size of the kernel's
 *	structure. The answer is truncated or padded with zeros to fit.
 * @pointer: Where the answer goes. Unused when @size is zero.
 */
struct drm_neutron_query {
	__u32 type;
	__u32 size;
	__u64 pointer;
};

/**
 * enum drm_neutron_feature - Bits of &drm_neutron_device_info.features
 * @DRM_NEUTRON_FEATURE_IOMMU: A job reaches the buffers of its own file only.
 * @DRM_NEUTRON_FEATURE_BIND: %DRM_IOCTL_NEUTRON_BIND is available.
 */
enum drm_neutron_feature {
	DRM_NEUTRON_FEATURE_IOMMU = 1 << 0,
	DRM_NEUTRON_FEATURE_BIND = 1 << 1,
};

/**
 * struct drm_neutron_device_info - The device and its limits
 * @target: The instruction set that the device executes, such as "imx95" or
 *	"virt"; NUL-terminated.
 * @features: A mask of &enum drm_neutron_feature.
 * @max_bo_size: Largest buffer, in bytes.
 * @bo_alignment: Buffer sizes are rounded up to this.
 * @page_size: Alignment of exported and bound ranges.
 * @default_timeout_ms: The timeout of a job that names none.
 * @max_timeout_ms: Largest &drm_neutron_submit.timeout_ms.
 * @max_queued_jobs: Most unfinished jobs of one file.
 * @max_results: Most uncollected results of one file.
 * @max_ranges: Most entries in &drm_neutron_submit.ranges.
 * @max_fences: Most entries in &drm_neutron_submit.fences.
 * @max_bindings: Most dma-bufs that one file can bind into one buffer.
 * @pad: Zero.
 */
struct drm_neutron_device_info {
	char target[32];
	__u64 features;
	__u64 max_bo_size;
	__u32 bo_alignment;
	__u32 page_size;
	__u32 default_timeout_ms;
	__u32 max_timeout_ms;
	__u32 max_queued_jobs;
	__u32 max_results;
	__u32 max_ranges;
	__u32 max_fences;
	__u32 max_bindings;
	__u32 pad;
};

/**
 * struct drm_neutron_firmware_info - The firmware image
 * @name: The file's name in the firmware search path; NUL-terminated.
 * @error: Zero if the image is loaded, ``-ENOPKG`` if the file cannot be read,
 *	``-ENOEXEC`` if it is not a valid image. Until it is loaded, each query
 *	and each submission tries again.
 * @size: Size of the file.
 * @crc32: Its CRC-32, as zlib computes it. The firmware reports no version.
 * @pad: Zero.
 */
struct drm_neutron_firmware_info {
	char name[128];
	__s32 error;
	__u32 size;
	__u32 crc32;
	__u32 pad;
};

/**
 * struct drm_neutron_counters - Totals over all clients since the driver bound
 * @busy_ns: Time spent running jobs.
 * @jobs_completed: Jobs that succeeded.
 * @jobs_failed: Jobs that ended in any other way.
 * @timeouts: Jobs that ended with %DRM_NEUTRON_STATUS_TIMEOUT.
 * @faults: Jobs that ended with %DRM_NEUTRON_STATUS_FAULT.
 * @firmware_errors: Jobs that ended with %DRM_NEUTRON_STATUS_FIRMWARE_ERROR.
 * @resets: Times that the device was stopped to recover it.
 * @boots: Times that the firmware started.
 * @lost_interrupts: Jobs whose end was found by polling.
 */
struct drm_neutron_counters {
	__u64 busy_ns;
	__u64 jobs_completed;
	__u64 jobs_failed;
	__u64 timeouts;
	__u64 faults;
	__u64 firmware_errors;
	__u64 resets;
	__u64 boots;
	__u64 lost_interrupts;
};

/**
 * struct drm_neutron_array - An array in the caller's memory
 * @stride: Size of one element, at most 4096. Unused when @count is zero.
 * @count: Number of elements.
 * @pointer: Address of the first element.
 */
struct drm_neutron_array {
	__u32 stride;
	__u32 count;
	__u64 pointer;
};

/**
 * enum drm_neutron_range_flags - How a job uses a range
 * @DRM_NEUTRON_RANGE_INPUT: Synced to the device before the job starts, and
 *	after its input fences have signalled.
 * @DRM_NEUTRON_RANGE_OUTPUT: Synced to the CPU before the job's fence signals,
 *	if the job ran, whatever its status.
 */
enum drm_neutron_range_flags {
	DRM_NEUTRON_RANGE_INPUT = 1 << 0,
	DRM_NEUTRON_RANGE_OUTPUT = 1 << 1,
};

/**
 * struct drm_neutron_range - Part of a job's buffer that needs cache maintenance
 * @offset: Start of the range, which must lie inside the buffer.
 * @size: Its length; not zero.
 * @flags: A mask of &enum drm_neutron_range_flags; not zero.
 * @pad: Must be zero.
 *
 * Maintenance works on whole cache lines, so keep ranges 64 bytes apart from
 * data that the CPU writes during the job.
 */
struct drm_neutron_range {
	__u64 offset;
	__u64 size;
	__u32 flags;
	__u32 pad;
};

/**
 * enum drm_neutron_fence_op - What a job does with a fence
 * @DRM_NEUTRON_FENCE_WAIT_SYNCOBJ: Start after the syncobj's fence, which must
 *	exist already.
 * @DRM_NEUTRON_FENCE_SIGNAL_SYNCOBJ: Put the job's fence into the syncobj.
 * @DRM_NEUTRON_FENCE_WAIT_SYNC_FILE: Start after the sync_file's fence.
 */
enum drm_neutron_fence_op {
	DRM_NEUTRON_FENCE_WAIT_SYNCOBJ = 0,
	DRM_NEUTRON_FENCE_SIGNAL_SYNCOBJ = 1,
	DRM_NEUTRON_FENCE_WAIT_SYNC_FILE = 2,
};

/**
 * struct drm_neutron_fence - A fence that a job waits for or signals
 * @op: An &enum drm_neutron_fence_op.
 * @handle: The syncobj, or the sync_file's descriptor.
 * @point: The point on a timeline syncobj; otherwise zero.
 *
 * A job starts once its input fences have signalled, even if they carry errors.
 */
struct drm_neutron_fence {
	__u32 op;
	__u32 handle;
	__u64 point;
};

/**
 * enum drm_neutron_submit_flags - Bits of &drm_neutron_submit.flags
 * @DRM_NEUTRON_SUBMIT_KEEP_RESULT: Keep the job's result until
 *	%DRM_IOCTL_NEUTRON_WAIT collects it or the file is closed.
 * @DRM_NEUTRON_SUBMIT_FENCE_FD: Return a descriptor in
 *	&drm_neutron_submit.fence_fd.
 * @DRM_NEUTRON_SUBMIT_NO_IMPLICIT_SYNC: Neither wait for the buffer's implicit
 *	fences nor add one, so that ``DMA_BUF_IOCTL_SYNC`` on one exported tensor
 *	does not wait for a job that works on others.
 */
enum drm_neutron_submit_flags {
	DRM_NEUTRON_SUBMIT_KEEP_RESULT = 1 << 0,
	DRM_NEUTRON_SUBMIT_FENCE_FD = 1 << 1,
	DRM_NEUTRON_SUBMIT_NO_IMPLICIT_SYNC = 1 << 2,
};

/**
 * struct drm_neutron_submit - Argument of %DRM_IOCTL_NEUTRON_SUBMIT
 * @type: An &enum drm_neutron_job_type.
 * @bo_handle: The job's buffer.
 * @inference: The job.
 * @flags: A mask of &enum drm_neutron_submit_flags.
 * @timeout_ms: How long the job may run once the device has it; zero for the
 *	default.
 * @ranges: Array of &struct drm_neutron_range. Their sizes may add up to twice
 *	the buffer's size at most.
 * @fences: Array of &struct drm_neutron_fence.
 * @job_id: Out: the job's number in this file, counting from 1.
 * @fence_fd: Out: with %DRM_NEUTRON_SUBMIT_FENCE_FD, a close-on-exec sync_file
 *	that polls readable when the job has ended; otherwise -1.
 * @pad: Must be zero.
 *
 * The jobs of one file run in order. A failed call has queued nothing and
 * changed no syncobj. ``EBUSY`` means that the file has too many unfinished
 * jobs or uncollected results. ``ENOPKG`` means that the firmware file cannot
 * be read, and ``ENOEXEC`` that it is not a valid image.
 */
struct drm_neutron_submit {
	__u32 type;
	__u32 bo_handle;
	struct drm_neutron_inference_job inference;
	__u32 flags;
	__u32 timeout_ms;
	struct drm_neutron_array ranges;
	struct drm_neutron_array fences;
	__u64 job_id;
	__s32 fence_fd;
	__u32 pad;
};

/**
 * enum drm_neutron_status - How a job ended, and the error on its fence
 * @DRM_NEUTRON_STATUS_OK: It succeeded.
 * @DRM_NEUTRON_STATUS_TIMEOUT: ``ETIMEDOUT``: it outran its timeout.
 * @DRM_NEUTRON_STATUS_FAULT: ``EFAULT``: the device halted on a fault.
 * @DRM_NEUTRON_STATUS_FIRMWARE_ERROR: ``EREMOTEIO``: the firmware returned an
 *	error code.
 * @DRM_NEUTRON_STATUS_UNPLUGGED: ``ENODEV``: the device went away.
 * @DRM_NEUTRON_STATUS_CANCELLED: ``ECANCELED``: its file was closed, or it held
 *	up system sleep.
 * @DRM_NEUTRON_STATUS_NO_RESPONSE: ``EIO``: the device did not power up, or the
 *	firmware did not boot or did not take the job.
 * @DRM_NEUTRON_STATUS_NO_MEMORY: ``ENOMEM``: the IOMMU could not switch to the
 *	file's address space.
 *
 * Treat an unknown status as a failure.
 */
enum drm_neutron_status {
	DRM_NEUTRON_STATUS_OK = 0,
	DRM_NEUTRON_STATUS_TIMEOUT = 1,
	DRM_NEUTRON_STATUS_FAULT = 2,
	DRM_NEUTRON_STATUS_FIRMWARE_ERROR = 3,
	DRM_NEUTRON_STATUS_UNPLUGGED = 4,
	DRM_NEUTRON_STATUS_CANCELLED = 5,
	DRM_NEUTRON_STATUS_NO_RESPONSE = 6,
	DRM_NEUTRON_STATUS_NO_MEMORY = 7,
};

/**
 * struct drm_neutron_wait - Argument of %DRM_IOCTL_NEUTRON_WAIT
 * @job_id: A job submitted with %DRM_NEUTRON_SUBMIT_KEEP_RESULT.
 * @deadline_ns: When to give up with ``ETIME``, on ``CLOCK_MONOTONIC``. Zero
 *	returns at once, and ``INT64_MAX`` waits for as long as it takes.
 * @flags: Must be zero.
 * @status: Out: an &enum drm_neutron_status.
 * @firmware_code: Out: the code of a %DRM_NEUTRON_STATUS_FIRMWARE_ERROR.
 * @fault_cause: Out: the FAULTCAUSE field of a %DRM_NEUTRON_STATUS_FAULT.
 * @submit_ns: Out: when the job was submitted, on ``CLOCK_MONOTONIC``.
 * @start_ns: Out: when the device was given it; zero if it never was.
 * @end_ns: Out: when the device was done with it; zero if it never started.
 * @signal_ns: Out: when its outputs were synced and its fence signalled.
 * @synced_bytes: Out: the total size of the ranges that were synced for it.
 *
 * The call succeeds when the job has ended, even if the job failed, so check
 * @status. A successful call collects the result, and another wait for the same
 * job then fails with ``ENOENT``. A failed call collects nothing.
 */
struct drm_neutron_wait {
	__u64 job_id;
	__s64 deadline_ns;
	__u32 flags;
	__u32 status;
	__u32 firmware_code;
	__u32 fault_cause;
	__u64 submit_ns;
	__u64 start_ns;
	__u64 end_ns;
	__u64 signal_ns;
	__u64 synced_bytes;
};

/**
 * enum drm_neutron_export_flags - Bits of &drm_neutron_export_range.flags
 * @DRM_NEUTRON_EXPORT_WRITE: The dma-buf may be mapped for writing.
 */
enum drm_neutron_export_flags {
	DRM_NEUTRON_EXPORT_WRITE = 1 << 0,
};

/**
 * struct drm_neutron_export_range - Argument of %DRM_IOCTL_NEUTRON_EXPORT_RANGE
 * @handle: The buffer.
 * @flags: A mask of &enum drm_neutron_export_flags.
 * @offset: Start of the range; page-aligned.
 * @size: Its length; page-aligned and not zero.
 * @fd: Out: a close-on-exec dma-buf that reaches this range and nothing else.
 * @pad: Must be zero.
 *
 * The dma-buf keeps the buffer alive and shares its implicit fences.
 * ``DMA_BUF_IOCTL_SYNC`` does the cache maintenance for the range. Starting a
 * read that way discards CPU writes that have not been synced to the device.
 */
struct drm_neutron_export_range {
	__u32 handle;
	__u32 flags;
	__u64 offset;
	__u64 size;
	__s32 fd;
	__u32 pad;
};

/**
 * enum drm_neutron_bind_flags - Bits of &drm_neutron_bind.flags
 * @DRM_NEUTRON_BIND_WRITE: Jobs may write the dma-buf. The call fails with
 *	``EACCES`` unless the dma-buf is open for writing.
 */
enum drm_neutron_bind_flags {
	DRM_NEUTRON_BIND_WRITE = 1 << 0,
};

/**
 * struct drm_neutron_bind - Argument of %DRM_IOCTL_NEUTRON_BIND
 * @handle: The buffer.
 * @flags: A mask of &enum drm_neutron_bind_flags.
 * @offset: Start of the range in the buffer; page-aligned.
 * @size: Its length; page-aligned and not zero.
 * @dmabuf_offset: Start of the range in the dma-buf; page-aligned.
 * @fd: The dma-buf.
 * @pad: Must be zero.
 *
 * From now on this file's jobs and cache syncs reach the dma-buf in place of
 * that range. CPU mappings, exports and other files still see the buffer's own
 * pages. The dma-buf's implicit fences are not used: order its producer with an
 * input fence. The binding lasts until it is undone, or until the handle is
 * closed and its jobs have ended.
 *
 * Fails with ``EOPNOTSUPP`` without %DRM_NEUTRON_FEATURE_BIND, ``EEXIST`` if the
 * range overlaps a binding, ``ENOSPC`` if there are too many, and ``EBUSY`` if
 * an unfinished job of this file on the buffer lists part of the range, or lists
 * no ranges at all. That includes a job which another thread submits during the
 * call. A failed call has changed nothing.
 */
struct drm_neutron_bind {
	__u32 handle;
	__u32 flags;
	__u64 offset;
	__u64 size;
	__u64 dmabuf_offset;
	__s32 fd;
	__u32 pad;
};

/**
 * struct drm_neutron_unbind - Argument of %DRM_IOCTL_NEUTRON_UNBIND
 * @handle: The buffer.
 * @flags: Must be zero.
 * @offset: The &drm_neutron_bind.offset of the binding to undo.
 *
 * Puts the buffer's own pages back. Fails with ``ENOENT`` if no binding starts
 * there, and with ``EBUSY`` in the same cases as %DRM_IOCTL_NEUTRON_BIND.
 */
struct drm_neutron_unbind {
	__u32 handle;
	__u32 flags;
	__u64 offset;
};

#if defined(__cplusplus)
}
#endif

#endif /* _UAPI_NEUTRON_ACCEL_H_ */
