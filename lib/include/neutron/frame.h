/* SPDX-License-Identifier: MIT */
#ifndef NEUTRON_FRAME_H
#define NEUTRON_FRAME_H

#include <stddef.h>
#include <stdint.h>

#include <neutron/error.h>
#include <neutron/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * DOC: Camera frames
 *
 * These functions of libneutron-runner turn a camera frame into a model's input. They crop and
 * scale the frame, convert its colours, normalise and quantise it, and write the result straight
 * into the tensor's memory.
 *
 * A program that uses the runner describes the frame in a &struct neutron_frame and calls
 * neutron_inference_set_frame(). A program that keeps the tensor elsewhere, such as in a job or in
 * a LiteRT interpreter, uses a converter instead.
 */

#define NEUTRON_FOURCC(a, b, c, d) \
	((uint32_t)(a) | (uint32_t)(b) << 8 | (uint32_t)(c) << 16 | (uint32_t)(d) << 24)

/*
 * The pixel formats. Each value is the code of the same format in <drm_fourcc.h>. The RGB formats
 * are named here for the order of their bytes in memory, as in GStreamer, whereas DRM names them
 * for the bits of a little-endian word. The DRM codes with alpha in place of X are accepted too,
 * and the alpha is ignored. So are V4L2's codes, which differ only for RGB, BGR and grey.
 */
#define NEUTRON_FORMAT_NV12 NEUTRON_FOURCC('N', 'V', '1', '2')
#define NEUTRON_FORMAT_NV21 NEUTRON_FOURCC('N', 'V', '2', '1')
#define NEUTRON_FORMAT_I420 NEUTRON_FOURCC('Y', 'U', '1', '2') /* DRM_FORMAT_YUV420 */
#define NEUTRON_FORMAT_YV12 NEUTRON_FOURCC('Y', 'V', '1', '2') /* DRM_FORMAT_YVU420 */
#define NEUTRON_FORMAT_YUYV NEUTRON_FOURCC('Y', 'U', 'Y', 'V')
#define NEUTRON_FORMAT_UYVY NEUTRON_FOURCC('U', 'Y', 'V', 'Y')
#define NEUTRON_FORMAT_RGB NEUTRON_FOURCC('B', 'G', '2', '4') /* DRM_FORMAT_BGR888 */
#define NEUTRON_FORMAT_BGR NEUTRON_FOURCC('R', 'G', '2', '4') /* DRM_FORMAT_RGB888 */
#define NEUTRON_FORMAT_RGBX NEUTRON_FOURCC('X', 'B', '2', '4') /* DRM_FORMAT_XBGR8888 */
#define NEUTRON_FORMAT_BGRX NEUTRON_FOURCC('X', 'R', '2', '4') /* DRM_FORMAT_XRGB8888 */
#define NEUTRON_FORMAT_XRGB NEUTRON_FOURCC('B', 'X', '2', '4') /* DRM_FORMAT_BGRX8888 */
#define NEUTRON_FORMAT_XBGR NEUTRON_FOURCC('R', 'X', '2', '4') /* DRM_FORMAT_RGBX8888 */
#define NEUTRON_FORMAT_GREY NEUTRON_FOURCC('R', '8', ' ', ' ') /* DRM_FORMAT_R8 */

#define NEUTRON_FRAME_MAX_PLANES 3

/* The most pixels along either side of a frame or of an image input. */
#define NEUTRON_FRAME_MAX_SIDE 16384

/**
 * enum neutron_color_matrix - how a YUV frame encodes its colours
 * @NEUTRON_MATRIX_BT601: ITU-R BT.601, which most webcams and JPEG use
 * @NEUTRON_MATRIX_BT709: ITU-R BT.709, which HD video uses
 */
enum neutron_color_matrix {
	NEUTRON_MATRIX_BT601,
	NEUTRON_MATRIX_BT709,
};

/**
 * enum neutron_color_range - which values of a YUV frame are black and white
 * @NEUTRON_RANGE_LIMITED: black is 16 and white is 235
 * @NEUTRON_RANGE_FULL: black is 0 and white is 255
 */
enum neutron_color_range {
	NEUTRON_RANGE_LIMITED,
	NEUTRON_RANGE_FULL,
};

/**
 * struct neutron_rectangle - a part of a frame, in pixels
 * @x: the first column
 * @y: the first row
 * @width: the number of columns
 * @height: the number of rows
 */
struct neutron_rectangle {
	uint32_t x;
	uint32_t y;
	uint32_t width;
	uint32_t height;
};

/**
 * struct neutron_plane - the memory of one plane of a frame
 * @data: the first byte of the first row, with any alignment
 * @bytes: how many bytes may be read from @data. The last row needs no padding after it
 * @stride: the bytes from the start of one row to the start of the next
 */
struct neutron_plane {
	const void *data;
	size_t bytes;
	size_t stride;
};

/**
 * struct neutron_frame - a picture in memory
 * @size: sizeof(struct neutron_frame)
 * @format: a pixel format, such as %NEUTRON_FORMAT_NV12
 * @width: the pixels in a row. It may be odd, and subsampled colour planes are then rounded up
 * @height: the number of rows, which may be odd too
 * @matrix: the colour matrix of a YUV format; other formats ignore it
 * @range: the range of a YUV format; RGB and grey frames always have the full range
 * @crop: the part of the frame to use, or all zeros for the whole frame
 * @planes: the planes in the format's own order. NV12 and NV21 have two, I420 and YV12 have three,
 *          and the others have one. neutron_frame_set_buffer() can fill these in
 */
struct neutron_frame {
	size_t size;
	uint32_t format;
	uint32_t width;
	uint32_t height;
	enum neutron_color_matrix matrix;
	enum neutron_color_range range;
	struct neutron_rectangle crop;
	struct neutron_plane planes[NEUTRON_FRAME_MAX_PLANES];
};

/**
 * enum neutron_fit - how a frame is fitted to an input of another shape
 * @NEUTRON_FIT_STRETCH: scale each axis by itself, which distorts the picture
 * @NEUTRON_FIT_CROP: keep the proportions, fill the input, and lose the edges that stick out
 * @NEUTRON_FIT_LETTERBOX: keep the proportions and the whole picture, centre it, and fill the rest
 *                         with the grey level 114, as YOLO models are trained
 */
enum neutron_fit {
	NEUTRON_FIT_STRETCH,
	NEUTRON_FIT_CROP,
	NEUTRON_FIT_LETTERBOX,
};

/* The model takes its channels in the order blue, green, red. */
#define NEUTRON_FRAME_BGR (1u << 0)
/*
 * The tensor belongs to an ExecuTorch program: round as ExecuTorch does, and read a shape that
 * could be either NHWC or NCHW as NCHW. neutron_inference_set_frame() sets this flag by itself.
 */
#define NEUTRON_FRAME_EXECUTORCH (1u << 1)

/**
 * struct neutron_frame_options - what a model expects of its input
 * @size: sizeof(struct neutron_frame_options)
 * @fit: how to fit the frame to the input
 * @flags: %NEUTRON_FRAME_BGR and %NEUTRON_FRAME_EXECUTORCH, or 0
 * @mean: for each of the model's channels, in pixel units from 0 to 255
 * @std: for each of the model's channels, in pixel units. A grey model uses only the first
 *
 * The model's real input value is (pixel - mean) / std, which is then quantised with the input's
 * own scale and zero point. If @mean and @std are all zeros, the pixels span the whole range of an
 * 8-bit input, or 0 to 1 in a float32 input. That is right for most quantised models.
 */
struct neutron_frame_options {
	size_t size;
	enum neutron_fit fit;
	uint32_t flags;
	float mean[3];
	float std[3];
};

/**
 * struct neutron_mapping - where a point of the model's input lies in the frame
 * @scale_x: x in the frame = x in the input * @scale_x + @offset_x
 * @scale_y: y in the frame = y in the input * @scale_y + @offset_y
 * @offset_x: see @scale_x
 * @offset_y: see @scale_y
 * @visible: the part of the frame that the model sees
 *
 * Coordinates are in pixels, and (0, 0) is the top left corner of the first pixel.
 */
struct neutron_mapping {
	float scale_x;
	float scale_y;
	float offset_x;
	float offset_y;
	struct neutron_rectangle visible;
};

/**
 * struct neutron_image_shape - a tensor's shape, read as an image
 * @width: the pixels in a row
 * @height: the number of rows
 * @channels: 1 for grey, or 3 for colour
 * @planar: 1 if the tensor's memory holds one channel after another, or 0 if it interleaves them
 */
struct neutron_image_shape {
	uint32_t width;
	uint32_t height;
	uint32_t channels;
	uint32_t planar;
};

struct neutron_converter;
struct neutron_inference;

/**
 * neutron_format_from_name() - find a pixel format by its name
 * @format: receives the format
 * @name: "nv12", "nv21", "i420", "yv12", "yuyv", "uyvy", "rgb", "bgr", "rgbx", "bgrx", "xrgb",
 *        "xbgr" or "grey", in either case. The usual other names, such as "yuy2", "rgb24", "rgba"
 *        and "gray8", are known too
 * @error: optional
 *
 * Return: 0, or -EINVAL with a message that lists the names.
 */
int neutron_format_from_name(uint32_t *format, const char *name, struct neutron_error *error);

/**
 * neutron_frame_get_bytes() - compute the size of a frame whose planes follow each other
 * @frame: a frame whose size, format, width and height are set
 * @stride: the stride of the first plane, or 0 if rows have no padding
 * @bytes: receives the size
 * @error: optional
 *
 * The strides of the other planes follow from the first, as in V4L2's single-planar formats.
 *
 * Return: 0, or -EINVAL for an unknown format, an impossible size or a stride that is too small.
 */
int neutron_frame_get_bytes(const struct neutron_frame *frame, size_t stride, size_t *bytes,
			    struct neutron_error *error);

/**
 * neutron_frame_set_buffer() - point a frame's planes into one buffer
 * @frame: a frame whose size, format, width and height are set
 * @data: the buffer, in which the planes follow each other
 * @bytes: the size of the buffer, which must be what neutron_frame_get_bytes() gives
 * @stride: the stride of the first plane, or 0 if rows have no padding
 * @error: optional
 *
 * A buffer that is too large is refused like one that is too small, because it usually means that
 * the format, the size or the stride is wrong.
 *
 * Return: 0, or -EINVAL.
 */
int neutron_frame_set_buffer(struct neutron_frame *frame, const void *data, size_t bytes,
			     size_t stride, struct neutron_error *error);

/**
 * neutron_tensor_get_image_shape() - read a tensor's shape as that of one image
 * @tensor: an input in NHWC or NCHW order, with or without the batch and a single channel
 * @flags: %NEUTRON_FRAME_EXECUTORCH, or 0
 * @shape: receives the result
 * @error: optional
 *
 * Return: 0, or -EINVAL if the tensor is not one grey or colour image.
 */
int neutron_tensor_get_image_shape(const struct neutron_tensor *tensor, uint32_t flags,
				   struct neutron_image_shape *shape, struct neutron_error *error);

/**
 * neutron_inference_set_frame() - fill an input of an inference from a frame
 * @inference: an inference that is not running
 * @index: the input, which must be one image of int8, uint8 or float32 values
 * @frame: the frame, which is no longer needed when the call returns
 * @options: optional; the default is to stretch the frame and to span the input's range
 * @mapping: optional; receives the way back from the input to the frame
 * @error: optional
 *
 * Each call may bring another format, size or crop. The first call allocates working memory, which
 * later calls reuse.
 *
 * Return: 0, -EINVAL for a frame, an input or options that are not valid, -EBUSY or -ENOMEM.
 */
int neutron_inference_set_frame(struct neutron_inference *inference, uint32_t index,
				const struct neutron_frame *frame,
				const struct neutron_frame_options *options,
				struct neutron_mapping *mapping, struct neutron_error *error);

/**
 * neutron_converter_create() - prepare to fill a tensor from frames
 * @converter: receives the converter, which one thread at a time may use
 * @tensor: one image of int8, uint8 or float32 values. The converter keeps no pointer to it
 * @options: optional; the default is to stretch the frame and to span the tensor's range
 * @error: optional
 *
 * Return: 0, -EINVAL for a tensor or options that are not valid, or -ENOMEM.
 */
int neutron_converter_create(struct neutron_converter **converter,
			     const struct neutron_tensor *tensor,
			     const struct neutron_frame_options *options,
			     struct neutron_error *error);

/**
 * neutron_converter_run() - fill a tensor from a frame
 * @converter: the converter
 * @frame: the frame. Each call may bring another format, size or crop
 * @data: the tensor's memory, with any alignment
 * @bytes: the size of @data, which must be that of the tensor
 * @mapping: optional; receives the way back from the tensor to the frame
 * @error: optional
 *
 * Return: 0, -EINVAL for a frame or a size that is not valid, or -ENOMEM.
 */
int neutron_converter_run(struct neutron_converter *converter, const struct neutron_frame *frame,
			  void *data, size_t bytes, struct neutron_mapping *mapping,
			  struct neutron_error *error);

/**
 * neutron_converter_free() - free a converter
 * @converter: may be NULL
 */
void neutron_converter_free(struct neutron_converter *converter);

#ifdef __cplusplus
}
#endif

#endif
