/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_PM_H
#define NEUTRON_PM_H

struct neutron_device;

extern const struct dev_pm_ops neutron_pm_ops;

void neutron_pm_init(struct neutron_device *ndev);
void neutron_pm_fini(struct neutron_device *ndev);

int neutron_pm_get(struct neutron_device *ndev);
void neutron_pm_put(struct neutron_device *ndev);
int neutron_pm_ensure_on(struct neutron_device *ndev);
void neutron_pm_cycle(struct neutron_device *ndev);

#endif
