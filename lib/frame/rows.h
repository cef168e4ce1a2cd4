/* SPDX-License-Identifier: MIT */
/* The loops around the vector steps. An instruction set includes this after defining the steps. */
#ifndef FRAME_ROWS_H
#define FRAME_ROWS_H

VECTOR_INLINE void pick_steps(uint8_t *dst, const uint8_t *src, struct column_plan plan,
			      size_t windows)
{
	for (size_t i = 0; i < plan.steps; i++)
		pick_step(dst + i * STEP_BYTES, src, &plan.windows[i * windows], windows,
			  &plan.weights[i]);
}

static VECTOR_TARGET void pick_columns(uint8_t *dst, const uint8_t *src,
				       const struct column_plan *plan)
{
	if (plan->windows_per_step == 1)
		pick_steps(dst, src, *plan, 1);
	else if (plan->windows_per_step == 2)
		pick_steps(dst, src, *plan, 2);
	else
		pick_steps(dst, src, *plan, plan->windows_per_step);
}

static VECTOR_TARGET void normalize(uint8_t *restrict floats, const uint8_t *src, size_t count,
				    const struct normalization *normalization)
{
	size_t last = count - NORMALIZATION_PERIOD;

	if (count < NORMALIZATION_PERIOD) {
		frame_scalar.normalize(floats, src, count, normalization);
		return;
	}

	for (size_t i = 0; i < last; i += NORMALIZATION_PERIOD)
		normalize_step(floats + i * sizeof(float), src + i, normalization);
	normalize_step(floats + last * sizeof(float), src + last, normalization);
}

/* A search passes over @vectors at a time, and stops before the first block with a find. */
VECTOR_INLINE size_t skip_bytes(const uint8_t *src, size_t i, size_t count, uint8_t sign_flip,
				int8_t limit, size_t vectors)
{
	while (i + vectors * VECTOR_BYTES <= count &&
	       !any_byte_above(src + i, vectors, sign_flip, limit))
		i += vectors * VECTOR_BYTES;
	return i;
}

static VECTOR_TARGET size_t find_byte_above(const uint8_t *src, size_t count, uint8_t sign_flip,
					    int8_t limit)
{
	size_t i = skip_bytes(src, 0, count, sign_flip, limit, 4);

	i = skip_bytes(src, i, count, sign_flip, limit, 1);
	if (i && count - i < VECTOR_BYTES &&
	    !any_byte_above(src + count - VECTOR_BYTES, 1, sign_flip, limit))
		return count;
	return i + frame_scalar.find_byte_above(src + i, count - i, sign_flip, limit);
}

VECTOR_INLINE size_t skip_floats(const uint8_t *floats, size_t i, size_t count, float limit,
				 size_t vectors)
{
	size_t step = vectors * VECTOR_BYTES / sizeof(float);

	while (i + step <= count && !any_float_above(floats + i * sizeof(float), vectors, limit))
		i += step;
	return i;
}

static VECTOR_TARGET size_t find_float_above(const uint8_t *floats, size_t count, float limit)
{
	size_t i = skip_floats(floats, 0, count, limit, 4);

	i = skip_floats(floats, i, count, limit, 1);
	return i + frame_scalar.find_float_above(floats + i * sizeof(float), count - i, limit);
}

#define FRAME_VECTOR_SIMD(set_name, packer)                                                \
	{                                                                                  \
		.name = (set_name), .pick_columns = pick_columns, .pack_pixels = (packer), \
		.normalize = normalize, .find_byte_above = find_byte_above,                \
		.find_float_above = find_float_above,                                      \
	}

#endif
