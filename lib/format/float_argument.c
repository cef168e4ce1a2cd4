// SPDX-License-Identifier: MIT
#include "format/float_argument.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"

struct float_argument_spec float_argument_write(bool is_input, uint32_t index,
						const struct neutron_quantization *quantization)
{
	struct float_argument_spec spec;

	snprintf(spec.key, sizeof(spec.key), "float_%s_%u", is_input ? "input" : "output", index);
	snprintf(spec.value, sizeof(spec.value), "0x%08x %d %d %d", load_u32(&quantization->scale),
		 quantization->zero_point, quantization->min, quantization->max);
	return spec;
}

bool float_argument_read(const struct pte_delegate *delegate, bool is_input, uint32_t index,
			 struct neutron_quantization *quantization)
{
	struct neutron_quantization *q = quantization;
	struct float_argument_spec spec;
	struct neutron_blob value;
	int32_t lowest;
	char *cursor;

	*q = (struct neutron_quantization){ .rounding = NEUTRON_ROUNDING_EXECUTORCH };
	spec = float_argument_write(is_input, index, q);
	if (!pte_compile_spec(delegate, spec.key, &value) || !value.size ||
	    value.size >= sizeof(spec.value))
		return false;
	*(char *)mempcpy(spec.value, value.data, value.size) = '\0';
	store_u32(&q->scale, strtoul(spec.value, &cursor, 16));
	q->zero_point = (int32_t)strtol(cursor, &cursor, 10);
	q->min = (int32_t)strtol(cursor, &cursor, 10);
	q->max = (int32_t)strtol(cursor, &cursor, 10);

	lowest = q->max > INT8_MAX ? 0 : INT8_MIN;
	return !*cursor && isnormal(q->scale) && q->scale > 0 && q->min < q->max &&
	       MIN(q->min, q->zero_point) >= lowest &&
	       MAX(q->max, q->zero_point) <= lowest + UINT8_MAX;
}
