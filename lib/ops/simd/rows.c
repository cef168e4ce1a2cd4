// SPDX-License-Identifier: MIT
/* One text for AVX2 and NEON. Each function copies its arguments, which its stores cannot alias. */
#include "ops/simd/rows.h"

#if defined(__x86_64__) || defined(__aarch64__)

#include "ops/simd/vectors.h"
#include "ops/softmax.h"

#define KERNEL static VECTOR_TARGET

VECTOR_INLINE struct halves steps_of(vbytes bytes, struct encoding encoding)
{
	return widen_bytes(bytes ^ repeat_byte(encoding.flip), encoding.zero_point);
}

/* multiplier_apply(), on values that are first shifted left by @headroom. */
VECTOR_INLINE vwords apply(struct multiplier multiplier, vwords values, int headroom)
{
	vuwords scaled = (vuwords)values << (vuwords)repeat_word(MAX(multiplier.exponent, 0));

	return shift_away(
		multiply_fixed((vwords)(scaled << headroom), repeat_word(multiplier.mantissa)),
		MAX(-multiplier.exponent, 0));
}

/* Add the zero point and clamp. */
VECTOR_INLINE vbytes to_range(const struct output_range *range, struct words values)
{
	const int32_t flip = range_flip(range);
	vbytes bytes = narrow_words(values, range->zero_point - flip);

	bytes = max_bytes(bytes, repeat_byte(range->min - flip));
	return min_bytes(bytes, repeat_byte(range->max - flip)) ^ repeat_byte(flip);
}

/* Of ADD's two inputs, the one with the larger scale is only halved. */
VECTOR_INLINE vwords rescale(struct multiplier multiplier, vwords steps, int headroom)
{
	if (multiplier.mantissa == 1 << 30 && !multiplier.exponent)
		return (vwords)((vuwords)steps << (headroom - 1));
	return apply(multiplier, steps, headroom);
}

VECTOR_INLINE vwords combine(const struct binary *binary, enum op_kind kind, vwords a, vwords b)
{
	int headroom = kind == OP_SQUARED_DIFFERENCE ? SQUARE_HEADROOM : BINARY_HEADROOM;

	if (kind == OP_MUL)
		return apply(binary->output, a * b, 0);
	if (kind == OP_PRELU)
		return (apply(binary->output, a * b, 0) & (a < 0)) |
		       (apply(binary->input[0], a, 0) & (a >= 0));

	a = rescale(binary->input[0], a, headroom);
	b = rescale(binary->input[1], b, headroom);
	if (kind == OP_SQUARED_DIFFERENCE)
		return apply(binary->output, (a - b) * (a - b), 0);
	return apply(binary->output, kind == OP_ADD ? a + b : a - b, 0);
}

VECTOR_INLINE vbytes combine_bytes(const struct binary *binary, enum op_kind kind, vbytes a,
				   vbytes b)
{
	const vbytes flip = repeat_byte(binary->encoding[0].flip);
	struct words first, second;

	if (kind == OP_MAXIMUM)
		return max_bytes(a ^ flip, b ^ flip) ^ flip;
	if (kind == OP_MINIMUM)
		return min_bytes(a ^ flip, b ^ flip) ^ flip;

	first = widen_halves(steps_of(a, binary->encoding[0]));
	second = widen_halves(steps_of(b, binary->encoding[1]));
	EACH(i, 4)
		first.part[i] = combine(binary, kind, first.part[i], second.part[i]);
	return to_range(&binary->range, first);
}

VECTOR_INLINE void binary_loop(struct binary binary, struct binary_row row, enum op_kind kind)
{
	uint8_t repeated[2][VECTOR_BYTES];

	EACH(i, 2) {
		if (row.step[i])
			continue;
		store_bytes(repeated[i], repeat_byte(*row.input[i]));
		row.input[i] = repeated[i];
	}
	for (size_t i = 0; i < row.size; i += VECTOR_BYTES)
		store_bytes(row.output + i,
			    combine_bytes(&binary, kind, load_bytes(row.input[0] + i * row.step[0]),
					  load_bytes(row.input[1] + i * row.step[1])));
}

#define BINARY_KERNEL(name, kind)                                                \
	KERNEL __attribute__((noinline)) void name(const struct binary *binary,  \
						   const struct binary_row *row) \
	{                                                                        \
		binary_loop(*binary, *row, kind);                                \
	}

BINARY_KERNEL(add_row, OP_ADD)
BINARY_KERNEL(sub_row, OP_SUB)
BINARY_KERNEL(mul_row, OP_MUL)
BINARY_KERNEL(maximum_row, OP_MAXIMUM)
BINARY_KERNEL(minimum_row, OP_MINIMUM)
BINARY_KERNEL(prelu_row, OP_PRELU)
BINARY_KERNEL(squared_difference_row, OP_SQUARED_DIFFERENCE)

static void binary_row(const struct binary *binary, const struct binary_row *row)
{
	switch (binary->kind) {
	case OP_ADD:
		return add_row(binary, row);
	case OP_SUB:
		return sub_row(binary, row);
	case OP_MUL:
		return mul_row(binary, row);
	case OP_MAXIMUM:
		return maximum_row(binary, row);
	case OP_MINIMUM:
		return minimum_row(binary, row);
	case OP_PRELU:
		return prelu_row(binary, row);
	default:
		return squared_difference_row(binary, row);
	}
}

/* fixed_reciprocal_of_one_plus(). A correction is far too small to saturate when it is shifted. */
VECTOR_INLINE struct words reciprocals_of_one_plus(struct words x)
{
	struct words half_divisor, estimate;

	EACH(i, 4) {
		half_divisor.part[i] = (x.part[i] >> 1) + (1 << 30);
		estimate.part[i] =
			q0(48.0 / 17 / 4) +
			multiply_fixed(half_divisor.part[i], repeat_word(q0(-32.0 / 17 / 4)));
	}
	for (int step = 0; step < 3; step++) {
		EACH(i, 4) {
			vwords residual = q0(1.0 / 4) -
					  multiply_fixed(half_divisor.part[i], estimate.part[i]);

			estimate.part[i] += multiply_fixed(estimate.part[i], residual) * 4;
		}
	}
	EACH(i, 4)
		estimate.part[i] = double_saturating(estimate.part[i]);
	return estimate;
}

/* Keep each element's exponential in the scratch memory, and return their sums. */
VECTOR_INLINE struct words exponentiate(const struct softmax_columns *softmax,
					const uint8_t *columns)
{
	const vbytes flip = repeat_byte(softmax->input_flip);
	struct words *powers = (struct words *)softmax->scratch, sums = { 0 };
	vbytes largest = repeat_byte(INT8_MIN);

	for (size_t k = 0; k < softmax->size; k++)
		largest = max_bytes(largest, load_bytes(columns + k * COLUMN_LANES) ^ flip);
	largest ^= flip;

	for (size_t k = 0; k < softmax->size; k++) {
		vubytes distance =
			(vubytes)largest - (vubytes)load_bytes(columns + k * COLUMN_LANES);
		struct words power = look_up_words(softmax->exponentials, distance);

		EACH(i, 4) {
			powers[k].part[i] = power.part[i];
			sums.part[i] += shift_up(power.part[i], repeat_word(SOFTMAX_SUM_BITS));
		}
	}
	return sums;
}

KERNEL void softmax_columns(const struct softmax_columns *shared)
{
	const struct softmax_columns softmax = *shared;
	const struct words *powers = (const struct words *)softmax.scratch;

	for (size_t lane = 0; lane < softmax.lanes; lane += VECTOR_BYTES) {
		uint8_t *columns = softmax.columns + lane;
		struct words sums = exponentiate(&softmax, columns), shifts, reciprocals;

		EACH(i, 4) {
			vwords top_bit = top_bit_of(sums.part[i]);

			sums.part[i] = (vwords)((vuwords)sums.part[i] << (vuwords)(31 - top_bit)) &
				       INT32_MAX;
			shifts.part[i] = top_bit + SOFTMAX_SUM_BITS - 8;
		}
		reciprocals = reciprocals_of_one_plus(sums);

		for (size_t k = 0; k < softmax.size; k++) {
			struct words shares;

			EACH(i, 4)
				shares.part[i] = shift_up(
					multiply_fixed(reciprocals.part[i], powers[k].part[i]),
					shifts.part[i]);
			store_bytes(columns + k * COLUMN_LANES,
				    narrow_words(shares, INT8_MIN) ^
					    repeat_byte(softmax.output_flip));
		}
	}
}

KERNEL void weigh_columns(const struct weighted_columns *shared)
{
	const struct weighted_columns sum = *shared;

	for (size_t lane = 0; lane < sum.lanes; lane += VECTOR_BYTES) {
		struct words sums;

		EACH(i, 4)
			sums.part[i] = repeat_word(sum.bias);
		for (size_t k = 0; k < sum.size; k += 2) {
			const uint8_t *pair = sum.columns + k * COLUMN_LANES + lane;
			struct words terms =
				weigh_pair(steps_of(load_bytes(pair), sum.encoding), sum.weights[k],
					   steps_of(load_bytes(pair + COLUMN_LANES), sum.encoding),
					   sum.weights[k + 1]);

			/* Unsigned, because the sum may wrap. */
			EACH(i, 4)
				sums.part[i] =
					(vwords)((vuwords)sums.part[i] + (vuwords)terms.part[i]);
		}
		EACH(i, 4)
			sums.part[i] = apply(sum.multiplier, sums.part[i], 0);
		store_bytes(sum.output + lane, to_range(&sum.range, sums));
	}
}

KERNEL void interpolate_int8(const struct interpolation *shared)
{
	const struct interpolation at = *shared;

	for (size_t lane = 0; lane < at.lanes; lane += VECTOR_BYTES) {
		struct words rows[2];

		EACH(y, 2)
			rows[y] = weigh_pair(
				widen_bytes(load_bytes(at.pixels[2 * y] + lane), 0), at.fixed.x[0],
				widen_bytes(load_bytes(at.pixels[2 * y + 1] + lane), 0),
				at.fixed.x[1]);
		EACH(i, 4)
			rows[0].part[i] =
				shift_away(rows[0].part[i] * (int32_t)at.fixed.y[0] +
						   rows[1].part[i] * (int32_t)at.fixed.y[1],
					   2 * INTERPOLATION_BITS);
		store_bytes(at.output + lane, narrow_words(rows[0], 0));
	}
}

/* The order of the terms and factors is part of the result: it goes down each column of pixels. */
KERNEL void interpolate_uint8(const struct interpolation *shared)
{
	const struct encoding encoding = { .flip = 0x80, .zero_point = INT8_MIN };
	const struct interpolation at = *shared;

	for (size_t lane = 0; lane < at.lanes; lane += VECTOR_BYTES) {
		vreals sums[4] = { 0 };
		struct words results;

		EACH(term, 4) {
			size_t x = term / 2, y = term % 2;
			struct words values = widen_halves(
				steps_of(load_bytes(at.pixels[2 * y + x] + lane), encoding));

			EACH(i, 4)
				sums[i] += __builtin_convertvector(values.part[i], vreals) *
					   at.real.y[y] * at.real.x[x];
		}
		EACH(i, 4)
			results.part[i] =
				__builtin_convertvector(sums[i] + 0.5f, vwords) & UINT8_MAX;
		store_bytes(at.output + lane, narrow_words(results, INT8_MIN) ^ INT8_MIN);
	}
}

struct loaded_table {
	vbytes flip, lowest, highest, addend;
	struct entries halves[2];
};

/* @count is how many entries are loaded, or 0 for a table that only adds. */
VECTOR_INLINE vbytes look_up(const struct loaded_table *table, size_t count, vbytes keys)
{
	vubytes indices, high;

	if (!count)
		return (vbytes)((vubytes)keys + (vubytes)table->addend);
	keys = min_bytes(max_bytes(keys ^ table->flip, table->lowest), table->highest);
	indices = (vubytes)keys - (vubytes)table->lowest;
	if (count <= MAX_ENTRIES)
		return (vbytes)look_up_bytes(table->halves, count, indices);

	high = (vubytes)((vbytes)indices < 0);
	indices &= MAX_ENTRIES - 1;
	return (vbytes)((look_up_bytes(&table->halves[0], MAX_ENTRIES, indices) & ~high) |
			(look_up_bytes(&table->halves[1], count - MAX_ENTRIES, indices) & high));
}

VECTOR_INLINE void look_up_loop(const struct byte_table *source, struct strided_rows rows,
				size_t size, size_t count)
{
	const size_t last = size - VECTOR_BYTES;
	struct loaded_table table;

	table.flip = repeat_byte(source->flip);
	table.lowest = repeat_byte(source->lowest);
	table.highest = repeat_byte(source->highest);
	table.addend = repeat_byte(source->addend);
	load_entries(&table.halves[0], source->entries, MIN(count, MAX_ENTRIES));
	load_entries(&table.halves[1], source->entries + MAX_ENTRIES,
		     MAX(count, MAX_ENTRIES) - MAX_ENTRIES);

	for (ptrdiff_t row = 0; row < (ptrdiff_t)rows.count; row++) {
		const uint8_t *from = rows.from + row * rows.from_stride;
		uint8_t *to = rows.to + row * rows.to_stride;
		/* The last vector overlaps the one before, which may be written over it. */
		vbytes end = load_bytes(from + last);

		for (size_t i = 0; i < last; i += VECTOR_BYTES)
			store_bytes(to + i, look_up(&table, count, load_bytes(from + i)));
		store_bytes(to + last, look_up(&table, count, end));
	}
}

KERNEL void look_up_rows(const struct byte_table *table, const struct strided_rows *rows,
			 size_t size)
{
	int count = table->highest - table->lowest + 1;

	if (table->only_adds)
		look_up_loop(table, *rows, size, 0);
	else if (count <= 64)
		look_up_loop(table, *rows, size, 64);
	else if (count <= 128)
		look_up_loop(table, *rows, size, 128);
	else if (count <= 192)
		look_up_loop(table, *rows, size, 192);
	else
		look_up_loop(table, *rows, size, OP_TABLE_SIZE);
}

VECTOR_INLINE void shuffle_loop(const struct shuffle *shuffle, struct strided_rows rows,
				size_t window_count)
{
	vwindow picks[SHUFFLE_MAX_WINDOWS];
	ptrdiff_t windows[SHUFFLE_MAX_WINDOWS];

	EACH(i, window_count) {
		memcpy(&picks[i], shuffle->picks[i], SHUFFLE_BYTES);
		windows[i] = shuffle->windows[i];
	}
	rows.to += shuffle->to;
#pragma GCC unroll 2
	for (ptrdiff_t row = 0; row < (ptrdiff_t)rows.count; row++) {
		vwindow bytes = { 0 }, window;

		EACH(i, window_count) {
			memcpy(&window, rows.from + (row * rows.from_stride + windows[i]),
			       SHUFFLE_BYTES);
			bytes |= pick_bytes(window, picks[i]);
		}
		memcpy(rows.to + row * rows.to_stride, &bytes, SHUFFLE_BYTES);
	}
}

KERNEL void shuffle_rows(const struct shuffle *shuffle, const struct strided_rows *rows)
{
	if (shuffle->window_count == 1)
		shuffle_loop(shuffle, *rows, 1);
	else if (shuffle->window_count == 2)
		shuffle_loop(shuffle, *rows, 2);
	else if (shuffle->window_count == 3)
		shuffle_loop(shuffle, *rows, 3);
	else
		shuffle_loop(shuffle, *rows, SHUFFLE_MAX_WINDOWS);
}

const struct row_simd row_simd_vector = {
	.binary = binary_row,
	.softmax = softmax_columns,
	.weigh = weigh_columns,
	.interpolate_int8 = interpolate_int8,
	.interpolate_uint8 = interpolate_uint8,
	.look_up = look_up_rows,
	.shuffle = shuffle_rows,
};

#endif
