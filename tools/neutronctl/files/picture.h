/* SPDX-License-Identifier: MIT */
/* PNG, JPEG, BMP and PPM files as 8-bit pixels. */
#ifndef NEUTRONCTL_FILES_PICTURE_H
#define NEUTRONCTL_FILES_PICTURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <neutron/frame.h>

#define PICTURE_MAX_SIDE 16384
#define PICTURE_MAX_PIXELS (64 << 20)
#define PICTURE_RGB 3

/* Rows run top down, without padding. Free @pixels after any of these functions, failed or not. */
struct picture {
	uint8_t *pixels;
	size_t width, height, channels;
};

static inline size_t picture_bytes(const struct picture *picture)
{
	return picture->width * picture->height * picture->channels;
}

bool picture_has_magic(const uint8_t *data, size_t size);

/* The result is RGB: palettes and grey are expanded, and transparency is dropped. */
int picture_decode(struct picture *picture, const uint8_t *data, size_t size,
		   struct neutron_error *error);

void picture_to_grey(struct picture *picture);

/* With @crop, first cut it to the new proportions about its centre. @kept is what remains. */
int picture_resize(struct picture *picture, size_t width, size_t height, bool crop,
		   struct neutron_rectangle *kept, struct neutron_error *error);

/* As JPEG if the name says so, and otherwise as PNG. */
int picture_save(const struct picture *picture, const char *path, struct neutron_error *error);

/* For the decoders. */
int picture_check_size(uint64_t width, uint64_t height, struct neutron_error *error);
int picture_allocate(struct picture *picture, size_t width, size_t height,
		     struct neutron_error *error);
/* @tiff is EXIF data without its prefix. */
int picture_turn_upright(struct picture *picture, const uint8_t *tiff, size_t size,
			 struct neutron_error *error);
int picture_decode_pnm(struct picture *picture, const uint8_t *data, size_t size,
		       struct neutron_error *error);
int picture_decode_png(struct picture *picture, const uint8_t *data, size_t size,
		       struct neutron_error *error);
int picture_decode_jpeg(struct picture *picture, const uint8_t *data, size_t size,
			struct neutron_error *error);
int picture_decode_bmp(struct picture *picture, const uint8_t *data, size_t size,
		       struct neutron_error *error);

#endif
