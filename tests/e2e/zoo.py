# SPDX-License-Identifier: MIT
"""Make the inputs of a model of $CORPUS/zoo, or compare its outputs, as zoo/index.json rules.

zoo.py inputs NAME DIRECTORY     writes inN.bin
zoo.py compare NAME DIRECTORY    reads outN.bin
"""

import array
import hashlib
import json
import math
import os
import sys
from pathlib import Path

CORPUS = Path(os.environ["CORPUS"])
TYPE_CODES = {"int8": "b", "uint8": "B", "int16": "h", "float32": "f"}


def levels(tensor):
    if "image" in tensor:
        pixels, side = (CORPUS / tensor["image"]).read_bytes(), tensor["side"]
        _, height, width, channels = tensor["shape"]
        for y in range(height):
            for x in range(width):
                start = (y * side // height * side + x * side // width) * 3
                yield from pixels[start : start + channels]
        return
    state = tensor["seed"]
    for _ in range(math.prod(tensor["shape"])):
        state = (state * 1664525 + 1013904223) % 2**32
        yield state >> 24


def make_input(tensor):
    values = [(level - tensor["zero"]) * tensor["step"] for level in range(256)]
    return array.array(TYPE_CODES[tensor["dtype"]], (values[i] for i in levels(tensor))).tobytes()


def difference(tensor, data):
    """What is wrong with an output, or None."""
    if hashlib.sha256(data).hexdigest() == tensor["sha256"]:
        return None
    if tensor["dtype"] != "float32":
        return "its hash differs"
    values = array.array("f", data)
    if len(values) != math.prod(tensor["shape"]):
        return f"it has {len(values)} elements"
    if "steps_sha256" in tensor:
        steps = array.array("i", (round(value / tensor["scale"]) for value in values))
        if hashlib.sha256(steps.tobytes()).hexdigest() != tensor["steps_sha256"]:
            return "the hash of its quantisation steps differs"
    if "file" in tensor:
        expected = enumerate(array.array("f", (CORPUS / tensor["file"]).read_bytes()))
    else:
        expected = tensor["samples"]
    for index, value in expected:
        if not abs(values[index] - value) <= 1e-5 * abs(value) + 1e-6:
            return f"element {index} is {values[index]}, not {value}"
    return None


def main(verb, name, directory):
    models = json.loads((CORPUS / "zoo/index.json").read_text())["models"]
    model = next(model for model in models if model["file"] == f"zoo/{name}.tflite")
    if verb == "inputs":
        for index, tensor in enumerate(model["inputs"]):
            Path(directory, f"in{index}.bin").write_bytes(make_input(tensor))
        return
    for index, tensor in enumerate(model["outputs"]):
        if problem := difference(tensor, Path(directory, f"out{index}.bin").read_bytes()):
            sys.exit(f"{name}, output {index}: {problem}")


if __name__ == "__main__":
    main(*sys.argv[1:])
