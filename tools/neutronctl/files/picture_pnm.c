// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <turbojpeg.h>

#include "base/error.h"
#include "neutronctl/files/picture.h"

/* TurboJPEG reads PGM and PPM of any depth, but only by name, and the bytes may be a pipe's. */
int picture_decode_pnm(struct picture *picture, const uint8_t *data, size_t size,
		       struct neutron_error *error)
{
	int fd = memfd_create("picture", MFD_CLOEXEC), format = TJPF_UNKNOWN, width, height, ret;
	uint8_t *pixels;
	char path[32];

	if (fd < 0)
		return failure(error, -errno, "cannot hold the image: %m");
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	pixels = write(fd, data, size) > 0 ? tjLoadImage(path, &width, 1, &height, &format, 0) :
					     NULL;
	close(fd);
	if (!pixels)
		return failure(error, -EINVAL, "bad PPM image: %s", tjGetErrorStr2(NULL));

	ret = picture_allocate(picture, width, height, error);
	/* TurboJPEG would refuse to make RGB of a 16-bit PGM. */
	for (size_t i = 0; !ret && i < picture_bytes(picture); i++)
		picture->pixels[i] = pixels[format == TJPF_GRAY ? i / PICTURE_RGB : i];
	tjFree(pixels);
	return ret;
}
