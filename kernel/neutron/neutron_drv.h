/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_DRV_H
#define NEUTRON_DRV_H

#include <linux/types.h>

struct workqueue_struct;

/* These belong to the module, since a job can outlive the binding of its device. */
extern struct workqueue_struct *neutron_sched_wq;
extern struct workqueue_struct *neutron_engine_wq;
/* For work that allocates or takes reservation locks, which no fence may wait for. */
extern struct workqueue_struct *neutron_cleanup_wq;

/* Whether the range is not empty and ends at or before @limit. It cannot overflow. */
static inline bool neutron_range_fits(u64 offset, u64 size, u64 limit)
{
	return size && size <= limit && offset <= limit - size;
}

static inline bool neutron_ranges_overlap(u64 a, u64 a_size, u64 b, u64 b_size)
{
	return a < b + b_size && b < a + a_size;
}

#endif
