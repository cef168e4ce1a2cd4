// SPDX-License-Identifier: MIT
#include "base/file_kind.h"

#include <stdbool.h>

#include "base/util.h"

/* Text may start with a licence, so its marks are looked for this far. */
#define TEXT_BYTES 4096
#define IN_TEXT SIZE_MAX

#define SEEMS(what) "it seems to be " what
#define PACKED(how) SEEMS(how "; unpack it")
#define PICTURE(kind) SEEMS("a " kind " image, which cannot be read; convert it to PNG or JPEG")
#define PAGE SEEMS("a web page; download the raw file, not the page that shows it")
#define ARRAY \
	SEEMS("C source; give the file that the array was made from, or its bytes from 'xxd -r -p'")

static const struct {
	size_t offset;
	const char *mark, *hint;
} kinds[] = {
	{ 0, "version https://git-lfs",
	  SEEMS("a Git LFS pointer; fetch the real file with 'git lfs pull'") },
	{ 0, "\x1f\x8b\x08", PACKED("compressed with gzip") },
	{ 0,
	  "\xfd"
	  "7zXZ",
	  PACKED("compressed with xz") },
	{ 0, "\x28\xb5\x2f\xfd", PACKED("compressed with zstd") },
	{ 257, "ustar", PACKED("a tar archive") },
	{ 0, "PK\x03\x04",
	  SEEMS("a zip archive, as PyTorch and Keras checkpoints are; unpack or export it") },
	{ 0, "\x89HDF", SEEMS("an HDF5 file, as Keras saves; export it") },
	{ 8, "WEBP", PICTURE("WebP") },
	{ 0, "II*", PICTURE("TIFF") },
	{ 0, "GIF8", PICTURE("GIF") },
	{ 4, "ftyphei", PICTURE("HEIF") },
	{ 4, "ftypavi", SEEMS("an AVIF image, which cannot be read; convert it to PNG or JPEG") },
	{ 4, "ftyp", SEEMS("a video; decode it to raw frames") },
	{ 0, "YUV4MPEG2 ", SEEMS("a Y4M video; have FFmpeg write raw frames, with -f rawvideo") },
	{ IN_TEXT, "<html", PAGE },
	{ IN_TEXT, "<HTML", PAGE },
	{ IN_TEXT, "<!DOCTYPE html", PAGE },
	{ IN_TEXT, "<!doctype html", PAGE },
	{ IN_TEXT, ", 0x", ARRAY },
	{ IN_TEXT, ",0x", ARRAY },
	{ IN_TEXT, "[] =", ARRAY },
};

const char *file_kind_hint(const void *data, size_t size)
{
	size_t start = MIN(size, TEXT_BYTES);
	bool is_text = size && !memchr(data, 0, start);

	if (size >= 4 && !memcmp(data, "MM\0*", 4))
		return PICTURE("TIFF");
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		size_t offset = kinds[i].offset, length = strlen(kinds[i].mark);

		if (offset == IN_TEXT ?
			    is_text && memmem(data, start, kinds[i].mark, length) :
			    offset + length <= size &&
				    !memcmp((const char *)data + offset, kinds[i].mark, length))
			return kinds[i].hint;
	}
	return NULL;
}
