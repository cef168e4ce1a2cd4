// SPDX-License-Identifier: MIT
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>
#include <jerror.h>

#include "base/error.h"
#include "neutronctl/files/picture.h"

/* Each scan of a progressive file costs a pass over the image. Real files have about ten. */
#define MAX_SCANS 100
#define EXIF_MARKER (JPEG_APP0 + 1)
#define EXIF_PREFIX_BYTES 6
#define EXIF_ENTRY_BYTES 12
#define EXIF_ORIENTATION_TAG 0x112

struct decoder {
	struct jpeg_decompress_struct jpeg;
	struct jpeg_error_mgr handlers;
	struct jpeg_progress_mgr progress;
	struct neutron_error *error;
	jmp_buf failed;
};

/* How to turn the stored pixels upright, for each value of EXIF's orientation. */
static const struct orientation {
	bool mirror_x, mirror_y, transpose;
} orientations[] = {
	[2] = { true, false, false }, [3] = { true, true, false }, [4] = { false, true, false },
	[5] = { false, false, true }, [6] = { false, true, true }, [7] = { true, true, true },
	[8] = { true, false, true },
};

static void give_up(struct decoder *decoder, const char *cause)
{
	error_format(decoder->error, "bad JPEG image: %s", cause);
	longjmp(decoder->failed, 1);
}

static void on_error(j_common_ptr jpeg)
{
	char message[JMSG_LENGTH_MAX];

	jpeg->err->format_message(jpeg, message);
	give_up(jpeg->client_data,
		jpeg->err->msg_code == JWRN_JPEG_EOF ? "the file is truncated" : message);
}

/* After most warnings the library would make up the pixels that it cannot read. */
static void on_message(j_common_ptr jpeg, int level)
{
	int code = jpeg->err->msg_code;

	if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
	    code != JWRN_NOT_SEQUENTIAL)
		on_error(jpeg);
}

static void on_progress(j_common_ptr jpeg)
{
	struct decoder *decoder = jpeg->client_data;

	if (decoder->jpeg.input_scan_number > MAX_SCANS)
		give_up(decoder, "it has too many scans");
}

static uint32_t tiff_number(const uint8_t *tiff, size_t offset, size_t bytes)
{
	uint32_t value = 0;

	for (size_t i = 0; i < bytes; i++)
		value = value << 8 | tiff[offset + (tiff[0] == 'M' ? i : bytes - 1 - i)];
	return value;
}

static uint32_t tiff_orientation(const uint8_t *tiff, size_t size)
{
	size_t entry = tiff_number(tiff, 4, 4);
	uint32_t count;

	if (entry > size - 2)
		return 0;
	count = tiff_number(tiff, entry, 2);
	for (entry += 2; count-- && entry + EXIF_ENTRY_BYTES <= size; entry += EXIF_ENTRY_BYTES)
		if (tiff_number(tiff, entry, 2) == EXIF_ORIENTATION_TAG)
			return tiff_number(tiff, entry + 8, 2);
	return 0;
}

static struct orientation find_orientation(jpeg_saved_marker_ptr marker)
{
	uint32_t value = 0;

	for (; marker && !value; marker = marker->next)
		if (marker->data_length >= EXIF_PREFIX_BYTES + 8 &&
		    !memcmp(marker->data, "Exif\0", EXIF_PREFIX_BYTES))
			value = tiff_orientation(marker->data + EXIF_PREFIX_BYTES,
						 marker->data_length - EXIF_PREFIX_BYTES);
	return orientations[value <= 8 ? value : 0];
}

static void read_rows(struct picture *picture, j_decompress_ptr jpeg, struct orientation turn)
{
	size_t width = jpeg->output_width, height = jpeg->output_height;
	JSAMPARRAY row =
		jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, width * PICTURE_RGB, 1);

	for (size_t line = 0; line < height; line++) {
		size_t y = turn.mirror_y ? height - 1 - line : line;

		jpeg_read_scanlines(jpeg, row, 1);
		for (size_t column = 0; column < width; column++) {
			size_t x = turn.mirror_x ? width - 1 - column : column;
			size_t place = turn.transpose ? x * height + y : y * width + x;

			memcpy(picture->pixels + place * PICTURE_RGB, row[0] + column * PICTURE_RGB,
			       PICTURE_RGB);
		}
	}
}

static int read_pixels(struct picture *picture, j_decompress_ptr jpeg, struct neutron_error *error)
{
	struct orientation turn;
	int ret;

	jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
	jpeg_read_header(jpeg, TRUE);
	if (jpeg->out_color_space == JCS_CMYK)
		return failure(error, -ENOTSUP, "the JPEG image is CMYK; convert it to RGB");

	turn = find_orientation(jpeg->marker_list);
	ret = picture_allocate(picture, turn.transpose ? jpeg->image_height : jpeg->image_width,
			       turn.transpose ? jpeg->image_width : jpeg->image_height, error);
	if (ret)
		return ret;

	jpeg->out_color_space = JCS_RGB;
	jpeg_start_decompress(jpeg);
	read_rows(picture, jpeg, turn);
	jpeg_finish_decompress(jpeg);
	return 0;
}

static int try_reading(struct picture *picture, struct decoder *decoder, const uint8_t *data,
		       size_t size)
{
	if (setjmp(decoder->failed))
		return -EINVAL;

	jpeg_create_decompress(&decoder->jpeg);
	decoder->jpeg.progress = &decoder->progress;
	jpeg_mem_src(&decoder->jpeg, data, size);
	return read_pixels(picture, &decoder->jpeg, decoder->error);
}

int picture_decode_jpeg(struct picture *picture, const uint8_t *data, size_t size,
			struct neutron_error *error)
{
	struct decoder decoder = { .error = error, .progress.progress_monitor = on_progress };
	int ret;

	decoder.jpeg.client_data = &decoder;
	decoder.jpeg.err = jpeg_std_error(&decoder.handlers);
	decoder.handlers.error_exit = on_error;
	decoder.handlers.emit_message = on_message;

	ret = try_reading(picture, &decoder, data, size);
	jpeg_destroy_decompress(&decoder.jpeg);
	return ret;
}
