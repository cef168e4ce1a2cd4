/* SPDX-License-Identifier: MIT */
/* The V4L2 side of camera.c. An i.MX's capture devices use the multi-planar API, and webcams do not. */
#ifndef EXAMPLES_CAPTURE_H
#define EXAMPLES_CAPTURE_H

#include <err.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <linux/videodev2.h>

#include <neutron/frame.h>

#include "../example.h"

#define CAMERA_BUFFERS 4

struct camera {
	int fd;
	uint32_t type;
	struct v4l2_pix_format format;
	const uint8_t *buffers[CAMERA_BUFFERS];
};

#define camera_ioctl(camera, request, argument)             \
	do {                                                \
		if (ioctl((camera)->fd, request, argument)) \
			err(EXIT_FAILURE, #request);        \
	} while (0)

/* @plane must live as long as the result. */
static inline struct v4l2_buffer camera_buffer(const struct camera *camera, uint32_t index,
					       struct v4l2_plane *plane)
{
	struct v4l2_buffer buffer = { .index = index,
				      .type = camera->type,
				      .memory = V4L2_MEMORY_MMAP };

	*plane = (struct v4l2_plane){ 0 };
	if (V4L2_TYPE_IS_MULTIPLANAR(camera->type)) {
		buffer.m.planes = plane;
		buffer.length = 1;
	}
	return buffer;
}

static inline struct v4l2_pix_format camera_format(const struct camera *camera)
{
	struct v4l2_format format = { .type = camera->type };
	const struct v4l2_pix_format_mplane *planar = &format.fmt.pix_mp;

	camera_ioctl(camera, VIDIOC_G_FMT, &format);
	if (!V4L2_TYPE_IS_MULTIPLANAR(camera->type))
		return format.fmt.pix;
	if (planar->num_planes != 1)
		errx(EXIT_FAILURE, "choose a format with one buffer for each frame, such as NV12");
	return (struct v4l2_pix_format){
		.width = planar->width,
		.height = planar->height,
		.pixelformat = planar->pixelformat,
		.bytesperline = planar->plane_fmt[0].bytesperline,
		.colorspace = planar->colorspace,
		.ycbcr_enc = planar->ycbcr_enc,
		.quantization = planar->quantization,
	};
}

/* The picture in a buffer that was dequeued. In a plane, a header may come before it. */
static inline struct neutron_frame camera_frame(const struct camera *camera,
						const struct v4l2_buffer *buffer)
{
	const struct v4l2_pix_format format = camera->format;
	bool multiplanar = V4L2_TYPE_IS_MULTIPLANAR(camera->type);
	size_t start = multiplanar ? buffer->m.planes->data_offset : 0, bytes;
	uint32_t matrix = format.ycbcr_enc ?: V4L2_MAP_YCBCR_ENC_DEFAULT(format.colorspace);
	uint32_t range = format.quantization ?:
				 V4L2_MAP_QUANTIZATION_DEFAULT(false, format.colorspace, matrix);
	struct neutron_frame frame = {
		.size = sizeof(frame),
		.format = format.pixelformat,
		.width = format.width,
		.height = format.height,
		.matrix =
			matrix == V4L2_YCBCR_ENC_709 ? NEUTRON_MATRIX_BT709 : NEUTRON_MATRIX_BT601,
		.range = range == V4L2_QUANTIZATION_FULL_RANGE ? NEUTRON_RANGE_FULL :
								 NEUTRON_RANGE_LIMITED,
	};

	check(neutron_frame_get_bytes(&frame, format.bytesperline, &bytes, &error));
	check(neutron_frame_set_buffer(&frame, camera->buffers[buffer->index] + start, bytes,
				       format.bytesperline, &error));
	return frame;
}

static inline void camera_open(struct camera *camera, const char *path)
{
	struct v4l2_requestbuffers request = { .count = CAMERA_BUFFERS,
					       .memory = V4L2_MEMORY_MMAP };
	struct v4l2_capability capability;
	bool multiplanar;

	camera->fd = open(path, O_RDWR | O_CLOEXEC);
	if (camera->fd < 0)
		err(EXIT_FAILURE, "%s", path);
	camera_ioctl(camera, VIDIOC_QUERYCAP, &capability);
	multiplanar = capability.device_caps & V4L2_CAP_VIDEO_CAPTURE_MPLANE;
	camera->type =
		multiplanar ? V4L2_BUF_TYPE_VIDEO_CAPTURE_MPLANE : V4L2_BUF_TYPE_VIDEO_CAPTURE;
	camera->format = camera_format(camera);
	request.type = camera->type;
	camera_ioctl(camera, VIDIOC_REQBUFS, &request);

	for (uint32_t i = 0; i < request.count && i < CAMERA_BUFFERS; i++) {
		struct v4l2_plane plane;
		struct v4l2_buffer buffer = camera_buffer(camera, i, &plane);

		camera_ioctl(camera, VIDIOC_QUERYBUF, &buffer);
		camera->buffers[i] = mmap(NULL, multiplanar ? plane.length : buffer.length,
					  PROT_READ, MAP_SHARED, camera->fd,
					  multiplanar ? plane.m.mem_offset : buffer.m.offset);
		if (camera->buffers[i] == MAP_FAILED)
			err(EXIT_FAILURE, "mmap");
		camera_ioctl(camera, VIDIOC_QBUF, &buffer);
	}
	camera_ioctl(camera, VIDIOC_STREAMON, &camera->type);
}

#endif
