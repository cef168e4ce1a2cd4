// SPDX-License-Identifier: GPL-2.0-only
/*
 * Power. Each job holds a reference from before its fence exists until the engine is done with it,
 * so that no fence waits for an ordinary resume. The engine boots the firmware itself, so resuming
 * needs no file and nothing that belongs to a client.
 */

#include <linux/delay.h>
#include <linux/pm_runtime.h>
#include <linux/wait_bit.h>

#include <drm/drm_drv.h>

#include "neutron_device.h"
#include "neutron_pm.h"

#define AUTOSUSPEND_MS 1000
/* How long the vendor's driver leaves the power off when it recovers the device. */
#define POWER_OFF_MS 20

static int clocks_on(struct neutron_device *ndev)
{
	return clk_bulk_prepare_enable(ARRAY_SIZE(ndev->clocks), ndev->clocks);
}

static void stop_and_clocks_off(struct neutron_device *ndev)
{
	neutron_core_stop(ndev);
	clk_bulk_disable_unprepare(ARRAY_SIZE(ndev->clocks), ndev->clocks);
}

static int neutron_runtime_resume(struct device *dev)
{
	return clocks_on(dev_get_drvdata(dev));
}

static int neutron_runtime_suspend(struct device *dev)
{
	stop_and_clocks_off(dev_get_drvdata(dev));
	return 0;
}

/* Another driver may wait for one of our fences as it suspends, so the queue is drained first. */
static int neutron_prepare(struct device *dev)
{
	struct neutron_device *ndev = dev_get_drvdata(dev);

	neutron_engine_hurry(ndev);
	wait_var_event_timeout(&ndev->power_refs, !atomic_read(&ndev->power_refs),
			       msecs_to_jiffies(NEUTRON_GRACE_MS));
	neutron_engine_park(ndev);
	return 0;
}

/* If the sleep was given up before this device suspended, there has been no resume. */
static void neutron_complete(struct device *dev)
{
	neutron_engine_unpark(dev_get_drvdata(dev));
}

static int neutron_resume(struct device *dev)
{
	int ret = pm_runtime_force_resume(dev);

	/* Even after a failure, so that queued jobs end. */
	neutron_engine_unpark(dev_get_drvdata(dev));
	return ret;
}

/* clang-format off */
const struct dev_pm_ops neutron_pm_ops = {
	RUNTIME_PM_OPS(neutron_runtime_suspend, neutron_runtime_resume, NULL)
	SYSTEM_SLEEP_PM_OPS(pm_runtime_force_suspend, neutron_resume)
	.prepare = pm_sleep_ptr(neutron_prepare),
	.complete = pm_sleep_ptr(neutron_complete),
};

/* clang-format on */

void neutron_pm_init(struct neutron_device *ndev)
{
	pm_runtime_set_autosuspend_delay(ndev->dev, AUTOSUSPEND_MS);
	pm_runtime_use_autosuspend(ndev->dev);
	pm_runtime_enable(ndev->dev);
}

void neutron_pm_fini(struct neutron_device *ndev)
{
	/* Jobs that wait for input fences outlive the binding, but their references must not. */
	for (int refs = atomic_xchg(&ndev->power_refs, 0); refs; refs--)
		pm_runtime_put_noidle(ndev->dev);

	/* This suspends an idle device at once, unless user space has forbidden that. */
	pm_runtime_dont_use_autosuspend(ndev->dev);
	pm_runtime_disable(ndev->dev);

	if (!pm_runtime_status_suspended(ndev->dev))
		stop_and_clocks_off(ndev);
	pm_runtime_set_suspended(ndev->dev);
}

/* A failed resume is the job's failure and not the ioctl's: the engine will try again. */
int neutron_pm_get(struct neutron_device *ndev)
{
	int cookie;

	if (!drm_dev_enter(&ndev->drm, &cookie))
		return -ENODEV;

	pm_runtime_get_sync(ndev->dev);
	atomic_inc(&ndev->power_refs);
	drm_dev_exit(cookie);
	return 0;
}

void neutron_pm_put(struct neutron_device *ndev)
{
	int left = atomic_dec_if_positive(&ndev->power_refs);

	if (left < 0)
		return;
	if (!left)
		wake_up_var(&ndev->power_refs);

	pm_runtime_mark_last_busy(ndev->dev);
	pm_runtime_put_autosuspend(ndev->dev);
}

/* The PM core remembers a failed resume and refuses all later ones until told otherwise. */
static int resume_or_forget(struct device *dev)
{
	int ret = pm_runtime_resume(dev);

	if (ret >= 0)
		return 0;

	pm_runtime_set_suspended(dev);
	return ret;
}

/* For the engine. The device is on already, unless a resume failed or a recovery left it off. */
int neutron_pm_ensure_on(struct neutron_device *ndev)
{
	int ret = resume_or_forget(ndev->dev);

	/* That was the answer to an earlier failure, and not an attempt. */
	if (ret == -EINVAL)
		ret = resume_or_forget(ndev->dev);
	if (ret)
		dev_err_ratelimited(ndev->dev, "cannot power up: %pe\n", ERR_PTR(ret));

	return ret;
}

/*
 * The device has no reset line, so a power cycle is the deepest reset that there is. It is forced,
 * as queued jobs hold references. The power stays off unless there is one besides the engine's.
 */
void neutron_pm_cycle(struct neutron_device *ndev)
{
	if (pm_runtime_force_suspend(ndev->dev))
		return;

	msleep(POWER_OFF_MS);
	pm_runtime_force_resume(ndev->dev);
}
