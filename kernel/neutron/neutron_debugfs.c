// SPDX-License-Identifier: GPL-2.0-only
/* debugfs. Both files can show any client's data, so they are for root alone. */

#include <linux/debugfs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include <drm/drm_print.h>

#include "neutron_debugfs.h"
#include "neutron_device.h"

static int fw_log_show(struct seq_file *file, void *unused)
{
	struct drm_printer printer = drm_seq_file_printer(file);

	neutron_log_print(file->private, &printer);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(fw_log);

static int last_job_show(struct seq_file *file, void *unused)
{
	struct drm_printer printer = drm_seq_file_printer(file);
	struct neutron_device *ndev = file->private;
	struct neutron_record *record;

	record = kmalloc(sizeof(*record), GFP_KERNEL);
	if (!record)
		return -ENOMEM;

	scoped_guard(mutex, &ndev->engine.lock)
		memcpy(record, &ndev->engine.last_job, sizeof(*record));

	neutron_record_print(record, &printer);
	kfree(record);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(last_job);

/* The DRM core removes the directory when the device is unregistered. */
void neutron_debugfs_init(struct neutron_device *ndev)
{
	debugfs_create_file("fw_log", 0400, ndev->drm.debugfs_root, ndev, &fw_log_fops);
	debugfs_create_file("last_job", 0400, ndev->drm.debugfs_root, ndev, &last_job_fops);
}
