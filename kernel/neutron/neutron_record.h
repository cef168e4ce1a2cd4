/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_RECORD_H
#define NEUTRON_RECORD_H

#include <linux/sched.h>

#include <drm/neutron_accel.h>

struct drm_printer;
struct neutron_job;

/**
 * struct neutron_record - What the firmware was given for a job, for debugfs and core dumps
 * @client_id: The file's DRM client number.
 * @job_id: The job's number in that file; zero if there is no record.
 * @pid: The process that submitted it.
 * @comm: Its name.
 * @inference: The RUN command's arguments.
 * @timeout_ms: The job's timeout.
 * @buffer_size: The size of its buffer.
 * @base: The buffer's device address.
 * @tensors_size: How much of @tensors is inside the buffer.
 * @microcode_size: How much of @microcode is.
 * @tensors: The bytes at the tensor array. Its entry size is not public, so they go on past the
 *	point where the array is thought to end.
 * @microcode: The bytes at the microcode, which start with its header.
 */
struct neutron_record {
	u64 client_id;
	u64 job_id;
	pid_t pid;
	char comm[TASK_COMM_LEN];
	struct drm_neutron_inference_job inference;
	u32 timeout_ms;
	u64 buffer_size;
	u64 base;
	u32 tensors_size;
	u32 microcode_size;
	__le32 tensors[256];
	__le32 microcode[16];
};

void neutron_record_fill(struct neutron_record *record, const struct neutron_job *job);
void neutron_record_print(const struct neutron_record *record, struct drm_printer *printer);

#endif
