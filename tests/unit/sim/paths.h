/* SPDX-License-Identifier: MIT */
#ifndef SIM_TEST_PATHS_H
#define SIM_TEST_PATHS_H

#include "sim/isa.h"

/*
 * Run a checked instruction on seeded data, plainly and with each set of fast kernels. Every operand
 * has an allocation of its exact size, so that a sanitizer sees a stray access. Returns the name of
 * a set whose result differs from the plain one, or NULL.
 */
const char *find_differing_path(const struct isa_instruction *instruction, uint64_t seed);

#endif
