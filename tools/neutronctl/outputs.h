/* SPDX-License-Identifier: MIT */
/* An inference's outputs as files. */
#ifndef NEUTRONCTL_OUTPUTS_H
#define NEUTRONCTL_OUTPUTS_H

#include "neutronctl/execution.h"

/* Write out0.bin and so on, and with @npy also out0.npy. */
int outputs_save(const struct execution *execution, const char *directory, bool npy,
		 struct neutron_error *error);

#endif
