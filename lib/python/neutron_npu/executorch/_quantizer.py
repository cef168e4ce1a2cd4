# SPDX-License-Identifier: MIT
"""A PT2E quantiser that gives each operator the int8 form in which the NPU takes it."""

import operator
from typing import Any

import torch
from torch.fx import GraphModule, Node
from torchao.quantization.pt2e import MinMaxObserver, PerChannelMinMaxObserver
from torchao.quantization.pt2e.quantizer import (
    FixedQParamsQuantizationSpec,
    QuantizationAnnotation,
    QuantizationSpec,
    Quantizer,
    SharedQuantizationSpec,
)

from ._spec import VIRT, NeutronTargetSpec

ANNOTATION = "quantization_annotation"

_MIN_MAX = MinMaxObserver.with_args(eps=2**-20)
ACTIVATION = QuantizationSpec(torch.int8, _MIN_MAX, -128, 127, torch.per_tensor_affine)
SYMMETRIC = QuantizationSpec(torch.int8, _MIN_MAX, -127, 127, torch.per_tensor_symmetric)
PROBABILITY = FixedQParamsQuantizationSpec(
    torch.int8, 1 / 256, -128, -128, 127, torch.per_tensor_affine
)
UNIT = FixedQParamsQuantizationSpec(torch.int8, 1 / 128, 0, -128, 127, torch.per_tensor_affine)


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# The axis of the output channels in each operator's weights.
FILTERS = {"conv1d": 0, "conv2d": 0, "linear": 0, "conv_transpose1d": 1, "conv_transpose2d": 1}
PRODUCTS = _names("addmm bmm matmul mm")
BINARY = _names("add maximum minimum mul prelu sub")
RECTIFIERS = _names("relu relu6 hardtanh")
# Their results are, or lie among, the values of their input.
MOVERS = _names(
    "_unsafe_view alias amax amin avg_pool2d channel_shuffle clone constant_pad_nd contiguous "
    "dropout expand flatten max_pool1d max_pool2d narrow pad permute pixel_shuffle "
    "pixel_unshuffle reflection_pad1d reflection_pad2d reshape select slice squeeze t transpose "
    "unflatten unsqueeze upsample_bilinear2d upsample_nearest2d view"
)
SPLITS = _names("chunk split split_with_sizes unbind")
AVERAGES = _names("adaptive_avg_pool1d adaptive_avg_pool2d avg_pool1d mean sum")
BATCH_NORMS = _names("_native_batch_norm_legit_no_training batch_norm")
NXP_FUNCTIONS = _names("abs exp hardswish leaky_relu log neg relu relu6 rsqrt")
# PyTorch tags most pointwise operators as such, but not these.
UNTAGGED_FUNCTIONS = _names(
    "celu elu gelu hardshrink hardsigmoid hardswish hardtanh leaky_relu log_sigmoid mish relu6 "
    "selu silu softplus softshrink"
)


def _name(node: Node) -> str:
    is_aten = isinstance(node.target, torch._ops.OpOverload) and node.target.namespace == "aten"
    return str(node.target.__name__).partition(".")[0].removesuffix("_") if is_aten else ""


def _is_float(node: Node) -> bool:
    value = node.meta.get("val")
    return isinstance(value, torch.Tensor) and value.dtype == torch.float32


def _is_quantized(node: Node) -> bool:
    return ANNOTATION in node.meta and node.meta[ANNOTATION].output_qspec is not None


def _as_it_comes(source: Node) -> Any:
    return SharedQuantizationSpec(source) if _is_quantized(source) else ACTIVATION


def _annotate(node: Node, inputs: dict[Node, Any], output: Any) -> None:
    node.meta[ANNOTATION] = QuantizationAnnotation(inputs, output, _annotated=True)


class _Annotator:
    def __init__(self, model: GraphModule, is_virt: bool) -> None:
        self.model = model
        self.is_virt = is_virt
        self.activations: set[Node] = set()
        for node in model.graph.nodes:
            if node.op == "placeholder" or not self.activations.isdisjoint(node.all_input_nodes):
                self.activations.add(node)

    def is_number(self, node: Node) -> bool:
        value = node.meta.get("val")
        return node not in self.activations and getattr(value, "shape", (2,)) in ((), (1,))

    def is_finite(self, node: Node) -> bool:
        """An attention mask has infinities, for which no scale exists."""
        if node.op != "get_attr":
            return True
        return bool(operator.attrgetter(str(node.target))(self.model).isfinite().all())

    def argument_of(self, node: Node, arguments: dict[Node, Node]) -> Node | None:
        tags = getattr(node.target, "tags", ())
        if _name(node) in MOVERS or not (
            torch.Tag.pointwise in tags or _name(node) in UNTAGGED_FUNCTIONS
        ):
            return None
        found = {arguments.get(n, n) for n in node.all_input_nodes if not self.is_number(n)}
        return found.pop() if len(found) == 1 and all(map(_is_float, found)) else None

    def annotate_function(self, first: Node, argument: Node) -> bool:
        """Leave the inside of a function in float, since one table computes all of it."""
        members = {first: argument}
        pending = [argument, first]
        while pending:
            for user in pending.pop().users:
                is_free = user not in members and ANNOTATION not in user.meta
                if is_free and self.argument_of(user, members) is argument:
                    members[user] = argument
                    pending.append(user)
        ends = [n for n in members if not members.keys() >= n.users.keys()]
        # A table has one result, so no value inside may also be read from outside.
        if not all(_is_float(n) and members.keys().isdisjoint(n.users) for n in ends):
            members, ends = {first: argument}, [first]
        if not all(map(_is_float, ends)):
            return False
        for node in members:
            inputs = {argument: _as_it_comes(argument)} if argument in node.all_input_nodes else {}
            _annotate(node, inputs, ACTIVATION if node in ends else None)
        return True

    def annotate_rectified(self, node: Node, inputs: dict[Node, Any]) -> None:
        """A rectifier that follows costs nothing, and its range is the one worth resolving."""
        user = next(iter(node.users), node)
        fuses = len(node.users) == 1 and _name(user) in RECTIFIERS
        if fuses and (_name(user) != "hardtanh" or tuple(user.args[1:]) == (0, 6)):
            _annotate(node, inputs, None)
            _annotate(user, {}, ACTIVATION)
        else:
            _annotate(node, inputs, ACTIVATION)

    def annotate_filter(self, node: Node, name: str) -> None:
        source, weights = node.all_input_nodes[:2]
        spec = SYMMETRIC
        if self.is_virt or name != "linear":
            observer = PerChannelMinMaxObserver.with_args(eps=2**-20)
            spec = QuantizationSpec(
                torch.int8, observer, -127, 127, torch.per_channel_symmetric, FILTERS[name]
            )
        if weights not in self.activations:
            self.annotate_rectified(node, {source: _as_it_comes(source), weights: spec})

    def annotate_product(self, node: Node, name: str) -> None:
        factors = [n for n in node.args[name == "addmm" :] if isinstance(n, Node)]
        symmetric = not self.is_virt and self.activations.issuperset(factors)
        self.annotate_rectified(
            node,
            {
                n: SYMMETRIC if symmetric or n not in self.activations else _as_it_comes(n)
                for n in factors
            },
        )

    def annotate_shared(self, node: Node, sources: list[Node]) -> None:
        """One scale for the inputs and the result. Fixed scales are not passed to other inputs."""
        first, *others = sources
        shared = SharedQuantizationSpec((first, node))
        inputs = {first: ACTIVATION if others else _as_it_comes(first)}
        inputs |= dict.fromkeys(others, shared)
        if _is_float(node):
            _annotate(node, inputs, shared)
            return
        _annotate(node, inputs, None)
        for part in node.users:
            _annotate(part, {}, shared)

    def annotate_light(self, node: Node, name: str, sources: list[Node]) -> None:
        """An operator that is not worth quantising unless an input is quantised already."""
        inputs = {source: _as_it_comes(source) for source in sources}
        argument = self.argument_of(node, {}) if self.is_virt else None
        if argument is not None and self.annotate_function(node, argument):
            return
        if name in SPLITS:
            self.annotate_shared(node, sources)
        elif name in BATCH_NORMS and self.is_virt:
            result = node if _is_float(node) else next(iter(node.users))
            _annotate(result, {}, ACTIVATION)
            _annotate(
                node, {sources[0]: inputs[sources[0]]}, ACTIVATION if result is node else None
            )
        elif not _is_float(node):
            return
        elif (
            name in MOVERS
            or name == "cat"
            or (not self.is_virt and name in AVERAGES | {"clamp", "hardtanh", "maximum", "minimum"})
        ):
            self.annotate_shared(node, sources)
        elif name in BINARY and isinstance(node.args[1], Node):
            self.annotate_rectified(node, inputs)
        elif name in ("softmax", "_softmax", "sigmoid", "tanh"):
            _annotate(node, inputs, UNIT if name == "tanh" else PROBABILITY)
        elif name in AVERAGES | NXP_FUNCTIONS:
            _annotate(node, inputs, ACTIVATION)

    def annotate(self, node: Node) -> None:
        name, sources = _name(node), node.all_input_nodes
        if not name or node not in self.activations or ANNOTATION in node.meta:
            return
        if not all(_is_float(source) and self.is_finite(source) for source in sources):
            return
        if name in FILTERS:
            self.annotate_filter(node, name)
        elif name in PRODUCTS:
            self.annotate_product(node, name)
        elif any(_is_quantized(source) or source.op == "placeholder" for source in sources):
            self.annotate_light(node, name, sources)


class NeutronQuantizer(Quantizer):
    """The quantiser of `export`, for ``prepare_pt2e()``. It needs no SDK.

    Activations are int8 with the range that calibration saw, and weights are symmetric int8.
    `neutron_target_spec` is a target's name or a `NeutronTargetSpec`.
    """

    def __init__(self, neutron_target_spec: str | NeutronTargetSpec = VIRT) -> None:
        super().__init__()
        if isinstance(neutron_target_spec, str):
            neutron_target_spec = NeutronTargetSpec(neutron_target_spec)
        self._is_virt = neutron_target_spec.get_name() == VIRT

    def annotate(self, model: GraphModule) -> GraphModule:
        """Say how each node is to be quantised."""
        annotator = _Annotator(model, self._is_virt)
        for node in model.graph.nodes:
            annotator.annotate(node)
        return model

    def validate(self, model: GraphModule) -> None:
        """Do nothing: what the NPU does not take stays on the host."""
