# SPDX-License-Identifier: MIT
"""Importing this module lets scripts for ``executorch.backends.nxp`` run without NXP's SDK.

It gives this process a module ``eiq_neutron_sdk`` that compiles for ``virt``, whichever target a
script names, and the programs say so. If NXP's SDK is installed, it is left to do its work.
"""

import importlib.machinery
import importlib.util
import os
import sys
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType, SimpleNamespace

from .._compile import compile as compile_file
from .._native import Error
from ._spec import VIRT

SDK = "eiq_neutron_sdk"
# ExecuTorch's backend accepts no other target of NXP's.
TARGETS = (VIRT, "imxrt700")
KERNEL_SELECTION = "_kernel_selection.c"
KERNEL_HEADING = f"/* The kernels that the model needs of the {VIRT} target. */\n"


def _get_target(name: str) -> SimpleNamespace:
    """An i.MX RT700, so that the partitions are those that the script would get, but named virt."""
    if name != VIRT:
        warnings.warn(
            f"NXP's SDK is not installed, so the program is compiled for {VIRT} instead of {name}; "
            "only the virtual NPU runs it",
            stacklevel=1,
        )
    return SimpleNamespace(
        name=VIRT, subsystem=False, hwVersion=2, numUnits=1, numPipes=4, numMacs=8
    )


def _write_kernels(path: str | os.PathLike[str], lines: Iterable[str]) -> None:
    Path(path).write_text(KERNEL_HEADING + "".join(sorted(set(lines) - {KERNEL_HEADING})))


def _merge_kernel_selection_files(paths: Iterable[str], output: str) -> None:
    _write_kernels(output, [n for p in paths for n in Path(p).read_text().splitlines(True)])


def _compile_model(model: list[int], context: SimpleNamespace) -> bytes:
    options = context.compilationOpts
    with tempfile.TemporaryDirectory() as directory:
        source, output = Path(directory, "partition.tflite"), Path(directory, "converted.tflite")
        source.write_bytes(bytes(model))
        try:
            report = compile_file(source, output, profile=options.useProfiling)
            for left in report.host_operators:
                raise Error(0, f"{left.operator} ({left.name}) cannot go to the NPU: {left.reason}")
        except Error as cause:
            # ExecuTorch calls this in a child process, and discards what that prints or raises.
            os.write(_standard_error, f"neutron_npu: {cause}\n".encode())
            raise
        if options.dumpKernelSelectionCode:
            kinds = (operator.operator for operator in report.operators)
            _write_kernels(KERNEL_SELECTION, (f"#define NEUTRON_KERNEL_{k} 1\n" for k in kinds))
        return output.read_bytes()


def _make_sdk() -> ModuleType:
    sdk = ModuleType(SDK, "A stand-in from neutron_npu, which compiles for virt only.")
    sdk.__spec__ = importlib.machinery.ModuleSpec(SDK, None)
    vars(sdk).update(
        neutron_compiler=SimpleNamespace(
            CompilationContext=lambda: SimpleNamespace(
                compilationOpts=SimpleNamespace(useProfiling=False, dumpKernelSelectionCode=False)
            ),
            getNeutronTarget=_get_target,
            compileModel=_compile_model,
        ),
        neutron_library_utils=SimpleNamespace(
            isNeutronTarget=lambda name: name in TARGETS,
            getNeutronTargets=lambda: [SimpleNamespace(name=name) for name in TARGETS],
        ),
        merge_kernel_selection_files=_merge_kernel_selection_files,
    )
    return sdk


if SDK in sys.modules or importlib.util.find_spec(SDK):
    warnings.warn(f"{SDK} is installed, so it compiles for NXP's targets as usual", stacklevel=1)
else:
    _standard_error = os.dup(2)
    sys.modules[SDK] = _make_sdk()
