/* SPDX-License-Identifier: MIT */
/* Who has a Neutron node open, found through /proc. */
#ifndef NEUTRONCTL_CLIENTS_H
#define NEUTRONCTL_CLIENTS_H

#include <sys/types.h>

#include "neutronctl/fdinfo.h"

struct client {
	dev_t device;
	pid_t pid;
	char command[32];
	struct client_usage usage;
};

/* Sorted by process. An open file that several processes share appears once, under the first. */
struct clients {
	struct client *all;
	size_t count;
	/* Some processes could not be looked into. */
	bool incomplete;
};

struct clients clients_scan(void);
const struct client *clients_find(const struct clients *clients, dev_t device, uint64_t id);
void clients_free(struct clients *clients);

#endif
