/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_SYSFS_H
#define NEUTRON_SYSFS_H

extern const struct attribute_group *neutron_sysfs_groups[];

#endif
