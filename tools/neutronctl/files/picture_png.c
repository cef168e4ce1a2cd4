// SPDX-License-Identifier: MIT
#include <string.h>

#include <png.h>

#include "base/error.h"
#include "neutronctl/files/picture.h"

struct source {
	const uint8_t *data;
	size_t size;
};

static void read_bytes(png_structp png, png_bytep bytes, size_t count)
{
	struct source *source = png_get_io_ptr(png);

	if (count > source->size)
		png_error(png, "the file is truncated");
	memcpy(bytes, source->data, count);
	source->data += count;
	source->size -= count;
}

static void on_error(png_structp png, png_const_charp message)
{
	error_format(png_get_error_ptr(png), "bad PNG image: %s", message);
	png_longjmp(png, 1);
}

/* Warnings are about chunks that do not change the pixels. */
static void on_warning(png_structp png, png_const_charp message)
{
}

/* Not libpng's simplified interface: that corrects gamma, which training pipelines do not. */
static int read_pixels(struct picture *picture, png_structp png, png_infop info,
		       struct neutron_error *error)
{
	png_uint_32 exif_size;
	png_bytep exif;
	int ret;

	png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
	png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, (png_const_bytep) "eXIf", 1);
	png_read_info(png, info);
	ret = picture_allocate(picture, png_get_image_width(png, info),
			       png_get_image_height(png, info), error);
	if (ret)
		return ret;

	png_set_expand(png);
	png_set_strip_16(png);
	png_set_strip_alpha(png);
	png_set_gray_to_rgb(png);
	for (int pass = png_set_interlace_handling(png); pass > 0; pass--)
		for (size_t y = 0; y < picture->height; y++)
			png_read_row(png, picture->pixels + y * picture->width * PICTURE_RGB, NULL);
	png_read_end(png, info);
	if (!png_get_eXIf_1(png, info, &exif_size, &exif))
		return 0;
	return picture_turn_upright(picture, exif, exif_size, error);
}

static int try_reading(struct picture *picture, png_structp png, png_infop info,
		       struct neutron_error *error)
{
	if (setjmp(png_jmpbuf(png)))
		return -EINVAL;
	return read_pixels(picture, png, info, error);
}

int picture_decode_png(struct picture *picture, const uint8_t *data, size_t size,
		       struct neutron_error *error)
{
	png_structp png =
		png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
	png_infop info = png_create_info_struct(png);
	struct source source = { data, size };
	int ret;

	png_set_read_fn(png, &source, read_bytes);
	ret = info ? try_reading(picture, png, info, error) : out_of_memory(error);
	png_destroy_read_struct(&png, &info, NULL);
	return ret;
}
