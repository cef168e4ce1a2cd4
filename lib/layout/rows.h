/* SPDX-License-Identifier: MIT */
/*
 * The loops of the element-wise routines. An instruction set includes this after defining their steps.
 * A row's last step overlaps the one before it.
 */
#ifndef LAYOUT_ROWS_H
#define LAYOUT_ROWS_H

VECTOR_INLINE void quantize_row(uint8_t *dst, const uint8_t *floats, size_t last,
				const struct quantizer *quantizer, enum neutron_rounding mode)
{
	for (size_t i = 0; i < last; i += ROW_STEP)
		quantize_step(dst + i, floats + i * sizeof(float), quantizer, mode);
	quantize_step(dst + last, floats + last * sizeof(float), quantizer, mode);
}

static VECTOR_TARGET void quantize(uint8_t *dst, const uint8_t *floats, size_t count,
				   const struct neutron_quantization *q)
{
	struct quantizer quantizer = make_quantizer(q);

	if (count < ROW_STEP)
		layout_scalar.quantize(dst, floats, count, q);
	else if (q->rounding == NEUTRON_ROUNDING_TFLITE)
		quantize_row(dst, floats, count - ROW_STEP, &quantizer, NEUTRON_ROUNDING_TFLITE);
	else
		quantize_row(dst, floats, count - ROW_STEP, &quantizer,
			     NEUTRON_ROUNDING_EXECUTORCH);
}

VECTOR_INLINE void dequantize_row(uint8_t *floats, const uint8_t *src, size_t last,
				  struct neutron_quantization q, bool is_unsigned)
{
	for (size_t i = 0; i < last; i += ROW_STEP)
		dequantize_step(floats + i * sizeof(float), src + i, &q, is_unsigned);
	dequantize_step(floats + last * sizeof(float), src + last, &q, is_unsigned);
}

static VECTOR_TARGET void dequantize(uint8_t *floats, const uint8_t *src, size_t count,
				     const struct neutron_quantization *q)
{
	if (count < ROW_STEP)
		layout_scalar.dequantize(floats, src, count, q);
	else if (layout_is_unsigned(q))
		dequantize_row(floats, src, count - ROW_STEP, *q, true);
	else
		dequantize_row(floats, src, count - ROW_STEP, *q, false);
}

static VECTOR_TARGET void look_up(uint8_t *dst, const uint8_t *src, size_t count,
				  const uint8_t entries[LAYOUT_TABLE_SIZE])
{
	size_t last = count - ROW_STEP;
	struct vector_table table;

	if (count < ROW_STEP) {
		layout_scalar.look_up(dst, src, count, entries);
		return;
	}

	load_table(&table, entries);
	for (size_t i = 0; i < last; i += ROW_STEP)
		look_up_step(dst + i, src + i, &table);
	look_up_step(dst + last, src + last, &table);
}

static VECTOR_TARGET void add(uint8_t *dst, const uint8_t *src, size_t count, uint8_t addend)
{
	size_t last = count - VECTOR_BYTES;

	if (count < VECTOR_BYTES) {
		layout_scalar.add(dst, src, count, addend);
		return;
	}

	for (size_t i = 0; i < last; i += VECTOR_BYTES)
		vector_store(dst + i, add_to_bytes(vector_load(src + i), addend));
	vector_store(dst + last, add_to_bytes(vector_load(src + last), addend));
}

VECTOR_INLINE void ramp_period(uint8_t *restrict dst, const uint8_t *src,
			       const struct layout_ramps *ramps, bool is_gentle)
{
	UNROLLED
	for (size_t at = 0; at < LAYOUT_RAMP_PERIOD; at += ROW_STEP)
		ramp_step(dst + at, src + at, ramps, at, is_gentle);
}

VECTOR_INLINE void ramp_row(uint8_t *restrict dst, const uint8_t *src, size_t last,
			    const struct layout_ramps *ramps, bool is_gentle)
{
	for (size_t i = 0; i < last; i += LAYOUT_RAMP_PERIOD)
		ramp_period(dst + i, src + i, ramps, is_gentle);
	ramp_period(dst + last, src + last, ramps, is_gentle);
}

static VECTOR_TARGET void ramp(uint8_t *restrict dst, const uint8_t *src, size_t count,
			       const struct layout_ramps *ramps)
{
	if (count < LAYOUT_RAMP_PERIOD)
		layout_scalar.ramp(dst, src, count, ramps);
	else if (ramps->is_gentle)
		ramp_row(dst, src, count - LAYOUT_RAMP_PERIOD, ramps, true);
	else
		ramp_row(dst, src, count - LAYOUT_RAMP_PERIOD, ramps, false);
}

#define VECTOR_SIMD(set_name)                                                                   \
	{                                                                                       \
		.name = (set_name), .transpose = layout_vector_transpose, .quantize = quantize, \
		.dequantize = dequantize, .look_up = look_up, .add = add, .ramp = ramp,         \
	}

#endif
