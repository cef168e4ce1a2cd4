// SPDX-License-Identifier: MIT
#include "neutronctl/files/picture.h"

#include <inttypes.h>
#include <stdlib.h>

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

void picture_to_grey(struct picture *picture)
{
	const uint8_t *rgb = picture->pixels;

	/* The luma of ITU-R BT.601. The weights add up to 65536, so grey stays as it is. */
	for (size_t i = 0; i < picture->width * picture->height; i++, rgb += PICTURE_RGB)
		picture->pixels[i] =
			(19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 32768) >> 16;
	picture->channels = 1;
}
