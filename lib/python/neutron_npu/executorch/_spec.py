# SPDX-License-Identifier: MIT
"""The settings of a compilation, under the names that ExecuTorch's NXP backend gives them."""

import os
from collections.abc import Iterable
from ctypes import c_char_p
from dataclasses import dataclass

from executorch.exir.backend.compile_spec_schema import CompileSpec

from .._native import Error, c_string, checked, libcompiler

VIRT = "virt"

_check_target = checked(libcompiler, "neutron_python_check_target", c_char_p)


@dataclass
class CustomDelegationOptions:
    """Settings that change which nodes are delegated."""

    allow_no_op_partitions: bool = False
    """Delegate a partition even if it changes nothing, as a lone view does."""


class NeutronTargetSpec:
    """A target, such as ``virt`` or ``imx95``. An unknown name raises ValueError."""

    def __init__(self, target: str) -> None:
        try:
            _check_target(c_string(target) or b"")
        except Error as cause:
            raise ValueError(str(cause)) from None
        self._name = target

    def get_name(self) -> str:
        """The target's name."""
        return self._name


def generate_neutron_compile_spec(
    config: str = VIRT,
    system_config: str | None = None,
    extra_flags: str | None = None,
    intermediates_dir: str | os.PathLike[str] | None = None,
    operators_not_to_delegate: Iterable[str] | None = None,
    use_neutron_for_format_conversion: bool = True,
    fetch_constants_to_sram: bool = False,
    dump_kernel_selection_code: bool = False,
    use_profiling: bool = False,
    *,
    converter: str | os.PathLike[str] | None = None,
) -> list[CompileSpec]:
    """The compile specs for the target `config`.

    `converter` is the command that makes the microcode of NXP's targets, and `extra_flags` are
    further arguments for it. `system_config` is ignored, as it is by ExecuTorch's function. The
    other arguments have the effects of the ``neutronctl compile`` options with the same names.
    """
    if isinstance(operators_not_to_delegate, str):
        operators_not_to_delegate = [operators_not_to_delegate]
    values = {
        "output_format": "tflite",
        "compile_flags": extra_flags or "",
        "target": NeutronTargetSpec(config).get_name(),
        "intermediates_dir": intermediates_dir and os.fspath(intermediates_dir),
        "operators_not_to_delegate": ",".join(operators_not_to_delegate or ()).replace("::", "_"),
        "use_neutron_for_format_conversion": bool(use_neutron_for_format_conversion),
        "fetch_constants_to_sram": bool(fetch_constants_to_sram),
        "dump_kernel_selection_code": bool(dump_kernel_selection_code),
        "use_profiling": bool(use_profiling),
    }
    if converter:
        values["converter"] = os.fspath(converter)
    return [CompileSpec(key, os.fsencode(str(value))) for key, value in values.items()]


def read_specs(specs: Iterable[CompileSpec]) -> dict[str, str]:
    return {spec.key: os.fsdecode(bytes(spec.value)) for spec in specs}


def check_converter(settings: dict[str, str]) -> None:
    """Refuse, in Python's terms, what the compiler would refuse in those of its command line."""
    target = settings.get("target", VIRT)
    if "converter" in settings:
        if settings.get("use_profiling") == "True":
            raise ValueError(
                "a converter has its own flag for profiling; pass that in extra_flags, "
                "instead of use_profiling"
            )
    elif target != VIRT:
        raise ValueError(
            f"the instruction set of {target} is not public; name NXP's converter with "
            f'converter="neutron-converter", or use the target {VIRT}'
        )
    elif settings.get("compile_flags"):
        raise ValueError("extra_flags are for a converter; name one with converter=")
