# SPDX-License-Identifier: MIT
"""Time models of host operators on the runner and on LiteRT with XNNPACK, one thread each.

The two take turns, so that they meet the same load, and a figure is the least time of any run.
Every run of ours must give the bytes of LiteRT's reference kernels.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import heads
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

REAL = ("yolov8n", "nanodet_m")
TURNS = 20
RUNS_IN_A_TURN = 10


def load(content: bytes, **options: Any) -> tuple[Interpreter, bytes]:
    """An interpreter whose inputs are set, the same each time, and their bytes."""
    interpreter = Interpreter(model_content=content, num_threads=1, **options)
    interpreter.allocate_tensors()
    random, inputs = np.random.default_rng(0), b""
    for detail in interpreter.get_input_details():
        data = random.integers(-128, 128, detail["shape"], np.int8)
        interpreter.set_tensor(detail["index"], data)
        inputs += data.tobytes()
    return interpreter, inputs


def reference_tensors(content: bytes) -> bytes:
    reference, tensors = load(content, experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    reference.invoke()
    outputs = (reference.get_tensor(detail["index"]) for detail in reference.get_output_details())
    return tensors + b"".join(output.tobytes() for output in outputs)


def time_peer(peer: Interpreter) -> int:
    start = time.perf_counter_ns()
    peer.invoke()
    return time.perf_counter_ns() - start


def time_ours(timer: subprocess.Popen[str]) -> int:
    assert timer.stdin and timer.stdout
    print(file=timer.stdin, flush=True)
    reply = timer.stdout.readline()
    if not reply:
        raise SystemExit("the runner failed")
    return int(reply)


def measure(program: Path, name: str, content: bytes) -> dict[str, Any]:
    peer, _ = load(content)
    if not any(op["op_name"] == "DELEGATE" for op in peer._get_ops_details()):
        raise SystemExit(f"XNNPACK took no part of {name}")
    ours: list[int] = []
    theirs: list[int] = []
    profile: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        model, tensors = Path(folder, "model.tflite"), Path(folder, "tensors")
        model.write_bytes(content)
        tensors.write_bytes(reference_tensors(content))
        with subprocess.Popen(
            [program, model, tensors], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as timer:
            for _ in range(TURNS):
                ours += (time_ours(timer) for _ in range(RUNS_IN_A_TURN))
                theirs += (time_peer(peer) for _ in range(RUNS_IN_A_TURN))
            for step, ns in map(str.split, timer.communicate()[0].splitlines()):
                profile[step] += int(ns)
    return {
        "model": name,
        "us": {"neutron": min(ours) / 1e3, "xnnpack": min(theirs) / 1e3},
        "ratio": min(theirs) / min(ours),
        "steps_us": {step: ns / 1e3 for step, ns in profile.most_common()},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("timer", "corpus", "report"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()

    models = {name: (args.corpus / f"tails/{name}.plain.tflite").read_bytes() for name in REAL}
    models |= {"yolov8_segmenter": heads.yolov8_segmenter(), "yolov5": heads.yolov5()}
    results = [measure(args.timer, name, content) for name, content in models.items()]

    print(f"{'model':18}{'ours us':>9}{'XNNPACK us':>12}{'ratio':>7}  our longest steps, in us")
    for result in results:
        steps = ", ".join(f"{step} {us:.0f}" for step, us in list(result["steps_us"].items())[:5])
        us = result["us"]
        print(
            f"{result['model']:18}{us['neutron']:9.0f}{us['xnnpack']:12.0f}"
            f"{result['ratio']:7.2f}  {steps}"
        )
    mean = statistics.geometric_mean(r["ratio"] for r in results if r["model"] in REAL)
    print(f"geometric mean of the ratios of {' and '.join(REAL)}: {mean:.2f}")
    args.report.write_text(json.dumps(results, indent=1) + "\n")


if __name__ == "__main__":
    main()
