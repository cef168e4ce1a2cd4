# SPDX-License-Identifier: MIT
"""Write files/quadrants.tflite, a detector with YOLOv8's head whose answers can be worked out.

Each quarter of its 16x16 input is a box. The classes are red, green and blue, and each scores twice
its channel's mean there less the other two means. A fourth class never scores.

Run this in the environment of
tests/oracle/requirements.txt, with PYTHONPATH=tests/oracle.
"""

from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from model import Tensor, add_tensor

VALUES, ANCHORS, STEP = 8, 6, 1 / 256

weights = np.zeros((VALUES, ANCHORS, 4, 3), np.int8)
bias = np.zeros((VALUES, ANCHORS), np.int32)
for quarter in range(4):
    bias[:4, quarter] = (64 + 128 * (quarter % 2), 64 + 128 * (quarter // 2), 128, 128)
    weights[4:7, quarter, quarter] = 3 * np.eye(3) - 1

model, graph = schema.ModelT(), schema.SubGraphT()
model.version, model.subgraphs, model.buffers = 3, [graph], [schema.BufferT()]
model.operatorCodes, graph.tensors, graph.operators = [], [], []


def values(*shape):
    return add_tensor(model, Tensor(shape, scales=[STEP], zero_point=-128))


def constant(data, *scales):
    return add_tensor(model, Tensor(data.shape, data.dtype.name, scales, data=data, constant=True))


def apply(name, inputs, output, table, **options):
    code, operator = schema.OperatorCodeT(), schema.OperatorT()
    code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, name)
    operator.opcodeIndex = len(model.operatorCodes)
    operator.inputs, operator.outputs = inputs, [output]
    operator.builtinOptionsType = getattr(schema.BuiltinOptions, table)
    operator.builtinOptions = getattr(schema, table + "T")()
    vars(operator.builtinOptions).update(options)
    model.operatorCodes.append(code)
    graph.operators.append(operator)
    return output


graph.inputs = [values(1, 16, 16, 3)]
window = dict.fromkeys(("strideW", "strideH", "filterWidth", "filterHeight"), 8)
means = apply("AVERAGE_POOL_2D", graph.inputs, values(1, 2, 2, 3), "Pool2DOptions", **window)
operands = [means, constant(weights.reshape(-1, 12), 1.0), constant(bias.ravel(), STEP)]
flat = apply("FULLY_CONNECTED", operands, values(1, VALUES * ANCHORS), "FullyConnectedOptions")
shape = [1, VALUES, ANCHORS]
graph.outputs = [apply("RESHAPE", [flat], values(*shape), "ReshapeOptions", newShape=shape)]

builder = flatbuffers.Builder()
builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
(Path(__file__).parent / "files/quadrants.tflite").write_bytes(builder.Output())
