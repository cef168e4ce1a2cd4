# SPDX-License-Identifier: MIT
"""Whole networks, stage by stage.

A deep network magnifies one step of rounding in its first layer to tens of steps in its last, so
a bound on the output says little about a compiler. Here the program is cut at each quantize. Each
stage gets the int8 input that ExecuTorch's kernels computed, and may differ from them by one step.
"""

import copy
import dataclasses
import functools

import pytest
import torch
import torchvision
from executorch.exir import ExecutorchBackendConfig, schema, to_edge
from executorch.exir._serialize._program import (
    PTEFile,
    deserialize_pte_binary,
    serialize_pte_binary,
)
from executorch.exir.memory_planning import MemoryPlanningAlgorithmSuite, naive
from executorch.exir.passes import MemoryPlanningPass
from export import xnnpack_quantizer
from flow import UNCHECKED, compile_program, delegates_of, execute, host_operators
from neutron_npu.executorch import (
    NeutronPartitioner,
    NeutronQuantizer,
    _export,
    generate_neutron_compile_spec,
)

QUANTIZERS = {
    "mobilenet_v2": xnnpack_quantizer,
    "mobilenet_v3_small": NeutronQuantizer,
    "efficientnet_b0": NeutronQuantizer,
}
SHAPE = (1, 3, 64, 64)


def seeded_network(name):
    """Statistics from a real batch keep the signal alive through layers with random weights."""
    torch.manual_seed(0)
    network = getattr(torchvision.models, name)(num_classes=50)
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        network(torch.randn(8, *SHAPE[1:]))
    return network.eval()


@functools.cache
def prepared(name):
    """The edge graph, its program with an address for each tensor, and an input."""
    network = seeded_network(name)
    samples = [(torch.randn(SHAPE),) for _ in range(3)]
    quantized = _export.quantize(network, samples[1:], QUANTIZERS[name]())
    edge = to_edge(quantized, compile_config=UNCHECKED)
    planning = MemoryPlanningPass(MemoryPlanningAlgorithmSuite([naive]))
    config = ExecutorchBackendConfig(memory_planning_pass=planning)
    return edge, copy.deepcopy(edge).to_executorch(config), samples[0]


def cut_into_stages(manager):
    """Two programs whose outputs are all int8 activations. The second also reads them as inputs."""
    program = deserialize_pte_binary(manager.buffer).program
    plan = program.execution_plan[0]
    calls = [instruction.instr_args for instruction in plan.chains[0].instructions]
    plan.outputs = [
        call.args[-1]
        for call in calls
        if plan.operators[call.op_index].name == "quantized_decomposed::quantize_per_tensor"
    ]
    whole = bytes(serialize_pte_binary(PTEFile(program)))

    given = {}
    for value in plan.outputs:
        tensor = plan.values[value].val
        place = schema.AllocationDetails(1, plan.non_const_buffer_sizes[1], 0)
        plan.non_const_buffer_sizes[1] += -(-torch.Size(tensor.sizes).numel() // 16) * 16
        plan.values.append(schema.EValue(dataclasses.replace(tensor, allocation_info=place)))
        given[value] = len(plan.values) - 1
    for call in calls:
        call.args[0] = given.get(call.args[0], call.args[0])
    plan.inputs = [*plan.inputs, *given.values()]
    return whole, bytes(serialize_pte_binary(PTEFile(program)))


@pytest.mark.parametrize("name", QUANTIZERS)
def test_each_stage_is_within_one_step(name, tmp_path):
    _, manager, inputs = prepared(name)
    whole, stages = cut_into_stages(manager)
    expected = execute(whole, inputs)
    compiled = compile_program(stages, tmp_path, "--allow-no-op-partitions")
    actual = execute(compiled.path.read_bytes(), (*inputs, *expected))
    errors = [(a.int() - e.int()).flatten() for a, e in zip(actual, expected, strict=True)]

    assert host_operators(compiled) == []
    assert len(errors) > 60
    assert all(tensor.unique().numel() > 2 for tensor in expected[:: len(expected) - 1])
    assert {n: int(e.abs().max()) for n, e in enumerate(errors) if e.abs().max() > 1} == {}
    # Rounding that went the wrong way would be within a step too, but it would not be rare.
    assert torch.cat(errors).count_nonzero() < 0.01 * sum(map(len, errors))


@pytest.mark.parametrize("name", ["mobilenet_v3_small", "efficientnet_b0"])
def test_the_partitioner_makes_one_partition(name, tmp_path):
    edge, manager, inputs = prepared(name)
    partitioner = NeutronPartitioner(generate_neutron_compile_spec("virt"))
    lowered = edge.to_backend(partitioner).to_executorch()
    compiled = compile_program(bytes(manager.buffer), tmp_path)

    assert len(delegates_of(lowered)) == len(compiled.delegates()) == 1
    assert len(lowered.executorch_program.execution_plan[0].chains[0].instructions) == 3
    [ours], [from_file] = (execute(p, inputs) for p in (lowered.buffer, compiled.path.read_bytes()))
    assert ours.unique().numel() > 2
    assert torch.equal(ours, from_file)


def test_weights_are_stored_once(tmp_path):
    plain = bytes(prepared("mobilenet_v2")[1].buffer)

    assert compile_program(plain, tmp_path).path.stat().st_size < 1.1 * len(plain)
