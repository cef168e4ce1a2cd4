// SPDX-License-Identifier: MIT
#include "base/util.h"
#include "frame/simd.h"
#include "layout/simd.h"

static void pick_columns(uint8_t *dst, const uint8_t *src, const struct column_plan *plan)
{
	for (size_t i = 0; i < plan->steps * STEP_BYTES; i++) {
		size_t step = i / STEP_BYTES, group = i / GROUP_BYTES % STEP_GROUPS;
		const struct column_windows *windows =
			&plan->windows[step * plan->windows_per_step];
		unsigned int sum = 128;

		for (size_t pick = 2 * (i % GROUP_BYTES), end = pick + 2; pick < end; pick++) {
			const struct column_windows *window = windows;

			while (window->picks[group][pick] == NOT_IN_WINDOW)
				window++;
			sum += src[window->starts[group] + window->picks[group][pick]] *
			       plan->weights[step].of_picks[group][pick];
		}
		dst[i] = (uint8_t)(sum >> 8);
	}
}

static void normalize(uint8_t *floats, const uint8_t *src, size_t count,
		      const struct normalization *n)
{
	for (size_t i = 0; i < count; i++) {
		size_t at = i % NORMALIZATION_PERIOD;
		float value = ((float)src[i] - n->mean[at]) * n->scale[at];

		memcpy(floats + i * sizeof(value), &value, sizeof(value));
	}
}

static size_t find_byte_above(const uint8_t *src, size_t count, uint8_t sign_flip, int8_t limit)
{
	size_t i = 0;

	while (i < count && (int8_t)(src[i] ^ sign_flip) <= limit)
		i++;
	return i;
}

static size_t find_float_above(const uint8_t *floats, size_t count, float limit)
{
	for (size_t i = 0; i < count; i++) {
		float value;

		memcpy(&value, floats + i * sizeof(value), sizeof(value));
		if (value > limit)
			return i;
	}
	return count;
}

const struct frame_simd frame_scalar = {
	.name = "scalar",
	.pick_columns = pick_columns,
	.normalize = normalize,
	.find_byte_above = find_byte_above,
	.find_float_above = find_float_above,
};

const struct frame_simd *frame_best_simd(void)
{
	if (layout_best_simd() == &layout_scalar)
		return &frame_scalar;
#if defined(__x86_64__)
	return &frame_avx2;
#elif defined(__aarch64__)
	return &frame_neon;
#else
	return &frame_scalar;
#endif
}
