/* SPDX-License-Identifier: MIT */
/*
 * The devices that this process's delegates have open, one for each name. The driver shares its time
 * among open files and switches address spaces between them, so a program should be one of them.
 */
#ifndef EXECUTORCH_DEVICES_H
#define EXECUTORCH_DEVICES_H

#include <neutron/device.h>

struct shared_device {
	struct neutron_device *device;
	struct shared_device *next;
	unsigned int users;
	char name[];
};

/* An empty @name means the default device. Any thread may call these. */
int shared_device_get(const char *name, struct shared_device **result, struct neutron_error *error);
void shared_device_put(struct shared_device *shared);

#endif
