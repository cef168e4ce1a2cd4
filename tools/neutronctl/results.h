/* SPDX-License-Identifier: MIT */
/* Comparing an inference's outputs with references. */
#ifndef NEUTRONCTL_RESULTS_H
#define NEUTRONCTL_RESULTS_H

#include "neutronctl/execution.h"

struct difference {
	size_t elements, mismatches, first_mismatch;
	/* In the tensor's own units: quantisation steps, unless it is of floats. */
	double largest;
};

/* NaN matches only NaN. */
struct difference result_compare(const struct neutron_tensor *tensor, const void *data,
				 const void *expected, double tolerance);

/* Read a reference for output @index, from a file in any form that an input may have. */
int result_load_expected(const struct execution *execution, uint32_t index, const char *path,
			 void **expected, struct neutron_error *error);

#endif
