# SPDX-License-Identifier: MIT
"""The heads of two more detectors, with made-up scales, as an exporter lays them out.

They show whether the speed depends on the graphs that it was tuned on.
"""

from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

UNIT = (1 / 256, -128)
GRIDS = (80, 40, 20)

Quantization = tuple[float, int]


class Builder:
    def __init__(self) -> None:
        self.model, self.graph = schema.ModelT(), schema.SubGraphT()
        self.model.version, self.model.subgraphs = 3, [self.graph]
        self.model.buffers, self.model.operatorCodes = [schema.BufferT()], []
        self.graph.tensors, self.graph.operators, self.graph.inputs = [], [], []
        self.random = np.random.default_rng(1)

    def tensor(self, shape: Sequence[int], q: Quantization | None, data: Any = None) -> int:
        tensor = schema.TensorT()
        tensor.shape = list(shape)
        tensor.type = schema.TensorType.INT8 if q else schema.TensorType.FLOAT32
        if q:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale, tensor.quantization.zeroPoint = [q[0]], [q[1]]
        if data is not None:
            tensor.type = getattr(schema.TensorType, data.dtype.name.upper())
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT())
            self.model.buffers[-1].data = np.frombuffer(data.tobytes(), np.uint8)
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def input(self, shape: Sequence[int], q: Quantization) -> int:
        self.graph.inputs.append(self.tensor(shape, q))
        return int(self.graph.inputs[-1])

    def integers(self, values: Sequence[int]) -> int:
        return self.tensor([len(values)], None, np.array(values, np.int32))

    def constant(self, shape: Sequence[int], q: Quantization) -> int:
        return self.tensor(shape, q, self.random.integers(-127, 128, shape, np.int8))

    def shape(self, tensor: int) -> list[int]:
        return list(self.graph.tensors[tensor].shape)

    def quantization(self, tensor: int) -> Quantization:
        q = self.graph.tensors[tensor].quantization
        return q.scale[0], q.zeroPoint[0]

    def add(
        self, name: str, inputs: list[int], output: int, table: str = "", **options: Any
    ) -> int:
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, name)
        operator.opcodeIndex = len(self.model.operatorCodes)
        operator.inputs, operator.outputs = inputs, [output]
        if table:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
            operator.builtinOptions = getattr(schema, table + "T")()
            vars(operator.builtinOptions).update(options)
        self.model.operatorCodes.append(code)
        self.graph.operators.append(operator)
        return output

    def map(self, name: str, x: int, q: Quantization | None) -> int:
        return self.add(name, [x], self.tensor(self.shape(x), q))

    def combine(self, name: str, a: int, b: int, q: Quantization) -> int:
        return self.add(name, [a, b], self.tensor(self.shape(a), q), name.title() + "Options")

    def move(self, name: str, x: int, arguments: list[list[int]], shape: Sequence[int]) -> int:
        inputs = [x, *map(self.integers, arguments)]
        return self.add(name, inputs, self.tensor(shape, self.quantization(x)))

    def reshape(self, x: int, *shape: int) -> int:
        return self.move("RESHAPE", x, [list(shape)], shape)

    def transpose(self, x: int, *order: int) -> int:
        return self.move("TRANSPOSE", x, [list(order)], [self.shape(x)[axis] for axis in order])

    def slice(self, x: int, axis: int, first: int, size: int) -> int:
        begin, shape = [0] * len(self.shape(x)), self.shape(x)
        begin[axis], shape[axis] = first, size
        return self.move("SLICE", x, [begin, shape], shape)

    def join(self, parts: list[int], axis: int) -> int:
        shape = self.shape(parts[0])
        shape[axis] = sum(self.shape(part)[axis] for part in parts)
        output = self.tensor(shape, self.quantization(parts[0]))
        return self.add("CONCATENATION", parts, output, "ConcatenationOptions", axis=axis)

    def finish(self, *outputs: int) -> bytes:
        self.graph.outputs = list(outputs)
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())


def yolov8_segmenter() -> bytes:
    """Box distributions, classes and mask weights in one tensor, and the masks' prototypes."""
    b, logits, result = Builder(), (0.2, 40), (0.02, -20)
    anchors = sum(grid * grid for grid in GRIDS)

    def planes(channels: int, q: Quantization) -> int:
        levels = [b.transpose(b.input([1, g, g, channels], q), 0, 3, 1, 2) for g in GRIDS]
        return b.join([b.reshape(x, 1, channels, b.shape(x)[2] ** 2) for x in levels], 2)

    both, weights = planes(144, logits), planes(32, result)
    bins = b.transpose(b.reshape(b.slice(both, 1, 0, 64), 1, 4, 16, anchors), 0, 1, 3, 2)
    bins = b.add("SOFTMAX", [bins], b.tensor(b.shape(bins), UNIT), "SoftmaxOptions", beta=1.0)
    bias = b.tensor([1], (0.118 / 256, 0), np.zeros(1, np.int32))
    sides = b.add(
        "CONV_2D",
        [bins, b.constant([1, 1, 1, 16], (0.118, 0)), bias],
        b.tensor([1, 4, anchors, 1], (0.12, 0)),
        "Conv2DOptions",
        strideW=1,
        strideH=1,
    )
    sides = b.reshape(sides, 1, 4, anchors)
    centres = b.constant([1, 2, anchors], (0.31, -128))
    first = b.combine("SUB", centres, b.slice(sides, 1, 0, 2), (0.35, -110))
    last = b.combine("ADD", centres, b.slice(sides, 1, 2, 2), (0.36, -120))
    middle = b.combine("ADD", first, last, (0.7, -120))
    middle = b.combine("MUL", middle, b.constant([], (0.002, -128)), (0.35, -120))
    boxes = b.join([middle, b.combine("SUB", last, first, (0.35, -120))], 1)
    boxes = b.combine("MUL", boxes, b.constant([1, 1, anchors], (0.0002, -128)), result)
    classes = b.map("QUANTIZE", b.map("LOGISTIC", b.slice(both, 1, 64, 80), UNIT), result)

    masks = b.input([1, 160, 160, 32], (0.1, 10))
    masks = b.combine("MUL", masks, b.map("LOGISTIC", masks, UNIT), (0.03, -119))
    outputs = b.join([boxes, classes, weights], 1), b.transpose(masks, 0, 3, 1, 2)
    return b.finish(*(b.map("DEQUANTIZE", x, None) for x in outputs))


def yolov5() -> bytes:
    """Each anchor has a row of 85, of which the box's four values take arithmetic."""
    b, result, levels = Builder(), (0.005, -128), []
    for grid in GRIDS:
        cells = grid * grid
        x = b.reshape(b.input([1, grid, grid, 255], (0.1, 60)), 1, cells, 3, 85)
        x = b.transpose(x, 0, 2, 1, 3)
        place, size = (b.map("LOGISTIC", b.slice(x, 3, first, 2), UNIT) for first in (0, 2))
        place = b.combine("MUL", place, b.constant([], (0.008, -128)), (0.008, -128))
        place = b.combine("ADD", place, b.constant([1, 1, cells, 2], (0.31, -126)), (0.32, -126))
        place = b.combine("MUL", place, b.constant([2], (0.0001, -128)), result)
        size = b.combine("MUL", size, size, UNIT)
        size = b.combine("MUL", size, b.constant([1, 3, 1, 2], (0.005, -128)), result)
        scores = b.map("QUANTIZE", b.map("LOGISTIC", b.slice(x, 3, 4, 81), UNIT), result)
        levels.append(b.reshape(b.join([place, size, scores], 3), 1, 3 * cells, 85))
    return b.finish(b.join(levels, 1))
