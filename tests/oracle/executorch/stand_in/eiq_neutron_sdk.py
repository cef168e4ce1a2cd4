# SPDX-License-Identifier: MIT
"""As much of NXP's SDK as ExecuTorch's Neutron backend imports, backed by neutronctl."""

import subprocess
import tempfile
from pathlib import Path
from types import SimpleNamespace


def describe_target(name: str) -> SimpleNamespace:
    """ExecuTorch accepts only microcontrollers, so every target looks like an i.MX RT700."""
    return SimpleNamespace(
        name=name, subsystem=False, numUnits=1, numPipes=4, numMacs=8, hwVersion=2
    )


def compile_model(model: list[int], context: SimpleNamespace) -> bytes:
    with tempfile.TemporaryDirectory() as directory:
        plain, converted = Path(directory, "plain.tflite"), Path(directory, "converted.tflite")
        plain.write_bytes(bytes(model))
        command = ["neutronctl", "compile", str(plain), "-o", str(converted)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return converted.read_bytes()


neutron_compiler = SimpleNamespace(
    CompilationContext=lambda: SimpleNamespace(compilationOpts=SimpleNamespace()),
    getNeutronTarget=describe_target,
    compileModel=compile_model,
)
neutron_library_utils = SimpleNamespace(isNeutronTarget=lambda name: name in ("imxrt700", "virt"))
