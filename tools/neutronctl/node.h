/* SPDX-License-Identifier: MIT */
/* What the driver publishes about a device node, in sysfs. */
#ifndef NEUTRONCTL_NODE_H
#define NEUTRONCTL_NODE_H

#include <stdbool.h>

struct json_object;

/* Add the node's name and attributes to @object; one that cannot be read is null. */
void node_describe(struct json_object *object, const char *node);

/* Whether NXP's driver serves it. That driver has none of the attributes and counters. */
bool node_is_vendors(const char *node);

/* Whether runtime power management is off for it. */
bool node_stays_powered(const char *node);

#endif
