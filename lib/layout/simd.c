// SPDX-License-Identifier: MIT
#include "layout/simd.h"

#include <sys/auxv.h>

const struct layout_simd *layout_best_simd(void)
{
#if defined(__x86_64__)
	if (__builtin_cpu_supports("avx2"))
		return &layout_avx2;
#elif defined(__aarch64__)
	if (getauxval(AT_HWCAP) & HWCAP_ASIMD)
		return &layout_neon;
#endif
	return &layout_scalar;
}
