# SPDX-License-Identifier: MIT
"""Kernel calls with seeded random shapes and parameters.

Each function gets a Draw and returns its result. `HOST` has those that the host must run, and
`NPU` those of them, and some more, that must go to virt between a dequantize and a quantize.
"""

import math
import random

import torch

aten = torch.ops.aten
HOST, NPU = {}, {}


class Draw(random.Random):
    """`source` makes an activation of a shape. `weights` makes a constant one."""

    def __init__(self, seed, program, source, weights):
        super().__init__(seed)
        self.call, self.source, self.weights = program.call, source, weights

    def shape(self, rank=None, least=1):
        return [self.randint(least, 6) for _ in range(rank or self.randint(1, 5))]

    def tensor(self, shape=None):
        return self.source(shape or self.shape(), False)

    def image(self, channels=None):
        shape = [self.randint(1, 2), channels or self.randint(2, 5), *self.pair(5, 9)]
        return self.source(shape, self.flag())

    def flag(self):
        return self.random() < 0.5

    def pair(self, low, high):
        return [self.randint(low, high), self.randint(low, high)]

    def axis(self, x):
        return self.randrange(-x.dim(), x.dim())

    def axes(self, x):
        axes = self.sample(range(x.dim()), self.randint(1, x.dim()))
        return [axis - x.dim() * self.flag() for axis in axes]

    def number(self):
        return self.choice([self.randint(1, 3), self.uniform(0.2, 2)])

    def broadcast(self, x):
        shape = [self.choice([1, size, size]) for size in x.shape]
        return self.tensor(shape[self.randrange(len(shape)) :])


def case(*groups, name=None):
    def register(function):
        for group in groups:
            group[name or function.__name__] = function
        return function

    return register


def family(names, *groups):
    """One case for each of the operators, which the function gets as its second argument."""

    def register(function):
        for name in names.split():
            packet, _, overload = name.partition(".")
            op = getattr(getattr(aten, packet), overload or "default")
            case(*groups, name=name)(lambda d, op=op: function(d, op))
        return function

    return register


@family("abs asinh atan ceil cos cosh erf exp expm1 floor neg relu round", HOST, NPU)
@family("sigmoid sign sin sinh tanh trunc", HOST, NPU)
def unary(d, op):
    return d.call(op, d.image() if d.flag() else d.tensor())


@family("acosh log log10 log1p log2 reciprocal rsqrt sqrt", HOST, NPU)
def of_a_positive_number(d, op):
    return d.call(op, d.call(aten.add.Scalar, d.call(aten.abs.default, d.tensor()), 1.5))


@family("acos asin atanh tan", HOST, NPU)
def of_a_small_number(d, op):
    return d.call(op, d.call(aten.mul.Scalar, d.call(aten.sin.default, d.tensor()), 0.9))


@family("add.Scalar sub.Scalar rsub.Scalar mul.Scalar div.Scalar leaky_relu elu", HOST, NPU)
@family("fmod.Scalar", HOST)
def with_a_number(d, op):
    return d.call(op, d.tensor(), d.number())


@case(HOST, NPU)
def gelu(d):
    return d.call(aten.gelu.default, d.tensor(), approximate=d.choice(["none", "tanh"]))


@case(HOST, NPU)
def power(d):
    return d.call(aten.pow.Tensor_Scalar, d.tensor(), d.randint(2, 3))


@family("clamp hardtanh", HOST, NPU)
def limited(d, op):
    high = None if op == aten.clamp.default and d.flag() else float(d.number())
    return d.call(op, d.tensor(), -float(d.number()), high)


@case(NPU)
def silu(d):
    x = d.image()
    return d.call(aten.mul.Tensor, x, d.call(aten.sigmoid.default, x))


@case(NPU)
def softplus(d):
    x = d.tensor()
    curve = d.call(aten.log1p.default, d.call(aten.exp.default, x))
    return d.call(aten.where.self, d.call(aten.gt.Scalar, x, d.number()), x, curve)


@family("add.Tensor sub.Tensor mul.Tensor maximum minimum", HOST, NPU)
@family("div.Tensor eq.Tensor ge.Tensor gt.Tensor le.Tensor lt.Tensor ne.Tensor", HOST)
@family("logical_and logical_or", HOST)
def binary(d, op):
    x = d.tensor()
    return d.call(op, *d.sample([x, d.broadcast(x)], 2))


@case(HOST, NPU)
def images_added(d):
    x = d.image()
    return d.call(aten.add.Tensor, x, d.source(list(x.shape), not x.is_contiguous()))


@case(HOST)
def alpha(d):
    x = d.tensor()
    op = d.choice([aten.add.Tensor, aten.sub.Tensor])
    return d.call(op, x, d.broadcast(x), alpha=d.number())


@family("eq.Scalar ge.Scalar gt.Scalar le.Scalar lt.Scalar ne.Scalar", HOST)
def compared(d, op):
    x = d.call(aten.round.default, d.tensor())
    return d.call(aten.where.self, d.call(op, x, d.randint(-1, 1)), x, d.broadcast(x))


@case(HOST)
def integers(d):
    dtype = d.choice([torch.int8, torch.int16, torch.int32, torch.int64])
    x = d.call(aten.mul.Scalar, d.tensor(), 9)
    x = d.call(torch.ops.dim_order_ops._to_dim_order_copy.default, x, dtype=dtype)
    return d.call(aten.sub.Tensor, d.call(aten.abs.default, x), d.call(aten.neg.default, x))


@case(HOST)
def generated(d):
    steps = d.call(aten.arange.start_step, d.randint(-5, 0), d.randint(1, 9), d.randint(1, 3))
    filled = d.call(aten.full.default, [d.randint(1, 3), 1], float(d.number()))
    return d.call(aten.mul.Tensor, filled, steps)


@family("amax amin mean.dim sum.dim_IntList", HOST, NPU)
def reduction(d, op):
    x = d.tensor(d.shape(least=2))
    return d.call(op, x, d.axes(x), d.flag())


@family("max mean min", HOST, NPU)
def whole_reduction(d, op):
    return d.call(op, d.tensor(d.shape(least=2)))


@family("argmax argmin", HOST)
def search(d, op):
    x = d.tensor()
    return d.call(op, x, d.choice([None, d.axis(x)]), d.flag())


@family("_softmax _log_softmax", HOST)
def softmax(d, op):
    x = d.tensor()
    return d.call(op, x, d.axis(x), False)


@case(HOST)
def cumsum(d):
    x = d.tensor()
    return d.call(aten.cumsum.default, x, d.axis(x))


@case(HOST)
def layer_norm(d):
    x = d.tensor(d.shape(least=2))
    sizes = list(x.shape[d.randrange(x.dim()) :])
    weight, bias = (torch.randn(sizes) if d.flag() else None for _ in range(2))
    return d.call(aten.native_layer_norm.default, x, sizes, weight, bias, 1e-3)[0]


@case(HOST, NPU)
def batch_norm(d):
    x = d.tensor(d.shape(d.randint(2, 5)))
    weight, bias = (torch.randn(x.shape[1]) if d.flag() else None for _ in range(2))
    statistics = torch.randn(x.shape[1]), torch.rand(x.shape[1]) + 0.1
    op = aten._native_batch_norm_legit_no_training.default
    return d.call(op, x, weight, bias, *statistics, 0.1, 1e-3)[0]


@family("bmm mm", HOST, NPU)
def product(d, op):
    *batch, rows, depth, columns = d.shape(4 if op == aten.bmm.default else 3)
    second = d.choice([d.tensor, d.weights])([*batch, depth, columns])
    return d.call(op, d.tensor([*batch, rows, depth]), second)


@case(HOST)
def addmm(d):
    rows, depth, columns = d.shape(3)
    bias = d.tensor(d.choice([[columns], [rows, 1], [rows, columns]]))
    matrices = d.tensor([rows, depth]), d.tensor([depth, columns])
    return d.call(aten.addmm.default, bias, *matrices, beta=d.number(), alpha=d.number())


def convolve(d, x, groups, transposed=False):
    outputs, inputs = groups * d.randint(1, 3), x.shape[1]
    sizes = [inputs, outputs // groups] if transposed else [outputs, inputs // groups]
    weights = d.weights([*sizes, *d.pair(1, 3)])
    dilation = [1, 1] if transposed else d.pair(1, 2)
    window = d.pair(1, 2), d.pair(0, 1), dilation, transposed, [0, 0], groups
    bias = torch.randn(outputs) if d.flag() else None
    return d.call(aten.convolution.default, x, weights, bias, *window)


@case(HOST, NPU)
def convolution(d):
    groups = d.randint(1, 3)
    return convolve(d, d.image(groups * d.randint(2, 3)), groups)


@case(HOST, NPU)
def transposed_convolution(d):
    return convolve(d, d.tensor([1, 3, *d.pair(3, 6)]), 1, True)


@case(NPU)
def padded_convolution(d):
    x = d.tensor([1, 3, *d.pair(5, 8)])
    return convolve(d, d.call(aten.constant_pad_nd.default, x, d.pair(0, 2) + d.pair(0, 2), 0), 1)


@case(HOST, NPU)
def avg_pool(d):
    window = d.pair(2, 3), d.pair(1, 3), d.pair(0, 1), d.flag(), d.flag(), d.choice([None, 5])
    return d.call(aten.avg_pool2d.default, d.tensor([2, 3, *d.pair(4, 9)]), *window)


@case(HOST, NPU)
def max_pool(d):
    window = d.pair(2, 3), d.pair(1, 2), d.pair(0, 1), [1, 1], d.flag()
    return d.call(aten.max_pool2d_with_indices.default, d.image(), *window)[0]


@case(HOST)
def adaptive_pool(d):
    x = d.tensor([2, 3, *d.pair(1, 9)])
    return d.call(aten._adaptive_avg_pool2d.default, x, d.pair(1, 7))


@case(HOST)
def upsample(d):
    size = d.choice([(d.pair(2, 15), None), (None, [d.choice([1.5, 2.0]), 3.0])])
    if d.flag():
        return d.call(aten.upsample_nearest2d.vec, d.image(), *size)
    return d.call(aten.upsample_bilinear2d.vec, d.image(), size[0], d.flag(), size[1])


@case(HOST, NPU)
def permute(d):
    x = d.tensor()
    return d.call(aten.permute_copy.default, x, d.sample(range(x.dim()), x.dim()))


@case(HOST, NPU)
def view(d):
    x = d.tensor()
    return d.call(aten.view_copy.default, x, [x.shape[-1], 1, math.prod(x.shape[:-1])])


@case(HOST, NPU)
def sliced(d):
    x = d.tensor(d.shape(least=3))
    limits = d.choice([None, 1, -2]), d.choice([None, 99, -1]), d.randint(1, 3)
    return d.call(aten.slice_copy.Tensor, x, d.axis(x), *limits)


@case(HOST, NPU)
def select(d):
    x = d.tensor()
    axis = d.axis(x)
    return d.call(aten.select_copy.int, x, axis, d.randrange(-x.shape[axis], x.shape[axis]))


@case(HOST, NPU)
def split(d):
    x = d.tensor(d.shape(least=3))
    axis = d.axis(x)
    if d.flag():
        return d.call(aten.split_copy.Tensor, x, 2, axis)
    parts = d.call(aten.split_with_sizes_copy.default, x, [1, x.shape[axis] - 2, 1], axis)
    return d.sample(parts, d.randint(1, 3))


@case(HOST, NPU)
def cat(d):
    x = d.tensor()
    axis = d.axis(x)
    shape = list(x.shape)
    shape[axis] = d.randint(1, 4)
    return d.call(aten.cat.default, [x, d.tensor(shape), x][: d.randint(2, 3)], axis)


@case(HOST, NPU)
def pad(d):
    x = d.tensor(d.shape(least=3))
    sides = [d.randint(0, 2) for _ in range(2 * d.randint(1, min(x.dim(), 4)))]
    return d.call(aten.constant_pad_nd.default, x, sides, d.choice([0, 0.5]))


@case(HOST, NPU)
def reflection(d):
    x = d.tensor([2, 3, *d.pair(3, 6)])
    return d.call(aten.reflection_pad2d.default, x, d.pair(0, 2) + d.pair(1, 2))


@case(HOST, NPU)
def index(d):
    x = d.tensor(d.shape(least=3))
    axis = d.randrange(x.dim())
    size = x.shape[axis]
    padded = range(-d.randint(0, 2), size + d.randint(1, 2))
    indices = d.choice(
        [
            [size - 1 - abs(size - 1 - abs(i)) for i in padded],
            [min(max(i, 0), size - 1) for i in padded],
            [d.randrange(-size, size) for _ in padded],
        ]
    )
    return d.call(aten.index.Tensor, x, [*[None] * axis, torch.tensor(indices)])


@case(HOST)
def gathered(d):
    x = d.tensor(d.shape(2))
    if d.flag():
        return d.call(aten.embedding.default, x, torch.randint(x.shape[0], d.shape(2)))
    return d.call(aten.index_select.default, x, 1, torch.randint(x.shape[1], d.shape(1)))


@case(HOST)
def flip(d):
    x = d.tensor()
    return d.call(aten.flip.default, x, d.axes(x))


@case(HOST)
def repeated(d):
    x = d.tensor([d.randint(1, 3), 1, d.randint(1, 3)])
    if d.flag():
        return d.call(aten.repeat.default, x, d.shape(4))
    return d.call(aten.expand_copy.default, x, [2, -1, d.randint(1, 4), -1])


@case(HOST)
def requantized(d):
    x = d.image()
    channels = torch.rand(x.shape[1], dtype=torch.float64), torch.randint(-9, 9, [x.shape[1]])
    op = torch.ops.quantized_decomposed
    x = d.call(op.quantize_per_tensor.default, x, d.uniform(0.01, 0.1), 3, -100, 127, torch.int8)
    return d.call(op.dequantize_per_channel.default, x, *channels, 1, -128, 127, torch.int8)
