# SPDX-License-Identifier: MIT
"""Write random one-operator models, with inputs and TensorFlow Lite's reference outputs.

The file is a list of cases. A case is a list of blobs: its name, the model, the inputs, an empty
blob, the outputs, and another empty blob. A blob is a little-endian u32 size and that many bytes.
"""

import argparse
import math
import struct
import subprocess
import tempfile
from pathlib import Path

from draw import Draw
from model import Case, reference_outputs, serialize
from operators import OPERATORS


def draw_case(operator: str, name: str, max_elements: int) -> Case:
    draw = Draw(name)
    draw.max_elements = max_elements
    while True:
        case = OPERATORS[operator](draw)
        tensors = [*case.inputs, *case.outputs] if case else []
        if case and all(math.prod(t.shape) <= 3 * max_elements for t in tensors if t):
            return case


def compiled(neutronctl: str, model: bytes) -> bytes:
    with tempfile.TemporaryDirectory() as directory:
        source, result = Path(directory, "in.tflite"), Path(directory, "out.tflite")
        source.write_bytes(model)
        command = [neutronctl, "compile", str(source), "-o", str(result)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return result.read_bytes()


def microcode_of(converted: bytes) -> bytes:
    start = converted.index(b"nMCdvirt")
    (size,) = struct.unpack_from("<I", converted, start + 24)
    return converted[start : start + size]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--cases", type=int, default=30, help="for each operator")
    parser.add_argument("--elements", type=int, default=256, help="in an input, at most")
    parser.add_argument("--compile-with", metavar="NEUTRONCTL", help="store converted models")
    parser.add_argument("--fuzz-seeds", type=Path, help="a folder for their microcode")
    args = parser.parse_args()

    blobs = []
    for operator in OPERATORS:
        for index in range(args.cases):
            name = f"{operator} {index} of seed {args.seed}"
            case = draw_case(operator, name, args.elements)
            model = serialize(operator, case)
            inputs = [tensor.data.tobytes() for tensor in case.fed_inputs()]
            outputs = reference_outputs(model, case)
            if args.compile_with:
                model = compiled(args.compile_with, model)
                if args.fuzz_seeds:
                    (args.fuzz_seeds / operator.lower()).write_bytes(microcode_of(model))
            blobs += [name.encode(), model, *inputs, b"", *outputs, b""]
    args.output.write_bytes(b"".join(struct.pack("<I", len(blob)) + blob for blob in blobs))


if __name__ == "__main__":
    main()
