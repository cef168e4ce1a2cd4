/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_METHODS_H
#define FORMAT_METHODS_H

#include <neutron/model.h>

/*
 * The index of the method that has @name as its signature or else as its name, or -ENOENT with a
 * message that lists them. NULL asks for the usual one: "forward" if it has a Neutron graph, or else
 * the first that has one; in a model without graphs, "forward" or else the first.
 */
int method_find(const struct neutron_model_info *info, const char *name,
		struct neutron_error *error);

#endif
