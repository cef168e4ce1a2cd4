/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef NEUTRON_LOG_H
#define NEUTRON_LOG_H

#include <linux/mutex.h>

struct drm_printer;
struct neutron_device;

/**
 * struct neutron_log - The latest text from the firmware's ring, kept across boots
 * @lock: Guards the rest, and the ring's HEAD register.
 * @text: A circular buffer.
 * @written: Bytes that were ever put into @text.
 * @live: The ring can be read.
 * @corrupt: The ring was found corrupt since the last boot, and @text says so.
 */
struct neutron_log {
	struct mutex lock; /* see above */
	char *text;
	u64 written;
	bool live;
	bool corrupt;
};

int neutron_log_init(struct neutron_device *ndev);
void neutron_log_start(struct neutron_device *ndev);
void neutron_log_stop(struct neutron_device *ndev);
void neutron_log_drain(struct neutron_device *ndev);
void neutron_log_print(struct neutron_device *ndev, struct drm_printer *printer);

#endif
