# SPDX-License-Identifier: MIT
"""Descriptions of models and of their tensors. None of them needs a device."""

import ctypes
import os
from ctypes import POINTER, byref, c_char_p
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _c
from ._native import Error, Handle, c_string, text


@dataclass(frozen=True)
class Tensor:
    """An input or an output of a model."""

    name: str
    """The name in the model's file, which may be empty."""
    shape: tuple[int, ...]
    """The sizes as the model states them: usually NHWC in a .tflite, and NCHW in a .pte."""
    dtype: np.dtype[Any]
    """The type of the elements. It is ``void`` if NumPy has no such type."""
    scale: float
    """A real value is ``(element - zero_point) * scale``. It is 0 without quantisation."""
    zero_point: int
    """The element that stands for a real 0."""
    dim_order: tuple[int, ...]
    """The order of the axes in memory, outermost first."""


@dataclass(frozen=True)
class Step:
    """One operator of a converted model."""

    name: str
    """The kind of operator, such as ``SOFTMAX``."""
    kind: str
    """Where it runs: ``graph`` on the NPU, ``host`` or ``conversion``, or else ``unsupported``."""
    reason: str
    """Why an unsupported operator cannot run."""


@dataclass(frozen=True)
class ModelInfo:
    """What `inspect` found in a model."""

    container: str
    """The kind of file: ``tflite``, ``pte`` or ``payload``."""
    target: str
    """The NPU that the model was converted for, such as ``imx95``. It may be empty."""
    converter_version: str
    """The version of the converter. It may be empty."""
    methods: tuple[str, ...]
    """The names of a .pte's methods, or of a .tflite's signatures."""
    inputs: tuple[Tensor, ...]
    """The inputs of the chosen method."""
    outputs: tuple[Tensor, ...]
    """The outputs of the chosen method."""
    steps: tuple[Step, ...]
    """The operators of the chosen method, in order."""
    reason: str
    """Why a `Runner` cannot run the method, and what can. It is empty if a Runner can."""

    @property
    def runs_whole(self) -> bool:
        """Whether a `Runner` can run the method."""
        return not self.reason


def tensors(pointers: Any, count: int) -> tuple[Tensor, ...]:
    return tuple(
        Tensor(
            text(tensor.name),
            tuple(tensor.shape[: tensor.rank]),
            np.dtype(_c.TYPES[tensor.type] if 0 < tensor.type < len(_c.TYPES) else "void"),
            tensor.scale,
            tensor.zero_point,
            tuple(tensor.dim_order[: tensor.rank]),
        )
        for tensor in (pointer.contents for pointer in pointers[:count])
    )


def inspect(path: str | os.PathLike[str], method: str | None = None) -> ModelInfo:
    """Describe a model, converted or not, and say whether a `Runner` can run it."""
    model, description = Handle(_c.model_free), Handle(_c.runner_info_free)
    _c.model_open(c_string(path), None, byref(model.pointer))
    options = _c.RunnerOptions(method=c_string(method))
    reason = ""
    try:
        _c.runner_check(model, byref(options), byref(description.pointer))
    except Error as refusal:
        if not description.pointer:
            raise
        reason = str(refusal)

    file = _c.model_get_info(model).contents
    plan = ctypes.cast(description.pointer, POINTER(_c.RunnerInfo)).contents
    steps = (pointer.contents for pointer in plan.steps[: plan.step_count])
    return ModelInfo(
        _c.CONTAINERS[file.container],
        text(file.target),
        text(file.converter_version),
        tuple(text(pointer.contents.name) for pointer in file.methods[: file.method_count]),
        tensors(plan.inputs, plan.input_count),
        tensors(plan.outputs, plan.output_count),
        tuple(Step(text(step.name), _c.STEP_KINDS[step.kind], text(step.reason)) for step in steps),
        reason,
    )


def devices() -> list[str]:
    """The paths of this machine's Neutron devices. The device ``sim`` is always there too."""
    paths = Handle(_c.free)
    count = _c.device_list(byref(paths.pointer))
    return [os.fsdecode(path) for path in ctypes.cast(paths.pointer, POINTER(c_char_p))[:count]]
