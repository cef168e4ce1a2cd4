# SPDX-License-Identifier: MIT
"""Compile, inspect and run models on NXP's eIQ Neutron NPU."""

from ._compile import CompiledOperator, CompileReport, compile
from ._native import Error

__all__ = ["CompileReport", "CompiledOperator", "Error", "compile"]
