// SPDX-License-Identifier: GPL-2.0-only
/* The module, the platform driver and the accel device's entry points. */

#include <linux/mod_devicetable.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/pm.h>
#include <linux/rcupdate.h>

#include <drm/drm_accel.h>
#include <drm/drm_drv.h>
#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>

#include "neutron_bind.h"
#include "neutron_client.h"
#include "neutron_debugfs.h"
#include "neutron_device.h"
#include "neutron_drv.h"
#include "neutron_export.h"
#include "neutron_gem.h"
#include "neutron_pm.h"
#include "neutron_query.h"
#include "neutron_result.h"
#include "neutron_submit.h"
#include "neutron_sysfs.h"

struct workqueue_struct *neutron_sched_wq;
struct workqueue_struct *neutron_engine_wq;
struct workqueue_struct *neutron_cleanup_wq;

static const struct drm_ioctl_desc neutron_ioctls[] = {
	DRM_IOCTL_DEF_DRV(NEUTRON_CREATE_BO, neutron_ioctl_create_bo, 0),
	DRM_IOCTL_DEF_DRV(NEUTRON_SYNC_BO, neutron_ioctl_sync_bo, 0),
	DRM_IOCTL_DEF_DRV(NEUTRON_SUBMIT_JOB, neutron_ioctl_submit_job, 0),
	DRM_IOCTL_DEF_DRV(NEUTRON_QUERY, neutron_ioctl_query, 0),
	DRM_IOCTL_DEF_DRV(NEUTRON_SUBMIT, neutron_ioctl_submit, 0),
	DRM_IOCTL_DEF_DRV(NEUTRON_WAIT, neutron_ioctl_wait, 0),
	DRM_IOCTL_DEF_DRV(NEUTRON_EXPORT_RANGE, neutron_ioctl_export_range, 0),
	DRM_IOCTL_DEF_DRV(NEUTRON_BIND, neutron_ioctl_bind, 0),
	DRM_IOCTL_DEF_DRV(NEUTRON_UNBIND, neutron_ioctl_unbind, 0),
};

static const struct file_operations neutron_fops = {
	.owner = THIS_MODULE,
	DRM_ACCEL_FOPS,
	.show_fdinfo = drm_show_fdinfo,
};

static const struct drm_driver neutron_drm_driver = {
	.driver_features =
		DRIVER_COMPUTE_ACCEL | DRIVER_GEM | DRIVER_SYNCOBJ | DRIVER_SYNCOBJ_TIMELINE,
	.open = neutron_client_open,
	.postclose = neutron_client_close,
	.show_fdinfo = neutron_client_show_fdinfo,
	.gem_prime_import = neutron_export_reimport,
	.ioctls = neutron_ioctls,
	.num_ioctls = ARRAY_SIZE(neutron_ioctls),
	.fops = &neutron_fops,
	.name = "neutron",
	.desc = "NXP eIQ Neutron NPU",
	/* 1.0 is ioctls 0 to 2; 1.1 adds 0x20 to 0x25. */
	.major = 1,
	.minor = 1,
};

static int neutron_probe(struct platform_device *pdev)
{
	struct neutron_device *ndev;
	int ret;

	ndev = devm_drm_dev_alloc(&pdev->dev, &neutron_drm_driver, struct neutron_device, drm);
	if (IS_ERR(ndev))
		return PTR_ERR(ndev);

	platform_set_drvdata(pdev, ndev);

	ret = neutron_device_init(ndev, pdev);
	if (ret)
		return ret;

	ret = drm_dev_register(&ndev->drm, 0);
	if (ret) {
		neutron_device_fini(ndev);
		return ret;
	}

	neutron_debugfs_init(ndev);
	return 0;
}

static void neutron_remove(struct platform_device *pdev)
{
	struct neutron_device *ndev = platform_get_drvdata(pdev);

	drm_dev_unplug(&ndev->drm);
	neutron_device_fini(ndev);
}

/* No job may go on writing memory that the next kernel owns. */
static void neutron_shutdown(struct platform_device *pdev)
{
	struct neutron_device *ndev = platform_get_drvdata(pdev);

	neutron_engine_unplug(ndev);
	neutron_pm_fini(ndev);
}

static const struct neutron_soc imx95 = {
	.target = "imx95",
};

static const struct of_device_id neutron_of_ids[] = {
	{ .compatible = "nxp,imx95-neutron", .data = &imx95 },
	{},
};
MODULE_DEVICE_TABLE(of, neutron_of_ids);

static const struct platform_device_id neutron_platform_ids[] = {
	{ .name = "neutron" },
	{},
};
MODULE_DEVICE_TABLE(platform, neutron_platform_ids);

static struct platform_driver neutron_platform_driver = {
	.probe = neutron_probe,
	.remove = neutron_remove,
	.shutdown = neutron_shutdown,
	.id_table = neutron_platform_ids,
	.driver_managed_dma = true,
	.driver = {
		.name = "neutron",
		.of_match_table = neutron_of_ids,
		.dev_groups = neutron_sysfs_groups,
		.pm = pm_ptr(&neutron_pm_ops),
	},
};

static int __init neutron_init(void)
{
	int ret = -ENOMEM;

	neutron_cleanup_wq = alloc_workqueue("neutron-cleanup", WQ_UNBOUND, 0);
	if (!neutron_cleanup_wq)
		return ret;

	neutron_sched_wq = alloc_ordered_workqueue("neutron-sched", WQ_MEM_RECLAIM | WQ_HIGHPRI);
	if (!neutron_sched_wq)
		goto destroy_cleanup_wq;

	neutron_engine_wq =
		alloc_workqueue("neutron-engine", WQ_UNBOUND | WQ_MEM_RECLAIM | WQ_HIGHPRI, 0);
	if (!neutron_engine_wq)
		goto destroy_sched_wq;

	ret = platform_driver_register(&neutron_platform_driver);
	if (ret)
		goto destroy_engine_wq;

	return 0;

destroy_engine_wq:
	destroy_workqueue(neutron_engine_wq);
destroy_sched_wq:
	destroy_workqueue(neutron_sched_wq);
destroy_cleanup_wq:
	destroy_workqueue(neutron_cleanup_wq);
	return ret;
}
module_init(neutron_init);

static void __exit neutron_exit(void)
{
	platform_driver_unregister(&neutron_platform_driver);
	destroy_workqueue(neutron_cleanup_wq);
	destroy_workqueue(neutron_engine_wq);
	destroy_workqueue(neutron_sched_wq);
	/* Whoever released the last fence may have been preempted on the way out of our code. */
	synchronize_rcu_tasks();
}
module_exit(neutron_exit);

MODULE_DESCRIPTION("NXP eIQ Neutron NPU driver");
MODULE_LICENSE("GPL");
