/* SPDX-License-Identifier: MIT */
/* What the driver publishes about a device node in sysfs, and about its clients in fdinfo. */
#ifndef NEUTRONCTL_NODE_H
#define NEUTRONCTL_NODE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include <neutron/device.h>

struct json_object;

struct client_usage {
	uint64_t id;
	uint64_t busy_ns, memory_bytes;
	uint64_t jobs_completed, jobs_failed, jobs_queued;
};

/* Add the node's name and attributes to @object; one that cannot be read is null. */
void node_describe(struct json_object *object, const char *node);

/* False unless the text is that of an open Neutron node. */
bool client_parse(struct client_usage *usage, FILE *fdinfo);
bool client_read(struct client_usage *usage, const char *fdinfo_path);

/* This process's use of @device so far. False for sim, which has no driver. */
bool client_read_own(struct client_usage *usage, const struct neutron_device *device);

#endif
