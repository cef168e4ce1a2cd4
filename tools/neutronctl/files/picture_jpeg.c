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

struct decoder {
	struct jpeg_decompress_struct jpeg;
	struct jpeg_error_mgr handlers;
	struct jpeg_progress_mgr progress;
	struct neutron_error *error;
	jmp_buf failed;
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

static int read_pixels(struct picture *picture, j_decompress_ptr jpeg, struct neutron_error *error)
{
	int ret;

	jpeg_save_markers(jpeg, EXIF_MARKER, UINT16_MAX);
	jpeg_read_header(jpeg, TRUE);
	if (jpeg->out_color_space == JCS_CMYK)
		return failure(error, -ENOTSUP, "the JPEG image is CMYK; convert it to RGB");
	ret = picture_allocate(picture, jpeg->image_width, jpeg->image_height, error);
	if (ret)
		return ret;

	jpeg->out_color_space = JCS_RGB;
	jpeg_start_decompress(jpeg);
	for (size_t y = 0; y < picture->height; y++)
		jpeg_read_scanlines(
			jpeg, &(JSAMPROW){ picture->pixels + y * picture->width * PICTURE_RGB }, 1);

	for (jpeg_saved_marker_ptr marker = jpeg->marker_list; marker; marker = marker->next) {
		if (marker->data_length > EXIF_PREFIX_BYTES &&
		    !memcmp(marker->data, "Exif\0", EXIF_PREFIX_BYTES)) {
			ret = picture_turn_upright(picture, marker->data + EXIF_PREFIX_BYTES,
						   marker->data_length - EXIF_PREFIX_BYTES, error);
			break;
		}
	}
	jpeg_finish_decompress(jpeg);
	return ret;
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
