# SPDX-License-Identifier: MIT
"""Random cases for the operators of convolutional networks.

None stands for a draw that is invalid or too large.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from draw import Draw, float32, indices, like
from model import Case, Tensor, reference_outputs, serialize

SAME, VALID = 0, 1


def weighted(
    draw: Draw, x: Tensor, filter_shape: Sequence[int], axis: int, output_shape: Sequence[int]
) -> tuple[Tensor, Tensor, Tensor]:
    """A filter with its channels along `axis`, a bias, and an output that seldom saturates."""
    channels = filter_shape[axis]
    if not draw.quantized:
        weights, bias = (replace(draw.tensor(s), constant=True) for s in (filter_shape, [channels]))
        return weights, bias, Tensor(output_shape, draw.dtype)
    base = draw.log_uniform(0.001, 0.02)
    scales = [base]
    if draw.dtype == "int8" and draw.chance(0.6):
        scales = [float32(base * draw.choice([1, draw.uniform(0.3, 2)])) for _ in range(channels)]
    # With small weights the multiplier is large, and its rounding shows in the result.
    shift = draw.choice([0, 0, 6])
    weights, zero_point = draw.values(filter_shape, "int8").clip(-127) >> shift, 0
    if draw.dtype == "uint8":
        zero_point = draw.randint(2, 253) if shift else draw.zero_point("uint8")
        weights = (weights.astype(int) + (zero_point if shift else 128)).astype(np.uint8)
    gain = math.sqrt(math.prod(filter_shape) / channels) * (128 >> shift)
    bias = np.array([draw.gauss(0, 20 * gain) for _ in range(channels)]).astype(np.int32)
    bias_scales = [float32(x.step * scale) for scale in scales]
    return (
        Tensor(
            filter_shape, draw.dtype, scales, zero_point, weights, constant=True, channel_axis=axis
        ),
        Tensor([channels], "int32", bias_scales, 0, bias, constant=True),
        draw.output(output_shape, x.step * base, gain),
    )


def vary_weights(draw: Draw, weights: Tensor, bias: Tensor, may_pack: bool = True) -> None:
    """Now and then the model computes its filter or its bias, or packs the filter into 4 bits."""
    if draw.chance(0.1):
        draw.choice([weights, bias]).constant = False
    elif may_pack and draw.dtype == "int8" and not weights.zero_point and draw.chance(0.1):
        weights.dtype, weights.data = "int4", weights.data.clip(-7, 7)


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
    vary_weights(draw, weights, bias)
    table = "DepthwiseConv2DOptions" if depthwise else "Conv2DOptions"
    return Case([x, weights, bias], [y], table, options)


def transpose_conv(draw: Draw) -> Case | None:
    shape, taps = draw.shape(4, 4), [draw.randint(1, 4) for _ in "hw"]
    sizes, options = slide(draw, Tensor(shape), taps)
    if min(sizes) < 1:
        return None
    x = draw.tensor([*sizes, draw.size()])
    weights, bias, y = weighted(draw, x, [shape[3], *taps, x.shape[3]], 0, shape)
    vary_weights(draw, weights, bias, may_pack=False)
    inputs = [indices(shape), weights, x, bias]
    return Case(inputs[: draw.choice([3, 4, 4])], [y], "TransposeConvOptions", options)


def fully_connected(draw: Draw) -> Case:
    x, units, keep = draw.tensor(draw.shape(2, 4)), draw.size(), draw.chance(0.3)
    depth = x.shape[-1] if keep else math.prod(x.shape[draw.randrange(len(x.shape)) :])
    rows = x.shape[:-1] if keep else [math.prod(x.shape) // depth]
    weights, bias, y = weighted(draw, x, [units, depth], 0, [*rows, units])
    if draw.dtype == "int8" and len(weights.scales) == 1 and draw.chance(0.5):
        weights.zero_point, weights.constant = draw.randint(-9, 9), draw.chance(0.5)
    else:
        vary_weights(draw, weights, bias)
    inputs = [x, weights, bias if draw.chance(0.8) else None]
    return Case(inputs, [y], "FullyConnectedOptions", {"keepNumDims": keep} | draw.activation())


def pool(draw: Draw) -> Case | None:
    x, taps = draw.tensor(draw.shape(4, 4)), [draw.randint(1, 5) for _ in "hw"]
    sizes, options = slide(draw, x, taps)
    options |= {"filterHeight": taps[0], "filterWidth": taps[1]}
    if min(sizes) < 1:
        return None
    return Case([x], [like(x, [*sizes, x.shape[3]])], "Pool2DOptions", options)


def reduction(draw: Draw, rescales: bool = False) -> Case:
    x, keep = draw.tensor(draw.shape(1, 6)), draw.chance(0.5)
    rank = len(x.shape)
    axes = draw.sample(range(rank), draw.randint(1, rank))
    if draw.chance(0.15):
        axes = draw.choices(axes, k=draw.randint(1, 3))
    if rank == 4 and draw.chance(0.5):
        axes = [1, 2]
    shape = [1 if i in axes else size for i, size in enumerate(x.shape) if keep or i not in axes]
    y = draw.output(shape, x.step, 0.8) if rescales and draw.chance(0.7) else like(x, shape)
    inputs = [x, indices([draw.axis(axis, rank) for axis in axes])]
    return Case(inputs, [y], "ReducerOptions", {"keepDims": keep})


def softmax(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    y = draw.fixed(x.shape, 1 / 256, -128)
    if draw.quantized:
        x.scales = [draw.log_uniform(0.002, 1.5)]
        if draw.chance(0.25):
            y = Tensor(x.shape, "int16", [1 / 65536], -32768)
    beta = draw.choice([1.0, draw.log_uniform(0.3, 3)])
    case = Case([x], [y], "SoftmaxOptions", {"beta": beta})
    if y.dtype == "int8" and draw.chance(0.3):
        # NXP's converter writes this form. LiteRT lacks it, so its int8 result is moved by 128.
        (signed,) = reference_outputs(serialize("SOFTMAX", case), case)
        case.outputs = [replace(y, dtype="uint8", zero_point=0)]
        case.expected = [np.frombuffer(signed, np.uint8) ^ 128]
    return case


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
    a, b, shape = broadcast_pair(draw, 6 if table == "AddOptions" else 5)
    if draw.quantized and draw.chance(0.3):
        b.scales = [float32(a.step * draw.choice([1, 0.75, 2]))]
    y = draw.output(shape, max(a.step, b.step), 1.5)
    return Case([a, b], [y], table, draw.activation())


def mul(draw: Draw) -> Case:
    a, b, shape = broadcast_pair(draw, 6)
    y = draw.output(shape, a.step * b.step, draw.choice([4, 100]))
    return Case([a, b], [y], "MulOptions", draw.activation())


def extreme(draw: Draw) -> Case:
    a, b, shape = broadcast_pair(draw, 5)
    b.scales, b.zero_point = a.scales, a.zero_point
    return Case([a, b], [like(a, shape)])


def prelu(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    shape = [draw.choice([1, size]) for size in x.shape[draw.randrange(len(x.shape)) :]]
    scale = draw.choice([draw.log_uniform(0.002, 0.02), 3 / 256])
    alpha = replace(draw.tensor(shape), scales=[scale] * draw.quantized, constant=draw.chance(0.8))
    return Case([x, alpha], [draw.output(x.shape, x.step, 1)])


def rescaling(draw: Draw) -> Case:
    x = draw.tensor(draw.shape(1, 6) if draw.chance(0.95) else [])
    y = like(x, x.shape) if draw.chance(0.2) else draw.output(x.shape, x.step, 1)
    return Case([x], [y])


def leaky_relu(draw: Draw) -> Case:
    alpha = draw.choice([0.1, 0.2, 0.75, draw.uniform(-1, 2)])
    return replace(rescaling(draw), options_table="LeakyReluOptions", options={"alpha": alpha})


def curve(draw: Draw, scale: float, zero_point: int) -> Case:
    x = draw.tensor(draw.shape())
    return Case([x], [draw.fixed(x.shape, scale, zero_point)])


def by_channel(draw: Draw, tensor: Tensor) -> Tensor:
    axis = draw.randrange(len(tensor.shape))
    scales = [float32(tensor.step * draw.uniform(0.5, 2)) for _ in range(tensor.shape[axis])]
    zero_points = [draw.zero_point(tensor.dtype) * (tensor.dtype != "int16") for _ in scales]
    return replace(tensor, scales=scales, channel_axis=axis, channel_zero_points=zero_points)


def quantize(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    y = draw.output(x.shape, x.step, 1, draw.choice(["int8", "uint8"]))
    if draw.dtype == "int16":
        x.scales, y = (
            [float32(y.step / draw.uniform(100, 300))],
            replace(y, dtype="int8", zero_point=3),
        )
    elif draw.dtype == "float32" and draw.chance(0.2):
        y = Tensor(x.shape, "int16", [float32(y.step / 200)])
    if draw.dtype == "float32":
        steps = draw.values(x.shape, "int8") * 1.5 + draw.choice([0, draw.random()])
        x.data = (steps * y.step).astype(np.float32)
        y = by_channel(draw, y) if draw.chance(0.3) else y
    return Case([x], [y])


def dequantize(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    if draw.dtype == "int16":
        x.scales = [draw.log_uniform(1e-5, 1e-2)]
    elif draw.quantized and draw.chance(0.3):
        x = by_channel(draw, x)
    return Case([x], [Tensor(x.shape, "float32")])


def reshape(draw: Draw) -> Case:
    x = draw.tensor(draw.shape(1, 5))
    shape = draw.choice([draw.sample(x.shape, len(x.shape)), [1, math.prod(x.shape)]])
    return Case([x, indices([draw.choice([-1, shape[0]]), *shape[1:]])], [like(x, shape)])


def transpose(draw: Draw) -> Case:
    x = draw.tensor(draw.shape(2, 6))
    order = draw.sample(range(len(x.shape)), len(x.shape))
    stated = [draw.axis(axis, len(order)) for axis in order]
    return Case([x, indices(stated)], [like(x, [x.shape[axis] for axis in order])])


def pad(draw: Draw, with_value: bool) -> Case:
    x = draw.tensor(draw.shape(1, 5))
    amounts = [[draw.choice([0, 0, 1, 3]) for _ in range(2)] for _ in x.shape]
    inputs = [x, draw.parameter(amounts)]
    if with_value:
        inputs.append(replace(x, shape=[1], data=draw.values([1]), constant=draw.chance(0.8)))
    return Case(inputs, [like(x, np.pad(x.data, amounts).shape)])


def plain_slice(draw: Draw) -> Case:
    x = draw.tensor(draw.shape(1, 5))
    begin = [draw.choice([0, draw.randrange(size)]) for size in x.shape]
    rest = [size - first for size, first in zip(x.shape, begin, strict=True)]
    sizes = [draw.choice([-1, draw.randint(1, most)]) for most in rest]
    shape = [most if size < 0 else size for size, most in zip(sizes, rest, strict=True)]
    stated = draw.parameter(begin)
    return Case([x, stated, replace(stated, data=np.array(sizes, stated.dtype))], [like(x, shape)])


def strided_slice(draw: Draw) -> Case | None:
    x = draw.tensor(draw.shape(1, 5))
    masks = {f"{name}Mask": 0 for name in ("begin", "end", "shrinkAxis", "ellipsis", "newAxis")}
    bounds, shape, rest = [], [], list(x.shape)
    while rest and not (bounds and not masks["ellipsisMask"] and draw.chance(0.1)):
        entry = 1 << len(bounds)
        if not masks["ellipsisMask"] and draw.chance(0.1):
            skipped = draw.randint(1, len(rest))
            masks["ellipsisMask"] = entry
            bounds.append([0, 0, 1])
            shape, rest = shape + rest[:skipped], rest[skipped:]
            continue
        if len(x.shape) + masks["newAxisMask"].bit_count() < 5 and draw.chance(0.1):
            masks["newAxisMask"] |= entry
            bounds.append([0, 0, 1])
            shape.append(1)
            continue
        size = rest.pop(0)
        if draw.chance(0.15):
            index = draw.randrange(size)
            masks["shrinkAxisMask"] |= entry
            bounds.append([draw.axis(index, size), index + 1, 1])
            continue
        begin, end = (draw.randint(-size - 1, size + 1) for _ in range(2))
        stride, open_begin, open_end = draw.choice([1, 1, 2, 3, -1, -2]), *draw.choices([0, 1], k=2)
        masks["beginMask"] |= open_begin * entry
        masks["endMask"] |= open_end * entry
        bounds.append([begin, end, stride])
        kept = slice(None if open_begin else begin, None if open_end else end, stride)
        shape.append(len(range(size)[kept]))
    if 0 in shape:
        return None
    inputs = [x, *(indices(column) for column in zip(*bounds, strict=True))]
    return Case(inputs, [like(x, shape + rest)], "StridedSliceOptions", masks)


def resized(shape: Sequence[int], axis: int, size: int) -> list[int]:
    return [size if i == axis else other for i, other in enumerate(shape)]


def concatenation(draw: Draw) -> Case:
    parts = [draw.tensor(draw.shape(1, 5))]
    rank = len(parts[0].shape)
    axis = draw.randrange(rank)
    for _ in range(draw.part_count() - 1):
        shape = resized(parts[0].shape, axis, draw.randint(1, 4))
        parts.append(
            replace(parts[0], shape=shape, data=draw.values(shape), constant=draw.chance(0.2))
        )
    if draw.dtype == "uint8" and draw.chance(0.6):
        parts[1:] = [replace(draw.output(p.shape, p.step, 1), data=p.data) for p in parts[1:]]
    y = like(parts[0], np.concatenate([part.data for part in parts], axis).shape)
    return Case(parts, [y], "ConcatenationOptions", {"axis": draw.axis(axis, rank)})


def split(draw: Draw) -> Case:
    shape, count = draw.shape(), draw.part_count()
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
