# SPDX-License-Identifier: MIT
"""A random case for each operator. None stands for a draw that is invalid or too large."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from draw import Draw, float32, indices, like
from model import Case, Tensor

SAME, VALID = 0, 1


def weighted(
    draw: Draw, x: Tensor, filter_shape: Sequence[int], axis: int, output_shape: Sequence[int]
) -> tuple[Tensor, Tensor, Tensor]:
    """A filter with its channels along `axis`, a bias, and an output that seldom saturates."""
    channels = filter_shape[axis]
    base = draw.log_uniform(0.001, 0.02)
    scales = [base]
    if draw.chance(0.6):
        scales = [float32(base * draw.choice([1, draw.uniform(0.3, 2)])) for _ in range(channels)]
    # With small weights the multiplier is large, and its rounding shows in the result.
    shift = draw.choice([0, 0, 6])
    weights = draw.values(filter_shape).clip(-127) >> shift
    gain = math.sqrt(math.prod(filter_shape) / channels) * (128 >> shift)
    bias = np.array([draw.gauss(0, 20 * gain) for _ in range(channels)]).astype(np.int32)
    bias_scales = [float32(x.scales[0] * scale) for scale in scales]
    return (
        Tensor(filter_shape, "int8", scales, 0, weights, constant=True, channel_axis=axis),
        Tensor([channels], "int32", bias_scales, 0, bias, constant=True),
        draw.output(output_shape, x.scales[0] * base, gain),
    )


def slide(draw: Draw, x: Tensor, extents: Sequence[int]) -> tuple[list[int], dict[str, int]]:
    """The output's first three sizes, and the options that every window has."""
    padding, strides = draw.choice([SAME, VALID]), [draw.choice([1, 1, 2, 3]) for _ in "hw"]
    sizes = [
        (size - (extent if padding == VALID else 1)) // stride + 1
        for size, extent, stride in zip(x.shape[1:3], extents, strides, strict=True)
    ]
    options = {"padding": padding, "strideH": strides[0], "strideW": strides[1]}
    return [x.shape[0], *sizes], options | draw.activation()


def convolution(draw: Draw, depthwise: bool) -> Case | None:
    x = draw.tensor(draw.shape(4, 4))
    taps = [draw.choice([1, 2, 3, 3, 5]) for _ in "hw"]
    dilations = [draw.choice([1, 1, 1, 2, 3]) for _ in "hw"]
    sizes, options = slide(draw, x, [(t - 1) * d + 1 for t, d in zip(taps, dilations, strict=True)])
    options |= {"dilationHFactor": dilations[0], "dilationWFactor": dilations[1]}
    if depthwise:
        options["depthMultiplier"] = draw.choice([1, 1, 1, 2, 3])
        channels = x.shape[3] * options["depthMultiplier"]
        filter_shape = [1, *taps, channels]
    else:
        groups = draw.choice([g for g in (1, 1, 1, 2, 3) if x.shape[3] % g == 0])
        channels = groups * draw.size()
        filter_shape = [channels, *taps, x.shape[3] // groups]
    if min(sizes) < 1:
        return None
    weights, bias, y = weighted(draw, x, filter_shape, 3 if depthwise else 0, [*sizes, channels])
    table = "DepthwiseConv2DOptions" if depthwise else "Conv2DOptions"
    return Case([x, weights, bias], [y], table, options)


def transpose_conv(draw: Draw) -> Case | None:
    shape, taps = draw.shape(4, 4), [draw.randint(1, 4) for _ in "hw"]
    sizes, options = slide(draw, Tensor(shape), taps)
    if min(sizes) < 1:
        return None
    x = draw.tensor([*sizes, draw.size()])
    weights, bias, y = weighted(draw, x, [shape[3], *taps, x.shape[3]], 0, shape)
    inputs = [indices(shape), weights, x, bias]
    return Case(inputs[: draw.choice([3, 4, 4])], [y], "TransposeConvOptions", options)


def fully_connected(draw: Draw) -> Case:
    x, units, keep = draw.tensor(draw.shape(2, 4)), draw.size(), draw.chance(0.3)
    depth = x.shape[-1] if keep else math.prod(x.shape[draw.randrange(len(x.shape)) :])
    rows = x.shape[:-1] if keep else [math.prod(x.shape) // depth]
    weights, bias, y = weighted(draw, x, [units, depth], 0, [*rows, units])
    inputs = [x, weights, bias if draw.chance(0.8) else None]
    return Case(inputs, [y], "FullyConnectedOptions", {"keepNumDims": keep} | draw.activation())


def pool(draw: Draw) -> Case | None:
    x, taps = draw.tensor(draw.shape(4, 4)), [draw.randint(1, 5) for _ in "hw"]
    sizes, options = slide(draw, x, taps)
    options |= {"filterHeight": taps[0], "filterWidth": taps[1]}
    if min(sizes) < 1:
        return None
    return Case([x], [like(x, [*sizes, x.shape[3]])], "Pool2DOptions", options)


def mean(draw: Draw) -> Case:
    x, keep = draw.tensor(draw.shape(1, 5)), draw.chance(0.5)
    rank = len(x.shape)
    axes = draw.sample(range(rank), draw.randint(1, rank))
    if rank == 4 and draw.chance(0.5):
        axes = [1, 2]
    shape = [1 if i in axes else size for i, size in enumerate(x.shape) if keep or i not in axes]
    y = like(x, shape) if draw.chance(0.3) else draw.output(shape, x.scales[0], 0.8)
    inputs = [x, indices([draw.axis(axis, rank) for axis in axes])]
    return Case(inputs, [y], "ReducerOptions", {"keepDims": keep})


def softmax(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    x.scales = [draw.log_uniform(0.002, 1.5)]
    beta = draw.choice([1.0, draw.log_uniform(0.3, 3)])
    return Case([x], [Tensor(x.shape, "int8", [1 / 256], -128)], "SoftmaxOptions", {"beta": beta})


def broadcast_pair(draw: Draw, max_rank: int) -> tuple[Tensor, Tensor, list[int]]:
    whole = draw.shape(1, max_rank)
    shapes = [whole, whole]
    if draw.chance(0.7):
        shapes = [[1 if draw.chance(odds) else size for size in whole] for odds in (0.15, 0.5)]
        shapes[1] = shapes[1][draw.choice([0, draw.randint(0, len(whole))]) :]
    pair = [draw.tensor(shapes[0]), replace(draw.tensor(shapes[1]), constant=draw.chance(0.4))]
    draw.shuffle(pair)
    return pair[0], pair[1], list(np.broadcast_shapes(*shapes))


def add(draw: Draw, table: str) -> Case:
    a, b, shape = broadcast_pair(draw, 5)
    if draw.chance(0.3):
        b.scales = [float32(a.scales[0] * draw.choice([1, 0.75, 2]))]
    y = draw.output(shape, max(*a.scales, *b.scales), 1.5)
    return Case([a, b], [y], table, draw.activation())


def mul(draw: Draw) -> Case:
    a, b, shape = broadcast_pair(draw, 5)
    y = draw.output(shape, a.scales[0] * b.scales[0], draw.choice([4, 100]))
    return Case([a, b], [y], "MulOptions", draw.activation())


def extreme(draw: Draw) -> Case:
    a, b, shape = broadcast_pair(draw, 5)
    b.scales, b.zero_point = a.scales, a.zero_point
    return Case([a, b], [like(a, shape)])


def prelu(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    shape = [draw.choice([1, size]) for size in x.shape[draw.randrange(len(x.shape)) :]]
    scale = draw.choice([draw.log_uniform(0.002, 0.02), 3 / 256])
    alpha = replace(draw.tensor(shape), scales=[scale], constant=draw.chance(0.8))
    return Case([x, alpha], [draw.output(x.shape, x.scales[0], 1)])


def rescaling(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    y = like(x, x.shape) if draw.chance(0.2) else draw.output(x.shape, x.scales[0], 1)
    return Case([x], [y])


def leaky_relu(draw: Draw) -> Case:
    alpha = draw.choice([0.1, 0.2, 0.75, draw.uniform(-1, 2)])
    return replace(rescaling(draw), options_table="LeakyReluOptions", options={"alpha": alpha})


def curve(draw: Draw, scale: float, zero_point: int) -> Case:
    x = draw.tensor(draw.shape())
    return Case([x], [Tensor(x.shape, "int8", [scale], zero_point)])


def quantize(draw: Draw) -> Case:
    x = draw.tensor(draw.shape(), draw.choice(["int8", "uint8"]))
    y = draw.output(x.shape, x.scales[0], 1, draw.choice(["int8", "uint8"]))
    if draw.chance(0.4):
        steps = draw.values(x.shape) * 1.5 + draw.choice([0, draw.random()])
        x = Tensor(x.shape, "float32", data=(steps * y.scales[0]).astype(np.float32))
    return Case([x], [y])


def dequantize(draw: Draw) -> Case:
    x = draw.tensor(draw.shape(), draw.choice(["int8", "uint8"]))
    return Case([x], [Tensor(x.shape, "float32")])


def reshape(draw: Draw) -> Case:
    x = draw.tensor(draw.shape(1, 5))
    shape = draw.choice([draw.sample(x.shape, len(x.shape)), [1, math.prod(x.shape)]])
    return Case([x, indices([draw.choice([-1, shape[0]]), *shape[1:]])], [like(x, shape)])


def transpose(draw: Draw) -> Case:
    x = draw.tensor(draw.shape(2, 6))
    order = draw.sample(range(len(x.shape)), len(x.shape))
    return Case([x, indices(order)], [like(x, [x.shape[axis] for axis in order])])


def pad(draw: Draw, with_value: bool) -> Case:
    x = draw.tensor(draw.shape(1, 5))
    amounts = [[draw.choice([0, 0, 1, 3]) for _ in range(2)] for _ in x.shape]
    inputs = [x, indices(amounts)]
    if with_value:
        inputs.append(replace(x, shape=[1], data=draw.values([1]), constant=draw.chance(0.8)))
    return Case(inputs, [like(x, np.pad(x.data, amounts).shape)])


def plain_slice(draw: Draw) -> Case:
    x = draw.tensor(draw.shape(1, 5))
    begin = [draw.choice([0, draw.randrange(size)]) for size in x.shape]
    rest = [size - first for size, first in zip(x.shape, begin, strict=True)]
    sizes = [draw.choice([-1, draw.randint(1, most)]) for most in rest]
    shape = [most if size < 0 else size for size, most in zip(sizes, rest, strict=True)]
    return Case([x, indices(begin), indices(sizes)], [like(x, shape)])


def strided_slice(draw: Draw) -> Case | None:
    x = draw.tensor(draw.shape(1, 5))
    masks = {"beginMask": 0, "endMask": 0, "shrinkAxisMask": 0}
    bounds, shape = [], []
    for axis, size in enumerate(x.shape):
        if draw.chance(0.15):
            index = draw.randrange(size)
            masks["shrinkAxisMask"] |= 1 << axis
            bounds.append([draw.axis(index, size), index + 1, 1])
            continue
        begin, end = (draw.randint(-size - 1, size + 1) for _ in range(2))
        stride, open_begin, open_end = draw.choice([1, 1, 2, 3, -1, -2]), *draw.choices([0, 1], k=2)
        masks["beginMask"] |= open_begin << axis
        masks["endMask"] |= open_end << axis
        bounds.append([begin, end, stride])
        kept = slice(None if open_begin else begin, None if open_end else end, stride)
        shape.append(len(range(size)[kept]))
    if 0 in shape:
        return None
    inputs = [x, *(indices(column) for column in zip(*bounds, strict=True))]
    return Case(inputs, [like(x, shape)], "StridedSliceOptions", masks)


def resized(shape: Sequence[int], axis: int, size: int) -> list[int]:
    return [size if i == axis else other for i, other in enumerate(shape)]


def concatenation(draw: Draw) -> Case:
    parts = [draw.tensor(draw.shape(1, 5))]
    rank = len(parts[0].shape)
    axis = draw.randrange(rank)
    for _ in range(draw.randint(1, 3)):
        shape = resized(parts[0].shape, axis, draw.randint(1, 4))
        parts.append(
            replace(parts[0], shape=shape, data=draw.values(shape), constant=draw.chance(0.2))
        )
    y = like(parts[0], np.concatenate([part.data for part in parts], axis).shape)
    return Case(parts, [y], "ConcatenationOptions", {"axis": draw.axis(axis, rank)})


def split(draw: Draw) -> Case:
    shape, count = draw.shape(), draw.randint(1, 4)
    axis = draw.randrange(len(shape))
    x = draw.tensor(resized(shape, axis, shape[axis] * count))
    inputs = [indices(draw.axis(axis, len(shape))), x]
    return Case(inputs, [like(x, shape)] * count, "SplitOptions", {"numSplits": count})


def resize(draw: Draw, table: str) -> Case:
    x = draw.tensor(draw.shape(4, 4))
    sizes = [draw.choice([2 * size, draw.randint(1, 12)]) for size in x.shape[1:3]]
    modes = [(False, False), (True, False), (False, True), (True, True)]
    corners, centres = draw.choice(modes[:3] if "Bilinear" in table else modes)
    options = {"alignCorners": corners, "halfPixelCenters": centres}
    return Case([x, indices(sizes)], [like(x, [x.shape[0], *sizes, x.shape[3]])], table, options)


OPERATORS: dict[str, Callable[[Draw], Case | None]] = {
    "ABS": rescaling,
    "ADD": partial(add, table="AddOptions"),
    "AVERAGE_POOL_2D": pool,
    "CONCATENATION": concatenation,
    "CONV_2D": partial(convolution, depthwise=False),
    "DEPTHWISE_CONV_2D": partial(convolution, depthwise=True),
    "DEQUANTIZE": dequantize,
    "FULLY_CONNECTED": fully_connected,
    "LEAKY_RELU": leaky_relu,
    "LOGISTIC": partial(curve, scale=1 / 256, zero_point=-128),
    "MAXIMUM": extreme,
    "MAX_POOL_2D": pool,
    "MEAN": mean,
    "MINIMUM": extreme,
    "MUL": mul,
    "PAD": partial(pad, with_value=False),
    "PADV2": partial(pad, with_value=True),
    "PRELU": prelu,
    "QUANTIZE": quantize,
    "RELU": rescaling,
    "RELU6": rescaling,
    "RELU_0_TO_1": rescaling,
    "RELU_N1_TO_1": rescaling,
    "RESHAPE": reshape,
    "RESIZE_BILINEAR": partial(resize, table="ResizeBilinearOptions"),
    "RESIZE_NEAREST_NEIGHBOR": partial(resize, table="ResizeNearestNeighborOptions"),
    "SLICE": plain_slice,
    "SOFTMAX": softmax,
    "SPLIT": split,
    "STRIDED_SLICE": strided_slice,
    "SUB": partial(add, table="SubOptions"),
    "TANH": partial(curve, scale=1 / 128, zero_point=0),
    "TRANSPOSE": transpose,
    "TRANSPOSE_CONV": transpose_conv,
}
