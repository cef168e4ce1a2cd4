// SPDX-License-Identifier: MIT
#include "base/shape_text.h"

#include <stdio.h>

struct shape_text shape_text_of(const int32_t *shape, uint32_t rank)
{
	struct shape_text result = { "scalar" };
	size_t length = 0;

	for (uint32_t i = 0; i < rank && i < NEUTRON_MAX_RANK; i++)
		length += snprintf(result.text + length, sizeof(result.text) - length, "%s%d",
				   i ? "x" : "", shape[i]);
	return result;
}
