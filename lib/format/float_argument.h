/* SPDX-License-Identifier: MIT */
/*
 * A delegate call's argument that is float32 where the NPU's tensor has 8 bits. A compile spec such
 * as "float_input_0" says how the backend converts it: "SCALE ZERO_POINT MIN MAX", with the scale's
 * bits in hexadecimal.
 */
#ifndef FORMAT_FLOAT_ARGUMENT_H
#define FORMAT_FLOAT_ARGUMENT_H

#include <neutron/convert.h>

#include "format/pte.h"

struct float_argument_spec {
	char key[32];
	char value[64];
};

/* @index counts among the call's inputs, or among its outputs. */
struct float_argument_spec float_argument_write(bool is_input, uint32_t index,
						const struct neutron_quantization *quantization);

/* False if the delegate has no valid spec for it. */
bool float_argument_read(const struct pte_delegate *delegate, bool is_input, uint32_t index,
			 struct neutron_quantization *quantization);

#endif
