# SPDX-License-Identifier: MIT
"""Random cases for further operators that move elements."""

from dataclasses import replace

import numpy as np
from draw import Draw, indices, like
from model import Array, Case, Tensor
from operators import plain_slice, resized


def fed_indices(draw: Draw, values: Array) -> Tensor:
    """Of any width, and mostly an input of the model."""
    data = np.array(values, draw.choice(["int16", "int32", "int64"]))
    return Tensor(data.shape, data.dtype.name, data=data, constant=draw.chance(0.3))


def any_slice(draw: Draw) -> Case:
    case = plain_slice(draw)
    x, begin, _ = case.inputs
    assert begin
    if draw.chance(0.3):
        sizes = replace(begin, data=np.array(case.outputs[0].shape, begin.dtype))
        case.inputs = [x, replace(begin, constant=False), sizes]
    return case


def pack(draw: Draw) -> Case:
    x, count = draw.tensor(draw.shape(1, 4) if draw.chance(0.9) else []), draw.part_count()
    axis = draw.randint(0, len(x.shape))
    parts = [x, *(replace(x, data=draw.values(x.shape)) for _ in range(count - 1))]
    y = like(x, [*x.shape[:axis], count, *x.shape[axis:]])
    options = {"valuesCount": count, "axis": draw.axis(axis, len(y.shape))}
    return Case(parts, [y], "PackOptions", options)


def unpack(draw: Draw) -> Case:
    shape, count = draw.shape(1, 4) if draw.chance(0.9) else [], draw.part_count()
    axis = draw.randint(0, len(shape))
    x = draw.tensor([*shape[:axis], count, *shape[axis:]])
    options = {"num": count, "axis": draw.axis(axis, len(x.shape))}
    return Case([x], [like(x, shape)] * count, "UnpackOptions", options)


def split_unevenly(draw: Draw) -> Case:
    shape, sizes = draw.shape(), [draw.randint(1, 4) for _ in range(draw.part_count())]
    axis = draw.randrange(len(shape))
    x = draw.tensor(resized(shape, axis, sum(sizes)))
    stated = resized(sizes, draw.randint(0, len(sizes)), -1)
    inputs = [x, indices(stated), indices(draw.axis(axis, len(shape)))]
    outputs = [like(x, resized(shape, axis, size)) for size in sizes]
    return Case(inputs, outputs, "SplitVOptions", {"numSplits": len(sizes)})


def mirror_pad(draw: Draw) -> Case:
    x, symmetric = draw.tensor(draw.shape(1, 5)), draw.randint(0, 1)
    limits = [min(size - 1 + symmetric, draw.choice([0, 2, 5])) for size in x.shape]
    amounts = [[draw.randint(0, limit) for _ in range(2)] for limit in limits]
    y = like(x, np.pad(x.data, amounts).shape)
    return Case([x, draw.parameter(amounts)], [y], "MirrorPadOptions", {"mode": symmetric})


def reverse(draw: Draw) -> Case:
    x = draw.tensor(draw.shape(1, 5))
    first = draw.randrange(len(x.shape))
    axes = range(first, draw.randint(first + 1, len(x.shape)))  # LiteRT takes only neighbours
    return Case([x, indices([draw.axis(axis, len(x.shape)) for axis in axes])], [like(x, x.shape)])


def squeeze(draw: Draw) -> Case:
    x = draw.tensor([draw.choice([1, size]) for size in draw.shape(1, 6)])
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    axes = draw.sample(ones, draw.randint(0, len(ones)))
    y = like(x, np.squeeze(x.data, tuple(axes or ones)).shape)
    options = {"squeezeDims": [draw.axis(axis, len(x.shape)) for axis in axes]}
    return Case([x], [y], "SqueezeOptions", options)


def expand_dims(draw: Draw) -> Case:
    x = draw.tensor(draw.shape(1, 5))
    axis = draw.axis(draw.randint(0, len(x.shape)), len(x.shape) + 1)
    return Case([x, draw.parameter(axis)], [like(x, np.expand_dims(x.data, axis).shape)])


def shape_of(draw: Draw) -> Case:
    x, wide = draw.tensor(draw.shape(1, 6)), draw.chance(0.5)
    y = Tensor([len(x.shape)], "int64" if wide else "int32")
    return Case([x], [y], "ShapeOptions", {"outType": 4 if wide else 2})


def rank_of(draw: Draw) -> Case:
    return Case([draw.tensor(draw.shape(1, 6))], [Tensor([], "int32")])


def count_up(draw: Draw) -> Case:
    unit = 0.25 if draw.dtype == "float32" else 1
    start, step = draw.randint(-50, 50), draw.choice([1, 1, 3, -1, -7])
    limit = start + draw.randint(1, 60) * (1 if step > 0 else -1)
    values = [np.array(value * unit, draw.dtype) for value in (start, limit, step)]
    inputs = [Tensor([], draw.dtype, data=value, constant=True) for value in values]
    return Case(inputs, [Tensor([len(range(start, limit, step))], draw.dtype)])


def broadcast(draw: Draw) -> Case:
    shape = draw.shape(1, 6)
    x = draw.tensor([draw.choice([1, size]) for size in shape[draw.randrange(len(shape)) :]])
    return Case([x, draw.parameter(shape)], [like(x, shape)], version=2)


def fill(draw: Draw) -> Case:
    shape, value = draw.shape(), draw.tensor([])
    return Case([draw.parameter(shape), value], [like(value, shape)])


def tile(draw: Draw) -> Case:
    x = draw.tensor(draw.shape(1, 5))
    times = [draw.choice([1, 1, 2, 3]) for _ in x.shape]
    return Case([x, draw.parameter(times)], [like(x, np.tile(x.data, times).shape)])


def depth(draw: Draw, table: str) -> Case:
    (batches, height, width, channels), block = draw.shape(4, 4), draw.randint(1, 3)
    height = -(-height // block)
    deep = [batches, height, width, channels * block * block]
    wide = [batches, height * block, width * block, channels]
    before, after = (deep, wide) if table == "DepthToSpaceOptions" else (wide, deep)
    x = draw.tensor(before)
    return Case([x], [like(x, after)], table, {"blockSize": block})


def blocks(draw: Draw, sampling: bool) -> Case:
    whole = draw.shape(3, 4)
    sizes = [draw.randint(1, 3) for _ in whole[1:-1]]
    sampled, amounts = [whole[0] * int(np.prod(sizes))], []
    for length, size in zip(whole[1:-1], sizes, strict=True):
        before = draw.randint(0, 4)
        amounts.append([before, -(length + before) % size + draw.choice([0, 0, size])])
        sampled.append((length + sum(amounts[-1])) // size)
    sampled.append(whole[-1])
    x = draw.tensor(whole if sampling else sampled)
    return Case([x, indices(sizes), indices(amounts)], [like(x, sampled if sampling else whole)])


def gather(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    axis = draw.randrange(len(x.shape))
    batch_axes = draw.choice([0, draw.randint(0, axis)])
    own = [draw.randint(1, 4) for _ in range(draw.randint(0, 2))]
    chosen = draw.values([*x.shape[:batch_axes], *own], "uint8") % x.shape[axis]
    y = like(x, [*x.shape[:axis], *own, *x.shape[axis + 1 :]])
    options = {"axis": draw.axis(axis, len(x.shape)), "batchDims": batch_axes}
    if own and draw.chance(0.3):
        options["batchDims"] -= chosen.ndim
    return Case([x, fed_indices(draw, chosen)], [y], "GatherOptions", options)


def gather_nd(draw: Draw) -> Case:
    x = draw.tensor(draw.shape())
    axes = draw.randint(1, len(x.shape))
    own = [draw.randint(1, 4) for _ in range(draw.randint(0, 2))]
    chosen = draw.values([*own, axes], "uint8") % np.array(x.shape[:axes])
    return Case([x, fed_indices(draw, chosen)], [like(x, [*own, *x.shape[axes:]])])
