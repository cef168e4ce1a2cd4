// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include <png.h>
#include <turbojpeg.h>

#include "base/error.h"
#include "neutronctl/files/picture.h"
#include "neutronctl/outfile.h"

#define JPEG_QUALITY 90

static int save_png(const struct picture *picture, const char *path, struct neutron_error *error)
{
	png_image image = { .version = PNG_IMAGE_VERSION,
			    .width = picture->width,
			    .height = picture->height,
			    .format = PNG_FORMAT_RGB,
			    .flags = PNG_IMAGE_FLAG_FAST };
	png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
	void *file = malloc(size);
	int ret;

	if (!file)
		return out_of_memory(error);
	if (png_image_write_to_memory(&image, file, &size, 0, picture->pixels, 0, NULL))
		ret = outfile_write(path, file, size, error);
	else
		ret = failure(error, -EIO, "cannot encode %s: %s", path, image.message);
	free(file);
	return ret;
}

static int save_jpeg(const struct picture *picture, const char *path, struct neutron_error *error)
{
	tjhandle encoder = tjInitCompress();
	unsigned long size = 0;
	uint8_t *file = NULL;
	int ret;

	if (!encoder)
		return out_of_memory(error);
	if (tjCompress2(encoder, picture->pixels, (int)picture->width, 0, (int)picture->height,
			TJPF_RGB, &file, &size, TJSAMP_444, JPEG_QUALITY, 0))
		ret = failure(error, -EIO, "cannot encode %s: %s", path, tjGetErrorStr2(encoder));
	else
		ret = outfile_write(path, file, size, error);
	tjFree(file);
	tjDestroy(encoder);
	return ret;
}

int picture_save(const struct picture *picture, const char *path, struct neutron_error *error)
{
	const char *suffix = strrchr(path, '.') ?: "";

	if (!strcasecmp(suffix, ".jpg") || !strcasecmp(suffix, ".jpeg"))
		return save_jpeg(picture, path, error);
	return save_png(picture, path, error);
}
