# SPDX-License-Identifier: MIT
"""Each operator, delegated and run by ExecuTorch, against the undelegated program."""

from pathlib import Path

import pytest
from flow import CASES, TEST_SEED, compile_program, execute, exported, host_operators, in_steps
from networks import OPERATORS

VARIANTS = {
    "default": [],
    "host_formats": ["--use-neutron-for-format-conversion", "False"],
    "fused": ["--fuse-quantization"],
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", OPERATORS)
def test_within_one_step(name: str, variant: str, tmp_path: Path) -> None:
    flags = ["--allow-no-op-partitions", *VARIANTS[variant]]
    compiled = compile_program(exported(name), tmp_path, *flags)
    inputs = CASES[name].inputs(TEST_SEED)

    assert len(compiled.delegates()) == 1
    assert host_operators(compiled) == []
    distances = in_steps(name, execute(compiled.path.read_bytes(), inputs), inputs)
    assert distances.abs().round().max() <= 1
