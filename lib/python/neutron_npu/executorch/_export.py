# SPDX-License-Identifier: MIT
"""Quantising, lowering and serialising in one call."""

import errno
from collections.abc import Iterable, Sequence
from typing import Any

import torch
from executorch.exir import EdgeCompileConfig, ExecutorchProgramManager, to_edge_transform_and_lower
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

from .._native import Error
from ._partitioner import NeutronPartitioner, Placement
from ._quantizer import NeutronQuantizer
from ._spec import (
    VIRT,
    CustomDelegationOptions,
    check_converter,
    generate_neutron_compile_spec,
    read_specs,
)

Arguments = tuple[Any, ...]


def _capture(module: torch.nn.Module, example: Arguments) -> torch.nn.Module:
    """The module in evaluation mode, without operators that work in place."""
    modes = {part: part.training for part in module.modules()}
    try:
        for part in modes:
            part.training = False
        return torch.export.export(module, example).run_decompositions({}).module()
    finally:
        for part, training in modes.items():
            part.training = training


def quantize(
    module: torch.nn.Module, samples: Sequence[Arguments], quantizer: Any
) -> torch.export.ExportedProgram:
    observed = prepare_pt2e(_capture(module, samples[0]), quantizer)
    with torch.no_grad():
        for sample in samples:
            observed(*sample)
    return torch.export.export(convert_pt2e(observed), samples[0])


def _computes(placement: Placement) -> bool:
    return not placement.operator.startswith("quantized_decomposed.")


def _describe(placements: Sequence[Placement], target: str) -> str:
    operators = list(filter(_computes, placements))
    left = [placement for placement in operators if placement.partition is None]
    count = len({placement.partition for placement in placements} - {None})
    summary = (
        f"{len(operators) - len(left)} of {len(operators)} operators run on {target}, "
        f"in {count} partition{'s' * (count != 1)}."
    )
    lines = [f"  {placement.name}: {placement.reason}" for placement in left]
    return "\n".join([summary + " These stay on the host:" * bool(left), *lines])


def export(
    module: torch.nn.Module,
    samples: Iterable[Arguments],
    target: str = VIRT,
    *,
    verbose: bool = False,
    quantizer: Any = None,
    partitioners: Sequence[Any] = (),
    custom_delegation_options: CustomDelegationOptions | None = None,
    **options: Any,
) -> ExecutorchProgramManager:
    """Quantise `module` to int8, and make an ExecuTorch program of it for the NPU `target`.

    Each of `samples` is a tuple of arguments for the module. They calibrate the quantiser, so they
    should be like real inputs, and the first gives the program its shapes. `module` is not changed.

    With `verbose`, the operators that stay on the host are printed with their reasons. `quantizer`
    replaces `NeutronQuantizer`, and `partitioners` are offered what the NPU leaves. The other
    keyword arguments, such as ``converter``, go to `generate_neutron_compile_spec`.
    """
    compile_spec = generate_neutron_compile_spec(target, **options)
    check_converter(read_specs(compile_spec))
    if isinstance(samples, torch.Tensor | tuple) and all(map(torch.is_tensor, samples)):
        raise TypeError("samples must be a list of argument tuples, such as [(image,), ...]")
    arguments = [(s,) if torch.is_tensor(s) else tuple(s) for s in samples]
    if not arguments:
        raise ValueError("samples is empty; calibration needs at least one tuple of arguments")

    partitioner = NeutronPartitioner(compile_spec, None, custom_delegation_options)
    lowered = to_edge_transform_and_lower(
        quantize(module, arguments, quantizer or NeutronQuantizer(target)),
        partitioner=[partitioner, *partitioners],
        compile_config=EdgeCompileConfig(_check_ir_validity=False),
        generate_etrecord=bool(options.get("use_profiling")),
    )
    report = _describe(partitioner.placements, target)
    if all(placement.partition is None for placement in partitioner.placements):
        raise Error(errno.ENOEXEC, report)
    if verbose:
        print(report)
    return lowered.to_executorch()
