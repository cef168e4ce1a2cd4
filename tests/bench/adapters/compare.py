# SPDX-License-Identifier: MIT
"""usage: compare.py BUILD SOURCE. What Python and the delegate add to one run of a small model."""

import subprocess
import sys
import timeit
from pathlib import Path

import neutron_npu
import numpy as np
from ai_edge_litert.interpreter import Interpreter, load_delegate

RUNS, ROUNDS = 2000, 15


def main(build, source):
    model = build / "bench-adapters.tflite"
    neutron_npu.compile(source, model)
    runner = neutron_npu.Runner(model, "sim")
    value = np.zeros(runner.inputs[0].shape, runner.inputs[0].dtype)
    delegate = load_delegate(str(build / "lib/libneutron_delegate.so"), {"device": "sim"})
    interpreter = Interpreter(str(model), experimental_delegates=[delegate])
    interpreter.allocate_tensors()

    timer = [build / "tests/bench/adapters/timer", model, str(RUNS)]
    contenders = {
        "C": lambda: float(subprocess.check_output(timer)),
        "Runner.run": lambda: timeit.timeit(lambda: runner.run(value), number=RUNS) / RUNS * 1e6,
        "LiteRT's invoke": lambda: timeit.timeit(interpreter.invoke, number=RUNS) / RUNS * 1e6,
    }
    best = np.min([[measure() for measure in contenders.values()] for _ in range(ROUNDS)], axis=0)
    for name, microseconds in zip(contenders, best, strict=True):
        print(f"{name:16} {microseconds:6.1f} us  {microseconds - best[0]:+6.1f} us")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
