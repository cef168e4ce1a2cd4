// SPDX-License-Identifier: GPL-2.0-only
/* The query ioctl. */

#include <linux/uaccess.h>

#include "neutron_bind.h"
#include "neutron_device.h"
#include "neutron_gem.h"
#include "neutron_query.h"
#include "neutron_queue.h"
#include "neutron_regs.h"
#include "neutron_result.h"
#include "neutron_submit.h"

#define MAX_ANSWER_SIZE SZ_4K

static int answer(struct drm_neutron_query *args, const void *data, u32 size)
{
	u8 __user *target = u64_to_user_ptr(args->pointer);
	u32 copied = min(args->size, size);

	if (args->size && (copy_to_user(target, data, copied) ||
			   clear_user(target + copied, args->size - copied)))
		return -EFAULT;

	args->size = size;
	return 0;
}

static int query_device(struct neutron_device *ndev, struct drm_neutron_query *args)
{
	struct drm_neutron_device_info info = {
		.max_bo_size = NEUTRON_MAX_BO_SIZE,
		.bo_alignment = NEUTRON_BASE_ALIGN,
		.page_size = PAGE_SIZE,
		.default_timeout_ms = NEUTRON_DEFAULT_TIMEOUT_MS,
		.max_timeout_ms = NEUTRON_MAX_TIMEOUT_MS,
		.max_queued_jobs = NEUTRON_MAX_QUEUED_JOBS,
		.max_results = NEUTRON_MAX_RESULTS,
		.max_ranges = NEUTRON_MAX_RANGES,
		.max_fences = NEUTRON_MAX_FENCES,
		.max_bindings = NEUTRON_MAX_BINDINGS,
	};

	strscpy(info.target, ndev->target);
	if (ndev->iommu.present)
		info.features |= DRM_NEUTRON_FEATURE_IOMMU;
	if (neutron_bind_is_supported(ndev))
		info.features |= DRM_NEUTRON_FEATURE_BIND;

	return answer(args, &info, sizeof(info));
}

static int query_firmware(struct neutron_device *ndev, struct drm_neutron_query *args)
{
	struct drm_neutron_firmware_info info;

	if (neutron_firmware_load(ndev) == -ENOMEM)
		return -ENOMEM;

	neutron_firmware_describe(ndev, &info);
	return answer(args, &info, sizeof(info));
}

static int query_counters(struct neutron_device *ndev, struct drm_neutron_query *args)
{
	struct drm_neutron_counters counters = neutron_queue_counters(&ndev->engine);

	return answer(args, &counters, sizeof(counters));
}

int neutron_ioctl_query(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct neutron_device *ndev = to_neutron_device(drm);
	struct drm_neutron_query *args = data;

	if (args->size > MAX_ANSWER_SIZE)
		return -EINVAL;

	switch (args->type) {
	case DRM_NEUTRON_QUERY_DEVICE:
		return query_device(ndev, args);
	case DRM_NEUTRON_QUERY_FIRMWARE:
		return query_firmware(ndev, args);
	case DRM_NEUTRON_QUERY_COUNTERS:
		return query_counters(ndev, args);
	default:
		return -EINVAL;
	}
}
