/* SPDX-License-Identifier: MIT */
#ifndef BASE_CPU_H
#define BASE_CPU_H

enum cpu_feature {
	CPU_AVX2 = 1 << 0,
	CPU_NEON = 1 << 1,
};

#define CPU_ALL_FEATURES (~0u)

/* The enum cpu_feature bits that this processor has and the mask allows. */
unsigned int cpu_features(void);

/*
 * For tests and benchmarks: hide the features that are not in @mask. What is already prepared keeps
 * its choice. Call it while no other thread uses the library.
 */
void cpu_set_mask(unsigned int mask);

#endif
