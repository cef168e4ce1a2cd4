/* SPDX-License-Identifier: MIT */
#ifndef NEUTRON_TENSOR_H
#define NEUTRON_TENSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NEUTRON_MAX_RANK 8

/**
 * enum neutron_type - a tensor's element type
 * @NEUTRON_TYPE_UNKNOWN: not stated, as in a bare payload, or none of the others
 * @NEUTRON_TYPE_INT8: signed, 8 bits
 * @NEUTRON_TYPE_UINT8: unsigned, 8 bits
 * @NEUTRON_TYPE_INT16: signed, 16 bits
 * @NEUTRON_TYPE_UINT16: unsigned, 16 bits
 * @NEUTRON_TYPE_INT32: signed, 32 bits
 * @NEUTRON_TYPE_INT64: signed, 64 bits
 * @NEUTRON_TYPE_FLOAT16: IEEE half precision
 * @NEUTRON_TYPE_FLOAT32: IEEE single precision
 * @NEUTRON_TYPE_FLOAT64: IEEE double precision
 * @NEUTRON_TYPE_BOOL: one byte
 */
enum neutron_type {
	NEUTRON_TYPE_UNKNOWN,
	NEUTRON_TYPE_INT8,
	NEUTRON_TYPE_UINT8,
	NEUTRON_TYPE_INT16,
	NEUTRON_TYPE_UINT16,
	NEUTRON_TYPE_INT32,
	NEUTRON_TYPE_INT64,
	NEUTRON_TYPE_FLOAT16,
	NEUTRON_TYPE_FLOAT32,
	NEUTRON_TYPE_FLOAT64,
	NEUTRON_TYPE_BOOL,
};

/**
 * struct neutron_tensor - an input or output of a graph or a method
 * @name: its name in the file, which may hold unprintable bytes; "" if the file has no names
 * @id: its index among a .tflite's tensors or a .pte method's values; -1 in a bare payload
 * @argument: its index among the input arguments, or among the output arguments
 * @type: the type of its elements
 * @rank: the number of dimensions; 0 for a scalar, and if no file states the shape
 * @shape: the sizes as the file states them. For an image that is NHWC in a .tflite, NCHW in a .pte
 * @dim_order: the dimensions in the caller's memory, outermost first
 * @bytes: its size in bytes, with no padding
 * @scale: the quantisation's scale; 0 if the file gives none for the tensor as a whole
 * @zero_point: real value = (quantised value - @zero_point) * @scale
 * @channels_last: true if @shape is NCHW but the NPU wants the data as NHWC. It is always false in
 *                 a .tflite, whose shapes are already the NPU's
 *
 * The structure belongs to the library. Later releases may append fields.
 */
struct neutron_tensor {
	const char *name;
	int32_t id;
	uint32_t argument;
	enum neutron_type type;
	uint32_t rank;
	int32_t shape[NEUTRON_MAX_RANK];
	uint8_t dim_order[NEUTRON_MAX_RANK];
	size_t bytes;
	float scale;
	int32_t zero_point;
	bool channels_last;
};

/**
 * neutron_type_name() - name an element type
 * @type: any value
 *
 * Return: "int8", "float32" and so on, or "unknown".
 */
const char *neutron_type_name(enum neutron_type type);

/**
 * neutron_type_size() - get the size of an element in bytes
 * @type: any value
 *
 * Return: the size, or 0 for an unknown type.
 */
size_t neutron_type_size(enum neutron_type type);

#ifdef __cplusplus
}
#endif

#endif
