# SPDX-License-Identifier: MIT
"""Pictures and camera frames, as inputs of a model."""

from collections.abc import Sequence
from ctypes import byref, c_float, c_uint32
from typing import Any

import numpy as np

from . import _c
from ._native import c_string, choice, unsigned


def _channels(name: str, value: float | Sequence[float]) -> Any:
    values = np.ravel(value)
    if values.size not in (1, 3):
        raise ValueError(f"{name} takes one number, or one for each of three channels")
    return (c_float * 3)(*np.broadcast_to(values, 3))


class Frame:
    """A picture of any size, which the runner scales, converts and quantises into an input.

    `pixels` is a uint8 array of rows, columns and channels, as OpenCV and Pillow give it. With
    `width` and `height`, it is instead any buffer that holds a raw frame, plane after plane.
    `format` names the order of the bytes, such as ``rgb``, ``bgr``, ``grey``, ``nv12`` or
    ``yuyv``. `stride` is the number of bytes in a row of a raw frame that has padding. `matrix`
    (``bt601`` or ``bt709``) and `full_range` describe the colours of a YUV frame. `crop` is the
    x, y, width and height of the part to use.

    The other arguments say what the model expects. `fit` is ``stretch``, ``crop`` or
    ``letterbox``. The model gets ``(pixel - mean) / std``, where pixels run from 0 to 255; by
    default, the pixels span the input's whole range. `bgr` is for a model that takes blue first.

    Contiguous pixels are not copied, so they must not change until the input has been set.
    """

    def __init__(
        self,
        pixels: Any,
        format: str = "rgb",
        width: int | None = None,
        height: int | None = None,
        *,
        stride: int = 0,
        matrix: str = "bt601",
        full_range: bool = False,
        crop: tuple[int, int, int, int] | None = None,
        fit: str = "stretch",
        mean: float | Sequence[float] | None = None,
        std: float | Sequence[float] | None = None,
        bgr: bool = False,
    ) -> None:
        array = np.frombuffer(pixels, np.uint8) if isinstance(pixels, bytes) else np.asarray(pixels)
        if array.dtype != np.uint8:
            raise TypeError(f"the pixels of a frame are uint8, not {array.dtype}")
        if width is None and height is None and array.ndim in (2, 3):
            height, width = array.shape[:2]
        if width is None or height is None:
            raise ValueError(
                f"pixels of the shape {array.shape} are not rows and columns; "
                "give the frame's width and height"
            )
        code = c_uint32()
        _c.format_from_name(byref(code), c_string(format))

        self._pixels = np.ascontiguousarray(array)
        self._frame = _c.Frame(
            format=code,
            width=unsigned("width", width),
            height=unsigned("height", height),
            matrix=choice("matrix", matrix, _c.MATRICES),
            range=bool(full_range),
            crop=_c.Rectangle(*(unsigned("crop", number) for number in crop or ())),
        )
        _c.frame_set_buffer(
            byref(self._frame), self._pixels.ctypes.data, array.size, unsigned("stride", stride)
        )
        self._options = _c.FrameOptions(
            fit=choice("fit", fit, _c.FITS), flags=_c.FRAME_BGR if bgr else 0
        )
        if mean is not None or std is not None:
            self._options.mean = _channels("mean", 0 if mean is None else mean)
            self._options.std = _channels("std", 1 if std is None else std)
