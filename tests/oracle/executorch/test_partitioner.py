# SPDX-License-Identifier: MIT
"""neutron_npu.executorch: export(), the partitioner and their options."""

import copy
import functools
import importlib.metadata

import neutron_npu
import pytest
import torch
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.devtools import Inspector
from executorch.exir import to_edge
from executorch.runtime import Runtime
from flow import TEST_SEED, UNCHECKED, delegates_of, execute, lower, output_scales
from make_fixtures import SMALL, explicit, fake_quantize
from networks import OPERATORS, Function, together
from neutron_npu.executorch import (
    NXP_DO_NOT_DELEGATE,
    CustomDelegationOptions,
    NeutronPartitioner,
    NeutronQuantizer,
    NeutronTargetSpec,
    _export,
    _runtime,
    export,
    generate_neutron_compile_spec,
)
from torch import nn
from torch.nn import functional

aten = torch.ops.aten
SAMPLES = [(torch.randn(SMALL, generator=torch.Generator().manual_seed(n)),) for n in range(3)]


def partitioner(target="virt", **options):
    spec_options = {"operators_not_to_delegate", "intermediates_dir", "dump_kernel_selection_code"}
    spec = {key: options.pop(key) for key in spec_options & options.keys()}
    return NeutronPartitioner(generate_neutron_compile_spec(target, **spec), **options)


def left_by(partitioner):
    return {
        placement.name: placement.reason
        for placement in partitioner.placements
        if placement.partition is None and "quantize_per" not in placement.name
    }


def small_network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(4, 8, 3), nn.Hardswish(), nn.Conv2d(8, 4, 1))


@functools.cache
def small_program():
    return _export.quantize(small_network(), SAMPLES, NeutronQuantizer())


@functools.cache
def small_edge():
    return to_edge(small_program(), compile_config=UNCHECKED)


def partition(partitioner, edge=None):
    partitioner(copy.deepcopy((edge or small_edge()).exported_program()))
    return left_by(partitioner)


def test_every_operator_is_quantised_delegated_and_within_one_step():
    names = [name for name, case in OPERATORS.items() if not case.channels_last]
    case = together(names, NeutronQuantizer)
    samples = [case.inputs(seed) for seed in range(3)]
    edge = to_edge(
        _export.quantize(case.module(), samples, NeutronQuantizer()), compile_config=UNCHECKED
    )
    ours = partitioner()
    lowered = edge.to_backend(ours).to_executorch()
    plain = edge.to_executorch().buffer

    assert left_by(ours) == {}
    assert len(delegates_of(lowered)) == 1
    outputs = (execute(program, case.inputs(TEST_SEED)) for program in (lowered.buffer, plain))
    for name, actual, expected, scale in zip(names, *outputs, output_scales(plain), strict=True):
        assert expected.unique().numel() > 2, name
        assert ((actual - expected) / scale).abs().round().max() <= 1, name


class Awkward(nn.Module):
    """It works in place, is left in training mode, and has an operator that the NPU lacks."""

    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Conv2d(4, 8, 3), nn.BatchNorm2d(8), nn.ReLU(inplace=True))
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(), nn.Linear(96, 10))

    def forward(self, x):
        y = self.body(x)
        y += 1
        return self.head(y.cumsum(1))


def test_export_tells_what_stays_on_the_host_and_keeps_the_module(capsys):
    torch.manual_seed(0)
    module = Awkward()
    before = copy.deepcopy(module.state_dict())
    program = export(module, SAMPLES, verbose=True)

    printed = capsys.readouterr().out
    assert "in 2 partitions" in printed
    assert "aten_cumsum_default: The target does not have this operator." in printed
    assert module.training
    torch.testing.assert_close(module.state_dict(), before)
    expected = module.eval()(*SAMPLES[0])
    [actual] = execute(program.buffer, SAMPLES[0])
    assert (actual - expected).abs().max() < 0.03 * expected.abs().max()


@pytest.mark.parametrize(
    ("arguments", "options", "kind", "cause"),
    [
        (([],), {}, ValueError, "samples is empty"),
        ((SAMPLES[0],), {}, TypeError, "list of argument tuples"),
        ((SAMPLES, "imx59"), {}, ValueError, "the targets are virt, imx95"),
        ((SAMPLES, "imx95"), {}, ValueError, "converter="),
        ((SAMPLES,), {"extra_flags": "-O3"}, ValueError, "extra_flags are for a converter"),
        ((SAMPLES,), {}, neutron_npu.Error, "aten_flip_default: The"),
    ],
)
def test_export_refuses(arguments, options, kind, cause):
    with pytest.raises(kind, match=cause):
        export(Function(lambda x: x.flip(1)), *arguments, **options)


def test_xnnpack_takes_what_remains():
    ours = partitioner(operators_not_to_delegate=["aten::convolution_default_1"])
    lowered = lower(small_program(), ours, XnnpackPartitioner()).to_executorch()
    plain = copy.deepcopy(small_edge()).to_executorch().buffer

    plan = lowered.executorch_program.execution_plan[0]
    assert {delegate.id for delegate in plan.delegates} == {"NeutronBackend", "XnnpackBackend"}
    assert list(left_by(ours)) == ["aten_convolution_default_1"]
    assert not any(operator.name.startswith("aten::") for operator in plan.operators)
    [step] = output_scales(plain)
    actual, expected = (execute(program, SAMPLES[0]) for program in (lowered.buffer, plain))
    torch.testing.assert_close(actual, expected, rtol=0, atol=2.01 * step)


def test_a_marked_node_keeps_its_function_on_the_host():
    edge = copy.deepcopy(small_edge())
    for node in edge.exported_program().graph.nodes:
        node.meta[NXP_DO_NOT_DELEGATE] = node.name == "aten_clamp_default"
    left = partition(partitioner(), edge)

    assert NXP_DO_NOT_DELEGATE in left["aten_div_tensor"]
    assert not any("convolution" in name for name in left)


def test_a_misspelt_operator_is_warned_of():
    with pytest.warns(UserWarning, match='"aten_convolutoin" is among the operators'):
        assert partition(partitioner(operators_not_to_delegate=["aten::convolutoin"])) == {}


@pytest.mark.parametrize("allowed", [False, True])
def test_no_op_partitions(allowed):
    edge = explicit(lambda x: fake_quantize(fake_quantize(x, 0.03).view(4, 30), 0.03)).to_edge()
    ours = partitioner(custom_delegation_options=CustomDelegationOptions(allowed))

    assert len(delegates_of(edge.to_backend(ours).to_executorch())) == allowed


def test_the_two_targets_must_agree():
    with pytest.raises(ValueError, match="same target"):
        partitioner(neutron_target_spec=NeutronTargetSpec("imx95"))


def three_preserved(x, slopes):
    y = fake_quantize(functional.hardswish(fake_quantize(x, 0.03)), 0.02)
    y = fake_quantize(functional.pad(y, (1, 1, 2, 0), "reflect"), 0.02)
    # The last is not quantised, so it must be decomposed for the host.
    return functional.hardswish(fake_quantize(functional.prelu(y, slopes), 0.03))


@pytest.mark.parametrize("check", [None, lambda node: node.target != aten.pad.default])
def test_preserved_operators(check):
    case = explicit(three_preserved, constants=((4,),))
    preserved = [aten.hardswish.default, aten.pad.default, aten.prelu.default]
    ours = partitioner(preserve_ops=preserved, check_op_support=check)
    program = lower(case.quantize(), ours).to_executorch().buffer
    delegated = {p.operator for p in ours.placements if p.partition is not None}

    assert {"aten.hardswish.default", "aten.prelu.default"} <= delegated
    assert ("aten.index.Tensor" if check else "aten.pad.default") in delegated
    inputs = case.inputs(TEST_SEED)
    expected = case.module()(*inputs)
    torch.testing.assert_close(execute(program, inputs), [expected], rtol=0, atol=0.046)


def test_dynamic_shapes_stay_on_the_host():
    module = Function(lambda x: fake_quantize(fake_quantize(x, 0.03).abs(), 0.03))
    shapes = {"inputs": ({0: torch.export.Dim("batch", max=4)},)}
    ours = partitioner()
    lower(torch.export.export(module, (torch.randn(2, 6),), dynamic_shapes=shapes), ours)

    assert left_by(ours) == {"aten_abs_default": "Its shapes must be static."}


def test_by_products_are_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"intermediates_dir": tmp_path / "parts", "dump_kernel_selection_code": True}
    small_edge().to_backend(partitioner(**options))

    assert (tmp_path / "parts/tag0_pure.et.tflite").read_bytes()[4:8] == b"TFL3"
    assert b"NeutronGraph" in (tmp_path / "parts/tag0_neutron.et.tflite").read_bytes()
    assert "NEUTRON_KERNEL_CONV_2D" in (tmp_path / "_kernel_selection_tag0.c").read_text()


def test_imx95_gets_the_converter_and_only_operators_that_it_knows(tmp_path):
    """No test has NXP's converter, so this sees what that would be given, and its failure."""
    script = tmp_path / "converter"
    script.write_text('#!/bin/sh\necho "$@" >"$0.arguments"\necho no licence\nexit 3\n')
    script.chmod(0o755)
    network = small_network().append(nn.SiLU())
    with pytest.raises(neutron_npu.Error, match="no licence"):
        export(network, SAMPLES, "imx95", converter=script, intermediates_dir=tmp_path)

    assert "--target imx95" in script.with_suffix(".arguments").read_text()
    report = neutron_npu.compile(tmp_path / "tag0_pure.et.tflite", tmp_path / "converted.tflite")
    assert [o.operator for o in report.operators] == ["CONV_2D", "HARD_SWISH", "CONV_2D"]


def test_a_converter_that_works():
    spec = generate_neutron_compile_spec("virt", converter="neutronctl")
    programs = (
        small_edge().to_backend(p).to_executorch().buffer
        for p in (NeutronPartitioner(spec), partitioner())
    )

    torch.testing.assert_close(*(execute(p, SAMPLES[0]) for p in programs), rtol=0, atol=0)


def test_the_inspector_maps_each_step_to_its_nodes(tmp_path):
    manager = export(small_network(), SAMPLES, use_profiling=True)
    manager.get_etrecord().save(str(tmp_path / "etrecord"))
    program = Runtime.get().load_program(
        manager.buffer, enable_etdump=True, debug_buffer_size=1 << 20
    )
    program.load_method("forward").execute(SAMPLES[0])
    program.write_etdump_result_to_file(str(tmp_path / "etdump"), str(tmp_path / "debug"))
    inspector = Inspector(str(tmp_path / "etdump"), etrecord=str(tmp_path / "etrecord"))

    events = [event for block in inspector.event_blocks for event in block.events]
    steps = [e for e in events if isinstance(e.delegate_debug_identifier, int)]
    assert [step.delegate_debug_identifier for step in steps] == [0, 1, 2]
    assert [{name for name in step.stack_traces if "convolution" in name} for step in steps] == [
        {"aten_convolution_default_"},
        set(),
        {"aten_convolution_default_1_"},
    ]
    assert "aten.clamp.default" in steps[1].op_types
    assert all(step.perf_data.raw[0] > 0 for step in steps)


@pytest.mark.parametrize("release", ["1.5.0", "1.6.1+cpu", "1.7.0a0"])
def test_another_executorch_is_refused(release, monkeypatch):
    monkeypatch.setattr(importlib.metadata, "version", lambda name: release)
    with pytest.raises(ImportError, match=r"is installed; run: pip install executorch==1\.6\.0"):
        _runtime.check_release()
