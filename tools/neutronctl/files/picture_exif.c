// SPDX-License-Identifier: MIT
/* The orientation that a camera notes in a picture. */
#include <stdlib.h>

#include <libexif/exif-data.h>

#include "base/util.h"
#include "neutronctl/files/picture.h"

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
