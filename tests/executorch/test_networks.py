# SPDX-License-Identifier: MIT
"""Whole networks from XNNPACK's quantiser, delegated and run by ExecuTorch."""

from pathlib import Path

import pytest
import torch
from flow import CASES, TEST_SEED, compile_program, execute, exported, steps_apart

# Integer and float arithmetic round a few values of each layer to neighbouring steps, and later
# layers spread that. So the bound in steps grows with depth.
TOLERANCE_IN_STEPS = {"cifarnet": 1, "branches": 2, "mobilenet_v2": 8}
PARTITIONS = {"cifarnet": 3, "branches": 2, "mobilenet_v2": 1}


def root_mean_square(values: torch.Tensor) -> float:
    return float(values.square().mean().sqrt())


@pytest.mark.parametrize("name", TOLERANCE_IN_STEPS)
def test_agrees_with_the_undelegated_program(name: str, tmp_path: Path) -> None:
    compiled = compile_program(exported(name), tmp_path)
    inputs = CASES[name].inputs(TEST_SEED)
    ours = steps_apart(name, execute(compiled.path.read_bytes(), inputs), inputs)
    with torch.no_grad():
        unquantized = CASES[name].module()(*inputs)
    noise = steps_apart(name, [unquantized] if torch.is_tensor(unquantized) else list(unquantized), inputs)

    print(f"{name}: at most {ours.max():.0f} steps apart, {root_mean_square(ours):.2f} RMS;")
    print(f"the float model: at most {noise.max():.0f}, {root_mean_square(noise):.2f} RMS")
    assert len(compiled.delegates()) == PARTITIONS[name]
    assert ours.max() <= TOLERANCE_IN_STEPS[name]
    # What justifies the bound: delegating moves the result less than quantising did.
    assert root_mean_square(ours) <= root_mean_square(noise)


def test_weights_are_stored_once(tmp_path: Path) -> None:
    compiled = compile_program(exported("mobilenet_v2"), tmp_path)

    assert compiled.path.stat().st_size < 1.1 * len(exported("mobilenet_v2"))
