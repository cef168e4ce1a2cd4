// SPDX-License-Identifier: MIT
#include "neutronctl/files/picture.h"

#include <inttypes.h>
#include <stdlib.h>

#include <libexif/exif-data.h>

#include "base/error.h"
#include "base/file_kind.h"
#include "base/util.h"

static const struct decoder {
	const char *magic;
	int (*decode)(struct picture *picture, const uint8_t *data, size_t size,
		      struct neutron_error *error);
} decoders[] = {
	{ "\x89PNG\r\n\x1a\n", picture_decode_png },
	{ "\xff\xd8\xff", picture_decode_jpeg },
	{ "BM", picture_decode_bmp },
	{ "P2", picture_decode_pnm },
	{ "P3", picture_decode_pnm },
	{ "P5", picture_decode_pnm },
	{ "P6", picture_decode_pnm },
};

static const struct decoder *find_decoder(const uint8_t *data, size_t size)
{
	for (size_t i = 0; i < ARRAY_SIZE(decoders); i++) {
		size_t length = strlen(decoders[i].magic);

		if (size >= length && !memcmp(data, decoders[i].magic, length))
			return &decoders[i];
	}
	return NULL;
}

bool picture_has_magic(const uint8_t *data, size_t size)
{
	return find_decoder(data, size);
}

int picture_decode(struct picture *picture, const uint8_t *data, size_t size,
		   struct neutron_error *error)
{
	const struct decoder *decoder = find_decoder(data, size);

	*picture = (struct picture){ 0 };
	if (!decoder)
		return failure(
			error, -EINVAL, "%s",
			file_kind_hint(data, size) ?:
				"not a PNG, JPEG or BMP image, nor a PPM; convert it to one");
	return decoder->decode(picture, data, size, error);
}

int picture_check_size(uint64_t width, uint64_t height, struct neutron_error *error)
{
	if (!width || !height)
		return failure(error, -EINVAL, "the image has no pixels");
	if (width > PICTURE_MAX_SIDE || height > PICTURE_MAX_SIDE ||
	    width * height > PICTURE_MAX_PIXELS)
		return failure(error, -EFBIG,
			       "an image of %" PRIu64 "x%" PRIu64
			       " is past the limits of %d pixels a side and %d in all",
			       width, height, PICTURE_MAX_SIDE, PICTURE_MAX_PIXELS);
	return 0;
}

int picture_allocate(struct picture *picture, size_t width, size_t height,
		     struct neutron_error *error)
{
	int ret = picture_check_size(width, height, error);

	if (ret)
		return ret;
	*picture =
		(struct picture){ calloc(width * height, PICTURE_RGB), width, height, PICTURE_RGB };
	return picture->pixels ? 0 : out_of_memory(error);
}

static unsigned int read_orientation(const uint8_t *tiff, size_t size)
{
	static const uint8_t prefix[] = { 'E', 'x', 'i', 'f', 0, 0 };
	uint8_t block[UINT16_MAX];
	unsigned int value = 0;
	ExifEntry *entry;
	ExifData *exif;

	size = MIN(size, sizeof(block) - sizeof(prefix));
	memcpy(mempcpy(block, prefix, sizeof(prefix)), tiff, size);
	exif = exif_data_new_from_data(block, sizeof(prefix) + size);
	entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
	if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
		value = exif_get_short(entry->data, exif_data_get_byte_order(exif));
	exif_data_unref(exif);
	return value;
}

int picture_turn_upright(struct picture *picture, const uint8_t *tiff, size_t size,
			 struct neutron_error *error)
{
	unsigned int turn = read_orientation(tiff, size);
	bool mirror_x = turn == 2 || turn == 3 || turn >= 7, transpose = turn >= 5;
	bool mirror_y = turn == 3 || turn == 4 || turn == 6 || turn == 7;
	struct picture stored = *picture;
	size_t width = stored.width, height = stored.height;
	int ret;

	if (turn < 2 || turn > 8)
		return 0;
	ret = picture_allocate(picture, transpose ? height : width, transpose ? width : height,
			       error);
	for (size_t i = 0; !ret && i < width * height; i++) {
		size_t x = mirror_x ? width - 1 - i % width : i % width;
		size_t y = mirror_y ? height - 1 - i / width : i / width;

		memcpy(picture->pixels + (transpose ? x * height + y : y * width + x) * PICTURE_RGB,
		       stored.pixels + i * PICTURE_RGB, PICTURE_RGB);
	}
	if (picture->pixels != stored.pixels)
		free(stored.pixels);
	return ret;
}

void picture_to_grey(struct picture *picture)
{
	const uint8_t *rgb = picture->pixels;

	/* The luma of ITU-R BT.601. The weights add up to 65536, so grey stays as it is. */
	for (size_t i = 0; i < picture->width * picture->height; i++, rgb += PICTURE_RGB)
		picture->pixels[i] =
			(19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 32768) >> 16;
	picture->channels = 1;
}
