# SPDX-License-Identifier: MIT
"""A whole model, loaded on one device."""

import contextlib
import functools
import os
from collections.abc import Callable, Sequence
from ctypes import byref
from typing import TypeVar

from . import _c
from ._inference import Array, Inference, Input
from ._model import Tensor, tensors
from ._native import Error, Handle, c_string, unsigned
from ._pool import Pool
from ._results import Class, Detection, DetectorOptions

Result = TypeVar("Result")


def _create_inference(
    runner: Handle, inputs: Sequence[Tensor], outputs: Sequence[Tensor]
) -> Inference:
    handle = Handle(_c.inference_free)
    if not runner.pointer:
        raise ValueError("the runner is closed")
    _c.inference_create(runner, byref(handle.pointer))
    return Inference(handle, inputs, outputs)


class Runner:
    """Loads the converted model at `path` on a device, and runs it.

    `device` is the path of a node, or ``sim`` for the virtual NPU inside this process. The default
    is ``$NEUTRON_DEVICE``, or else the first node. `method` chooses a .pte's method or a .tflite's
    signature. `inferences` is how many can exist at once; further callers wait for their turn.
    `timeout_ms` is how long the NPU may work on one graph, and is one minute by default.

    Threads and asyncio tasks may share a runner. Use it in a ``with`` block, or call `close`.
    """

    inputs: tuple[Tensor, ...]
    """The model's inputs, in the order in which `run` takes them."""
    outputs: tuple[Tensor, ...]
    """The model's outputs, in the order in which `run` returns them."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        device: str | os.PathLike[str] | None = None,
        *,
        method: str | None = None,
        inferences: int = 4,
        timeout_ms: int | None = None,
    ) -> None:
        options = _c.RunnerOptions(
            method=c_string(method),
            inference_count=unsigned("inferences", inferences, 1),
            timeout_ms=0 if timeout_ms is None else unsigned("timeout_ms", timeout_ms, 1),
        )
        handle = Handle(_c.runner_free)
        _c.runner_open(
            c_string(os.fspath(path)), c_string(device), byref(options), byref(handle.pointer)
        )
        info = _c.runner_get_info(handle).contents
        self.inputs = tensors(info.inputs, info.input_count)
        self.outputs = tensors(info.outputs, info.output_count)
        self._pool = Pool(functools.partial(_create_inference, handle, self.inputs, self.outputs))

    def close(self) -> None:
        """Unload the model, once the runs in progress have ended and its inferences are gone."""
        self._pool.close()

    def __enter__(self) -> "Runner":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def inference(self) -> Inference:
        """Make an `Inference` of your own, to use its memory in place or to submit it yourself."""
        return self._pool.take()

    def _run(
        self, values: Sequence[Input], quantize: bool, read: Callable[[Inference], Result]
    ) -> Result:
        inference = self._pool.borrow()
        try:
            if inference._in_flight:  # for a task that was cancelled
                with contextlib.suppress(Error):
                    inference.wait()
            inference.set_inputs(*values, quantize=quantize)
            inference.run()
            return read(inference)
        finally:
            self._pool.give_back(inference)

    async def _run_async(
        self, values: Sequence[Input], quantize: bool, read: Callable[[Inference], Result]
    ) -> Result:
        inference = await self._pool.borrow_async()
        try:
            if inference._in_flight:
                with contextlib.suppress(Error):
                    await inference.wait_async()
            inference.set_inputs(*values, quantize=quantize)
            inference.submit()
            await inference.wait_async()
            return read(inference)
        finally:
            self._pool.give_back(inference)

    def run(self, *arrays: Input, quantize: bool = False, dequantize: bool = False) -> list[Array]:
        """Run the model on one array or `Frame` for each input, and return a copy of each output.

        The arrays have the model's own shapes and types. With `quantize`, an 8-bit input takes
        real values instead. With `dequantize`, an 8-bit output is returned as float32.
        """
        return self._run(arrays, quantize, lambda done: done.get_outputs(dequantize=dequantize))

    async def run_async(
        self, *arrays: Input, quantize: bool = False, dequantize: bool = False
    ) -> list[Array]:
        """As `run`, but the event loop runs on while the NPU works."""
        return await self._run_async(
            arrays, quantize, lambda done: done.get_outputs(dequantize=dequantize)
        )

    def classify(self, value: Input, count: int = 5, *, quantize: bool = False) -> list[Class]:
        """Run a classifier, and return the `count` best classes of its first output."""
        return self._run([value], quantize, lambda done: done.classes(count))

    def detect(
        self, value: Input, options: DetectorOptions | None = None, *, quantize: bool = False
    ) -> list[Detection]:
        """Run a YOLO or SSD model, and return what it found, best first."""
        return self._run([value], quantize, lambda done: done.detections(options))

    async def detect_async(
        self, value: Input, options: DetectorOptions | None = None, *, quantize: bool = False
    ) -> list[Detection]:
        """As `detect`, but the event loop runs on while the NPU works."""
        return await self._run_async([value], quantize, lambda done: done.detections(options))
