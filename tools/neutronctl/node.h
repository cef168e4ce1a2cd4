/* SPDX-License-Identifier: MIT */
/* What the driver publishes about a device node, in sysfs. */
#ifndef NEUTRONCTL_NODE_H
#define NEUTRONCTL_NODE_H

struct json_object;

/* Add the node's name and attributes to @object; one that cannot be read is null. */
void node_describe(struct json_object *object, const char *node);

#endif
