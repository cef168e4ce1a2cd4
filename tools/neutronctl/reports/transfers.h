/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_REPORTS_TRANSFERS_H
#define NEUTRONCTL_REPORTS_TRANSFERS_H

#include <neutron/model.h>

#include "neutronctl/report.h"

/* What the microcode's records say that @graph reads and writes, as the member "transfers". */
void transfers_report_add(struct json_object *parent, const struct neutron_graph *graph);
void transfers_report_print(struct json_object *parent);

#endif
