// SPDX-License-Identifier: MIT
/* Fences that a job waits for. */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <linux/dma-buf.h>
#include <linux/sync_file.h>

#include "npu/job.h"

/* DMA_BUF_IOCTL_EXPORT_SYNC_FILE of Linux 6.0, which older headers lack. */
struct export_sync_file {
	uint32_t flags;
	int32_t fd;
};

#define IOCTL_EXPORT_SYNC_FILE _IOWR(DMA_BUF_BASE, 2, struct export_sync_file)

/* A sync_file of our own: a copy of @fd, or the writes that are pending on a dma-buf. */
static int take_sync_file(int fd, struct neutron_error *error)
{
	struct export_sync_file writes = { .flags = DMA_BUF_SYNC_READ };
	struct sync_file_info info = { 0 };
	int taken = -1;

	if (!ioctl(fd, SYNC_IOC_FILE_INFO, &info))
		taken = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	else if (!ioctl(fd, IOCTL_EXPORT_SYNC_FILE, &writes))
		taken = writes.fd;
	if (taken >= 0)
		return taken;
	if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
		return failure(error, -errno, "cannot keep the fence: %m");
	return failure(error, -EINVAL, "descriptor %d is neither a sync_file nor a dma-buf", fd);
}

int neutron_job_add_fence(struct neutron_job *job, int fd, struct neutron_error *error)
{
	struct submission *submission = &job->submission;
	int ret = job_check_idle(job, error);

	if (ret)
		return ret;
	if (submission->fence_count == NEUTRON_MAX_FENCES)
		return failure(
			error, -E2BIG,
			"a job can wait for %d fences at most; merge some with SYNC_IOC_MERGE",
			NEUTRON_MAX_FENCES);
	ret = take_sync_file(fd, error);
	if (ret < 0)
		return ret;
	submission->fences[submission->fence_count++] = ret;
	return 0;
}

void job_drop_fences(struct neutron_job *job)
{
	struct submission *submission = &job->submission;

	while (submission->fence_count)
		close(submission->fences[--submission->fence_count]);
}
