/* SPDX-License-Identifier: MIT */
#ifndef FIRMWARE_IMAGE_H
#define FIRMWARE_IMAGE_H

#include <elf.h>
#include <stdint.h>

enum image_segment {
	IMAGE_CODE,
	IMAGE_NOTE,
	IMAGE_EMPTY,
	IMAGE_DATA,
	IMAGE_SEGMENTS
};

/* The bytes of the ELF file. */
struct firmware_image {
	Elf32_Ehdr header;
	Elf32_Phdr segments[IMAGE_SEGMENTS];
	uint32_t code[256];
	char data[64];
};

extern const struct firmware_image firmware_image;

#endif
