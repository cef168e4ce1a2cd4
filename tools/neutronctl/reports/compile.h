/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_REPORTS_COMPILE_H
#define NEUTRONCTL_REPORTS_COMPILE_H

#include "compiler/compiler.h"
#include "neutronctl/report.h"

/* Add "graphs" and "nodes". */
void compile_report_gather(struct json_object *report, const struct compile_report *source);

/* The graphs and the host's nodes, or with @every_node the delegated ones too. */
void compile_report_render(FILE *stream, struct json_object *report, bool every_node);

#endif
