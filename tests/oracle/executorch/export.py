# SPDX-License-Identifier: MIT
"""From a torch.nn.Module to a quantised ExecuTorch program with no delegates."""

from collections.abc import Callable
from dataclasses import dataclass, field

import executorch.kernels.quantized  # noqa: F401  (registers the quantised out variants)
import torch
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import EdgeCompileConfig, EdgeProgramManager, to_edge
from torchao.quantization.pt2e import MinMaxObserver, PerChannelMinMaxObserver
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e
from torchao.quantization.pt2e.quantizer import (
    QuantizationAnnotation,
    QuantizationSpec,
    Quantizer,
    SharedQuantizationSpec,
)

aten = torch.ops.aten
Tensors = tuple[torch.Tensor, ...]

CALIBRATION_RUNS = 4
ACTIVATION = QuantizationSpec(torch.int8, MinMaxObserver, -128, 127, torch.per_tensor_affine)
WEIGHTED = {
    aten.conv1d.default,
    aten.conv2d.default,
    aten.conv2d.padding,
    aten.conv_transpose2d.input,
    aten.linear.default,
}
# These move values without changing them, so the output can keep the input's quantisation.
MOVERS = {
    aten.clone.default,
    aten.flatten.using_ints,
    aten.max_pool2d.default,
    aten.permute.default,
    aten.reshape.default,
    aten.slice.Tensor,
    aten.upsample_nearest2d.vec,
    aten.view.default,
}


def weight_spec(axis: int | None) -> QuantizationSpec:
    if axis is None:
        return QuantizationSpec(torch.int8, MinMaxObserver, -127, 127, torch.per_tensor_symmetric)
    return QuantizationSpec(
        torch.int8, PerChannelMinMaxObserver, -127, 127, torch.per_channel_symmetric, ch_axis=axis
    )


class EveryOperatorQuantizer(Quantizer):
    """Puts each operator in a QDQ cluster of its own; XNNPACK's quantiser knows only some."""

    def __init__(self, per_channel: bool = True, share: bool = True) -> None:
        super().__init__()
        self.per_channel = per_channel
        self.share = share

    def input_specs(self, node: torch.fx.Node) -> dict[torch.fx.Node, QuantizationSpec]:
        sources = node.all_input_nodes
        if node.target in WEIGHTED:
            axis = 1 if node.target == aten.conv_transpose2d.input else 0
            return {
                sources[0]: ACTIVATION,
                sources[1]: weight_spec(axis if self.per_channel else None),
            }
        if node.target in (aten.mm.default, aten.addmm.default):
            *_, rows, matrix = sources
            return {rows: ACTIVATION, matrix: weight_spec(None)}
        return dict.fromkeys(sources, ACTIVATION)

    def annotate(self, model: torch.fx.GraphModule) -> torch.fx.GraphModule:
        for node in model.graph.nodes:
            if node.op != "call_function" or not isinstance(node.meta.get("val"), torch.Tensor):
                continue
            shares = self.share and node.target in MOVERS
            node.meta["quantization_annotation"] = QuantizationAnnotation(
                input_qspec_map=self.input_specs(node),
                output_qspec=SharedQuantizationSpec((node.args[0], node)) if shares else ACTIVATION,
                _annotated=True,
            )
        return model

    def validate(self, model: torch.fx.GraphModule) -> None:
        """Every annotation above is valid."""


def xnnpack_quantizer() -> Quantizer:
    return XNNPACKQuantizer().set_global(get_symmetric_quantization_config(is_per_channel=True))


@dataclass
class Case:
    """A model, and how to export it. Weights and inputs are seeded."""

    make_module: Callable[[], torch.nn.Module]
    input_shapes: list[tuple[int, ...]]
    make_quantizer: Callable[[], Quantizer] = field(default=EveryOperatorQuantizer)
    channels_last: bool = False

    def inputs(self, seed: int) -> Tensors:
        generator = torch.Generator().manual_seed(seed)
        tensors = (torch.randn(shape, generator=generator) for shape in self.input_shapes)
        if self.channels_last:
            return tuple(t.contiguous(memory_format=torch.channels_last) for t in tensors)
        return tuple(tensors)

    def module(self) -> torch.nn.Module:
        torch.manual_seed(0)
        return self.make_module().eval()

    def quantize(self) -> torch.export.ExportedProgram:
        example = self.inputs(0)
        module = torch.export.export(self.module(), example).module()
        observed = prepare_pt2e(module, self.make_quantizer())
        for seed in range(CALIBRATION_RUNS):
            observed(*self.inputs(seed))
        return torch.export.export(convert_pt2e(observed), example)

    def to_edge(self) -> EdgeProgramManager:
        return to_edge(self.quantize(), compile_config=EdgeCompileConfig(_check_ir_validity=False))

    def to_pte(self) -> bytes:
        return bytes(self.to_edge().to_executorch().buffer)
