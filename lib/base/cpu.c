// SPDX-License-Identifier: MIT
#include "base/cpu.h"

#include <sys/auxv.h>

static unsigned int allowed = CPU_ALL_FEATURES;

static unsigned int probe(void)
{
#if defined(__x86_64__)
	if (__builtin_cpu_supports("avx2"))
		return CPU_AVX2;
#elif defined(__aarch64__)
	if (getauxval(AT_HWCAP) & HWCAP_ASIMD)
		return CPU_NEON;
#endif
	return 0;
}

unsigned int cpu_features(void)
{
	return probe() & allowed;
}

void cpu_set_mask(unsigned int mask)
{
	allowed = mask;
}
