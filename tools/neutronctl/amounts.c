// SPDX-License-Identifier: MIT
#include "neutronctl/amounts.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/util.h"

struct bytes_text bytes_text(uint64_t bytes)
{
	static const char *const units[] = { "KiB", "MiB", "GiB" };
	double value = (double)bytes / 1024;
	struct bytes_text result;
	size_t unit = 0;

	for (; value >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1024;
	if (bytes < 1024)
		snprintf(result.text, sizeof(result.text), "%" PRIu64 " B", bytes);
	else
		snprintf(result.text, sizeof(result.text), "%.1f %s", value, units[unit]);
	return result;
}
