// SPDX-License-Identifier: GPL-2.0-only
/* The counters of each virtual NPU as text, for scripts. */
#include <linux/debugfs.h>
#include <linux/seq_file.h>

#include "virt.h"

#define virt_show(name) seq_printf(file, #name " %llu\n", counters.name)

static struct dentry *virt_debugfs_root;

static int virt_counters_show(struct seq_file *file, void *unused)
{
	struct neutron_virt_counters counters;

	virt_board_get_counters(file->private, &counters);
	virt_show(power_ups);
	virt_show(boots);
	virt_show(jobs);
	virt_show(jobs_done);
	virt_show(busy_ns);
	virt_show(interrupts);
	virt_show(syncs_to_device);
	virt_show(bytes_to_device);
	virt_show(syncs_from_device);
	virt_show(bytes_from_device);
	virt_show(domain_switches);
	virt_show(memory_faults);
	virt_show(system_sleeps);
	virt_show(dma_bytes);
	virt_show(domains);
	virt_show(powered);
	virt_show(clocks);
	virt_show(violations);
	return 0;
}
DEFINE_SHOW_ATTRIBUTE(virt_counters);

void virt_debugfs_add(struct virt_npu *npu)
{
	npu->debugfs = debugfs_create_file(dev_name(&npu->pdev.dev), 0444, virt_debugfs_root, npu,
					   &virt_counters_fops);
}

void virt_debugfs_remove(struct virt_npu *npu)
{
	debugfs_remove(npu->debugfs);
}

void virt_debugfs_init(void)
{
	virt_debugfs_root = debugfs_create_dir(KBUILD_MODNAME, NULL);
}

void virt_debugfs_fini(void)
{
	debugfs_remove(virt_debugfs_root);
}
