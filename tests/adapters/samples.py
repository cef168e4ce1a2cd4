# SPDX-License-Identifier: MIT
"""Models, inputs and right outputs for the tests of the adapters."""

import functools
import hashlib
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np

TOP = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", TOP / "build")).resolve()
FILES = TOP / "tests/e2e/files"
DEMO_MODEL = TOP / "tools/demo/fashion.tflite"
CORPUS = Path(os.environ["CORPUS"]) if os.environ.get("CORPUS") else None
DEVICE = os.environ.get("NEUTRON_TEST_DEVICE", "sim")

needs_corpus = unittest.skipUnless(CORPUS, "CORPUS is not set")
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)


@functools.cache
def compiled(source):
    result = SCRATCH / f"virt-{source.name}"
    command = [BUILD / "bin/neutronctl", "compile", source, "-o", result]
    outcome = subprocess.run(command, capture_output=True, text=True)
    assert outcome.returncode == 0, outcome.stderr
    return result


def small_case(name):
    """The inputs and right outputs of a model of tests/e2e/files."""
    return tuple(
        [np.load(path) for path in sorted(FILES.glob(f"{name}.{side}?.npy"))]
        for side in ("in", "out")
    )


def _golden_array(entry):
    return np.fromfile(CORPUS / entry["file"], entry["type"]).reshape(entry["shape"])


def golden_cases():
    """Each case's model, input and right outputs."""
    for case in json.loads((CORPUS / "golden/index.json").read_text())["cases"]:
        outputs = [_golden_array(entry) for entry in case["outputs"]]
        yield CORPUS / case["model"], _golden_array(case["input"]), outputs


def zoo_models():
    return json.loads((CORPUS / "zoo/index.json").read_text())["models"]


def zoo_input(entry, invocation):
    shape = entry["shape"]
    if "image" in entry:
        side = entry["side"]
        image = np.fromfile(CORPUS / entry["image"], np.uint8).reshape(side, side, 3)
        rows, columns = (np.arange(size) * side // size for size in shape[1:3])
        levels = image[rows][:, columns, : shape[3]]
    else:
        state, levels = entry["seed"] + invocation, []
        for _ in range(np.prod(shape)):
            state = (state * 1664525 + 1013904223) % 2**32
            levels.append(state >> 24)
    values = (np.array(levels, np.float64) - entry["zero"]) * entry["step"]
    return values.astype(entry["dtype"]).reshape(shape)


def assert_zoo_output(actual, entry):
    assert (actual.dtype, list(actual.shape)) == (entry["dtype"], entry["shape"])
    if hashlib.sha256(actual.tobytes()).hexdigest() == entry["sha256"]:
        return
    assert actual.dtype.kind == "f", "an integer output has the wrong bytes"
    if "file" in entry:
        places, expected = slice(None), np.fromfile(CORPUS / entry["file"], actual.dtype)
    else:
        places, expected = (list(column) for column in zip(*entry["samples"], strict=True))
    np.testing.assert_allclose(actual.ravel()[places], expected, rtol=1e-5, atol=1e-6)


def assert_same(actual, expected):
    assert len(actual) == len(expected) > 0
    for ours, theirs in zip(actual, expected, strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        np.testing.assert_array_equal(ours, theirs)
