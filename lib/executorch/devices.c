// SPDX-License-Identifier: MIT
#include "devices.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct shared_device *devices;

static void lock_devices(void)
{
	pthread_mutex_lock(&lock);
}

static void unlock_devices(void)
{
	pthread_mutex_unlock(&lock);
}

/* A child must not inherit the lock from a thread that it does not have. */
static void __attribute__((constructor)) guard_forks(void)
{
	pthread_atfork(lock_devices, unlock_devices, unlock_devices);
}

static int open_shared(const char *name, struct shared_device **result, struct neutron_error *error)
{
	size_t size = strlen(name) + 1;
	struct shared_device *shared = calloc(1, sizeof(*shared) + size);
	int ret;

	if (!shared) {
		snprintf(error->message, sizeof(error->message), "out of memory");
		return -ENOMEM;
	}
	ret = neutron_device_open(*name ? name : NULL, NULL, &shared->device, error);
	if (ret) {
		free(shared);
		return ret;
	}
	memcpy(shared->name, name, size);
	shared->next = devices;
	devices = *result = shared;
	return 0;
}

int shared_device_get(const char *name, struct shared_device **result, struct neutron_error *error)
{
	struct shared_device *shared;
	int ret = 0;

	if (!*name)
		name = getenv("NEUTRON_DEVICE") ?: "";
	lock_devices();
	/* One that was unplugged, or that is the parent's, stays only for those who hold it. */
	for (shared = devices; shared; shared = shared->next)
		if (!strcmp(shared->name, name) && !neutron_device_check(shared->device, NULL))
			break;
	if (!shared)
		ret = open_shared(name, &shared, error);
	if (!ret) {
		shared->users++;
		*result = shared;
	}
	unlock_devices();
	return ret;
}

void shared_device_put(struct shared_device *shared)
{
	struct shared_device **link = &devices;
	bool is_last;

	if (!shared)
		return;
	lock_devices();
	is_last = !--shared->users;
	if (is_last) {
		while (*link != shared)
			link = &(*link)->next;
		*link = shared->next;
	}
	unlock_devices();
	if (is_last) {
		neutron_device_close(shared->device);
		free(shared);
	}
}
