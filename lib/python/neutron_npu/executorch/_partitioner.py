# SPDX-License-Identifier: MIT
"""Tags the nodes that the C compiler takes."""

import functools
import operator
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from executorch.exir.backend.compile_spec_schema import CompileSpec
from executorch.exir.backend.partitioner import DelegationSpec, Partitioner, PartitionResult
from executorch.exir.backend.utils import tag_constant_data
from torch.export import ExportedProgram
from torch.fx import Graph, Node

from . import _compiler
from ._backend import NeutronBackend, claim_our_partitions
from ._program import GraphProgram, find_constants
from ._spec import VIRT, CustomDelegationOptions, read_specs

NXP_DO_NOT_DELEGATE = "NXP_DO_NOT_DELEGATE"
"""A node whose ``meta`` has a true value under this key stays on the host."""

MARKED = f"It is marked with {NXP_DO_NOT_DELEGATE}."
DYNAMIC = "Its shapes must be static."
FLOAT_MODEL = "The graph is not quantised."
SHARED = "It shares a dequantize or a computed constant with a node outside its partition."


@dataclass(frozen=True)
class Placement:
    """Where one node of the edge graph went."""

    name: str
    """The node's name, as ``operators_not_to_delegate`` matches it."""
    operator: str
    """The node's operator, such as ``aten.convolution.default``."""
    partition: int | None
    """The number of its partition, or None if the partitioner left it."""
    reason: str
    """Why the partitioner left it. It is empty for a node in a partition."""


def _producer(node: Node) -> Node:
    return node.all_input_nodes[0] if node.target is operator.getitem else node


def _torn(partitions: Mapping[Node, int], activations: set[Node]) -> Iterator[Node]:
    """The nodes that would get something other than an 8-bit activation from outside.

    The compiler repeats a dequantize for each partition that needs it, but a node has one tag.
    """
    for node, partition in partitions.items():
        for source in node.all_input_nodes:
            if source.op != "call_function" or partitions.get(_producer(source)) == partition:
                continue
            if source not in activations or source.meta["val"].element_size() != 1:
                yield node


class NeutronPartitioner(Partitioner):
    """A partitioner for ``to_edge_transform_and_lower()``. It only tags what the NPU takes.

    The arguments are those of ExecuTorch's class of this name. The target is that of
    `compile_spec`, so `neutron_target_spec` may be left out. An operator of `preserve_ops` is
    kept whole where it will be delegated and `check_op_support` agrees; it is decomposed elsewhere.
    """

    placements: list[Placement]
    """Each node of the graph that was partitioned last."""

    def __init__(
        self,
        compile_spec: Sequence[CompileSpec],
        neutron_target_spec: Any = None,
        custom_delegation_options: CustomDelegationOptions | None = None,
        post_quantization_state_dict: Mapping[str, torch.Tensor] | None = None,
        preserve_ops: Sequence[Any] | None = None,
        check_op_support: Callable[[Node], bool] | None = None,
    ) -> None:
        super().__init__()
        self.delegation_spec = DelegationSpec(NeutronBackend.__name__, list(compile_spec))
        self.custom_delegation_options = custom_delegation_options or CustomDelegationOptions()
        self.preserve_ops = list(preserve_ops or ())
        self.check_op_support = check_op_support
        self.placements = []
        self._settings = read_specs(compile_spec)
        self._weights = dict(post_quantization_state_dict or {})
        self._tag_count = 0
        target = self._settings.get("target", VIRT)
        if neutron_target_spec is not None and neutron_target_spec.get_name() != target:
            raise ValueError(
                f"the compile spec is for {target}, but neutron_target_spec is for "
                f"{neutron_target_spec.get_name()}; make both for the same target"
            )

    def _choose(self, graph: Graph, constants: Mapping[str, torch.Tensor]) -> _compiler.Result:
        program = GraphProgram(graph, constants)
        barred = {node: MARKED for node in program.nodes if node.meta.get(NXP_DO_NOT_DELEGATE)}
        allow_no_ops = self.custom_delegation_options.allow_no_op_partitions
        activations: set[Node] = set()
        for node in graph.nodes:
            is_input = node.op == "placeholder" and node.name not in constants
            if is_input or not activations.isdisjoint(node.all_input_nodes):
                activations.add(node)

        while True:
            result = _compiler.partition(program, self._settings, barred, allow_no_ops)
            torn = set(_torn(result.partitions, activations)) - barred.keys()
            if not torn:
                break
            # A constant is in no cluster of its own, so its readers must go with it.
            for node in graph.nodes:
                if any(n in torn and n not in activations for n in node.all_input_nodes):
                    torn.add(node)
            barred |= dict.fromkeys(torn, SHARED)
        result.reasons |= dict.fromkeys(program.dynamic, DYNAMIC)
        for node in program.nodes:
            if node not in result.partitions:
                result.reasons.setdefault(node, FLOAT_MODEL)
        return result

    def ops_to_not_decompose(
        self, ep: ExportedProgram
    ) -> tuple[list[Any], Callable[[Node], bool] | None]:
        """The operators to preserve, and the test for each of their nodes."""
        if not self.preserve_ops:
            return [], None

        @functools.cache
        def delegated(graph: Graph) -> Mapping[Node, int]:
            return self._choose(graph, find_constants(ep, self._weights)).partitions

        def keeps(node: Node) -> bool:
            if node.target not in self.preserve_ops or node not in delegated(node.graph):
                return False
            # The names to match are those of the edge graph, which does not exist yet.
            name = f"{node.target.namespace}_{node.target.__name__}".replace(".", "_").lower()
            entries = self._settings.get("operators_not_to_delegate", "").lower().split(",")
            if any(e and (e in name or e.startswith(name)) for e in entries):
                return False
            return self.check_op_support is None or bool(self.check_op_support(node))

        return self.preserve_ops, keeps

    def partition(self, exported_program: ExportedProgram) -> PartitionResult:
        """Tag the nodes of each partition."""
        claim_our_partitions()
        graph = exported_program.graph
        result = self._choose(graph, find_constants(exported_program, self._weights))
        for message in result.warnings:
            warnings.warn(message, stacklevel=2)

        tags = {}
        self.placements = []
        for node in graph.nodes:
            if node.op != "call_function":
                continue
            partition = result.partitions.get(_producer(node))
            if node.target is not operator.getitem:
                kind = getattr(node.target, "__name__", str(node.target))
                reason = result.reasons.get(node, "")
                self.placements.append(Placement(node.name, kind, partition, reason))
            if partition is not None:
                # Methods must not overwrite each other's intermediate files.
                number = self._tag_count + partition
                node.meta["delegation_tag"] = f"tag{number}"
                tags[f"tag{number}"] = DelegationSpec(
                    self.delegation_spec.backend_id,
                    [
                        *self.delegation_spec.compile_specs,
                        CompileSpec(_compiler.TAG_KEY, str(number).encode()),
                    ],
                )
        self._tag_count += len(tags)
        tag_constant_data(exported_program)
        return PartitionResult(tagged_exported_program=exported_program, partition_tags=tags)
