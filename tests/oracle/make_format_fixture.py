# SPDX-License-Identifier: MIT
"""Freeze a compiled model of every operator, with inputs and TensorFlow Lite's outputs.

Run it once for each new version of the virt format, into a new directory. The inputs lie end to end
in one file, and so do the outputs.
"""

import argparse
import math
from pathlib import Path
from typing import Any

from assembly import empty_model, operator, pack, with_options
from draw import indices, like
from make_cases import compiled, draw_case
from model import Case, add_tensor, reference_outputs
from operators import OPERATORS


def add_case(model: Any, name: str, case: Case, whole: Case) -> Case:
    """Add the operator, and flatten its int8 results so that they pass through scratch memory."""
    graph = model.subgraphs[0]
    inputs = [add_tensor(model, tensor) for tensor in case.inputs]
    results = [add_tensor(model, tensor) for tensor in case.outputs]
    graph.operators.append(operator(model, name, inputs, results))
    if case.options_table:
        with_options(graph.operators[-1], case.options_table, **case.options)
    graph.inputs += [i for i in inputs if i >= 0 and not graph.tensors[i].buffer]

    outputs = list(case.outputs)
    for place, tensor in enumerate(case.outputs):
        if tensor.dtype == "int8":
            outputs[place] = like(tensor, [math.prod(tensor.shape)])
            operands = [results[place], add_tensor(model, indices(outputs[place].shape))]
            results = [*results[:place], add_tensor(model, outputs[place]), *results[place + 1 :]]
            graph.operators.append(operator(model, "RESHAPE", operands, [results[place]]))
    graph.outputs += results
    return Case([*whole.inputs, *case.inputs], [*whole.outputs, *outputs])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("neutronctl")
    parser.add_argument("directory", type=Path)
    args = parser.parse_args()

    model, whole = empty_model(), Case([], [])
    for name in OPERATORS:
        for index in range(3):
            whole = add_case(model, name, draw_case(name, f"{name} {index}", 96), whole)
    content = pack(model)
    files = {
        "tflite": content,  # a seed for the fuzzers
        "virt.tflite": compiled(args.neutronctl, content),
        "in.bin": b"".join(tensor.data.tobytes() for tensor in whole.fed_inputs()),
        "out.bin": b"".join(reference_outputs(content, whole)),
    }
    args.directory.mkdir()
    for suffix, data in files.items():
        (args.directory / f"every_operator.{suffix}").write_bytes(data)


if __name__ == "__main__":
    main()
