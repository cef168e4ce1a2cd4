# SPDX-License-Identifier: MIT
"""Write random one-operator models, with inputs and TensorFlow Lite's reference outputs.

The file is a list of cases. A case is a list of blobs: its name, the model, the inputs, an empty
blob, the outputs, and another empty blob. A blob is a little-endian u32 size and that many bytes.
A name that starts with "~" marks float32 results that may differ in their last bits.
"""

import argparse
import math
import re
import struct
import subprocess
import tempfile
from pathlib import Path

from catalogue import APPROXIMATE, OPERATORS, UNLISTED
from draw import QUANTIZED, Draw
from model import Case, reference_outputs, serialize


def draw_case(operator: str, dtype: str, name: str, max_elements: int) -> Case:
    draw = Draw(name)
    draw.max_elements, draw.dtype = max_elements, dtype
    while True:
        case = OPERATORS[operator][0](draw)
        tensors = [*case.inputs, *case.outputs] if case else []
        if case and all(math.prod(t.shape) <= 3 * max_elements for t in tensors if t):
            return case


def compiled(neutronctl: str, model: bytes) -> bytes | None:
    """None for an operator that stays on the host."""
    with tempfile.TemporaryDirectory() as directory:
        source, result = Path(directory, "in.tflite"), Path(directory, "out.tflite")
        source.write_bytes(model)
        command = [neutronctl, "compile", str(source), "-o", str(result)]
        done = subprocess.run(command, check=False, capture_output=True, text=True)
        if re.search("can go to the NPU|NPU computes in int8|depend on its inputs", done.stderr):
            return None
        assert done.returncode == 0, done.stderr
        return result.read_bytes()


def microcode_of(converted: bytes) -> bytes:
    start = converted.index(b"nMCdvirt")
    (size,) = struct.unpack_from("<I", converted, start + 24)
    return converted[start : start + size]


def case_blobs(args: argparse.Namespace, operator: str, dtype: str, index: int) -> list[bytes]:
    name = f"{operator} {dtype} {index} of seed {args.seed}"
    case = draw_case(operator, dtype, name, args.elements)
    case.optimised |= operator in UNLISTED
    model = serialize(operator, case)
    inputs = [tensor.data.tobytes() for tensor in case.fed_inputs()]
    try:
        outputs = reference_outputs(model, case)
    except Exception as error:
        error.add_note(f"in the case {name}")
        raise
    if args.compile_with:
        converted = compiled(args.compile_with, model)
        if not converted:
            return []
        model = converted
        if args.fuzz_seeds and (operator == "CONV_2D" or dtype == "int8"):
            seed = f"{operator.lower()}_{dtype}".removesuffix("_int8")
            (args.fuzz_seeds / seed).write_bytes(microcode_of(model))
    mark = "~" if operator in APPROXIMATE and case.outputs[0].dtype == "float32" else ""
    return [(mark + name).encode(), model, *inputs, b"", *outputs, b""]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seed", default="1")
    parser.add_argument(
        "--cases",
        type=int,
        default=8,
        help="for each operator and 8-bit type; other types get a third",
    )
    parser.add_argument("--elements", type=int, default=160, help="in an input, at most")
    parser.add_argument("--only", default="", help='a regular expression for "OPERATOR type"')
    parser.add_argument("--compile-with", metavar="NEUTRONCTL", help="store converted models")
    parser.add_argument("--fuzz-seeds", type=Path, help="a folder for their microcode")
    args = parser.parse_args()

    blobs = []
    for operator, (_, dtypes) in OPERATORS.items():
        for dtype in dtypes:
            if re.match(args.only, f"{operator} {dtype}"):
                for index in range(args.cases if dtype in QUANTIZED else -(-args.cases // 3)):
                    blobs += case_blobs(args, operator, dtype, index)
    args.output.write_bytes(b"".join(struct.pack("<I", len(blob)) + blob for blob in blobs))


if __name__ == "__main__":
    main()
