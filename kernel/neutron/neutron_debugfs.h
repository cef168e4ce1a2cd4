/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_DEBUGFS_H
#define NEUTRON_DEBUGFS_H

struct neutron_device;

void neutron_debugfs_init(struct neutron_device *ndev);

#endif
