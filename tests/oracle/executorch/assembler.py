# SPDX-License-Identifier: MIT
"""Writes ExecuTorch programs kernel by kernel. That takes milliseconds, and an export seconds."""

import functools

import torch
from executorch.exir import schema
from executorch.exir._serialize._program import PTEFile, serialize_pte_binary
from executorch.exir.dialects.edge.op.api import to_variant
from executorch.exir.tensor import scalar_type_enum
from torchgen.model import SchemaKind

quantized = torch.ops.quantized_decomposed
out_variant = functools.cache(to_variant)
ALIGNMENT = 16


def is_channels_last(tensor):
    return tensor.dim() == 4 and not tensor.is_contiguous()


class Assembler:
    """Tensors are real ones, which PyTorch computes along the way for the sake of their shapes."""

    def __init__(self):
        self.values, self.instructions, self.operators = [], [], []
        self.buffers = [schema.Buffer(b"")]
        self.inputs, self.outputs = [], []
        self.indices = {}
        self.arena = 0

    def value(self, content):
        self.values.append(schema.EValue(content))
        return len(self.values) - 1

    def tensor(self, tensor, is_constant=False):
        order = [0, 2, 3, 1] if is_channels_last(tensor) else list(range(tensor.dim()))
        place = schema.AllocationDetails(1, self.arena, 0)
        if is_constant:
            self.buffers.append(schema.Buffer(tensor.permute(order).numpy().tobytes()))
        else:
            self.arena += (tensor.nbytes // ALIGNMENT + 1) * ALIGNMENT
        self.indices[tensor] = self.value(
            schema.Tensor(
                scalar_type=scalar_type_enum(tensor.dtype),
                storage_offset=0,
                sizes=list(tensor.shape),
                dim_order=order,
                requires_grad=False,
                layout=0,
                data_buffer_idx=len(self.buffers) - 1 if is_constant else 0,
                allocation_info=None if is_constant else place,
                shape_dynamism=schema.TensorShapeDynamism.STATIC,
            )
        )
        return self.indices[tensor]

    def input(self, tensor):
        self.tensor(tensor)
        self.inputs.append(tensor)
        return tensor

    def argument(self, value, kind):
        if torch.is_tensor(value):
            return self.indices[value] if value in self.indices else self.tensor(value, True)
        if isinstance(value, list | tuple) and "float" in kind:
            return self.value(schema.DoubleList(list(value)))
        if isinstance(value, list | tuple):
            items = [-1 if item is None else self.argument(item, "") for item in value]
            if "Optional[Tensor" in kind:
                return self.value(schema.OptionalTensorList(items))
            return self.value((schema.TensorList if "Tensor" in kind else schema.IntList)(items))
        if isinstance(value, torch.dtype):
            value = int(scalar_type_enum(value))
        kinds = {bool: schema.Bool, int: schema.Int, float: schema.Double, str: schema.String}
        return self.value(schema.Null() if value is None else kinds[type(value)](value))

    def call(self, op, *arguments, **keywords):
        """Add the out variant of `op`. A result is channels-last if the first argument is."""
        result = op(*arguments, **keywords)
        first = arguments[0][0] if isinstance(arguments[0], list) else arguments[0]
        last = torch.is_tensor(first) and is_channels_last(first)
        parts = [
            part.clone(
                memory_format=torch.channels_last
                if last and part.dim() == 4
                else torch.contiguous_format
            )
            for part in ([result] if torch.is_tensor(result) else result)
        ]
        signature = out_variant(op, SchemaKind.out)._schema
        given = dict(zip((a.name for a in signature.arguments), arguments, strict=False)) | keywords
        values = [
            self.argument(given.get(a.name, a.default_value), str(a.type))
            for a in signature.arguments
            if not a.is_out
        ]
        outs = [self.tensor(part) for part in parts]
        returned = outs[0] if torch.is_tensor(result) else self.value(schema.TensorList(outs))
        values += [returned] if isinstance(result, list) else outs
        self.operators.append(schema.Operator(signature.name, signature.overload_name))
        kernel = schema.KernelCall(len(self.operators) - 1, [*values, returned])
        self.instructions.append(schema.Instruction(kernel))
        return parts[0] if torch.is_tensor(result) else parts

    def dequantize(self, x, scale, zero_point):
        limits = torch.iinfo(x.dtype)
        parameters = (scale, zero_point, limits.min, limits.max, x.dtype)
        return self.call(quantized.dequantize_per_tensor.default, x, *parameters)

    def quantize(self, x, scale, zero_point):
        parameters = (scale, zero_point, -128, 127, torch.int8)
        return self.call(quantized.quantize_per_tensor.default, x, *parameters)

    def finish(self):
        inputs, outputs = ([self.indices[t] for t in side] for side in (self.inputs, self.outputs))
        plan = schema.ExecutionPlan(
            name="forward",
            container_meta_type=schema.ContainerMetadata("", ""),
            values=self.values,
            inputs=inputs,
            outputs=outputs,
            chains=[schema.Chain(inputs, outputs, self.instructions, None)],
            operators=self.operators,
            delegates=[],
            non_const_buffer_sizes=[0, self.arena],
        )
        program = schema.Program(0, [plan], self.buffers, [], [], schema.SubsegmentOffsets(0, []))
        return bytes(serialize_pte_binary(PTEFile(program)))
