# SPDX-License-Identifier: MIT
"""A .tflite model of one operator, and what TensorFlow Lite's reference kernel makes of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

Array = Any


@dataclass
class Tensor:
    shape: Sequence[int]
    dtype: str = "int8"
    scales: Sequence[float] = ()
    zero_point: int = 0
    data: Array = None  # an input's or a constant's
    constant: bool = False
    channel_axis: int = 0
    channel_zero_points: Sequence[int] = ()

    @property
    def step(self) -> float:
        return self.scales[0] if self.scales else 1


@dataclass
class Case:
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]
    options_table: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    version: int = 1
    custom_options: bytes = b""
    # Where the reference kernel is missing or wrong: what to compare with instead.
    optimised: bool = False
    expected: Sequence[Array] = ()

    def fed_inputs(self) -> list[Tensor]:
        return [tensor for tensor in self.inputs if tensor and not tensor.constant]


def add_tensor(model: Any, tensor: Tensor | None) -> int:
    if tensor is None:
        return -1
    entry = schema.TensorT()
    entry.shape = list(tensor.shape)
    entry.type = getattr(schema.TensorType, tensor.dtype.upper())
    if tensor.scales:
        entry.quantization = schema.QuantizationParametersT()
        entry.quantization.scale = list(tensor.scales)
        entry.quantization.zeroPoint = list(tensor.channel_zero_points) or [
            tensor.zero_point
        ] * len(tensor.scales)
        entry.quantization.quantizedDimension = tensor.channel_axis
    if tensor.constant:
        entry.buffer = len(model.buffers)
        model.buffers.append(schema.BufferT())
        data = np.frombuffer(tensor.data.tobytes(), np.uint8)
        if tensor.dtype == "int4":
            nibbles = np.append(data & 15, np.uint8([0] * (data.size % 2)))
            data = nibbles[::2] | nibbles[1::2] << 4
        model.buffers[-1].data = data
    model.subgraphs[0].tensors.append(entry)
    return len(model.subgraphs[0].tensors) - 1


def serialize(name: str, case: Case) -> bytes:
    code, operator, graph = schema.OperatorCodeT(), schema.OperatorT(), schema.SubGraphT()
    code.builtinCode = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
    code.version = case.version
    if code.builtinCode == schema.BuiltinOperator.CUSTOM:
        code.customCode, operator.customOptions = name, list(case.custom_options)
    code.deprecatedBuiltinCode = min(code.builtinCode, 127)
    graph.tensors, graph.operators = [], [operator]
    model = schema.ModelT()
    model.version, model.operatorCodes, model.subgraphs = 3, [code], [graph]
    model.buffers = [schema.BufferT()]

    operator.inputs = [add_tensor(model, tensor) for tensor in case.inputs]
    operator.outputs = [add_tensor(model, tensor) for tensor in case.outputs]
    if case.options_table:
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, case.options_table)
        operator.builtinOptions = getattr(schema, case.options_table + "T")()
        for key, value in case.options.items():
            assert hasattr(operator.builtinOptions, key), key
            setattr(operator.builtinOptions, key, value)
    graph.inputs = [i for i in operator.inputs if i >= 0 and not graph.tensors[i].buffer]
    graph.outputs = operator.outputs

    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def reference_outputs(content: bytes, case: Case) -> list[bytes]:
    if case.expected:
        return [array.tobytes() for array in case.expected]
    kernels = (
        OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        if case.optimised
        else OpResolverType.BUILTIN_REF
    )
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    for detail, tensor in zip(interpreter.get_input_details(), case.fed_inputs(), strict=True):
        interpreter.set_tensor(detail["index"], tensor.data)
    interpreter.invoke()
    results = [interpreter.get_tensor(d["index"]) for d in interpreter.get_output_details()]
    for result, tensor in zip(results, case.outputs, strict=True):
        assert list(result.shape) == list(tensor.shape), (result.shape, case)
    return [result.tobytes() for result in results]
