# SPDX-License-Identifier: MIT
"""Write a model with an open batch size, and with tensors whose sizes only a run can tell."""

import argparse
from pathlib import Path

from assembly import empty_model, operator, pack
from make_passengers import add_tensor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)

    model = empty_model()
    graph = model.subgraphs[0]

    def apply(name: str, source: int, result: str, has_rank: bool) -> int:
        shape, signature = ([1, 4], [-1, 4]) if has_rank else ([], None)
        tensor = add_tensor(graph, result, shape, shapeSignature=signature, hasRank=has_rank)
        graph.operators.append(operator(model, name, [source], [tensor]))
        if name == "CUSTOM":
            model.operatorCodes[-1].customCode = "Mystery"
        return tensor

    graph.inputs = [add_tensor(graph, "input", [1, 4], shapeSignature=[-1, 4])]
    for name, has_rank, shape in (
        ("CUSTOM", True, "batch"),
        ("CUSTOM", False, "no rank"),
        ("WHERE", True, "rows found"),
    ):
        tensor = apply(name, graph.inputs[0], shape, has_rank)
        for _ in range(2):
            tensor = apply("RELU", tensor, shape, has_rank)
        graph.outputs.append(tensor)
    parser.parse_args().output.write_bytes(pack(model))


if __name__ == "__main__":
    main()
