# SPDX-License-Identifier: MIT
"""Random cases for further operators that compute. None stands for a draw that is invalid."""

import math
from dataclasses import replace

import numpy as np
from draw import Draw, float32, indices, like
from flatbuffers import flexbuffers
from model import Case, Tensor, reference_outputs, serialize
from operators import broadcast_pair, reduction, rescaling


def matmul(draw: Draw) -> Case:
    batches = [draw.randint(1, 3) for _ in range(draw.randint(0, 3))]
    rows, terms, columns = draw.size(), draw.size(), draw.size()
    options = {"adjX": draw.chance(0.3), "adjY": draw.chance(0.5)}
    outer = [[draw.choice([1, size, size]) for size in batches] for _ in "ab"]
    outer[1] = outer[1][draw.choice([0, 0, len(batches)]) :]
    a = draw.tensor([*outer[0], *([terms, rows] if options["adjX"] else [rows, terms])])
    b = draw.tensor([*outer[1], *([columns, terms] if options["adjY"] else [terms, columns])])
    b.constant = draw.chance(0.3)
    shape = [*np.broadcast_shapes(*outer), rows, columns]
    y = draw.output(shape, a.step * b.step, 128 * math.sqrt(terms))
    if draw.quantized and draw.chance(0.15):
        y = Tensor(shape, "int32", [float32(a.step * b.step)])
    case = Case([a, b], [y], "BatchMatMulOptions", options)
    if not options["adjX"]:
        return case
    # The reference kernel mixes up the batches of a transposed first matrix if the second is
    # broadcast, so it is given a second one that is spread out already.
    spread = np.broadcast_to(b.data, [*shape[:-2], *b.shape[-2:]]).copy()
    plain = replace(case, inputs=[a, replace(b, shape=spread.shape, data=spread)])
    (result,) = reference_outputs(serialize("BATCH_MATMUL", plain), plain)
    return replace(case, expected=[np.frombuffer(result, np.uint8)])


def total(draw: Draw) -> Case:
    """In this release the reference kernel of an 8-bit SUM gives values unrelated to the sum.

    Later ones requantise the exact sum. So NumPy adds, and the reference QUANTIZE does the rest.
    """
    case = reduction(draw)
    (x, axes), y = case.inputs, case.outputs[0]
    assert x and axes
    if not draw.quantized:
        return case
    if draw.chance(0.8):
        y = draw.output(y.shape, x.step, math.prod(x.shape) / math.prod(y.shape))
    offset = 128 * (draw.dtype == "uint8")
    sums = (
        (x.data.astype(int) - x.zero_point)
        .sum(tuple({*axes.data % len(x.shape)}))
        .astype(np.int32)
        .reshape(-1)
    )
    rescaling_case = Case(
        [Tensor(sums.shape, "int32", x.scales, 0, sums)],
        [Tensor(sums.shape, "int8", y.scales, y.zero_point - offset)],
    )
    (signed,) = reference_outputs(serialize("QUANTIZE", rescaling_case), rescaling_case)
    return replace(case, outputs=[y], expected=[np.frombuffer(signed, np.uint8) ^ offset])


def product(draw: Draw) -> Case | None:
    case = reduction(draw)
    x, y = case.inputs[0], case.outputs[0]
    assert x
    count = math.prod(x.shape) // math.prod(y.shape)
    if draw.quantized:
        case.outputs = [draw.output(y.shape, x.step**count, 90.0 ** min(count - 1, 4))]
    elif draw.dtype != "float32":
        x.data = x.data % 61 - 30
    return case if count <= 5 else None


def arg_extreme(draw: Draw, table: str) -> Case:
    x, wide = draw.tensor(draw.shape()), draw.chance(0.5)
    axis = draw.randrange(len(x.shape))
    y = Tensor([*x.shape[:axis], *x.shape[axis + 1 :]], "int64" if wide else "int32")
    inputs = [x, draw.parameter([draw.axis(axis, len(x.shape))])]
    return Case(inputs, [y], table, {"outputType": 4 if wide else 2})


def top(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    shape = [*x.shape[:-1], draw.randint(1, x.shape[-1])]
    k = np.array(shape[-1], draw.choice(["int32", "int32", "int16"]))
    places = Tensor(shape, draw.choice(["int32", "int32", "int16"]))
    return Case([x, Tensor([], k.dtype.name, data=k, constant=True)], [like(x, shape), places])


def cumsum(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    axis = indices(draw.axis(draw.randrange(len(x.shape)), len(x.shape)))
    options = {"exclusive": draw.chance(0.5), "reverse": draw.chance(0.5)}
    return Case([x, axis], [like(x, x.shape)], "CumsumOptions", options)


def add_n(draw: Draw) -> Case:
    shape = draw.shape()
    return Case(
        [draw.tensor(shape) for _ in range(draw.randint(2, 5))], [Tensor(shape, draw.dtype)]
    )


def log_softmax(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    x.scales = [draw.log_uniform(0.002, 1.5)] * draw.quantized
    return Case([x], [draw.fixed(x.shape, 1 / 16, 127)])


def l2_normalization(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    if draw.quantized and draw.chance(0.3):
        x.data = (x.data % 5 + np.array(x.zero_point // 2 * 2, int) - 2).astype(draw.dtype)
    return Case([x], [draw.fixed(x.shape, 1 / 128, 0)], "L2NormOptions")


def squared_difference(draw: Draw) -> Case:
    a, b, shape = broadcast_pair(draw, 4)
    if draw.dtype == "int32":
        a.data, b.data = a.data // 2, b.data // 2
    return Case([a, b], [draw.output(shape, max(a.step, b.step) ** 2, 200)])


def division(draw: Draw, table: str = "") -> Case:
    a, b, shape = broadcast_pair(draw, 4)
    for zero in {0, b.zero_point} if draw.dtype != "float32" else {0}:
        b.data = np.where(b.data == zero, 7 if b.zero_point != 7 else 9, b.data).astype(draw.dtype)
    if draw.quantized:
        # For a dividend near 0 the reference kernel shifts by over 31 bits, which is undefined.
        near = np.abs(a.data.astype(int) - a.zero_point) < 8
        a.data = np.where(near, a.zero_point ^ 128, a.data).astype(draw.dtype)
    y = draw.output(shape, a.step / b.step, 0.03)
    return Case([a, b], [y], table, draw.activation() if table else {})


def power(draw: Draw) -> Case:
    a, b, shape = broadcast_pair(draw, 4)
    if draw.dtype == "int32":
        a.data, b.data = np.asarray(a.data % 21 - 10), np.asarray(b.data % 7)
    else:
        a.data = np.asarray(np.abs(a.data) + np.float32(0.25))
    return Case([a, b], [Tensor(shape, draw.dtype)])


def comparison(draw: Draw) -> Case:
    a, b, shape = broadcast_pair(draw, 4)
    if draw.quantized and draw.chance(0.6):
        a.data, b.data = np.asarray(a.data // 32), np.asarray(b.data // 32)
        b.scales, b.zero_point = [float32(a.step * draw.choice([1, 1, 1.01]))], a.zero_point
    return Case([a, b], [Tensor(shape, "bool")])


def select(draw: Draw, broadcasts: bool) -> Case:
    a, b, shape = broadcast_pair(draw, 5)
    mask_shape = [draw.choice([1, size, size]) for size in shape]
    if not broadcasts:
        a, b = draw.tensor(shape), draw.tensor(shape)
        mask_shape = draw.choice([shape, shape[:1], []])
    b.scales, b.zero_point = a.scales, a.zero_point
    return Case([draw.tensor(mask_shape, "bool"), a, b], [like(a, shape)])


def gelu(draw: Draw) -> Case:
    options = {"approximate": draw.chance(0.5)}
    return replace(rescaling(draw), options_table="GeluOptions", options=options)


def exponential(draw: Draw) -> Case:
    """The reference kernel's table is undefined where a result passes 2^31 steps."""
    x = draw.tensor(draw.shape())
    x.scales = [draw.log_uniform(0.004, 0.05)] * draw.quantized
    return Case([x], [draw.output(x.shape, math.exp(x.step * 100), 1 / 128)])


def of_positive(draw: Draw, strictly: bool = True) -> Case:
    x = draw.tensor(draw.shape())
    if not draw.quantized:
        x.data = np.abs(x.data) + np.float32(0.01)
    elif strictly:
        x.zero_point = min(x.zero_point, 100)
        x.data = (x.data.astype(int) % (128 - x.zero_point) + x.zero_point).astype(np.int8)
    return Case([x], [draw.output(x.shape, x.step**-0.5 if strictly else 8, 1 / 256)])


def cast(draw: Draw) -> Case:
    x = replace(draw.tensor(draw.shape()), scales=[])
    dtype = draw.choice(["float32", "int32", "int64", "int16", "uint8", "int8", "bool"])
    if draw.dtype.startswith("float") and dtype == "uint8":
        x.data = np.abs(x.data)
    return Case([x], [Tensor(x.shape, dtype)])


def table(draw: Draw) -> Case:
    """LiteRT has no such operator, so NumPy looks the values up."""
    x, entries = draw.tensor(draw.shape()), replace(draw.tensor([256]), constant=True)
    return Case([x, entries], [like(entries, x.shape)], expected=[entries.data[x.data.view("u1")]])


def detection(draw: Draw) -> Case:
    """The reference leaves unused outputs unwritten, so every case fills all of them."""
    count, classes, regular = draw.randint(20, 60), draw.randint(1, 5), draw.chance(0.5)
    kept = draw.randint(1, 12 if regular else 3)
    labels = 1 if regular or draw.quantized else draw.randint(1, classes)
    boxes = draw.tensor([1, count, draw.choice([4, 4, 6])])
    scores = draw.tensor([1, count, classes + draw.randint(0, 1)])
    anchors = replace(draw.tensor([count, 4]), constant=True)
    if draw.quantized:
        boxes.scales, anchors.scales, anchors.zero_point = [0.03], [1 / 256], 0
        scores.scales, scores.zero_point, middle = [1 / 256], 0, 0.5
        scores.data = scores.data // 8 * 8
    else:
        anchors.data, middle = np.abs(anchors.data) / np.abs(anchors.data).max(), 0
        size = math.prod(scores.shape)
        scores.data = (np.float32(draw.sample(range(size), size)) / size - 0.5).reshape(
            scores.shape
        )
    options = {
        "max_detections": kept,
        "max_classes_per_detection": labels,
        "detections_per_class": draw.randint(1, 8),
        "use_regular_nms": regular,
        "nms_score_threshold": middle + draw.choice([-1, 0.25, 0.45] if regular else [-1.0]),
        "nms_iou_threshold": draw.uniform(0.05 if regular else 0.2, 0.7),
        "num_classes": classes,
    } | {f"{side}_scale": draw.uniform(4, 12) for side in "yxhw"}
    slots = kept * labels
    outputs = [Tensor(s, "float32") for s in ([1, slots, 4], [1, slots], [1, slots], [1])]
    return Case([boxes, scores, anchors], outputs, custom_options=bytes(flexbuffers.Dumps(options)))
