/* SPDX-License-Identifier: MIT */
/*
 * Functions of one quantised tensor. Whatever pointwise operators make one up, it has only 256
 * results, so it can be replaced by a table of them or be recognised by them.
 */
#ifndef COMPILER_PTE_TABLE_H
#define COMPILER_PTE_TABLE_H

#include "compiler/pte/cluster.h"

#define FUNCTION_MAX_NODES 64

/* Fill in the analysis's argument_of. */
void functions_find(const struct analysis *analysis);

/* Whether a function goes on after @node, which is part of it. */
bool function_continues(const struct analysis *analysis, uint32_t node);

/*
 * The other nodes of the function that ends in @last, in their order: those that compute, and any
 * dequantize that repeats the argument's. Returns how many, or -1 if there are too many.
 */
int function_gather(const struct analysis *analysis, uint32_t last,
		    uint32_t nodes[FUNCTION_MAX_NODES]);

/* The result for one value of the argument. The cluster has the gathered nodes as its absorbed. */
double function_apply(const struct analysis *analysis, const struct cluster *cluster, uint32_t last,
		      float argument);

/* Whether it gives what @formula does, for each value that its argument can have. */
bool function_equals(const struct analysis *analysis, const struct cluster *cluster, uint32_t last,
		     enum formula formula);

/* As ExecuTorch dequantises. */
static inline float affine_real(struct affine affine, int32_t level)
{
	return (float)(level - affine.zero_point) * affine.scale;
}

#endif
