/* SPDX-License-Identifier: MIT */
/* Running a converter that is called as NXP's is. */
#ifndef COMPILER_PTE_EXTERNAL_H
#define COMPILER_PTE_EXTERNAL_H

#include "compiler/pte/pte.h"

/* For the caller to free, whatever the outcome. */
struct converter_output {
	void *model;
	size_t model_size;
	void *kernel_selection; /* only if the options ask for it */
	size_t kernel_selection_size;
};

/* The converter works in a temporary directory. Neither that nor any of its processes is left. */
int external_convert(const struct pte_compile_options *options, const char *target,
		     struct neutron_blob model, struct converter_output *output,
		     struct neutron_error *error);

#endif
