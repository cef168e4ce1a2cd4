# SPDX-License-Identifier: MIT
"""Compiling with neutronctl, and running in ExecuTorch's own runtime."""

import functools
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from executorch.exir import EdgeCompileConfig, to_edge_transform_and_lower
from executorch.exir._serialize._program import deserialize_pte_binary
from executorch.runtime import Runtime
from export import Tensors
from networks import NETWORKS, OPERATORS

TOP = Path(__file__).parents[3]
BUILD = Path(os.environ["BUILD"])
CASES = OPERATORS | NETWORKS
# Calibration uses the seeds from 0.
TEST_SEED = 100
UNCHECKED = EdgeCompileConfig(_check_ir_validity=False)


@dataclass
class Compiled:
    path: Path
    report: Any

    def delegates(self) -> list[tuple[bytes, dict[str, str]]]:
        """Each payload with its compile specs, as ExecuTorch's own reader finds them."""
        program = deserialize_pte_binary(self.path.read_bytes()).program
        return [
            (
                program.backend_delegate_data[delegate.processed.index].data,
                {spec.key: bytes(spec.value).decode() for spec in delegate.compile_specs},
            )
            for delegate in program.execution_plan[0].delegates
        ]


@functools.cache
def exported(name: str) -> bytes:
    """make_fixtures.py has exported the operators already, with the same ExecuTorch."""
    if name in OPERATORS:
        return (TOP / f"tests/models/pte/operator.{name}.pte").read_bytes()
    return CASES[name].to_pte()


def compile_program(program: bytes, directory: Path, *flags: str) -> Compiled:
    directory.mkdir(exist_ok=True)
    plain, compiled = directory / "plain.pte", directory / "compiled.pte"
    plain.write_bytes(program)
    command = ["neutronctl", "compile", str(plain), "-o", str(compiled), "--json", *flags]
    done = subprocess.run(command, check=True, stdout=subprocess.PIPE)
    return Compiled(compiled, json.loads(done.stdout))


def host_operators(compiled):
    """What stays on the host besides quantize and dequantize, each with its reason."""
    return [
        f"{node['name']}: {node['reason']}"
        for node in compiled.report["nodes"]
        if node["graph"] is None and not node["operator"].startswith("quantized_decomposed::")
    ]


def lower(program, *partitioners, **options):
    """An exported program, as a user lowers it."""
    return to_edge_transform_and_lower(
        program, partitioner=list(partitioners), compile_config=UNCHECKED, **options
    )


def delegates_of(manager):
    return manager.executorch_program.execution_plan[0].delegates


def execute(program: bytes, inputs: Tensors) -> list[torch.Tensor]:
    method = Runtime.get().load_program(program).load_method("forward")
    return [output.clone() for output in method.execute(inputs)]


def raw_bytes(tensor: torch.Tensor) -> bytes:
    """In the order of the tensor's memory."""
    return bytes(tensor.permute(tensor.dim_order()).numpy().tobytes())


def write_inputs(inputs: Tensors, directory: Path) -> list[str]:
    paths = [directory / f"in{index}.bin" for index in range(len(inputs))]
    for path, tensor in zip(paths, inputs, strict=True):
        path.write_bytes(raw_bytes(tensor))
    return [str(path) for path in paths]


def output_scales(program: bytes) -> list[float | None]:
    """The scale of the dequantize call that writes each output, if one does."""
    plan = deserialize_pte_binary(program).program.execution_plan[0]
    scales = {}
    for instruction in plan.chains[0].instructions:
        call = instruction.instr_args
        if plan.operators[call.op_index].name == "quantized_decomposed::dequantize_per_tensor":
            scales[call.args[-1]] = plan.values[call.args[1]].val.double_val
    return [scales.get(value) for value in plan.outputs]


def in_steps(name: str, outputs: list[torch.Tensor], inputs: Tensors) -> torch.Tensor:
    """How far each element is from the undelegated program's, in quantisation steps."""
    expected = execute(exported(name), inputs)
    distances = []
    for ours, theirs, scale in zip(outputs, expected, output_scales(exported(name)), strict=True):
        assert ours.shape == theirs.shape
        assert theirs.unique().numel() > 2, "the case has too little signal to test anything"
        # An output of a float operator gets the step that quantising it would.
        step = scale or (theirs.max() - theirs.min()) / 255
        distances.append(((ours - theirs) / step).flatten())
    return torch.cat(distances)
