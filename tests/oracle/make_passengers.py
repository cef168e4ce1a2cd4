# SPDX-License-Identifier: MIT
"""Write a model with two int8 parts, and one of everything else that compiling must carry over.

It is well-formed, but no interpreter could run it.
"""

import argparse
import zipfile
from pathlib import Path
from typing import Any

from ai_edge_litert import schema_py_generated as schema
from assembly import empty_model, operator, pack, table, with_options


def add_buffer(model: Any, data: bytes) -> int:
    model.buffers.append(table("Buffer", data=list(data)))
    return len(model.buffers) - 1


def add_tensor(graph: Any, name: str, shape: list[int], **fields: Any) -> int:
    int8 = {
        "type": schema.TensorType.INT8,
        "quantization": table("QuantizationParameters", scale=[0.5], zeroPoint=[-3]),
    }
    graph.tensors.append(table("Tensor", name=name, shape=shape, **(int8 | fields)))
    return len(graph.tensors) - 1


def sparse_tensor(model: Any) -> int:
    dimension = table(
        "DimensionMetadata",
        format=schema.DimensionType.SPARSE_CSR,
        arraySegmentsType=schema.SparseIndexVector.Int32Vector,
        arraySegments=table("Int32Vector", values=[0, 2]),
        arrayIndicesType=schema.SparseIndexVector.Uint16Vector,
        arrayIndices=table("Uint16Vector", values=[1, 300]),
    )
    sparsity = table("SparsityParameters", traversalOrder=[0], dimMetadata=[dimension])
    buffer = add_buffer(model, b"sparse")
    return add_tensor(model.subgraphs[0], "sparse", [999], buffer=buffer, sparsity=sparsity)


def host_operators(model: Any, source: int, result: int) -> list[Any]:
    graph = model.subgraphs[0]
    handle, buckets, padded, dense, intermediate = (
        add_tensor(graph, name, [1, 9])
        for name in ("handle", "buckets", "padded", "dense", "intermediate")
    )
    custom = operator(model, "CUSTOM", [source, -1], [result])
    custom.customOptions, custom.intermediates = list(b"custom options"), [intermediate]
    model.operatorCodes[-1].customCode, model.operatorCodes[-1].version = "Mystery", 7
    pad = operator(model, "STABLEHLO_PAD", [buckets], [padded])
    pad.builtinOptions2Type = schema.BuiltinOptions2.StablehloPadOptions
    pad.builtinOptions2 = table("StablehloPadOptions", edgePaddingHigh=[1 << 40])
    variable = operator(model, "VAR_HANDLE", [], [handle])
    bucketize = operator(model, "BUCKETIZE", [result], [buckets])
    return [
        custom,
        with_options(variable, "VarHandleOptions", sharedName="shared name"),
        with_options(bucketize, "BucketizeOptions", boundaries=[1.0, 2.5]),
        pad,
        operator(model, "DENSIFY", [sparse_tensor(model), padded], [dense]),
        with_options(operator(model, "CALL_ONCE", [], []), "CallOnceOptions", initSubgraphIndex=1),
    ]


def fill_main_subgraph(model: Any) -> None:
    graph = model.subgraphs[0]
    buffer = add_buffer(model, b"only once")
    weights, twin = (add_tensor(graph, "inside", [9], buffer=buffer) for _ in range(2))
    inside, to_host, from_host, output = (
        add_tensor(graph, name, [1, 9]) for name in ("inside", "to host", "from host", "output")
    )
    graph.inputs = [add_tensor(graph, "input", [1, 9], shapeSignature=[-1, 9])]
    graph.outputs = [output]
    graph.operators = [
        operator(model, "ADD", [graph.inputs[0], weights], [inside]),
        operator(model, "MUL", [inside, twin], [to_host]),
        *host_operators(model, to_host, from_host),
        operator(model, "RELU", [from_host], [output]),
    ]


def add_second_subgraph(model: Any) -> None:
    graph = table("SubGraph", name="second", tensors=[], inputs=[], outputs=[1])
    add_tensor(graph, "constant", [1, 13], buffer=add_buffer(model, b"in the second"))
    add_tensor(graph, "squeezed", [13])
    squeeze = operator(model, "SQUEEZE", [0], [1])
    graph.operators = [with_options(squeeze, "SqueezeOptions", squeezeDims=[-2])]
    model.subgraphs.append(graph)


def signature(model: Any, index: int) -> Any:
    graph = model.subgraphs[index]
    return table(
        "SignatureDef",
        signatureKey=f"signature {index}",
        subgraphIndex=index,
        inputs=[table("TensorMap", name="x", tensorIndex=i) for i in graph.inputs],
        outputs=[table("TensorMap", name="y", tensorIndex=i) for i in graph.outputs],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    output = parser.parse_args().output

    model = empty_model()
    model.description = "A test model.\nConverted with eIQ neutron-converter\nTarget: imx95\n"
    fill_main_subgraph(model)
    add_second_subgraph(model)
    model.signatureDefs = [signature(model, 0), signature(model, 1)]
    model.metadata = [
        table("Metadata", name=name, buffer=add_buffer(model, data))
        for name, data in (("OfflineMemoryAllocation", b"stale"), ("notes", b"metadata"))
    ]
    output.write_bytes(pack(model))
    with zipfile.ZipFile(output, "a") as archive:
        archive.writestr(zipfile.ZipInfo("labels.txt"), "cat\ndog\n")


if __name__ == "__main__":
    main()
