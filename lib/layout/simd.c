// SPDX-License-Identifier: MIT
#include "layout/simd.h"

#include "base/cpu.h"

const struct layout_simd *layout_best_simd(void)
{
#if defined(__x86_64__)
	if (cpu_features() & CPU_AVX2)
		return &layout_avx2;
#elif defined(__aarch64__)
	if (cpu_features() & CPU_NEON)
		return &layout_neon;
#endif
	return &layout_scalar;
}
