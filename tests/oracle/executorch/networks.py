# SPDX-License-Identifier: MIT
"""The models of the ExecuTorch checks: each operator by itself, and whole networks."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from export import Case, EveryOperatorQuantizer, xnnpack_quantizer
from torch import nn
from torch.nn import functional

IMAGE = (1, 8, 6, 10)
ROWS = (4, 16)


class Function(nn.Module):
    """Calls a function on the inputs, followed by random constants of the given shapes."""

    def __init__(self, function: Callable[..., Any], *constant_shapes: tuple[int, ...]) -> None:
        super().__init__()
        self.function = function
        self.constants = nn.ParameterList(torch.randn(shape) for shape in constant_shapes)

    def forward(self, *inputs: torch.Tensor) -> Any:
        return self.function(*inputs, *self.constants)


def call(
    function: Callable[..., Any],
    *input_shapes: tuple[int, ...],
    constants: tuple[tuple[int, ...], ...] = (),
) -> Case:
    return Case(lambda: Function(function, *constants), list(input_shapes or [IMAGE]))


def prelu() -> nn.Module:
    module = nn.PReLU(IMAGE[1])
    nn.init.uniform_(module.weight, -0.5, 0.5)
    return module


# The part of a name before any "-" is the operator, as the documentation lists it.
OPERATORS: dict[str, Case] = {
    "abs": call(torch.abs),
    "_adaptive_avg_pool2d": call(lambda x: functional.adaptive_avg_pool2d(x, (3, 5))),
    "add": call(torch.add, IMAGE, IMAGE),
    "add-broadcast": call(torch.add, IMAGE, (1, 8, 1, 1)),
    "add-constant": call(torch.add, IMAGE, constants=((10,),)),
    "addmm": call(lambda x, m, b: torch.addmm(b, x, m), ROWS, constants=((16, 24), (24,))),
    "addmm-linear": Case(lambda: nn.Linear(16, 10), [ROWS]),
    "amax": call(lambda x: x.amax((2, 3), keepdim=True)),
    "amin": call(lambda x: x.amin(1)),
    "avg_pool2d": call(lambda x: functional.avg_pool2d(x, 2, 2)),
    "avg_pool2d-padded": call(lambda x: functional.avg_pool2d(x, 3, 2, 1)),
    "avg_pool2d-padding_not_counted": call(
        lambda x: functional.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
    ),
    "bmm": call(torch.bmm, (2, 4, 8), (2, 8, 6)),
    "cat": call(lambda x, y: torch.cat([x, y], 1), IMAGE, (1, 16, 6, 10)),
    "cat-last_axis": call(lambda x, y: torch.cat([x, y, x], -1), ROWS, (4, 8)),
    "clamp": call(lambda x: torch.clamp(x, -1.0, 1.0)),
    "clamp-lower_only": call(lambda x: torch.clamp(x, min=0.0)),
    "clone": call(torch.clone),
    "_clone_dim_order": call(lambda x: x.clone(memory_format=torch.channels_last)),
    "constant_pad_nd": call(lambda x: functional.pad(x, (1, 2, 0, 3))),
    "constant_pad_nd-value": call(lambda x: functional.pad(x, (1, 1, 2, 0), value=0.75)),
    "convolution": Case(lambda: nn.Conv2d(8, 16, 3, padding=1), [IMAGE]),
    "convolution-rgb_strided": Case(lambda: nn.Conv2d(3, 8, 3, 2, 1), [(1, 3, 16, 12)]),
    "convolution-dilated": Case(
        lambda: nn.Conv2d(8, 8, (3, 2), padding=(2, 0), dilation=2, bias=False),
        [IMAGE],
        partial(EveryOperatorQuantizer, per_channel=False),
    ),
    "convolution-depthwise": Case(lambda: nn.Conv2d(8, 8, 3, 2, 1, groups=8), [IMAGE]),
    "convolution-transposed": Case(lambda: nn.ConvTranspose2d(8, 8, 2, 2), [IMAGE]),
    "convolution-channels_last": Case(lambda: nn.Conv2d(8, 16, 3), [IMAGE], channels_last=True),
    "convolution-aligned": Case(lambda: nn.Conv2d(16, 32, 1), [(1, 16, 16, 16)]),
    "convolution-same_even": Case(lambda: nn.Conv2d(8, 8, (4, 2), padding="same"), [IMAGE]),
    "exp": call(torch.exp),
    "hardswish": call(functional.hardswish),
    "hardtanh": call(lambda x: functional.hardtanh(x, 0.0, 6.0)),
    "hardtanh-unit": call(functional.hardtanh),
    "index-reflection": call(lambda x: functional.pad(x, (1, 2, 3, 0), "reflect")),
    "index-replication": call(lambda x: functional.pad(x, (1, 2, 3, 0), "replicate")),
    "leaky_relu": call(lambda x: functional.leaky_relu(x, 0.2)),
    "log": call(lambda x: torch.log(x.abs() + 0.5)),
    "max_pool2d": call(lambda x: functional.max_pool2d(x, 2)),
    "max_pool2d_with_indices": call(lambda x: functional.max_pool2d(x, 3, 2, 1)),
    "maximum": call(torch.maximum, IMAGE, IMAGE),
    "mean": call(lambda x: x.mean((2, 3), keepdim=True)),
    "mean-squeezed": call(lambda x: x.mean((-1, -2))),
    "minimum": call(torch.minimum, IMAGE, (1, 8, 1, 1)),
    "mm": call(torch.mm, ROWS, constants=((16, 24),)),
    "mul": call(torch.mul, IMAGE, IMAGE),
    "mul-broadcast": call(torch.mul, IMAGE, (1, 8, 1, 1)),
    "neg": call(torch.neg),
    "permute_copy": call(lambda x: x.permute(0, 2, 3, 1)),
    "prelu": Case(prelu, [IMAGE]),
    "relu": call(torch.relu),
    "rsqrt": call(lambda x: torch.rsqrt(x.abs() + 0.5)),
    "select_copy": call(lambda x: x[:, :, -2]),
    "sigmoid": call(torch.sigmoid),
    "slice_copy": call(lambda x: x[:, :, 1:5]),
    "slice_copy-stepped": call(lambda x: x[..., 1::3]),
    "_softmax": call(lambda x: torch.softmax(x, -1), ROWS),
    "sub": call(torch.sub, IMAGE, IMAGE),
    "sum": call(lambda x: x.sum((1, 3))),
    "table-gelu": call(functional.gelu),
    "table-hardsigmoid": call(functional.hardsigmoid),
    "table-mish": call(functional.mish),
    "table-silu": call(functional.silu),
    "tanh": call(torch.tanh),
    "upsample_bilinear2d": call(
        lambda x: functional.interpolate(x, scale_factor=2, mode="bilinear")
    ),
    "upsample_bilinear2d-corners": call(
        lambda x: functional.interpolate(x, size=(11, 13), mode="bilinear", align_corners=True)
    ),
    "upsample_nearest2d": call(lambda x: functional.interpolate(x, scale_factor=2)),
    "view_copy": call(lambda x: x.view(1, 48, 10)),
}


class Together(nn.Module):
    """Independent cases side by side, since one export of many is much quicker than many."""

    def __init__(self, cases):
        super().__init__()
        self.parts = nn.ModuleList(case.make_module() for case in cases)
        self.counts = [len(case.input_shapes) for case in cases]

    def forward(self, *inputs):
        rest = iter(inputs)
        return [
            part(*(next(rest) for _ in range(count)))
            for part, count in zip(self.parts, self.counts, strict=True)
        ]


def together(names, make_quantizer):
    cases = [OPERATORS[name] for name in names]
    shapes = [shape for case in cases for shape in case.input_shapes]
    return Case(lambda: Together(cases), shapes, make_quantizer)


def cifarnet() -> nn.Module:
    layers: list[nn.Module] = []
    for inputs, outputs in ((3, 32), (32, 32), (32, 64)):
        layers += [nn.ZeroPad2d(2), nn.Conv2d(inputs, outputs, 5), nn.MaxPool2d(2)]
    classifier = (nn.Flatten(), nn.Linear(1024, 10), nn.Softmax(1))
    return nn.Sequential(*layers, *classifier)


class Branches(nn.Module):
    """Two inputs and three outputs, with a function in the middle that no table can hold."""

    def __init__(self) -> None:
        super().__init__()
        self.left = nn.Conv2d(3, 16, 3, padding=1)
        self.right = nn.Conv2d(8, 16, 1)
        self.after = nn.Conv2d(16, 16, 3, padding=1, groups=16)
        self.head = nn.Linear(32, 10)
        self.register_buffer("periods", torch.ones(16, 1, 1))

    def forward(self, image: torch.Tensor, features: torch.Tensor) -> tuple[torch.Tensor, ...]:
        left = torch.relu(self.left(image))
        right = self.right(features)
        after = self.after(torch.sin((left + right) / self.periods))
        joined = torch.cat([after, left], 1)
        return self.head(joined.mean((2, 3))), functional.max_pool2d(joined, 2), right


NETWORKS: dict[str, Case] = {
    "cifarnet": Case(cifarnet, [(1, 3, 32, 32)], xnnpack_quantizer),
    "branches": Case(Branches, [(1, 3, 12, 16), (1, 8, 12, 16)], xnnpack_quantizer),
}
