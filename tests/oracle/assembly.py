# SPDX-License-Identifier: MIT
"""Putting together .tflite models of several operators."""

from collections.abc import Sequence
from typing import Any

import flatbuffers
from ai_edge_litert import schema_py_generated as schema


def table(kind: str, /, **fields: Any) -> Any:
    result = getattr(schema, kind + "T")()
    for key, value in fields.items():
        assert hasattr(result, key), key
        setattr(result, key, value)
    return result


def empty_model() -> Any:
    graph = table("SubGraph", tensors=[], operators=[], inputs=[], outputs=[])
    return table("Model", version=3, operatorCodes=[], subgraphs=[graph], buffers=[table("Buffer")])


def operator(model: Any, name: str, inputs: Sequence[int], outputs: Sequence[int]) -> Any:
    """An operator with a code of its own, for the caller to put in a subgraph."""
    code = getattr(schema.BuiltinOperator, name)
    model.operatorCodes.append(
        table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127))
    )
    return table(
        "Operator", opcodeIndex=len(model.operatorCodes) - 1, inputs=inputs, outputs=outputs
    )


def with_options(entry: Any, kind: str, /, **fields: Any) -> Any:
    entry.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
    entry.builtinOptions = table(kind, **fields)
    return entry


def pack(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())
