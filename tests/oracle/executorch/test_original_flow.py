# SPDX-License-Identifier: MIT
"""Against ExecuTorch's own Neutron backend, and that backend's scripts on virt."""

import copy
import functools
import subprocess
import sys

import pytest
from executorch.backends.nxp.backend.data_format import DataFormat
from executorch.backends.nxp.backend.ir.lib.tflite.Model import Model
from executorch.backends.nxp.backend.neutron_target_spec import NeutronTargetSpec
from executorch.backends.nxp.edge_passes.neutron_edge_pass_manager import NeutronEdgePassManager
from executorch.backends.nxp.edge_passes.remove_additional_quantize_dequantize_nodes_pass import (
    RemoveAdditionalQDQClustersPass,
)
from executorch.backends.nxp.neutron_partitioner import NeutronPartitioner
from executorch.backends.nxp.nxp_backend import (
    PayloadComposer,
    default_preserve_ops,
    generate_neutron_compile_spec,
)
from executorch.backends.nxp.quantizer.neutron_quantizer import NeutronQuantizer
from executorch.exir import to_edge
from flow import (
    TEST_SEED,
    UNCHECKED,
    compile_program,
    delegates_of,
    execute,
    exported,
    host_operators,
    lower,
    output_scales,
)
from networks import OPERATORS, together
from neutron_npu import executorch as ours

TARGET = "imxrt700"
# ExecuTorch's backend takes neither these nor their decompositions.
ONLY_OURS = ("table", "index-replication", "select_copy", "convolution-same_even")
NAMES = [
    name
    for name, case in OPERATORS.items()
    if not case.channels_last and not name.startswith(ONLY_OURS)
]
CASE = together(NAMES, lambda: NeutronQuantizer(NeutronTargetSpec(TARGET)))
# Those that it takes only when it has kept them from being decomposed.
DECOMPOSED = ["hardswish", "index-reflection", "prelu"]


@functools.cache
def quantized():
    return CASE.quantize()


@functools.cache
def edge():
    """The graph that NXP's users partition: from its quantiser and its edge passes."""
    return to_edge(quantized(), compile_config=UNCHECKED).transform(NeutronEdgePassManager())


@functools.cache
def undelegated():
    """With the last pass of its pipeline, which leaves cat and permute on int8 tensors."""
    passes = NeutronEdgePassManager([RemoveAdditionalQDQClustersPass()])
    return bytes(copy.deepcopy(edge()).transform(passes).to_executorch().buffer)


def their_partitioner(**options):
    spec = generate_neutron_compile_spec(TARGET)
    return NeutronPartitioner(spec, NeutronTargetSpec(TARGET), **options)


def delegated_nodes(partitioner):
    """The names of those that compute something, by the case that they belong to."""
    program = partitioner(copy.deepcopy(edge().exported_program())).tagged_exported_program
    found = {}
    for name, output in zip(NAMES, program.graph.output_node().args[0], strict=True):
        found[name], pending = set(), [output]
        while pending:
            node = pending.pop()
            pending += node.all_input_nodes
            if node.name.startswith("aten_") and "delegation_tag" in node.meta:
                found[name].add(node.name)
    return found


def test_nxp_targets_get_the_same_operators():
    theirs = delegated_nodes(their_partitioner())
    mine = delegated_nodes(ours.NeutronPartitioner(ours.generate_neutron_compile_spec(TARGET)))

    assert sum(map(bool, theirs.values())) > 45
    assert [name for name in NAMES if mine[name] != theirs[name]] == DECOMPOSED
    assert all(mine[name] > theirs[name] for name in DECOMPOSED)


def too_far(program):
    """The cases that are more than one step from the undelegated program."""
    inputs = CASE.inputs(TEST_SEED)
    outputs = execute(program, inputs), execute(undelegated(), inputs)
    steps = {
        name: float(((actual - expected) / (scale or 1e-6)).abs().round().max())
        for name, actual, expected, scale in zip(
            NAMES, *outputs, output_scales(undelegated()), strict=True
        )
    }
    return [name for name, distance in steps.items() if distance > 1]


def test_their_undelegated_program_compiles_whole(tmp_path):
    compiled = compile_program(undelegated(), tmp_path)

    # NXP's quantiser leaves a clone in float32.
    assert [line for line in host_operators(compiled) if "_clone_" not in line] == []
    assert too_far(compiled.path.read_bytes()) == []


def test_their_lowering_runs_on_virt_and_says_so():
    partitioner = their_partitioner(preserve_ops=default_preserve_ops)
    manager = lower(quantized(), partitioner, transform_passes=NeutronEdgePassManager())
    program = manager.to_executorch()
    on_host = {op.name for op in program.executorch_program.execution_plan[0].operators}

    for name in "amax amin bmm exp index log maximum minimum rsqrt sum addmm mm".split():
        assert f"aten::{name}" not in on_host
    for delegate in delegates_of(program):
        assert {spec.key: spec.value for spec in delegate.compile_specs}["target"] == b"virt"
    # In this joint graph, their lowering itself writes a TRANSPOSE with the wrong
    # permutation for this one. The next test has it alone.
    assert too_far(program.buffer) == ["permute_copy"]


def test_their_lowering_of_a_permutation_runs():
    case = together(["permute_copy"], lambda: NeutronQuantizer(NeutronTargetSpec(TARGET)))
    manager = lower(case.quantize(), their_partitioner(), transform_passes=NeutronEdgePassManager())
    program, inputs = manager.to_executorch(), case.inputs(0)

    assert len(delegates_of(program)) == 1
    [result] = execute(program.buffer, inputs)
    assert (result - inputs[0].permute(0, 2, 3, 1)).abs().max() < 0.02


def io_formats(partition: bytes) -> dict[str, dict[str, DataFormat]]:
    """In these models, the tensors of rank 4 are the ones that convolutions and pools see."""
    graph = Model.GetRootAs(partition).Subgraphs(0)
    return {
        direction: {
            tensor.Name().decode(): DataFormat.CHANNELS_LAST
            if tensor.ShapeLength() == 4
            else DataFormat.FORMATLESS
            for tensor in map(graph.Tensors, indices)
        }
        for direction, indices in (
            ("inputs", graph.InputsAsNumpy()),
            ("outputs", graph.OutputsAsNumpy()),
        )
    }


@pytest.mark.parametrize("name", ["convolution", "addmm-linear", "cat-last_axis", "branches"])
def test_payloads_are_the_same(name, tmp_path):
    flags = ["--use-neutron-for-format-conversion", "False", "--intermediates-dir", str(tmp_path)]
    delegates = compile_program(exported(name), tmp_path, *flags).delegates()

    assert delegates
    for index, (payload, _) in enumerate(delegates):
        partition = (tmp_path / f"tag{index}_pure.et.tflite").read_bytes()
        converted = (tmp_path / f"tag{index}_neutron.et.tflite").read_bytes()
        assert payload == PayloadComposer().get_binary_payload(io_formats(partition), converted)


SCRIPT = """
import sys
import torch
from executorch.backends.nxp.tests.executorch_pipeline import to_quantized_edge_program
from executorch.runtime import Runtime

model = torch.nn.Sequential(torch.nn.Linear(16, 8), torch.nn.Hardswish(), torch.nn.Linear(8, 8))
options = {"dump_kernel_selection_code": True, "use_profiling": True}
edge = to_quantized_edge_program(model, (2, 16), **options)
program = edge.to_executorch().buffer
open(sys.argv[1], "wb").write(program)
x = torch.randn(2, 16).clamp(-1, 1)
[y] = Runtime.get().load_program(program).load_method("forward").execute([x])
torch.testing.assert_close(y, model(x), rtol=0, atol=0.05)
"""


def test_the_launcher_runs_their_script_unchanged(tmp_path):
    (tmp_path / "script.py").write_text("import torch; torch.manual_seed(0)" + SCRIPT)
    command = [sys.executable, "-m", "neutron_npu.executorch", "script.py", "out.pte"]
    done = subprocess.run(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, check=False)

    assert done.returncode == 0, done.stderr
    assert "compiled for virt instead of imxrt700" in done.stderr
    assert b"imxrt700" not in (tmp_path / "out.pte").read_bytes()
    assert "NEUTRON_KERNEL_HARD_SWISH" in (tmp_path / "_kernel_selection.c").read_text()
    (tmp_path / "zeros.bin").write_bytes(bytes(2 * 16 * 4))
    profile = subprocess.check_output(
        ["neutronctl", "run", "out.pte", "-i", "zeros.bin", "--profile"], cwd=tmp_path, text=True
    )
    assert "HARD_SWISH" in profile
    # It served that process only.
    assert subprocess.run([sys.executable, "-c", "import eiq_neutron_sdk"], check=False).returncode


def test_a_real_sdk_is_not_shadowed(tmp_path, monkeypatch):
    (tmp_path / "eiq_neutron_sdk.py").write_text("is_real = True")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "eiq_neutron_sdk")
    monkeypatch.delitem(sys.modules, "neutron_npu.executorch.virt_sdk")
    with pytest.warns(UserWarning, match="is installed"):
        __import__("neutron_npu.executorch.virt_sdk")

    assert __import__("eiq_neutron_sdk").is_real
