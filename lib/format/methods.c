// SPDX-License-Identifier: MIT
#include "format/methods.h"

#include <stdio.h>

#include "base/error.h"
#include "base/util.h"

#define USUAL_METHOD "forward"

static int index_of(const struct neutron_model_info *info, const char *name)
{
	for (uint32_t i = 0; *name && i < info->method_count; i++)
		if (!strcmp(info->methods[i]->signature, name))
			return (int)i;
	for (uint32_t i = 0; i < info->method_count; i++)
		if (!strcmp(info->methods[i]->name, name))
			return (int)i;
	return -1;
}

static int usual_index(const struct neutron_model_info *info)
{
	int index = index_of(info, USUAL_METHOD);

	for (uint32_t i = 0; i < info->graph_count; i++)
		if ((int)info->graphs[i]->method == index)
			return index;
	return info->graph_count ? (int)info->graphs[0]->method : MAX(index, 0);
}

int method_find(const struct neutron_model_info *info, const char *name,
		struct neutron_error *error)
{
	char names[120] = "";
	size_t length = 0;
	int index;

	if (!info->method_count)
		return failure(error, -EBADMSG, "the model has no methods");
	index = name ? index_of(info, name) : usual_index(info);
	if (index >= 0)
		return index;
	for (uint32_t i = 0; i < info->method_count && length < sizeof(names); i++) {
		const struct neutron_method *method = info->methods[i];

		length += (size_t)snprintf(names + length, sizeof(names) - length, "%s'%.40s'",
					   i ? ", " : "",
					   *method->signature ? method->signature : method->name);
	}
	return failure(error, -ENOENT, "there is no method '%.64s'; the model has %s%s", name,
		       names, length < sizeof(names) ? "" : "...");
}
