# SPDX-License-Identifier: MIT
"""Writes an FX graph as a .pte, which is what the C compiler reads.

ExecuTorch's own emitter would first run its passes, which take long and lose track of the nodes.
Here each node becomes one instruction, and no memory is planned.
"""

import functools
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from executorch.exir import schema
from executorch.exir._serialize._program import PTEFile, serialize_pte_binary
from executorch.exir.dialects.edge.op.api import to_variant
from executorch.exir.tensor import scalar_type_enum
from torch._subclasses import FakeTensor
from torch.export import ExportedProgram
from torch.export.graph_signature import InputKind
from torch.fx import Graph, Node
from torchgen.model import SchemaKind

# The compiler takes a kernel that it does not know as a reason to stay on the host.
OPAQUE = ("other::unknown", "out")
PLACEHOLDER = torch.empty(1)


def _originals(mode: Any) -> dict[int, torch.Tensor]:
    """The real tensor behind each fake one of a FakeTensorMode, by the fake one's identity."""
    converter = mode.fake_tensor_converter.meta_converter
    return {
        id(converter.tensor_memo[number]): real
        for real, number in list(converter.describer.lookup_tensor.items())
        if number in converter.tensor_memo and not isinstance(real, FakeTensor)
    }


def find_constants(
    program: ExportedProgram, known: Mapping[str, torch.Tensor]
) -> dict[str, torch.Tensor]:
    """The value of each placeholder that is a constant, by the placeholder's name.

    ExecuTorch gives a partitioner fakes of the weights, even of the 3 in ``x + 3``, but the rules
    depend on their values. PyTorch remembers what each fake was made from. A weight that is found
    neither there nor in `known` is left out, and so counts as an input.
    """
    mutated = set(program.graph_signature.buffers_to_mutate.values())
    originals = functools.cache(_originals)
    constants = {}
    for spec in program.graph_signature.input_specs:
        if spec.kind == InputKind.USER_INPUT or spec.target in mutated:
            continue
        value = program.state_dict.get(spec.target, program.constants.get(spec.target))
        if isinstance(value, FakeTensor):
            value = originals(value.fake_mode).get(id(value), known.get(spec.target))
        if isinstance(value, torch.Tensor):
            constants[spec.arg.name] = value
    return constants


def _aten_operator(node: Node) -> Any:
    target = node.target
    if not isinstance(target, torch._ops.OpOverload):
        target = getattr(target, "_op", None)
    return target if isinstance(target, torch._ops.OpOverload) else None


@functools.cache
def _kernel_schema(op: Any) -> Any:
    """That of the out variant, which may have fewer arguments. A preserved operator has none."""
    try:
        return to_variant(op, SchemaKind.out)._schema
    except (RuntimeError, AssertionError):
        return op._schema


def _kernel_name(op: Any) -> tuple[str, str]:
    return op._schema.name, _kernel_schema(op).overload_name or "out"


def _is_static(value: Any) -> bool:
    """Whether it is a tensor, or several, whose shape is known."""
    if isinstance(value, list | tuple):
        return all(map(_is_static, value))
    return isinstance(value, torch.Tensor) and all(isinstance(n, int) for n in value.shape)


class GraphProgram:
    """A graph as a program of one method. `nodes` has the node of each instruction."""

    def __init__(self, graph: Graph, constants: Mapping[str, torch.Tensor]) -> None:
        self.nodes: list[Node] = []
        self.dynamic: set[Node] = set()
        self._values: list[Any] = []
        self._buffers = [schema.Buffer(b"")]
        self._kernels: dict[Any, int] = {}
        self._operators: list[Any] = []
        self._instructions: list[Any] = []
        self._results: dict[Node, int | list[int]] = {}
        inputs = []
        for node in graph.nodes:
            if node.op == "output":
                self._outputs = [v for n in node.all_input_nodes for v in self._flat_result(n)]
            elif node.op == "call_function":
                self._add_call(node)
            elif node.name in constants:
                self._results[node] = self._constant(constants[node.name])
            else:
                self._results[node] = self._tensor(node.meta.get("val"))
                inputs += self._flat_result(node)
        self.data = self._serialize(inputs)

    def _value(self, content: Any) -> int:
        self._values.append(schema.EValue(content))
        return len(self._values) - 1

    def _tensor(self, tensor: Any, buffer: int = 0) -> int:
        if not isinstance(tensor, torch.Tensor) or not _is_static(tensor):
            tensor = PLACEHOLDER
        strides = tensor.stride()
        return self._value(
            schema.Tensor(
                scalar_type=scalar_type_enum(tensor.dtype),
                storage_offset=0,
                sizes=list(tensor.shape),
                dim_order=sorted(range(len(strides)), key=lambda axis: -strides[axis]),
                requires_grad=False,
                layout=0,
                data_buffer_idx=buffer,
                allocation_info=None,
                shape_dynamism=schema.TensorShapeDynamism.STATIC,
            )
        )

    def _constant(self, tensor: torch.Tensor) -> int:
        packed = torch.empty(tensor.shape, dtype=tensor.dtype).copy_(tensor.detach())
        self._buffers.append(schema.Buffer(packed.view(-1).view(torch.uint8).numpy().tobytes()))
        return self._tensor(packed, len(self._buffers) - 1)

    def _flat_result(self, node: Node) -> list[int]:
        result = self._results[node]
        return result if isinstance(result, list) else [result]

    def _list(self, items: Sequence[Any], kind: str) -> int:
        if "Tensor" in kind:
            values = [-1 if item is None else self._argument(item, "Tensor") for item in items]
            listed = schema.OptionalTensorList if "Optional[Tensor" in kind else schema.TensorList
            return self._value(listed(values))
        if "float" in kind:
            return self._value(schema.DoubleList([float(item) for item in items]))
        return self._value(schema.IntList([self._argument(item, "int") for item in items]))

    def _argument(self, value: Any, kind: str) -> int:
        if isinstance(value, Node):
            return self._flat_result(value)[0]
        if isinstance(value, list | tuple):
            return self._list(value, kind)
        if isinstance(value, str):
            return self._value(schema.String(value))
        if not isinstance(value, bool | int | float):
            # Types, layouts and devices: the result's own description says as much.
            return self._value(schema.Null())
        if kind == "Tensor":
            return self._constant(torch.tensor(value))
        if "List" in kind:
            return self._list([value], kind)
        if isinstance(value, float) or kind == "float":
            return self._value(schema.Double(float(value)))
        return self._value(schema.Int(int(value)))

    def _arguments(self, node: Node, op: Any) -> list[int]:
        if op is None:
            return [value for source in node.all_input_nodes for value in self._flat_result(source)]
        given = dict(zip((a.name for a in op._schema.arguments), node.args, strict=False))
        given |= node.kwargs
        return [
            self._argument(given.get(a.name, a.default_value), str(a.type))
            for a in _kernel_schema(op).arguments
            if not a.is_out
        ]

    def _add_call(self, node: Node) -> None:
        if node.target is operator.getitem:
            parts = self._flat_result(node.all_input_nodes[0])
            self._results[node] = parts[min(int(str(node.args[1])), len(parts) - 1)]
            return
        result = node.meta.get("val")
        op = _aten_operator(node)
        if op and not all(_is_static(n.meta.get("val")) for n in (node, *node.all_input_nodes)):
            self.dynamic.add(node)
            op = None
        arguments = self._arguments(node, op)
        if isinstance(result, list | tuple) and result:
            parts = self._results[node] = [self._tensor(part) for part in result]
            returned = self._value(schema.TensorList(parts))
        else:
            returned = self._results[node] = self._tensor(result)
        if op not in self._kernels:
            self._kernels[op] = len(self._operators)
            self._operators.append(schema.Operator(*(_kernel_name(op) if op else OPAQUE)))
        call = schema.KernelCall(self._kernels[op], [*arguments, returned, returned])
        self._instructions.append(schema.Instruction(call))
        self.nodes.append(node)

    def _serialize(self, inputs: list[int]) -> bytes:
        plan = schema.ExecutionPlan(
            name="forward",
            container_meta_type=schema.ContainerMetadata("", ""),
            values=self._values,
            inputs=inputs,
            outputs=self._outputs,
            chains=[schema.Chain(inputs, self._outputs, self._instructions, None)],
            operators=self._operators,
            delegates=[],
            non_const_buffer_sizes=[0],
        )
        program = schema.Program(
            version=0,
            execution_plan=[plan],
            constant_buffer=self._buffers,
            backend_delegate_data=[],
            segments=[],
            constant_segment=schema.SubsegmentOffsets(0, []),
        )
        return bytes(serialize_pte_binary(PTEFile(program)))
