/* SPDX-License-Identifier: MIT */
#ifndef COMPILER_TFLITE_ARCHIVE_H
#define COMPILER_TFLITE_ARCHIVE_H

#include <neutron/model.h>

/*
 * A model's metadata refers to files, such as labels, in a ZIP archive at the end of the .tflite.
 * If @source has one, append it to the allocated file in @data.
 */
int archive_carry_over(struct neutron_blob source, void **data, size_t *size,
		       struct neutron_error *error);

#endif
