// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/guest/device_fixture.h"

int device_fixture_create(struct device_fixture *rig, uint32_t board_flags)
{
	const int ret =
		npu_create(&rig->npu, &(struct firmware_board){ .flags = board_flags }, NULL);

	if (ret)
		return ret;
	rig->fd = npu_open(&rig->npu);
	return rig->fd < 0 ? rig->fd : job_create(&rig->job, rig->fd, PAGE);
}

int device_fixture_destroy(struct device_fixture *rig)
{
	bool released;

	job_destroy(&rig->job);
	close(rig->fd);
	npu_unplug(&rig->npu);
	released = eventually(npu_holds_nothing(&rig->npu));
	return npu_destroy(&rig->npu) ?: (released ? 0 : -EBUSY);
}

int device_fixture_hold(struct device_fixture *rig)
{
	const uint64_t jobs = npu_counters(&rig->npu).jobs;
	const int ret = npu_behave(&rig->npu, .hold = true) ?: job_start(&rig->job);

	if (ret)
		return ret;
	if (!eventually(npu_counters(&rig->npu).jobs > jobs))
		return -ETIME;
	return syncobj_export(rig->fd, rig->job.syncobj);
}

int device_fixture_release(struct device_fixture *rig)
{
	return npu_behave(&rig->npu, .hold = false);
}

struct drm_neutron_submit submit_arguments(const struct job *job)
{
	return (struct drm_neutron_submit){
		.bo_handle = job->bo.handle,
		.inference = job_arguments(job),
		.flags = DRM_NEUTRON_SUBMIT_KEEP_RESULT,
	};
}

int64_t submit(int fd, struct drm_neutron_submit arguments)
{
	return call(fd, DRM_IOCTL_NEUTRON_SUBMIT, &arguments) ?: (int64_t)arguments.job_id;
}

int poll_result(int fd, uint64_t id)
{
	struct drm_neutron_wait wait = { .job_id = id };

	return call(fd, DRM_IOCTL_NEUTRON_WAIT, &wait) ?: (int)wait.status;
}

int query(int fd, uint32_t type, void *answer, uint32_t size)
{
	struct drm_neutron_query arguments = { type, size, (uintptr_t)answer };

	return call(fd, DRM_IOCTL_NEUTRON_QUERY, &arguments) ?: (int)arguments.size;
}

struct drm_neutron_device_info device_info(int fd)
{
	struct drm_neutron_device_info info = { 0 };

	query(fd, DRM_NEUTRON_QUERY_DEVICE, &info, sizeof(info));
	return info;
}

long long fdinfo_number(int fd, const char *key)
{
	char path[64], label[64], text[2048], *unit;
	const char *line;
	long long number;

	snprintf(path, sizeof(path), "/proc/self/fdinfo/%d", fd);
	snprintf(label, sizeof(label), "\n%s:", key);
	read_text(path, text, sizeof(text));
	line = strstr(text, label);
	if (!line)
		return -ENOENT;

	number = strtoll(line + strlen(label), &unit, 10);
	if (!strncmp(unit, " KiB", 4))
		return number << 10;
	return strncmp(unit, " MiB", 4) ? number : number << 20;
}
