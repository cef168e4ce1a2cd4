/* SPDX-License-Identifier: MIT */
#ifndef FRAME_CONVERTER_H
#define FRAME_CONVERTER_H

#include <neutron/convert.h>
#include <neutron/frame.h>

/* The memory that a converter fills, which the runner may have moved past a QUANTIZE. */
struct converter_target {
	struct neutron_image_shape shape;
	enum neutron_type type;
	/* The model's own input is float32, so that pixels stand for 0 to 1 by default. */
	bool takes_reals;
	/* From real values to an 8-bit type. The scale is 0 if the model states none. */
	struct neutron_quantization quantization;
};

/* Copy an application's options, which may be NULL, and check them. */
int converter_check_options(struct neutron_frame_options *options,
			    const struct neutron_frame_options *theirs,
			    struct neutron_error *error);

int converter_create(struct neutron_converter **converter, const struct converter_target *target,
		     const struct neutron_frame_options *checked_options,
		     struct neutron_error *error);

/* Whether it was created with these, given that they are for the same input. */
bool converter_suits(const struct neutron_converter *converter,
		     const struct converter_target *target,
		     const struct neutron_frame_options *checked_options);

#endif
