# SPDX-License-Identifier: MIT
"""Converting a quantised model into one with Neutron graphs."""

import contextlib
import ctypes
import os
import secrets
from collections.abc import Sequence
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_int32, c_size_t, c_uint32, c_void_p
from dataclasses import dataclass
from pathlib import Path

from ._native import Error, c_string, checked, libcompiler, text, unsigned


class _Options(ctypes.Structure):
    _fields_ = (
        ("target", c_char_p),
        ("method", c_char_p),
        ("converter", c_char_p),
        ("compile_flags", c_char_p),
        ("operators_not_to_delegate", c_char_p),
        ("input_shapes", c_char_p),
        ("min_ops_per_graph", c_uint32),
        ("profile", c_bool),
        ("fuse_quantization", c_bool),
    )


_TakeNode = CFUNCTYPE(None, c_char_p, c_uint32, c_char_p, c_char_p, c_int32, c_char_p)
_TakeModel = CFUNCTYPE(None, c_void_p, c_size_t)


class _Sink(ctypes.Structure):
    _fields_ = (("node", _TakeNode), ("model", _TakeModel))


_compile = checked(
    libcompiler, "neutron_python_compile", c_char_p, c_size_t, POINTER(_Options), POINTER(_Sink)
)


@dataclass(frozen=True)
class CompiledOperator:
    """Where one operator of the source model went."""

    method: str
    """The method that holds the operator. It is empty in most .tflite files."""
    index: int
    """The operator's position in the source model."""
    operator: str
    """The kind of operator, such as ``CONV_2D``."""
    name: str
    """The name of the node, or of its first output."""
    graph: int | None
    """The Neutron graph that runs the operator, or None if it stays on the host."""
    reason: str
    """Why the operator stays on the host. It is empty for an operator in a graph."""


@dataclass(frozen=True)
class CompileReport:
    """What `compile` did with each operator."""

    operators: tuple[CompiledOperator, ...]
    """Every operator of the source model, in its order."""

    @property
    def graph_count(self) -> int:
        """The number of Neutron graphs."""
        return len({operator.graph for operator in self.operators} - {None})

    @property
    def host_operators(self) -> tuple[CompiledOperator, ...]:
        """The operators that stay on the host."""
        return tuple(operator for operator in self.operators if operator.graph is None)


def _replace(path: Path, content: bytes) -> None:
    """Write a file whole or not at all. A file that exists keeps its owner, group and mode."""
    path = path.resolve()
    if path.exists() and not path.is_file():
        path.write_bytes(content)
        return
    draft = path.with_name(f".neutron-{secrets.token_hex(8)}")
    try:
        with draft.open("xb") as file:
            with contextlib.suppress(FileNotFoundError):
                old = path.stat()
                with contextlib.suppress(PermissionError):
                    os.fchown(file.fileno(), -1, old.st_gid)
                    os.fchown(file.fileno(), old.st_uid, -1)
                os.fchmod(file.fileno(), old.st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as cause:
        raise OSError(cause.errno, cause.strerror, os.fspath(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def compile(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    *,
    target: str = "virt",
    profile: bool = False,
    min_ops_per_graph: int = 1,
    method: str | None = None,
    input_shapes: Sequence[Sequence[int]] = (),
    operators_not_to_delegate: Sequence[str] = (),
    fuse_quantization: bool = False,
    converter: str | None = None,
    compile_flags: str | None = None,
) -> CompileReport:
    """Convert the quantised .tflite or .pte file `source`, and write the result to `output`.

    The keyword arguments are the options of ``neutronctl compile`` with the same names. If the
    model is refused, `Error` is raised and `output` is left as it was.
    """
    source, output = Path(source), Path(output)
    if output.exists() and source.samefile(output):
        raise ValueError(f"the output would replace the source, {source}; give it another name")
    if isinstance(operators_not_to_delegate, str):
        operators_not_to_delegate = [operators_not_to_delegate]
    options = _Options(
        c_string(target),
        c_string(method),
        c_string(converter),
        c_string(compile_flags),
        c_string(",".join(operators_not_to_delegate) or None),
        c_string(",".join("x".join(map(str, shape)) for shape in input_shapes) or None),
        unsigned("min_ops_per_graph", min_ops_per_graph, 1),
        profile,
        fuse_quantization,
    )
    operators: list[CompiledOperator] = []
    converted: list[bytes] = []

    def take_node(
        in_method: bytes, index: int, kind: bytes, name: bytes, graph: int, reason: bytes
    ) -> None:
        place = graph if graph >= 0 else None
        operators.append(
            CompiledOperator(text(in_method), index, text(kind), text(name), place, text(reason))
        )

    def take_model(data: int, size: int) -> None:
        converted.append(ctypes.string_at(data, size))

    content = source.read_bytes()
    try:
        _compile(
            content, len(content), options, _Sink(_TakeNode(take_node), _TakeModel(take_model))
        )
    except Error as cause:
        raise Error(cause.errno, f"{source}: {cause}") from None
    _replace(output, converted[0])
    return CompileReport(tuple(operators))
