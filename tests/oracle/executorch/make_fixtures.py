# SPDX-License-Identifier: MIT
"""Writes tests/models/pte, with which `make check` tests the .pte flow without PyTorch.

NAME.pte is an undelegated program. NAME.io is the inputs of its method `forward`, followed by the
outputs that ExecuTorch's runtime computes from them, each in the order of its memory.
Run it with the Python of `tools/setup/venv tests/oracle/executorch/requirements.txt`. It writes
only the programs that are missing, because a released fixture must never change.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from executorch.backends.xnnpack.partition.config.generic_node_configs import FloorConfig
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from executorch.runtime import Runtime
from export import Case, Tensors, xnnpack_quantizer
from networks import OPERATORS, ROWS, Branches, Function, call
from torch import nn
from torch.nn import functional

DIRECTORY = Path(__file__).parents[2] / "models/pte"
SEED = 100
SMALL = (1, 4, 5, 6)
ZEROS = torch.zeros(6, dtype=torch.int8)
BYTES = torch.arange(60, dtype=torch.int8).view(1, 2, 5, 6)
PERIODS = torch.ones(1, 3, 4, 5).contiguous(memory_format=torch.channels_last)
UNCHECKED = EdgeCompileConfig(_check_ir_validity=False)
quantized = torch.ops.quantized_decomposed


def fake_quantize(
    x: torch.Tensor, scale: float, zero_point: int = 0, limits: tuple[int, int] = (-128, 127)
) -> Any:
    parameters = (scale, zero_point, *limits, torch.uint8 if limits[1] > 127 else torch.int8)
    return quantized.dequantize_per_tensor(
        quantized.quantize_per_tensor(x, *parameters), *parameters
    )


@dataclass
class Explicit(Case):
    """A model that has its quantize and dequantize operators written out, or none."""

    def quantize(self) -> torch.export.ExportedProgram:
        torch.manual_seed(0)
        return torch.export.export(self.make_module().eval(), self.inputs(0))


def explicit(
    function: Callable[..., Any], *shapes: tuple[int, ...], constants: Any = ()
) -> Explicit:
    return Explicit(lambda: Function(function, *constants), list(shapes or [SMALL]))


def between(function: Callable[..., Any], scale: float = 0.03, constants: Any = ()) -> Explicit:
    """All of the function in one cluster."""
    return explicit(
        lambda x, *rest: fake_quantize(function(fake_quantize(x, 0.03), *rest), scale, 3),
        constants=constants,
    )


def layer(make_module: Callable[[], nn.Module], shape: tuple[int, ...] = SMALL) -> Case:
    return Case(make_module, [shape])


def on_host(function: Callable[..., Any]) -> Callable[..., Any]:
    """A table holds a function of one tensor, but not one that has a constant for each column."""
    return lambda x: function(x / torch.ones(x.shape[-1]))


def used_statistics() -> nn.Module:
    norm = nn.BatchNorm2d(4)
    for parameter in (norm.weight, norm.bias, norm.running_mean):
        nn.init.normal_(parameter)
    return nn.Sequential(
        Function(lambda x: fake_quantize(x, 0.03)), norm, Function(lambda x: fake_quantize(x, 0.05))
    )


def in_bytes(x: torch.Tensor) -> Any:
    """As the last pass of ExecuTorch's NXP pipeline leaves cat and permute."""
    parameters = (0.03, 5, -128, 127, torch.int8)
    y = quantized.quantize_per_tensor(x, *parameters)
    y = torch.cat([y, BYTES, y], 1).permute(0, 2, 3, 1)
    return quantized.dequantize_per_tensor(y, *parameters)


def int8_weight(weight: torch.Tensor) -> Any:
    return fake_quantize(weight, 0.02, limits=(-127, 127))


def chain(*functions: Callable[..., Any]) -> Callable[..., Any]:
    def apply(x: torch.Tensor) -> Any:
        for function in functions:
            x = function(x)
        return x

    return apply


def convolved(*functions: Callable[..., Any]) -> Case:
    """After a convolution, so that the tensors are channels-last."""
    return Case(
        lambda: nn.Sequential(nn.Conv2d(4, 3, 1), Function(chain(*functions))), [(2, 4, 5, 6)]
    )


# The whole of each goes to one graph, and matches within one quantisation step.
VARIANTS: dict[str, Case] = {
    "add-rank_5": call(torch.add, (2, 1, 3, 2, 4), (3, 1, 4)),
    "addmm-batched": Case(lambda: nn.Linear(8, 6), [(2, 3, 8)], xnnpack_quantizer),
    "addmm-unfolded_weights": explicit(
        lambda x, w, b: fake_quantize(
            torch.addmm(b, fake_quantize(x, 0.03), int8_weight(int8_weight(w).t())), 0.1
        ),
        ROWS,
        constants=((6, 16), (1, 6)),
    ),
    "avg_pool2d-ceil_mode": call(lambda x: functional.avg_pool2d(x, 3, 2, 1, True), SMALL),
    "avg_pool2d-divisor": call(lambda x: functional.avg_pool2d(x, 2, divisor_override=3), SMALL),
    "avg_pool2d-shared_scale": explicit(
        lambda x: fake_quantize(functional.avg_pool2d(fake_quantize(x, 0.03), 3, 2, 1), 0.03)
    ),
    "avg_pool2d-shared_scale_same": explicit(
        lambda x: fake_quantize(
            functional.avg_pool2d(fake_quantize(x, 0.03), 3, 1, 1, count_include_pad=False), 0.03
        )
    ),
    "_native_batch_norm_legit_no_training": Explicit(used_statistics, [SMALL]),
    "cat-in_bytes": explicit(in_bytes),
    "clamp-any_bounds": call(lambda x: torch.clamp(x, -0.3, 0.8), SMALL),
    "clamp-narrower_than_range": between(lambda x: torch.clamp(x, -0.3, 0.8)),
    "constant_pad_nd-negative": call(lambda x: functional.pad(x, (-1, 2, 1, -2, 1, 0)), SMALL),
    "convolution-1d": layer(lambda: nn.Conv1d(4, 6, 3, 2, 1), (2, 4, 9)),
    "convolution-batch": layer(lambda: nn.Conv2d(4, 2, 3, padding=2), (2, 4, 3, 4)),
    "convolution-groups": layer(lambda: nn.Conv2d(4, 6, 3, groups=2)),
    "convolution-multiplier": layer(lambda: nn.Conv2d(4, 8, 2, groups=4)),
    "convolution-narrow": layer(lambda: nn.Conv2d(16, 16, 1), (1, 16, 2, 8)),
    "convolution-relu": Case(
        lambda: nn.Sequential(nn.Conv2d(4, 4, 3), nn.ReLU()), [SMALL], xnnpack_quantizer
    ),
    "convolution-sigmoid": between(
        lambda x, w: torch.sigmoid(functional.conv2d(x, int8_weight(w))), 1 / 124, ((3, 4, 1, 1),)
    ),
    "convolution-transposed_cropped": layer(lambda: nn.ConvTranspose2d(4, 2, 3, 2, 1, 1)),
    "convolution-transposed_same": layer(lambda: nn.ConvTranspose2d(4, 2, 4, 2, 1)),
    "convolution-transposed_extended": layer(lambda: nn.ConvTranspose2d(4, 2, 3, 2, 0, 1)),
    "max_pool2d-ceil_mode": call(lambda x: functional.max_pool2d(x, 3, 2, ceil_mode=True), SMALL),
    "mean-channels": call(lambda x: x.mean(1), SMALL),
    "mm-of_inputs": call(torch.mm, (3, 4), (4, 5)),
    "sigmoid-fine_scale": between(lambda x: torch.sigmoid(x - 4), 0.001),
    "split_with_sizes_copy": explicit(
        lambda x: [fake_quantize(part, 0.02) for part in fake_quantize(x, 0.03).split([1, 3], 1)]
    ),
    "prelu-float_slope": between(functional.prelu, 0.06, ((4,),)),
    "relu-narrow_range": explicit(
        lambda x: fake_quantize(torch.relu(fake_quantize(x, 0.03)), 0.02, 0, (-64, 63))
    ),
    "sub-uint8": explicit(
        lambda x, y: fake_quantize(
            fake_quantize(x, 0.03, 120, (0, 255)) - fake_quantize(y, 0.02), 0.04, 131, (0, 255)
        ),
        SMALL,
        SMALL,
    ),
    "_softmax-channels": between(lambda x: torch.softmax(x, 1), 1 / 256),
    "view_copy-auxiliaries": between(
        lambda x: torch.tanh(-x.unsqueeze(0).permute(0, 1, 3, 2, 4)).flatten(2).relu(), 0.02
    ),
}

# Each has a convolution first, so that its axes are rewritten. Two roundings make two steps.
CHANNELS_LAST: dict[str, Case] = {
    "cat": convolved(lambda x: torch.cat([x, -x], 2)),
    "mean_of_height": convolved(lambda x: x.mean(2)),
    "mean_of_channels": convolved(lambda x: x.mean((1, 3))),
    "mean_kept": convolved(lambda x: x.mean(3, keepdim=True)),
    "mul_of_row": convolved(lambda x: x * x.mean((0, 1, 2))),
    "pad": convolved(lambda x: functional.pad(x, (1, 0, 0, 2, 1, 1), value=0.5)),
    "permute": convolved(
        lambda x: x.permute(0, 3, 1, 2), partial(functional.max_pool2d, kernel_size=2)
    ),
    "slice": convolved(lambda x: x[:, 1:, ::2]),
    "softmax": convolved(lambda x: torch.softmax(x + x + x, 2)),
    "view": convolved(lambda x: x.view(2, 5, 3, 6), partial(functional.max_pool2d, kernel_size=2)),
}


def host_kernels(x: torch.Tensor, matrix: torch.Tensor, bias: torch.Tensor) -> Any:
    padded = functional.pad(x, (1, 0, -1, 1), value=0.5)
    y = fake_quantize(fake_quantize(padded, 0.03).abs(), 0.03)
    y = torch.cat([functional.gelu(y), torch.exp(-y)[:, 1:]], 1).permute(0, 3, 1, 2)
    y = torch.add(functional.leaky_relu(y - y.mean(2, keepdim=True)), torch.sigmoid(y), alpha=2)
    rows = torch.addmm(bias, (y * torch.tanh(y) / y.abs().clamp(min=1)).reshape(49, 5), matrix)
    return torch.softmax(rows, 0), torch.relu(rows)


def shared_dequantize(x: torch.Tensor) -> Any:
    """The first dequantize serves the host and two partitions."""
    shared = fake_quantize(x, 0.03)
    first = fake_quantize(shared.abs(), 0.03)
    return fake_quantize(shared + fake_quantize(on_host(torch.cos)(first), 0.01), 0.04), torch.sin(
        shared
    )


def late_view(x: torch.Tensor) -> Any:
    """The base of a view on the host must outlive two partitions that come between."""
    kept = torch.sin(x)
    y = fake_quantize(-fake_quantize(x, 0.03), 0.03)
    y = fake_quantize(fake_quantize(on_host(torch.cos)(y), 0.01).abs(), 0.01)
    return torch.exp(y).view(4, 30) + kept.view(4, 30)


def no_ops(x: torch.Tensor) -> Any:
    y = fake_quantize(on_host(torch.sin)(fake_quantize(fake_quantize(x, 0.03).abs(), 0.03)), 0.01)
    zero = quantized.dequantize_per_tensor(ZEROS, 0.5, 0, -128, 127, torch.int8)
    y = fake_quantize(fake_quantize(y + zero, 0.01).view(4, 30), 0.01)
    return torch.cos(y)


class Stateful(nn.Module):
    """It reads its buffer before and after a partition, and then replaces it."""

    total: torch.Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("total", torch.full(SMALL, 0.25))

    def forward(self, x: torch.Tensor) -> Any:
        y = fake_quantize(fake_quantize(x + self.total, 0.04).abs(), 0.04)
        before = y * self.total
        self.total.add_(x)
        return before


def beside_xnnpack(x: torch.Tensor) -> Any:
    y = fake_quantize(fake_quantize(x, 0.03).abs(), 0.03).view(4, 30)
    return fake_quantize(-fake_quantize(torch.floor(y), 0.03), 0.03), torch.floor(x)


# The files without "-split" have a plain sine or cosine in the middle, which becomes a table.
NETWORKS: dict[str, Case] = {
    "branches-split": Case(Branches, [(1, 3, 4, 6), (1, 8, 4, 6)], xnnpack_quantizer),
    "channels_last-split": Case(
        lambda: nn.Sequential(
            nn.Conv2d(4, 3, 2), Function(lambda x: torch.sin(x / PERIODS)), nn.Conv2d(3, 2, 1)
        ),
        [SMALL],
        channels_last=True,
    ),
    "host_kernels": explicit(host_kernels, constants=((5, 3), (3,))),
    "late_view-split": explicit(late_view),
    "no_ops-split": explicit(no_ops),
    "shared_dequantize-split": explicit(shared_dequantize),
}


def export_with(case: Case, **config: Any) -> bytes:
    return bytes(case.to_edge().to_executorch(ExecutorchBackendConfig(**config)).buffer)


def several_methods() -> bytes:
    """`float` shares the bias of `forward`; `second` is quantised too; `answer` is a constant."""
    first = layer(lambda: nn.Conv2d(4, 16, 3))
    torch.manual_seed(0)
    floating = torch.export.export(first.make_module(), first.inputs(0))
    methods = {
        "float": floating,
        "forward": first.quantize(),
        "second": call(torch.neg, SMALL).quantize(),
    }
    program = to_edge(methods, constant_methods={"answer": 42}, compile_config=UNCHECKED)
    return bytes(program.to_executorch().buffer)


def with_xnnpack() -> bytes:
    edge = explicit(beside_xnnpack).to_edge()
    return bytes(edge.to_backend(XnnpackPartitioner([FloorConfig])).to_executorch().buffer)


def dynamic() -> bytes:
    case = between(torch.abs)
    batch = {0: torch.export.Dim("batch", max=4)}
    program = torch.export.export(
        case.make_module(), (torch.randn(2, 6),), dynamic_shapes={"inputs": (batch,)}
    )
    return bytes(to_edge(program, compile_config=UNCHECKED).to_executorch().buffer)


def branching(x: torch.Tensor) -> Any:
    y = fake_quantize(fake_quantize(x, 0.03).abs(), 0.03)
    return torch.cond(x.sum() > 0, lambda z: z.sin(), lambda z: z.cos(), (y,))


def unplanned(x: torch.Tensor) -> Any:
    return fake_quantize(fake_quantize(x.view(4, 30), 0.03).abs(), 0.03)


# These take one input of the shape SMALL, if they can run at all.
PROGRAMS: dict[str, Callable[[], bytes]] = {
    "program.methods": several_methods,
    "program.state": lambda: export_with(
        Explicit(Stateful, [SMALL]), passes=[InitializedMutableBufferPass(["total"])]
    ),
    "program.unplanned": lambda: export_with(
        explicit(unplanned),
        memory_planning_pass=MemoryPlanningPass(alloc_graph_input=False, alloc_graph_output=False),
    ),
    "program.xnnpack": with_xnnpack,
    "refused.control_flow": explicit(branching).to_pte,
    "refused.dynamic": dynamic,
    "refused.external": lambda: export_with(
        layer(lambda: nn.Conv2d(4, 2, 1)), external_constants=True
    ),
    "refused.float": Explicit(lambda: nn.Conv2d(4, 2, 1), [SMALL]).to_pte,
}

# Each is quantised, but breaks a constraint of every target, or (the sigmoid) of NXP's.
UNSUPPORTED: dict[str, Case] = {
    "add_alpha": call(lambda x, y: torch.add(x, y, alpha=2), SMALL, SMALL),
    "adaptive_uneven": call(lambda x: functional.adaptive_avg_pool2d(x, (2, 4)), SMALL),
    "max_pool_dilated": call(lambda x: functional.max_pool2d(x, 2, dilation=2), SMALL),
    "max_pool_indices": explicit(
        lambda x: (lambda values, indices: (fake_quantize(values, 0.03), indices))(
            *functional.max_pool2d(fake_quantize(x, 0.03), 2, return_indices=True)
        )
    ),
    "sigmoid_fine_scale": between(torch.sigmoid, 0.001),
    "upsample_fraction": call(lambda x: functional.interpolate(x, scale_factor=1.5), SMALL),
}


def write(name: str, program: bytes, inputs: Tensors | None) -> None:
    (DIRECTORY / f"{name}.pte").write_bytes(program)
    if inputs is None:
        return
    outputs = Runtime.get().load_program(program).load_method("forward").execute(inputs)
    tensors = (tensor.permute(tensor.dim_order()).numpy() for tensor in (*inputs, *outputs))
    (DIRECTORY / f"{name}.io").write_bytes(b"".join(tensor.tobytes() for tensor in tensors))


def is_missing(name: str) -> bool:
    return not (DIRECTORY / f"{name}.pte").exists()


def main() -> None:
    groups = {
        "operator": OPERATORS | VARIANTS,
        "channels_last": CHANNELS_LAST,
        "network": NETWORKS,
        "unsupported": UNSUPPORTED,
    }
    for group, cases in groups.items():
        for name, case in cases.items():
            if is_missing(f"{group}.{name}"):
                inputs = None if group == "unsupported" else case.inputs(SEED)
                write(f"{group}.{name}", case.to_pte(), inputs)
    for name, export in PROGRAMS.items():
        if is_missing(name):
            runs = name.startswith("program")
            write(name, export(), explicit(torch.abs).inputs(SEED) if runs else None)


if __name__ == "__main__":
    main()
