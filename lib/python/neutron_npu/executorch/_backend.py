# SPDX-License-Identifier: MIT
"""Turns one partition into the payload of a delegate."""

from typing import Any

from executorch.exir.backend.backend_details import BackendDetails, PreprocessResult
from executorch.exir.backend.compile_spec_schema import CompileSpec
from torch.export import ExportedProgram

from . import _compiler
from ._program import GraphProgram, find_constants
from ._spec import check_converter, read_specs


def _preprocess(edge_program: ExportedProgram, compile_specs: list[CompileSpec]) -> Any:
    settings = read_specs(compile_specs)
    check_converter(settings)
    program = GraphProgram(edge_program.graph, find_constants(edge_program, {}))
    result = _compiler.convert(program, settings)
    # The nodes into which an operator was decomposed share its handle.
    handles = {
        step: tuple(sorted({n.meta["debug_handle"] for n in nodes if "debug_handle" in n.meta}))
        for step, nodes in result.steps.items()
    }
    return PreprocessResult(processed_bytes=result.payload, debug_handle_map=handles or None)


def _namesakes() -> list[Any]:
    return [
        other
        for other in BackendDetails.__subclasses__()
        if other.__name__ == NeutronBackend.__name__ and other is not NeutronBackend
    ]


def _is_ours(compile_specs: list[CompileSpec]) -> bool:
    return any(spec.key == _compiler.TAG_KEY for spec in compile_specs)


class NeutronBackend(BackendDetails):
    """The backend of `NeutronPartitioner`. Its name is the id that the runtime looks up."""

    @staticmethod
    def preprocess(edge_program: ExportedProgram, compile_specs: list[CompileSpec]) -> Any:
        """Compile a graph from 8-bit inputs to 8-bit outputs."""
        if _namesakes() and not _is_ours(compile_specs):
            return _namesakes()[0].preprocess(edge_program, compile_specs)
        return _preprocess(edge_program, compile_specs)


def claim_our_partitions() -> None:
    """ExecuTorch finds a backend by its class's name, which NXP's backend shares with ours.

    So whichever of the two it finds must pass on the partitions of the other.
    """
    for other in _namesakes():
        if hasattr(other.preprocess, "passes_on"):
            continue

        def preprocess(program: Any, specs: Any, theirs: Any = other.preprocess) -> Any:
            return (_preprocess if _is_ours(specs) else theirs)(program, specs)

        vars(preprocess)["passes_on"] = True
        other.preprocess = staticmethod(preprocess)
