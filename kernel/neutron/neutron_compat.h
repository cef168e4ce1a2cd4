/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_COMPAT_H
#define NEUTRON_COMPAT_H

/* Every difference between the supported kernels. Kbuild.features sets NEUTRON_HAVE_*. */

#include <linux/module.h>

#include <drm/drm_file.h>
#include <drm/gpu_scheduler.h>

/* For drm_timeout_abs_to_jiffies(). */
#ifdef NEUTRON_HAVE_DRM_TIMEOUT_H
#include <drm/drm_timeout.h>
#else
#include <drm/drm_utils.h>
#endif

#if !IS_ENABLED(CONFIG_DRM_ACCEL) || !IS_ENABLED(CONFIG_DRM_SCHED)
#error "This kernel lacks CONFIG_DRM_ACCEL or CONFIG_DRM_SCHED: rebuild it with neutron.config"
#endif

/* Recovery forces a power cycle, and later kernels have pm_runtime_force_resume() only with it. */
#ifndef CONFIG_PM_SLEEP
#error "This kernel lacks CONFIG_PM_SLEEP: rebuild it with CONFIG_SUSPEND"
#endif

#ifdef NEUTRON_HAVE_BARE_NAMESPACES
MODULE_IMPORT_NS(DMA_BUF);
#else
MODULE_IMPORT_NS("DMA_BUF");
#endif

/* The parameters of &iommu_domain_ops.attach_dev, for a module that is an IOMMU. */
#ifdef NEUTRON_HAVE_ATTACH_OLD_DOMAIN
#define NEUTRON_ATTACH_DEV_ARGS(...) __VA_ARGS__, struct iommu_domain *old
#else
#define NEUTRON_ATTACH_DEV_ARGS(...) __VA_ARGS__
#endif

/* A scheduler with one priority and no timeout of its own. */
static inline int neutron_compat_sched_init(struct drm_gpu_scheduler *sched,
					    const struct drm_sched_backend_ops *ops,
					    struct workqueue_struct *submit_wq, u32 credits,
					    struct device *dev)
{
#ifdef NEUTRON_HAVE_SCHED_INIT_ARGS
	const struct drm_sched_init_args args = {
		.ops = ops,
		.submit_wq = submit_wq,
#ifdef NEUTRON_HAVE_SCHED_NUM_RQS
		.num_rqs = 1,
#endif
		.credit_limit = credits,
		.timeout = MAX_SCHEDULE_TIMEOUT,
		.name = KBUILD_MODNAME,
		.dev = dev,
	};

	return drm_sched_init(sched, &args);
#else
	return drm_sched_init(sched, ops, submit_wq, 1, credits, 0, MAX_SCHEDULE_TIMEOUT, NULL,
			      NULL, KBUILD_MODNAME, dev);
#endif
}

static inline int neutron_compat_job_init(struct drm_sched_job *job,
					  struct drm_sched_entity *entity, u64 client_id)
{
#ifdef NEUTRON_HAVE_SCHED_CLIENT_ID
	return drm_sched_job_init(job, entity, 1, NULL, client_id);
#else
	return drm_sched_job_init(job, entity, 1, NULL);
#endif
}

#endif
