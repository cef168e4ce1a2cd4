# SPDX-License-Identifier: MIT
"""Whole networks from XNNPACK's quantiser, delegated and run by ExecuTorch."""

from pathlib import Path

import pytest
import torch
from flow import CASES, TEST_SEED, compile_program, execute, exported, in_steps

# Integer and float arithmetic round a few values of each layer to neighbouring steps, and later
# layers spread that. So the bound in steps grows with depth.
TOLERANCE_IN_STEPS = {"cifarnet": 2, "branches": 2, "mobilenet_v2": 16}
PARTITIONS = {"cifarnet": 1, "branches": 2, "mobilenet_v2": 1}


def root_mean_square(values: torch.Tensor) -> float:
    return float(values.square().mean().sqrt())


@pytest.mark.parametrize("name", TOLERANCE_IN_STEPS)
def test_agrees_with_the_undelegated_program(name: str, tmp_path: Path) -> None:
    compiled = compile_program(exported(name), tmp_path)
    inputs = CASES[name].inputs(TEST_SEED)
    ours = in_steps(name, execute(compiled.path.read_bytes(), inputs), inputs)
    with torch.no_grad():
        unquantized = CASES[name].module()(*inputs)
    exact = in_steps(
        name, [unquantized] if torch.is_tensor(unquantized) else list(unquantized), inputs
    )

    our_error, their_error = root_mean_square(ours - exact), root_mean_square(exact)
    print(f"{name}: at most {ours.abs().max():.1f} steps from the undelegated program")
    print(f"RMS steps from the float model: {our_error:.2f}, undelegated {their_error:.2f}")
    assert len(compiled.delegates()) == PARTITIONS[name]
    assert ours.abs().round().max() <= TOLERANCE_IN_STEPS[name]
    # What justifies the bounds: delegating adds little to the error of quantising.
    assert our_error <= 1.25 * their_error


def test_weights_are_stored_once(tmp_path: Path) -> None:
    compiled = compile_program(exported("mobilenet_v2"), tmp_path)

    assert compiled.path.stat().st_size < 1.1 * len(exported("mobilenet_v2"))
