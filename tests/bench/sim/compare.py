# SPDX-License-Identifier: MIT
"""Time whole networks on device sim and on LiteRT with XNNPACK, one thread each.

The two take turns, so that they meet the same load. A figure is the least CPU time of any run.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

# A model, and the name of its golden input and output.
MODELS = {"mobilenet_v2_224_int8": "bird", "nanodet_m": "skigirl", "yolov8n": "skigirl"}
TURNS = 10
RUNS_IN_A_TURN = 4


def load_peer(model: Path, source: Path) -> Interpreter:
    peer = Interpreter(str(model), num_threads=1)
    peer.allocate_tensors()
    if not any(op["op_name"] == "DELEGATE" for op in peer._get_ops_details()):
        raise SystemExit(f"XNNPACK took no part of {model}")
    detail = peer.get_input_details()[0]
    peer.set_tensor(detail["index"], np.fromfile(source, detail["dtype"]).reshape(detail["shape"]))
    return peer


def time_peer(peer: Interpreter) -> int:
    start = time.process_time_ns()
    peer.invoke()
    return time.process_time_ns() - start


def time_sim(timer: subprocess.Popen[str]) -> int:
    assert timer.stdin and timer.stdout
    print(file=timer.stdin, flush=True)
    reply = timer.stdout.readline()
    if not reply:
        raise SystemExit("the run on sim failed")
    return int(reply)


def measure(program: Path, corpus: Path, name: str) -> dict[str, float]:
    model = corpus / f"plain/{name}.tflite"
    source, expected = (corpus / f"golden/{name}.{MODELS[name]}.{e}.bin" for e in ("in", "out0"))
    peer = load_peer(model, source)
    ours: list[int] = []
    theirs: list[int] = []
    with subprocess.Popen(
        [program, model, source, expected], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as timer:
        for _ in range(TURNS):
            ours += (time_sim(timer) for _ in range(RUNS_IN_A_TURN))
            theirs += (time_peer(peer) for _ in range(RUNS_IN_A_TURN))
    return {"sim": min(ours) / 1e6, "xnnpack": min(theirs) / 1e6}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("timer", "corpus", "report"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()

    results = {name: measure(args.timer, args.corpus, name) for name in MODELS}
    print(f"{'model':24}{'sim ms':>10}{'XNNPACK ms':>12}{'ratio':>8}")
    for name, ms in results.items():
        print(f"{name:24}{ms['sim']:10.1f}{ms['xnnpack']:12.1f}{ms['sim'] / ms['xnnpack']:8.2f}")
    report = [{"model": name, "ms": ms} for name, ms in results.items()]
    args.report.write_text(json.dumps(report, indent=1) + "\n")


if __name__ == "__main__":
    main()
