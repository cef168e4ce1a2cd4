// SPDX-License-Identifier: MIT
#include <limits.h>
#include <stdlib.h>

#include <stb/stb_image.h>

#include "base/error.h"
#include "base/util.h"
#include "neutronctl/files/picture.h"

enum {
	PIXELS_OFFSET_FIELD = 10,
	INFO_SIZE_FIELD = 14,
	WIDTH_FIELD = 18,
	HEIGHT_FIELD = 22,
	DEPTH_FIELD = 28,
	COMPRESSION_FIELD = 30,
	FILE_HEADER_BYTES = 14,
	SMALLEST_INFO_BYTES = 40,
	PALETTE_ENTRY_BYTES = 4,
	MASKS_BYTES = 12,
};

enum {
	UNCOMPRESSED = 0,
	BIT_FIELDS = 3,
};

/* stb_image would colour a pixel past the palette's end from uninitialised memory. */
static int check_palette(const uint8_t *data, uint32_t depth, uint64_t width, uint64_t height,
			 uint64_t row_bytes, struct neutron_error *error)
{
	uint32_t start = load_u32(data + PIXELS_OFFSET_FIELD);
	uint32_t colours = (start - FILE_HEADER_BYTES - load_u32(data + INFO_SIZE_FIELD)) /
			   PALETTE_ENTRY_BYTES;

	if (depth > CHAR_BIT || CHAR_BIT % depth || colours >> depth)
		return 0;
	for (uint64_t y = 0; y < height; y++) {
		const uint8_t *row = data + start + y * row_bytes;

		for (uint64_t bit = 0; bit < width * depth; bit += depth) {
			uint32_t colour = (uint8_t)(row[bit / CHAR_BIT] << bit % CHAR_BIT) >>
					  (CHAR_BIT - depth);

			if (colour >= colours)
				return failure(
					error, -EINVAL,
					"bad BMP image: a pixel has colour %u of a palette of %u",
					colour, colours);
		}
	}
	return 0;
}

/* stb_image would allocate whatever the header claims, and read a truncated file as black. */
static int check_header(const uint8_t *data, size_t size, struct neutron_error *error)
{
	uint64_t width, height, row_bytes;
	uint32_t compression, depth;
	int ret;

	if (size >= WIDTH_FIELD && load_u32(data + INFO_SIZE_FIELD) < SMALLEST_INFO_BYTES)
		return failure(error, -ENOTSUP, "the BMP image has an OS/2 header; save it as PNG");
	if (size < FILE_HEADER_BYTES + SMALLEST_INFO_BYTES)
		return failure(error, -EINVAL, "bad BMP image: the file is truncated");
	if (size > INT_MAX)
		return failure(error, -EFBIG, "the BMP file is past the limit of 2 GiB");

	if (load_u32(data + PIXELS_OFFSET_FIELD) <
	    FILE_HEADER_BYTES + (uint64_t)load_u32(data + INFO_SIZE_FIELD))
		return failure(error, -EINVAL, "bad BMP image: its pixels start inside its header");

	compression = load_u32(data + COMPRESSION_FIELD);
	if (compression != UNCOMPRESSED && compression != BIT_FIELDS)
		return failure(error, -ENOTSUP,
			       "the BMP image is compressed; save it uncompressed, or as PNG");

	width = load_u32(data + WIDTH_FIELD);
	/* A negative height means that the rows run top down. */
	height = llabs((int32_t)load_u32(data + HEIGHT_FIELD));
	ret = picture_check_size(width, height, error);
	if (ret)
		return ret;

	depth = load_u32(data + DEPTH_FIELD) & UINT16_MAX;
	row_bytes = align_up(width * depth, 32) / CHAR_BIT;
	if (!row_bytes || load_u32(data + PIXELS_OFFSET_FIELD) + row_bytes * height > size)
		return failure(error, -EINVAL, "bad BMP image: the file is truncated");
	return check_palette(data, depth, width, height, row_bytes, error);
}

/* stb_image misreads some headers and refuses a gap before the pixels, so it gets the plainest form. */
static uint8_t *repack(const uint8_t *data, size_t *size)
{
	size_t header = FILE_HEADER_BYTES + SMALLEST_INFO_BYTES, extra = 0;
	size_t table = FILE_HEADER_BYTES + load_u32(data + INFO_SIZE_FIELD);
	size_t start = load_u32(data + PIXELS_OFFSET_FIELD);
	uint16_t depth = load_u16(data + DEPTH_FIELD);
	uint8_t *plain;

	if (depth <= CHAR_BIT) {
		extra = MIN((start - table) / PALETTE_ENTRY_BYTES, 1u << depth) *
			PALETTE_ENTRY_BYTES;
	} else if (load_u32(data + COMPRESSION_FIELD) == BIT_FIELDS) {
		table = header;
		extra = MIN(start - table, MASKS_BYTES);
	}
	plain = malloc(*size);
	if (!plain)
		return NULL;
	memcpy(mempcpy(mempcpy(plain, data, header), data + table, extra), data + start,
	       *size - start);
	store_u32(plain + INFO_SIZE_FIELD, SMALLEST_INFO_BYTES);
	store_u32(plain + PIXELS_OFFSET_FIELD, header + extra);
	*size -= start - header - extra;
	return plain;
}

int picture_decode_bmp(struct picture *picture, const uint8_t *data, size_t size,
		       struct neutron_error *error)
{
	int ret = check_header(data, size, error);
	int width, height;
	uint8_t *plain, *pixels;

	if (ret)
		return ret;
	plain = repack(data, &size);
	if (!plain)
		return out_of_memory(error);

	pixels = stbi_load_from_memory(plain, (int)size, &width, &height, NULL, PICTURE_RGB);
	free(plain);
	if (!pixels)
		return failure(error, -EINVAL, "bad BMP image: %s", stbi_failure_reason());
	ret = picture_allocate(picture, width, height, error);
	if (!ret)
		memcpy(picture->pixels, pixels, picture->width * picture->height * PICTURE_RGB);
	stbi_image_free(pixels);
	return ret;
}
