/* SPDX-License-Identifier: MIT */
/* The firmware's records of an inference's steps. */
#ifndef NEUTRONCTL_REPORTS_PROFILE_H
#define NEUTRONCTL_REPORTS_PROFILE_H

#include "neutronctl/execution.h"
#include "neutronctl/report.h"

/* Add "profile" to @result; it is an error if no graph recorded anything. */
int profile_describe(const struct execution *execution, struct json_object *result,
		     struct neutron_error *error);

void profile_print(struct json_object *result);

#endif
