/* SPDX-License-Identifier: MIT */
#ifndef RUNNER_TEST_RANDOM_GRAPH_H
#define RUNNER_TEST_RANDOM_GRAPH_H

#include "ir/ir.h"

/* Mostly of the operators that the scheduler merges, in any combination. It has at least one RELU. */
void random_graph(struct ir_graph *graph, uint64_t seed);

#endif
