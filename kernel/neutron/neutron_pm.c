// SPDX-License-Identifier: GPL-2.0-only
/*
 * Power. The engine holds a reference while it uses the device and boots the firmware itself, so
 * resuming needs no file, no memory and nothing that belongs to a client.
 */

#include <linux/delay.h>
#include <linux/pm_runtime.h>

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

static int neutron_suspend(struct device *dev)
{
	struct neutron_device *ndev = dev_get_drvdata(dev);
	int ret;

	neutron_engine_park(ndev);

	ret = pm_runtime_force_suspend(dev);
	if (ret)
		neutron_engine_unpark(ndev);

	return ret;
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
	SYSTEM_SLEEP_PM_OPS(neutron_suspend, neutron_resume)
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
	/* This suspends an idle device at once, unless user space has forbidden that. */
	pm_runtime_dont_use_autosuspend(ndev->dev);
	pm_runtime_disable(ndev->dev);

	if (!pm_runtime_status_suspended(ndev->dev))
		stop_and_clocks_off(ndev);
	pm_runtime_set_suspended(ndev->dev);
}

int neutron_pm_get(struct neutron_device *ndev)
{
	int ret;

	/* The PM core remembers a failed resume and refuses all later ones until told otherwise. */
	if (ndev->dev->power.runtime_error)
		pm_runtime_set_suspended(ndev->dev);

	ret = pm_runtime_resume_and_get(ndev->dev);
	if (ret)
		dev_err_ratelimited(ndev->dev, "cannot power up: %pe\n", ERR_PTR(ret));

	return ret;
}

void neutron_pm_put(struct neutron_device *ndev)
{
	pm_runtime_mark_last_busy(ndev->dev);
	pm_runtime_put_autosuspend(ndev->dev);
}

/* The device has no reset line, so a power cycle is the deepest reset that there is. */
void neutron_pm_put_and_power_off(struct neutron_device *ndev)
{
	pm_runtime_put_sync_suspend(ndev->dev);
	msleep(POWER_OFF_MS);
}
