/* SPDX-License-Identifier: MIT */
/* Sizes and counts, worded for people. */
#ifndef NEUTRONCTL_AMOUNTS_H
#define NEUTRONCTL_AMOUNTS_H

#include <stdint.h>

/* Such as "1.5 MiB": printf("%s", bytes_text(size).text) */
struct bytes_text {
	char text[24];
};

struct bytes_text bytes_text(uint64_t bytes);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

#endif
