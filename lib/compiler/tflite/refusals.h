/* SPDX-License-Identifier: MIT */
/* Saying what a model is, when it is not an ordinary int8 one. */
#ifndef COMPILER_TFLITE_REFUSALS_H
#define COMPILER_TFLITE_REFUSALS_H

#include "format/tflite.h"

/* Refuse a model that is converted, another vendor's, or not self-contained. */
int refuse_unusual_model(const struct tflite_model *model, struct neutron_error *error);

#endif
