// SPDX-License-Identifier: MIT
#include "format/target.h"

#include <stdio.h>

#include "base/error.h"
#include "base/util.h"

static const struct target targets[] = {
	{ TARGET_VIRT, NULL, false, 16 },   { "imx95", NULL, false, 16 },
	{ "imx943", NULL, false, 16 },	    { "imx952", NULL, false, 16 },
	{ "s32n79", NULL, false, 16 },	    { "imxrt700", "i.MX RT700", true, 8 },
	{ "mcxn94x", "MCX N94x", true, 4 }, { "mcxn54x", "MCX N54x", true, 4 },
	{ "s32k5", NULL, true, 8 },
};

const struct target *target_find(const char *name, struct neutron_error *error)
{
	char names[ARRAY_SIZE(targets) * TARGET_NAME_SIZE];
	size_t length = 0;

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		if (!strcmp(name, targets[i].name))
			return &targets[i];
		length += snprintf(names + length, sizeof(names) - length, "%s%s", i ? ", " : "",
				   targets[i].name);
	}
	error_format(error, "unknown target \"%.64s\"; the targets are %s", name, names);
	return NULL;
}

/* Copy what follows @label in @text, up to the first of @terminators. */
static void copy_after(char *field, const char *text, const char *label, const char *terminators)
{
	const char *value = strstr(text, label);

	if (!value)
		return;
	value += strlen(label);
	snprintf(field, TARGET_NAME_SIZE, "%.*s",
		 (int)MIN(strcspn(value, terminators), TARGET_NAME_SIZE), value);
}

void converter_stamp_parse(const char *description, struct converter_stamp *stamp)
{
	const char *text = strstr(description, "neutron");

	*stamp = (struct converter_stamp){ 0 };
	if (!text)
		return;

	copy_after(stamp->version, text, "neutron-converter ", "+ \r\n");
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (targets[i].legacy_name && strstr(text, targets[i].legacy_name))
			snprintf(stamp->target, sizeof(stamp->target), "%s", targets[i].name);

	copy_after(stamp->version, text, "\nVersion: ", "+\r\n");
	copy_after(stamp->target, text, "\nTarget: ", "\r\n");
}
