/* SPDX-License-Identifier: MIT */
#ifndef FORMAT_TARGET_H
#define FORMAT_TARGET_H

#include <stdbool.h>
#include <stddef.h>

#include <neutron/error.h>

#define TARGET_VIRT "virt"
#define TARGET_NAME_SIZE 32

struct target {
	const char *name;
	const char *legacy_name; /* in the descriptions that converter 1.x wrote, or NULL */
	bool microcontroller;
	unsigned int num_macs; /* an assumption, but for virt and imxrt700 */
};

/* For an unknown name: NULL, and an error that lists the valid ones. */
const struct target *target_find(const char *name, struct neutron_error *error);

/*
 * What a .tflite's description says of its conversion; "" where it says nothing. The form to write
 * is "...neutron-converter\nVersion: 1.2.3+0X<hash>\nTarget: <name>\n"; any "neutron" will do.
 */
struct converter_stamp {
	char version[TARGET_NAME_SIZE];
	char target[TARGET_NAME_SIZE];
};

void converter_stamp_parse(const char *description, struct converter_stamp *stamp);

#endif
