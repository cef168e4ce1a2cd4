# SPDX-License-Identifier: MIT
"""ExecuTorch's C++ runtime and our backend in the guest, through either kernel driver."""

import shlex
import subprocess
from pathlib import Path

import pytest
from flow import (
    BUILD,
    CASES,
    TEST_SEED,
    TOP,
    compile_program,
    execute,
    exported,
    raw_bytes,
    write_inputs,
)

# The guest is slow to start each program. These have every way to pass a tensor, and two delegates.
NAMES = ["branches", "cat", "cifarnet", "convolution-channels_last", "table-silu"]


@pytest.mark.parametrize("vendor", [False, True])
def test_models_give_the_bytes_of_sim(vendor: bool, tmp_path: Path) -> None:
    script = ["set -e", "unset NEUTRON_DEVICE"]
    expected = {}
    jobs = 0
    for name in NAMES[:1] if vendor else NAMES:
        directory = tmp_path / name
        compiled = compile_program(exported(name), directory, "--allow-no-op-partitions")
        inputs = CASES[name].inputs(TEST_SEED)
        run_pte = [BUILD / "tests/oracle/executorch/run_pte", compiled.path, directory]
        script.append(shlex.join([*map(str, run_pte), *write_inputs(inputs, directory)]))
        for index, output in enumerate(execute(compiled.path.read_bytes(), inputs)):
            expected[directory / f"out{index}.bin"] = raw_bytes(output)
        jobs += len(compiled.delegates())
    if not vendor:
        script.append("cat /sys/class/accel/accel0/device/jobs_completed")
    (tmp_path / "script").write_text("\n".join(script))

    guest = subprocess.run(
        [TOP / "tools/vm/run", *["--vendor"] * vendor, "--", "sh", "script"],
        cwd=tmp_path,
        check=True,
        stdout=subprocess.PIPE,
    )

    assert vendor or int(guest.stdout) == jobs
    assert [path for path, data in expected.items() if path.read_bytes() != data] == []
