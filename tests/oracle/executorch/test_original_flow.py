# SPDX-License-Identifier: MIT
"""Our partitions and payloads against those of ExecuTorch's own Neutron backend."""

import copy
import dataclasses
import functools
import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pytest
from executorch.backends.nxp.backend.data_format import DataFormat
from executorch.backends.nxp.backend.ir.lib.tflite.Model import Model
from executorch.backends.nxp.backend.neutron_target_spec import NeutronTargetSpec
from executorch.backends.nxp.edge_passes.neutron_edge_pass_manager import NeutronEdgePassManager
from executorch.backends.nxp.neutron_partitioner import NeutronPartitioner
from executorch.backends.nxp.nxp_backend import PayloadComposer, generate_neutron_compile_spec
from executorch.backends.nxp.quantizer.neutron_quantizer import NeutronQuantizer
from executorch.exir import EdgeProgramManager
from flow import CASES, TEST_SEED, compile_program, execute, exported, raw_bytes

TARGET = "imxrt700"
# What a finished program does not show as a node, or shows without computing anything.
NOT_COMPARED = re.compile("quantize|getitem|view_copy")
# Each is explained in Documentation/executorch-backend.rst.
ONLY_WE_DELEGATE = {"prelu"}


@functools.cache
def nxp_edge_program(name: str) -> EdgeProgramManager:
    """The graph that NXP's users partition: from its quantiser and its edge passes."""
    case = dataclasses.replace(
        CASES[name], make_quantizer=lambda: NeutronQuantizer(NeutronTargetSpec(TARGET))
    )
    return case.to_edge().transform(NeutronEdgePassManager())


def undelegated(name: str) -> bytes:
    return bytes(copy.deepcopy(nxp_edge_program(name)).to_executorch().buffer)


def partitioner(target: str) -> NeutronPartitioner:
    return NeutronPartitioner(generate_neutron_compile_spec(target), NeutronTargetSpec(target))


def grouped(placed_nodes: Iterable[tuple[str, object]]) -> list[list[str]]:
    """The node names of each partition. The tags are left out: they only number them."""
    partitions = defaultdict(list)
    for name, tag in placed_nodes:
        if tag is not None and not NOT_COMPARED.search(name):
            partitions[tag].append(name)
    return sorted(sorted(names) for names in partitions.values())


@pytest.mark.parametrize("name", CASES)
def test_partitions_are_the_same(name: str, tmp_path: Path) -> None:
    (tmp_path / "plain.pte").write_bytes(undelegated(name))
    command = ["neutronctl", "compile", "plain.pte", "--target", TARGET, "--dry-run", "--json"]
    report = subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=False).stdout
    program = copy.deepcopy(nxp_edge_program(name).exported_program())
    tagged = partitioner(TARGET).partition(program).tagged_exported_program.graph.nodes
    calls = [node for node in tagged if node.op == "call_function"]

    ours = grouped((node["name"], node["graph"]) for node in json.loads(report)["nodes"])
    theirs = grouped((node.name, node.meta.get("delegation_tag")) for node in calls)

    if name in ONLY_WE_DELEGATE:
        assert (len(ours), theirs) == (1, [])
    else:
        assert ours == theirs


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


@pytest.mark.parametrize(
    "name", ["convolution", "addmm-linear", "cat-last_axis", "branches", "mobilenet_v2"]
)
def test_payloads_are_the_same(name: str, tmp_path: Path) -> None:
    flags = ["--use-neutron-for-format-conversion", "False", "--intermediates-dir", str(tmp_path)]
    delegates = compile_program(exported(name), tmp_path, *flags).delegates()

    assert delegates
    for index, (payload, _) in enumerate(delegates):
        partition = (tmp_path / f"tag{index}_pure.et.tflite").read_bytes()
        converted = (tmp_path / f"tag{index}_neutron.et.tflite").read_bytes()
        assert payload == PayloadComposer().get_binary_payload(io_formats(partition), converted)


@pytest.mark.parametrize("name", ["cifarnet", "branches"])
def test_both_flows_give_the_same_answer(name: str, tmp_path: Path) -> None:
    """ExecuTorch's whole flow, with our converter as its SDK, makes programs for our backend."""
    lowered = copy.deepcopy(nxp_edge_program(name)).to_backend(partitioner("virt"))
    inputs = CASES[name].inputs(TEST_SEED)
    program = undelegated(name)

    theirs = execute(lowered.to_executorch().buffer, inputs)
    ours = execute(compile_program(program, tmp_path).path.read_bytes(), inputs)

    assert all(tensor.unique().numel() > 2 for tensor in ours)
    assert [raw_bytes(tensor) for tensor in ours] == [raw_bytes(tensor) for tensor in theirs]
