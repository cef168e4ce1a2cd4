/* SPDX-License-Identifier: MIT */
/* The bench verb's measurements as text. */
#ifndef NEUTRONCTL_REPORTS_BENCH_H
#define NEUTRONCTL_REPORTS_BENCH_H

#include "neutronctl/report.h"

void bench_print_report(struct json_object *report);

#endif
