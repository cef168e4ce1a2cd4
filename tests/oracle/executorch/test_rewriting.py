# SPDX-License-Identifier: MIT
"""ExecuTorch's runtime on rewritten programs whose memory plan and survivors are the hard part."""

import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
import torch
from executorch.runtime import Runtime
from flow import TEST_SEED, compile_program, execute
from make_fixtures import DIRECTORY, SMALL, explicit, fake_quantize
from neutron_npu.executorch import NeutronPartitioner, generate_neutron_compile_spec
from torch.nn import functional

FLAGS = [(), ("--fuse-quantization",)]
# With one scale, a power of two, each of the operators below is exact on the NPU.
SCALE = 1 / 32
SQUARE = (1, 4, 4, 4)
OPERATORS: list[Callable[[torch.Tensor, torch.Tensor], Any]] = [
    lambda x, y: x + y,
    lambda x, y: x - y,
    lambda x, _: x.abs(),
    lambda x, _: (-x).relu(),
    lambda x, _: functional.max_pool2d(x, 3, 1, 1),
    lambda x, _: x.permute(0, 3, 1, 2).contiguous(),
    lambda x, _: x.view(4, 16).t().contiguous().view(SQUARE),
    lambda x, _: functional.pad(x, (1, -1, -1, 1), value=0.5),
    lambda x, _: x * x.sign() * 0.5,
    lambda x, y: torch.maximum(x.view(8, 8), y.view(8, 8)).view(SQUARE),
    lambda x, _: torch.cat(x.split([1, 3], 2)[::-1], 2),
    lambda x, _: functional.pad(x[..., 1:], (1, 0, 0, 0), "reflect"),
    # These stay on the host.
    lambda x, _: x.flip(2),
    lambda x, y: torch.cat([x[:, :1], y.cos()[:, 1:]], 1),
]


@pytest.mark.parametrize("flags", FLAGS)
@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("program.methods", "float"),
        ("program.methods", "forward"),
        ("program.methods", "second"),
        ("program.state", "forward"),
        ("program.unplanned", "forward"),
        ("program.xnnpack", "forward"),
        ("network.host_kernels", "forward"),
        ("network.late_view-split", "forward"),
        ("network.shared_dequantize-split", "forward"),
    ],
)
def test_what_is_not_delegated_survives(
    name: str, method: str, flags: tuple[str, ...], tmp_path: Path
) -> None:
    plain = (DIRECTORY / f"{name}.pte").read_bytes()
    compiled = compile_program(plain, tmp_path, *flags).path.read_bytes()
    ours, theirs = (Runtime.get().load_program(p).load_method(method) for p in (compiled, plain))

    # Later runs see what earlier ones left in a buffer. No step is larger than 0.04.
    for seed in range(3):
        inputs = (torch.randn(SMALL, generator=torch.Generator().manual_seed(seed)),)
        torch.testing.assert_close(ours.execute(inputs), theirs.execute(inputs), rtol=0, atol=0.041)


def random_graph(seed: int) -> Callable[..., Any]:
    def graph(*inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        chooser = random.Random(seed)
        tensors = [fake_quantize(x, SCALE) for x in inputs]
        for _ in range(24):
            result = chooser.choice(OPERATORS)(
                chooser.choice(tensors[-3:]), chooser.choice(tensors)
            )
            tensors.append(fake_quantize(result, SCALE) if chooser.random() < 0.85 else result)
        return (*chooser.sample(tensors[2:-3], 2), *tensors[-3:])

    return graph


@pytest.mark.parametrize("seed", range(4))
def test_random_graphs_give_the_same_bytes(seed: int, tmp_path: Path) -> None:
    case = explicit(random_graph(seed), SQUARE, SQUARE)
    edge, inputs = case.to_edge(), case.inputs(TEST_SEED)
    partitioned = edge.to_backend(NeutronPartitioner(generate_neutron_compile_spec("virt")))
    programs = [partitioned.to_executorch().buffer]
    plain = bytes(edge.to_executorch().buffer)
    programs += [compile_program(plain, tmp_path, *flags).path.read_bytes() for flags in FLAGS]

    for program in programs:
        assert b"NeutronBackend" in program
        torch.testing.assert_close(execute(program, inputs), execute(plain, inputs), rtol=0, atol=0)
