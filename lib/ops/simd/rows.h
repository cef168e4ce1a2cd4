/* SPDX-License-Identifier: MIT */
/*
 * Vector loops for the operators that converted models leave on the host. Each gives the bytes of its
 * operator's plain loop. They know nothing of shapes, and need no alignment but that of their types.
 */
#ifndef OPS_SIMD_ROWS_H
#define OPS_SIMD_ROWS_H

#include "layout/simd.h"
#include "ops/binary.h"

/* A count of lanes is a multiple of this, which is a multiple of each instruction set's vector. */
#define ROW_LANES 32

/*
 * Short rows leave a vector nothing to do along them. So up to COLUMN_LANES of them are transposed,
 * and each lane works on one: element i of all of them is at i * COLUMN_LANES.
 */
#define COLUMN_LANES 128
#define COLUMN_MAX_SIZE 1024
/* Fewer rows than this take the plain loops. */
#define COLUMN_MIN_ROWS 8

struct softmax_columns {
	uint8_t *columns; /* the inputs, which the outputs replace */
	size_t size, lanes;
	uint8_t input_flip, output_flip; /* as in struct encoding */
	const int32_t *exponentials;
	int32_t *scratch; /* @size times ROW_LANES */
};

/* For each lane: requantize(bias + the sum of weight times encoding_steps()). */
struct weighted_columns {
	const uint8_t *columns;
	size_t size, lanes; /* the size is even */
	struct encoding encoding;
	const int16_t *weights;
	int32_t bias;
	struct multiplier multiplier;
	struct output_range range;
	uint8_t *output;
};

/* One output pixel of RESIZE_BILINEAR. The pixels are in the order top left, top right, and below. */
struct interpolation {
	const uint8_t *pixels[4];
	uint8_t *output;
	size_t lanes;
	union {
		struct {
			int16_t x[2], y[2];
		} fixed; /* for int8: each pair adds up to 2^INTERPOLATION_BITS */
		struct {
			float x[2], y[2];
		} real; /* for uint8 */
	};
};

#define INTERPOLATION_BITS 10

#define SHUFFLE_BYTES 16
#define SHUFFLE_MAX_WINDOWS 4
#define SHUFFLE_NOTHING 0xff

/* SHUFFLE_BYTES adjacent bytes, each of which comes from one of a few windows of that size. */
struct shuffle {
	int32_t to;
	uint32_t window_count;
	int32_t windows[SHUFFLE_MAX_WINDOWS];
	uint8_t picks[SHUFFLE_MAX_WINDOWS][SHUFFLE_BYTES]; /* or SHUFFLE_NOTHING */
};

/*
 * A table of bytes. Most are flat at both ends, as a sigmoid is, and only the keys between need
 * looking up: the fewer there are, the fewer shuffles it takes.
 */
struct byte_table {
	uint8_t flip; /* a key is an int8 after it is XORed with this */
	int8_t lowest, highest; /* the keys beyond have the same entries as these */
	bool only_adds; /* each entry is its key's byte plus @addend */
	uint8_t addend;
	uint8_t entries[OP_TABLE_SIZE]; /* from the lowest key on */
};

void byte_table_init(struct byte_table *table, const uint8_t entries[OP_TABLE_SIZE]);

struct strided_rows {
	uint8_t *to;
	const uint8_t *from;
	ptrdiff_t to_stride, from_stride;
	size_t count;
};

struct row_simd {
	/* The row's size is a count of lanes. */
	void (*binary)(const struct binary *binary, const struct binary_row *row);
	void (*softmax)(const struct softmax_columns *softmax);
	void (*weigh)(const struct weighted_columns *sum);
	void (*interpolate_int8)(const struct interpolation *interpolation);
	void (*interpolate_uint8)(const struct interpolation *interpolation);
	/* Rows of at least ROW_LANES bytes, each of which may replace its source. */
	void (*look_up)(const struct byte_table *table, const struct strided_rows *rows,
			size_t size);
	void (*shuffle)(const struct shuffle *shuffle, const struct strided_rows *rows);
};

/* Those of the AVX2 or the NEON set. Callers get them through struct fast_simd. */
extern const struct row_simd row_simd_vector;

static inline size_t lanes_for(size_t count)
{
	return (count + ROW_LANES - 1) / ROW_LANES * ROW_LANES;
}

/* From @count adjacent rows of @size bytes to columns, and back. */
static inline void columns_from_rows(uint8_t *columns, const uint8_t *rows, size_t count,
				     size_t size)
{
	layout_best_simd()->transpose(&(struct layout_transposition){ columns, rows, COLUMN_LANES,
								      size, count, size, 1 });
}

static inline void columns_to_rows(uint8_t *rows, const uint8_t *columns, size_t count, size_t size)
{
	if (size == 1)
		memcpy(rows, columns, count);
	else
		layout_best_simd()->transpose(&(struct layout_transposition){
			rows, columns, size, COLUMN_LANES, size, count, 1 });
}

#endif
