# SPDX-License-Identifier: MIT
"""The structures and functions of the public C headers that the package uses, under their names."""

from ctypes import (
    POINTER,
    Structure,
    c_bool,
    c_char_p,
    c_double,
    c_float,
    c_int,
    c_int32,
    c_size_t,
    c_uint8,
    c_uint32,
    c_void_p,
    sizeof,
)
from typing import Any

from ._native import checked, libneutron, librunner, plain

INPUT, OUTPUT = 0, 1
TYPES = (
    "unknown",
    "int8",
    "uint8",
    "int16",
    "uint16",
    "int32",
    "int64",
    "float16",
    "float32",
    "float64",
    "bool",
)
CONTAINERS = ("tflite", "pte", "payload", "blobs")
STEP_KINDS = ("graph", "host", "conversion", "unsupported")
FITS = ("stretch", "crop", "letterbox")
MATRICES = ("bt601", "bt709")
BOX_UNITS = ("auto", "fractions", "pixels")
FRAME_BGR = 1
WAIT_FOREVER = -1


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class _Sized(Structure):
    """A structure that starts with its own size."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(size=sizeof(self), **fields)


class Tensor(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("id", c_int32),
        ("argument", c_uint32),
        ("type", c_int),
        ("rank", c_uint32),
        ("shape", c_int32 * 8),
        ("dim_order", c_uint8 * 8),
        ("bytes", c_size_t),
        ("scale", c_float),
        ("zero_point", c_int32),
        ("channels_last", c_bool),
    )


class Method(Structure):
    _fields_ = (("name", c_char_p),)


class Blob(Structure):
    _fields_ = (("data", c_void_p), ("size", c_size_t))


class ModelInfo(Structure):
    _fields_ = (
        ("container", c_int),
        ("file", Blob),
        *_fields(c_char_p, "converter_version target"),
        *_fields(c_uint32, "host_operator_count method_count graph_count"),
        ("methods", POINTER(POINTER(Method))),
    )


class DataFormat(_Sized):
    _fields_ = (
        ("size", c_size_t),
        ("type", c_int),
        ("rank", c_uint32),
        *_fields(c_void_p, "shape dim_order quantization"),
    )


class RunnerOptions(_Sized):
    _fields_ = (
        ("size", c_size_t),
        ("method", c_char_p),
        *_fields(c_uint32, "graph inference_count timeout_ms flags"),
    )


class Step(Structure):
    _fields_ = (("name", c_char_p), ("kind", c_int), ("graph", c_uint32), ("reason", c_char_p))


class RunnerInfo(Structure):
    _fields_ = (
        ("container", c_int),
        *_fields(c_char_p, "method target"),
        *_fields(c_uint32, "input_count output_count step_count graph_count unsupported_count"),
        *_fields(POINTER(POINTER(Tensor)), "inputs outputs"),
        ("steps", POINTER(POINTER(Step))),
    )


class Rectangle(Structure):
    _fields_ = _fields(c_uint32, "x y width height")


class Plane(Structure):
    _fields_ = (("data", c_void_p), *_fields(c_size_t, "bytes stride"))


class Frame(_Sized):
    _fields_ = (
        ("size", c_size_t),
        *_fields(c_uint32, "format width height"),
        *_fields(c_int, "matrix range"),
        ("crop", Rectangle),
        ("planes", Plane * 3),
    )


class FrameOptions(_Sized):
    _fields_ = (
        ("size", c_size_t),
        ("fit", c_int),
        ("flags", c_uint32),
        *_fields(c_float * 3, "mean std"),
    )


class Mapping(Structure):
    _fields_ = (*_fields(c_float, "scale_x scale_y offset_x offset_y"), ("visible", Rectangle))


class Class(Structure):
    _fields_ = (("index", c_size_t), ("score", c_double))


class DetectorOptions(_Sized):
    _fields_ = (
        ("size", c_size_t),
        *_fields(c_int, "head units"),
        *_fields(c_uint32, "classes max_detections"),
        *_fields(c_float, "threshold iou"),
    )


class Detection(Structure):
    _fields_ = (*_fields(c_uint32, "class_index anchor"), *_fields(c_float, "score x0 y0 x1 y1"))


# A pointer to anything is a c_void_p here, for which ctypes takes byref(), an array or a Handle.
_p = c_void_p

version = plain(libneutron, "neutron_version", c_char_p)
free = plain(libneutron, "free", None, _p)
device_list = checked(libneutron, "neutron_device_list", _p)
model_open = checked(libneutron, "neutron_model_open", c_char_p, _p, _p)
model_free = plain(libneutron, "neutron_model_free", None, _p)
model_get_info = plain(libneutron, "neutron_model_get_info", POINTER(ModelInfo), _p)

runner_check = checked(librunner, "neutron_runner_check", _p, _p, _p)
runner_info_free = plain(librunner, "neutron_runner_info_free", None, _p)
runner_open = checked(librunner, "neutron_runner_open", c_char_p, c_char_p, _p, _p)
runner_free = plain(librunner, "neutron_runner_free", None, _p)
runner_get_info = plain(librunner, "neutron_runner_get_info", POINTER(RunnerInfo), _p)

inference_create = checked(librunner, "neutron_inference_create", _p, _p)
inference_free = plain(librunner, "neutron_inference_free", None, _p)
inference_get_info = plain(librunner, "neutron_inference_get_info", POINTER(RunnerInfo), _p)
set_input = checked(librunner, "neutron_inference_set_input", _p, c_uint32, _p, c_size_t, _p)
get_output = checked(librunner, "neutron_inference_get_output", _p, c_uint32, _p, c_size_t, _p)
get_memory = checked(librunner, "neutron_inference_get_memory", _p, c_int, c_uint32, _p, _p)
set_frame = checked(librunner, "neutron_inference_set_frame", _p, c_uint32, _p, _p, _p)
submit = checked(librunner, "neutron_inference_submit", _p)
wait = checked(librunner, "neutron_inference_wait", _p, c_int)
run = checked(librunner, "neutron_inference_run", _p)
get_fd = checked(librunner, "neutron_inference_get_fd", _p)

format_from_name = checked(librunner, "neutron_format_from_name", _p, c_char_p)
frame_set_buffer = checked(librunner, "neutron_frame_set_buffer", _p, _p, c_size_t, c_size_t)
tensor_is_scores = plain(librunner, "neutron_tensor_is_scores", c_bool, _p)
best_classes = plain(librunner, "neutron_best_classes", c_size_t, _p, _p, _p, c_size_t)
head_from_name = checked(librunner, "neutron_head_from_name", _p, c_char_p)
get_detections = checked(librunner, "neutron_inference_get_detections", _p, _p, _p, _p, _p)
