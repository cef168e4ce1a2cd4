/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_DIFFERENCES_H
#define NEUTRONCTL_DIFFERENCES_H

#include "neutronctl/recording/recording.h"
#include "neutronctl/report.h"

/*
 * Add how the recorded jobs differ from those that libneutron would submit with the order @ours:
 * the members "same", "mendable", "setting", "differences" and "notes".
 */
void differences_add(struct json_object *report, const struct recording *recording,
		     const struct tensor_order *ours);

#endif
