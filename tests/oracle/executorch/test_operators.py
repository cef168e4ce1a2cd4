# SPDX-License-Identifier: MIT
"""Each operator, delegated and run by ExecuTorch, against the undelegated program."""

from pathlib import Path

import pytest
from flow import CASES, TEST_SEED, compile_program, execute, exported, in_steps
from networks import OPERATORS

VARIANTS = {
    "default": [],
    "host_formats": ["--use-neutron-for-format-conversion", "False"],
    "fused": ["--fuse-quantization"],
}


def test_there_are_thirty_operators() -> None:
    assert len({name.partition("-")[0] for name in OPERATORS}) == 30


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", OPERATORS)
def test_within_one_step(name: str, variant: str, tmp_path: Path) -> None:
    flags = ["--allow-no-op-partitions", *VARIANTS[variant]]
    compiled = compile_program(exported(name), tmp_path, *flags)
    inputs = CASES[name].inputs(TEST_SEED)
    on_host = [node["operator"] for node in compiled.report["nodes"] if node["graph"] is None]

    assert len(compiled.delegates()) == 1
    assert all(operator.startswith("quantized_decomposed::") for operator in on_host)
    distances = in_steps(name, execute(compiled.path.read_bytes(), inputs), inputs)
    assert distances.abs().round().max() <= 1
