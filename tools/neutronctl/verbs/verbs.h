/* SPDX-License-Identifier: MIT */
#ifndef NEUTRONCTL_VERBS_H
#define NEUTRONCTL_VERBS_H

#include "neutronctl/command.h"

extern const struct verb list_verb, inspect_verb, run_verb, bench_verb, top_verb, selftest_verb;
extern const struct verb compare_verb;
extern const struct verb compile_verb;
extern const struct verb pack_verb;
extern const struct verb unpack_verb;

#endif
