/* SPDX-License-Identifier: MIT */
/* Device nodes, as sysfs describes them. Nothing here opens one but node_open(). */
#ifndef NPU_NODE_H
#define NPU_NODE_H

#include <sys/types.h>

#include <neutron/device.h>

struct node {
	dev_t number;
	struct neutron_node_info info;
};

/* -ENOTTY unless @path is an accel node, of any driver, or one of NXP's driver. */
int node_find(const char *path, struct node *node, struct neutron_error *error);
/* Returns the descriptor. */
int node_open(const char *path, const struct node *node, struct neutron_error *error);

/* The first line of a sysfs attribute of the node's hardware; false if there is none. */
bool node_read(dev_t number, const char *attribute, char *line, size_t size);

int node_is_gone(const char *path, struct neutron_error *error);
/* Explain that a system call failed with @code, while trying to do @action. */
int node_explain(const char *path, int code, const char *action, struct neutron_error *error);

#endif
