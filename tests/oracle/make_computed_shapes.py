# SPDX-License-Identifier: MIT
"""Write a model that stores no shapes but its inputs', and what LiteRT makes of it, as JSON.

It has every operator whose options or shape rule the importer has to get right, and two signatures.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from assembly import empty_model, operator, pack, table, with_options
from flatbuffers import flexbuffers

RANDOM = np.random.default_rng(1)


class Subgraph:
    def __init__(self, model, key):
        self.model, self.key = model, key
        self.graph = table("SubGraph", name=key, tensors=[], operators=[], inputs=[], outputs=[])
        model.subgraphs.append(self.graph)

    def tensor(self, dtype, shape, scale=0.125, zero=0, **fields):
        if dtype in ("int4", "int8", "uint8"):
            fields["quantization"] = table(
                "QuantizationParameters", scale=[scale], zeroPoint=[zero]
            )
        kind, name = getattr(schema.TensorType, dtype.upper()), f"t{len(self.graph.tensors)}"
        self.graph.tensors.append(table("Tensor", name=name, shape=shape, type=kind, **fields))
        return len(self.graph.tensors) - 1

    def input(self, dtype, shape, scale=0.125, zero=0):
        signature = [-1, *shape[1:]]
        self.graph.inputs.append(self.tensor(dtype, shape, scale, zero, shapeSignature=signature))
        return self.graph.inputs[-1]

    def constant(self, values, dtype="int32", shape=None, **fields):
        array = np.array(values, "uint8" if dtype == "int4" else dtype)
        self.model.buffers.append(table("Buffer", data=list(array.tobytes())))
        buffer = len(self.model.buffers) - 1
        return self.tensor(dtype, shape or list(array.shape), buffer=buffer, **fields)

    def apply(self, name, inputs, kind=None, dtypes=("int8",), like=None, **options):
        """An input that is a list becomes an int32 constant. Returns the first output."""
        inputs = [self.constant(i) if isinstance(i, list) else i for i in inputs]
        outputs = [self.tensor(dtype, [], **(like or {})) for dtype in dtypes]
        entry = operator(self.model, name, inputs, outputs)
        self.graph.operators.append(with_options(entry, kind, **options) if kind else entry)
        return outputs[0]

    def finish(self):
        """Whatever nothing reads is an output."""
        read = {i for entry in self.graph.operators for i in entry.inputs}
        written = [i for entry in self.graph.operators for i in entry.outputs]
        self.graph.outputs = [i for i in written if i not in read]
        inputs, outputs = (
            [table("TensorMap", name=f"t{i}", tensorIndex=i) for i in indices]
            for indices in (self.graph.inputs, self.graph.outputs)
        )
        index = len(self.model.signatureDefs)
        self.model.signatureDefs.append(
            table(
                "SignatureDef",
                signatureKey=self.key,
                subgraphIndex=index,
                inputs=inputs,
                outputs=outputs,
            )
        )


def add_shape_arithmetic(g, x):
    integers = ["int32"]
    shape = g.apply("SHAPE", [x], "ShapeOptions", integers, outType=schema.TensorType.INT32)
    batch = g.apply(
        "STRIDED_SLICE", [shape, [0], [1], [1]], "StridedSliceOptions", integers, shrinkAxisMask=1
    )
    rank = g.apply("RANK", [x], dtypes=integers)
    new = g.apply("PACK", [batch, rank, g.constant(-1)], "PackOptions", integers, valuesCount=3)
    matrices = g.apply("RESHAPE", [x, new])
    steps = g.apply("RANGE", [g.constant(3), g.constant(-1), g.constant(-2)], dtypes=integers)
    g.apply("GATHER", [matrices, steps], "GatherOptions", axis=-2)
    g.apply("ADD", [matrices, g.apply("FILL", [new_shape(g, batch), g.constant(5, "int8")])])
    wide = {"scale": 8.0}
    g.apply("BATCH_MATMUL", [matrices, matrices], "BatchMatMulOptions", like=wide, adjY=True)
    g.apply("BATCH_MATMUL", [matrices, matrices], "BatchMatMulOptions", like=wide, adjX=True)


def new_shape(g, batch):
    return g.apply("PACK", [batch, g.constant(1)], "PackOptions", ["int32"], valuesCount=2)


def add_movement(g, x):
    masks = {"ellipsisMask": 2, "newAxisMask": 1, "shrinkAxisMask": 8, "beginMask": 4}
    bounds = [[0, 0, 0, -1], [0, 0, 0, 0], [1, 1, -1, 1]]
    g.apply("STRIDED_SLICE", [x, *bounds], "StridedSliceOptions", **masks)
    g.apply("RESHAPE", [x], "ReshapeOptions", newShape=[3, -1])
    g.apply("SQUEEZE", [g.apply("EXPAND_DIMS", [x, [-1]])], "SqueezeOptions", squeezeDims=[0])
    g.apply("DEPTH_TO_SPACE", [x], "DepthToSpaceOptions", blockSize=2)
    g.apply("SPACE_TO_DEPTH", [x], "SpaceToDepthOptions", blockSize=2)
    for mode in (0, 1):
        g.apply("MIRROR_PAD", [x, [[0, 0], [1, 0], [0, 2], [0, 0]]], "MirrorPadOptions", mode=mode)
    g.apply("PACK", [x, x], "PackOptions", valuesCount=2, axis=-2)
    g.apply("UNPACK", [x], "UnpackOptions", ["int8"] * 2, num=2, axis=1)
    g.apply("SPLIT_V", [x, [1, -1, 0], [2]], "SplitVOptions", ["int8"] * 3, numSplits=3)
    blocks = g.apply("SPACE_TO_BATCH_ND", [x, [3, 2], [[1, 0], [0, 2]]])
    g.apply("BATCH_TO_SPACE_ND", [blocks, [3, 2], [[0, 1], [1, 0]]])
    g.apply("REVERSE_V2", [x, [2]])
    g.apply("TILE", [x, [2, 1, 1, 3]])
    g.apply("GATHER_ND", [x, [[0, 1], [0, 0], [0, 1]]])
    g.apply("GATHER", [x, [[5, 0]]], "GatherOptions", axis=2, batchDims=1)


def add_arithmetic(g, x):
    g.apply("REDUCE_MAX", [x, [1, -1]], "ReducerOptions", keepDims=True)
    g.apply("REDUCE_MIN", [x, [2]], "ReducerOptions")
    g.apply("ARG_MAX", [x, [-2]], "ArgMaxOptions", ["int64"], outputType=schema.TensorType.INT64)
    g.apply("TOPK_V2", [x, g.constant(2)], dtypes=["int8", "int32"])
    g.apply("GELU", [x], "GeluOptions", approximate=True)
    g.apply("SELECT_V2", [g.apply("LESS", [x, g.constant([0], "int8")], dtypes=["bool"]), x, x])

    floats = ["float32"]
    halves = g.constant([0.5, -2, 3, 0.25], "float16")
    real = [g.apply("DEQUANTIZE", [i], dtypes=floats) for i in (x, halves)]
    product = g.apply("MUL", real, "MulOptions", floats, fusedActivationFunction=3)
    g.apply("CUMSUM", [product, g.constant(2)], "CumsumOptions", floats, exclusive=True)
    g.apply("CUMSUM", [product, g.constant(-1)], "CumsumOptions", floats, reverse=True)


def add_operators(model):
    g = Subgraph(model, "operators")
    image = g.input("int8", [1, 5, 6, 3])
    packed = g.constant(RANDOM.integers(0, 256, 24), "int4", [4, 2, 2, 3], scale=0.03)
    bias = g.constant([7, -9, 100, 0])
    g.graph.tensors[bias].quantization = table(
        "QuantizationParameters", scale=[0.125 * 0.03], zeroPoint=[0]
    )
    x = g.apply("CONV_2D", [image, packed, bias], "Conv2DOptions", strideH=3, strideW=1)
    add_shape_arithmetic(g, x)
    add_movement(g, x)
    add_arithmetic(g, x)
    g.finish()


def add_detector(model):
    g = Subgraph(model, "detector")
    encoding = {"scale": 1 / 256}
    boxes = g.input("uint8", [1, 12, 4], zero=128)
    scores = g.apply(
        "LOGISTIC", [g.input("uint8", [1, 12, 3], 0.02, 128)], None, ["uint8"], encoding
    )
    anchors = g.constant(RANDOM.integers(30, 220, (12, 4)), "uint8", **encoding)
    g.apply("CUSTOM", [boxes, scores, anchors], dtypes=["float32"] * 4)
    model.operatorCodes[-1].customCode = "TFLite_Detection_PostProcess"
    options = {
        "max_detections": 3,
        "max_classes_per_detection": 1,
        "detections_per_class": 2,
        "use_regular_nms": True,
        "nms_score_threshold": 0.25,
        "nms_iou_threshold": 0.5,
        "num_classes": 2,
        "y_scale": 100.0,
        "x_scale": 90.0,
        "h_scale": 50.0,
        "w_scale": 40.0,
    }
    g.graph.operators[-1].customOptions = list(flexbuffers.Dumps(options))
    g.finish()


def record(content, graph):
    interpreter = Interpreter(
        model_content=content, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    runner = interpreter.get_signature_runner(graph.name)
    details = runner.get_input_details()
    inputs = {
        name: RANDOM.integers(0, 256, details[name]["shape"]).astype(details[name]["dtype"])
        for name in (f"t{i}" for i in graph.inputs)
    }
    results = runner(**inputs)
    outputs = [results[f"t{i}"] for i in graph.outputs]
    return {
        "inputs": [array.tobytes().hex().upper() for array in inputs.values()],
        "shapes": [array.shape for array in outputs],
        "outputs": [array.tobytes().hex().upper() for array in outputs],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output

    model = empty_model()
    model.subgraphs, model.signatureDefs = [], []
    add_operators(model)
    add_detector(model)
    content = pack(model)
    output.write_bytes(content)
    results = {graph.name: record(content, graph) for graph in model.subgraphs}
    output.with_suffix(".json").write_text(json.dumps(results) + "\n")


if __name__ == "__main__":
    main()
