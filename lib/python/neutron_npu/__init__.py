# SPDX-License-Identifier: MIT
"""Compile, inspect and run models on NXP's eIQ Neutron NPU."""

from . import _c
from ._compile import CompiledOperator, CompileReport, compile
from ._frame import Frame
from ._inference import Inference
from ._model import ModelInfo, Step, Tensor, devices, inspect
from ._native import Error
from ._results import Class, Detection, DetectorOptions
from ._runner import Runner

__version__: str = _c.version().decode()

__all__ = [
    "Class",
    "CompileReport",
    "CompiledOperator",
    "Detection",
    "DetectorOptions",
    "Error",
    "Frame",
    "Inference",
    "ModelInfo",
    "Runner",
    "Step",
    "Tensor",
    "compile",
    "devices",
    "inspect",
]
