/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_ARRAY_FORMAT_H
#define NEUTRONCTL_ARRAY_FORMAT_H

#include "neutronctl/recording/recording.h"

/* A way to read the tensor arrays of a recording. */
struct array_format {
	struct tensor_order order; /* with every member set */
	bool holds_addresses; /* and not offsets */
	bool has_more_in_entries; /* than the offset and zeros */
	bool is_ambiguous; /* another, which fits as well, puts some tensor elsewhere */
};

/*
 * Try every order, width and count, and keep the one that puts each tensor where the recording
 * allows it to be. Of equals, the one that @ours describes wins. False if none fits.
 */
bool array_format_find(const struct recording *recording, const struct tensor_order *ours,
		       struct array_format *found);

#endif
