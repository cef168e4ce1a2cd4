# SPDX-License-Identifier: MIT
"""Calls the C compiler, which holds every rule about what the NPU takes."""

import ctypes
from collections.abc import Mapping
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_int32, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass, field
from pathlib import Path

from torch.fx import Node

from .._native import c_string, checked, libcompiler, text
from ._program import GraphProgram
from ._spec import VIRT

# The compile spec that names a delegate's partition. Only our partitioner writes it.
TAG_KEY = "neutron_npu_tag"


class _Note(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("barred", c_char_p))


class _Options(ctypes.Structure):
    _fields_ = (
        ("target", c_char_p),
        ("output_format", c_char_p),
        ("converter", c_char_p),
        ("compile_flags", c_char_p),
        ("operators_not_to_delegate", c_char_p),
        ("notes", POINTER(_Note)),
        ("tag", c_uint32),
        ("host_format_conversion", c_bool),
        ("fetch_constants_to_sram", c_bool),
        ("dump_kernel_selection_code", c_bool),
        ("profile", c_bool),
        ("allow_no_op_partitions", c_bool),
        ("as_partition", c_bool),
    )


_TakeNode = CFUNCTYPE(None, c_uint32, c_int32, c_char_p)
_TakeWarning = CFUNCTYPE(None, c_char_p)
_TakeStep = CFUNCTYPE(None, c_uint32, c_uint32)
_TakeFile = CFUNCTYPE(None, c_bool, c_char_p, c_void_p, c_size_t)
_TakePayload = CFUNCTYPE(None, c_void_p, c_size_t)


class _Sink(ctypes.Structure):
    _fields_ = (
        ("node", _TakeNode),
        ("warning", _TakeWarning),
        ("step", _TakeStep),
        ("file", _TakeFile),
        ("payload", _TakePayload),
    )


_compile_graph = checked(
    libcompiler,
    "neutron_python_compile_graph",
    c_char_p,
    c_size_t,
    POINTER(_Options),
    POINTER(_Sink),
)


@dataclass
class Result:
    """What the compiler made of a graph. Both maps are empty if the graph is not quantised."""

    partitions: dict[Node, int] = field(default_factory=dict)
    reasons: dict[Node, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    steps: dict[int, list[Node]] = field(default_factory=dict)
    payload: bytes = b""


def _run(
    program: GraphProgram,
    settings: Mapping[str, str],
    options: _Options,
    barred: Mapping[Node, str],
) -> Result:
    result = Result()
    files: dict[Path, bytes] = {}
    directory = settings.get("intermediates_dir", "None")

    def take_node(instruction: int, partition: int, reason: bytes) -> None:
        if partition < 0:
            result.reasons[program.nodes[instruction]] = text(reason)
        else:
            result.partitions[program.nodes[instruction]] = partition

    def take_step(step: int, instruction: int) -> None:
        result.steps.setdefault(step, []).append(program.nodes[instruction])

    def take_file(is_intermediate: bool, name: bytes, data: int, size: int) -> None:
        if not is_intermediate or directory not in ("None", ""):
            path = Path(directory if is_intermediate else ".", text(name))
            files[path] = ctypes.string_at(data, size)

    def take_payload(data: int, size: int) -> None:
        result.payload = ctypes.string_at(data, size)

    notes = [_Note(node.name.encode(), c_string(barred.get(node))) for node in program.nodes]
    options.notes = (_Note * len(notes))(*notes)
    options.target = c_string(settings.get("target", VIRT))
    options.output_format = c_string(settings.get("output_format"))
    options.host_format_conversion = settings.get("use_neutron_for_format_conversion") == "False"
    sink = _Sink(
        _TakeNode(take_node),
        _TakeWarning(lambda message: result.warnings.append(text(message))),
        _TakeStep(take_step),
        _TakeFile(take_file),
        _TakePayload(take_payload),
    )
    try:
        _compile_graph(program.data, len(program.data), options, sink)
    finally:
        # They are most wanted when the conversion has failed.
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
    return result


def partition(
    program: GraphProgram,
    settings: Mapping[str, str],
    barred: Mapping[Node, str],
    allow_no_op_partitions: bool,
) -> Result:
    """Choose the partitions. `barred` gives the reason for each node that must not be in one."""
    options = _Options(
        operators_not_to_delegate=c_string(settings.get("operators_not_to_delegate")),
        allow_no_op_partitions=allow_no_op_partitions,
    )
    return _run(program, settings, options, barred)


def convert(program: GraphProgram, settings: Mapping[str, str]) -> Result:
    """Make the payload of one partition."""
    options = _Options(
        converter=c_string(settings.get("converter")),
        compile_flags=c_string(settings.get("compile_flags")),
        tag=int(settings.get(TAG_KEY, 0)),
        fetch_constants_to_sram=settings.get("fetch_constants_to_sram") == "True",
        dump_kernel_selection_code=settings.get("dump_kernel_selection_code") == "True",
        profile=settings.get("use_profiling") == "True",
        as_partition=True,
    )
    return _run(program, settings, options, {})
