# SPDX-License-Identifier: MIT
"""One set of a model's tensors, and the ways to fill it, run it and read it."""

import asyncio
import contextlib
import ctypes
import errno
import math
import threading
from collections.abc import Sequence
from ctypes import POINTER, byref, c_size_t, c_void_p
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _c
from ._frame import Frame
from ._model import Tensor
from ._native import Error, Handle
from ._results import Class, Detection, DetectorOptions

Array: TypeAlias = NDArray[Any]
Input: TypeAlias = ArrayLike | Frame

_FLOAT32 = np.dtype(np.float32)
_AS_FLOATS = byref(_c.DataFormat(type=_c.TYPES.index("float32")))
_LONGEST_WAIT_MS = 2**31 - 1


def _is_quantized(tensor: Tensor) -> bool:
    return tensor.dtype.itemsize == 1 and tensor.scale != 0


def _checked_array(index: int, tensor: Tensor, value: ArrayLike, quantize: bool) -> Array:
    """The value with the input's layout, and with its type unless it is to be quantised."""
    array = np.asarray(value)
    if array.dtype == tensor.dtype and array.shape == tensor.shape:
        return np.asarray(array.transpose(tensor.dim_order), order="C")
    takes_floats = array.dtype.kind == "f" and (_is_quantized(tensor) or tensor.dtype.kind == "f")
    if quantize and takes_floats:
        dtype = _FLOAT32 if _is_quantized(tensor) else tensor.dtype
    else:
        dtype = tensor.dtype
    has_type = array.dtype == dtype or array.dtype.newbyteorder() == dtype
    has_type = has_type or (quantize and takes_floats)
    if has_type and array.shape == tensor.shape:
        return np.asarray(array.transpose(tensor.dim_order), dtype, order="C")

    name = f" ({tensor.name!r})" if tensor.name else ""
    message = (
        f"input {index}{name} takes {tensor.dtype} of the shape {tensor.shape}, "
        f"not {array.dtype} of the shape {array.shape}"
    )
    if takes_floats and not has_type:
        message += "; pass quantize=True to convert real values"
    elif array.dtype == np.uint8 and len(tensor.shape) >= 3 and array.ndim in (2, 3):
        message += "; to convert a picture, pass it as a neutron_npu.Frame"
    raise (ValueError if has_type else TypeError)(message)


class _Layout:
    """How a tensor's elements lie in memory, worked out once because each run needs it."""

    def __init__(self, tensor: Tensor) -> None:
        order = tensor.dim_order
        self.stored_shape = tuple(tensor.shape[axis] for axis in order)
        self.axes = tuple(order.index(axis) for axis in range(len(order)))


class Inference:
    """One set of a runner's tensors, which `Runner.inference` makes.

    Set its inputs, run it, read its outputs, and use it again. Several inferences can be in
    flight, so that the CPU works on one while the NPU works on another. An inference, and any
    array over its memory, stays valid after its runner is closed.
    """

    def __init__(self, handle: Handle, inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> None:
        self._open_handle: Handle | None = handle
        self._inputs, self._outputs = inputs, outputs
        self._layouts = [_Layout(tensor) for tensor in outputs]
        # The C object takes one thread at a time.
        self._lock = threading.Lock()
        self._in_flight = False
        self._mapping: _c.Mapping | None = None

    @property
    def _handle(self) -> Handle:
        handle = self._open_handle
        if handle is None or not handle.pointer:
            raise ValueError("the inference is closed")
        return handle

    def close(self) -> None:
        """Give the inference up. Its memory is freed once no array refers to it."""
        self._open_handle = None

    def __enter__(self) -> "Inference":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def set_inputs(self, *values: Input, quantize: bool = False) -> None:
        """Set every input, in the model's order, as `set_input` does."""
        if len(values) != len(self._inputs):
            wanted = ", ".join(f"{tensor.dtype} {tensor.shape}" for tensor in self._inputs)
            raise TypeError(
                f"the model takes one argument for each input ({wanted}), but got {len(values)}"
            )
        for index, value in enumerate(values):
            self.set_input(index, value, quantize=quantize)

    def set_input(self, index: int, value: Input, *, quantize: bool = False) -> None:
        """Copy an array or a `Frame` into an input, which keeps it from run to run.

        An array must have the input's shape and type. With `quantize`, it may instead hold real
        values of any float type, which are converted with the input's scale and zero point.
        """
        if not 0 <= index < len(self._inputs):
            raise IndexError(f"there is no input {index}; the model has {len(self._inputs)}")
        mapping = None
        if isinstance(value, Frame):
            mapping = _c.Mapping()
            arguments = byref(value._frame), byref(value._options), byref(mapping)
            with self._lock:
                _c.set_frame(self._handle, index, *arguments)
        else:
            tensor = self._inputs[index]
            array = _checked_array(index, tensor, value, quantize)
            data_format = None if array.dtype == tensor.dtype else _AS_FLOATS
            with self._lock:
                _c.set_input(self._handle, index, array.ctypes.data, array.nbytes, data_format)
        if index == 0:
            self._mapping = mapping

    def get_outputs(self, *, dequantize: bool = False) -> list[Array]:
        """Copies of the latest run's outputs. `dequantize` turns 8-bit ones into float32."""
        results = []
        with self._lock:
            for index, tensor in enumerate(self._outputs):
                as_floats = dequantize and _is_quantized(tensor)
                layout = self._layouts[index]
                array = np.empty(layout.stored_shape, _FLOAT32 if as_floats else tensor.dtype)
                data_format = _AS_FLOATS if as_floats else None
                _c.get_output(self._handle, index, array.ctypes.data, array.nbytes, data_format)
                results.append(array.transpose(layout.axes))
        return results

    def _view(self, direction: int, index: int, tensor: Tensor) -> Array:
        handle, data, size = self._handle, c_void_p(), c_size_t()
        _c.get_memory(handle, direction, index, byref(data), byref(size))
        if not size.value:
            return np.empty(tensor.shape, tensor.dtype)
        memory: Any = (ctypes.c_char * size.value).from_address(data.value or 0)
        memory.owner = handle
        buffer = memoryview(memory)
        if direction == _c.OUTPUT:
            buffer = buffer.toreadonly()
        layout = _Layout(tensor)
        return (
            np.frombuffer(buffer, tensor.dtype).reshape(layout.stored_shape).transpose(layout.axes)
        )

    @property
    def inputs(self) -> list[Array]:
        """Arrays over the inputs' own memory, to fill with no copy while nothing is in flight."""
        with self._lock:
            return [self._view(_c.INPUT, *entry) for entry in enumerate(self._inputs)]

    @property
    def outputs(self) -> list[Array]:
        """Read-only arrays over the outputs' own memory. Each run overwrites what they hold."""
        with self._lock:
            return [self._view(_c.OUTPUT, *entry) for entry in enumerate(self._outputs)]

    def run(self) -> None:
        """Run the model and wait for its result. Other Python threads run meanwhile."""
        with self._lock:
            _c.run(self._handle)

    def submit(self) -> None:
        """Start the model, and return once its first graph is queued. Follow it with `wait`."""
        with self._lock:
            _c.submit(self._handle)
            self._in_flight = True

    def wait(self, timeout: float | None = None) -> bool:
        """Carry a submitted inference on. Return False if `timeout` seconds pass before it ends."""
        milliseconds = _c.WAIT_FOREVER
        if timeout is not None:
            milliseconds = math.ceil(min(max(timeout, 0) * 1000, _LONGEST_WAIT_MS))
        with self._lock:
            try:
                _c.wait(self._handle, milliseconds)
            except Error as error:
                if error.errno == errno.EINPROGRESS:
                    return False
                self._in_flight = False
                raise
            self._in_flight = False
        return True

    def fileno(self) -> int:
        """A descriptor that is readable when `wait` can make progress. Do not read or close it."""
        with self._lock:
            return _c.get_fd(self._handle)

    async def wait_async(self) -> None:
        """As `wait`, but the event loop runs on. The host operators run on the loop's thread."""
        # This reference keeps the descriptor open, should the inference be closed meanwhile.
        _handle = self._handle
        loop, descriptor, readable = asyncio.get_running_loop(), self.fileno(), asyncio.Event()
        loop.add_reader(descriptor, readable.set)
        try:
            while not self.wait(0):
                readable.clear()
                await readable.wait()
        finally:
            with contextlib.suppress(RuntimeError):  # the loop was closed first
                loop.remove_reader(descriptor)

    def classes(self, count: int = 5, output: int = 0) -> list[Class]:
        """The best classes in one output of the latest run, best first."""
        scores = self.get_outputs()[output]
        handle = self._handle
        tensor = _c.inference_get_info(handle).contents.outputs[output % len(self._outputs)]
        if not _c.tensor_is_scores(tensor):
            raise ValueError(
                f"output {output} has the shape {scores.shape}, so it holds no classes"
            )
        best = (_c.Class * max(min(count, scores.size), 0))()
        found = _c.best_classes(tensor, scores.ctypes.data, best, len(best))
        return [Class(entry.index, entry.score) for entry in best[:found]]

    def detections(self, options: DetectorOptions | None = None) -> list[Detection]:
        """The boxes that a YOLO or SSD model found in the latest run, best first."""
        settings = byref(options._for_c()) if options else None
        mapping = byref(self._mapping) if self._mapping else None
        boxes, count = POINTER(_c.Detection)(), c_size_t()
        with self._lock:
            handle = self._handle
            _c.get_detections(handle, settings, mapping, byref(boxes), byref(count))
            return [
                Detection(box.class_index, box.score, (box.x0, box.y0, box.x1, box.y1))
                for box in boxes[: count.value]
            ]
