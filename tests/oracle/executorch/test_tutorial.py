# SPDX-License-Identifier: MIT
"""Runs the tutorial's commands, in a copy of the project's sources."""

import re
import shutil
import subprocess
import textwrap
from pathlib import Path

import torch
from flow import TOP, output_scales

SHELL_BLOCK = re.compile(r"^\.\. code-block:: sh\n\n((?:   .*\n|\n)+)", re.MULTILINE)


def read_floats(path: Path) -> torch.Tensor:
    return torch.frombuffer(bytearray(path.read_bytes()), dtype=torch.float32)


def test_every_command_works(tmp_path: Path) -> None:
    blocks = SHELL_BLOCK.findall((TOP / "Documentation/tutorial.rst").read_text())
    checkout = tmp_path / "neutron"
    shutil.copytree(TOP, checkout, symlinks=True, ignore=shutil.ignore_patterns(".git", "build"))

    script = "unset NEUTRON_DEVICE BUILD MAKEFLAGS\n" + textwrap.dedent("".join(blocks))
    subprocess.run(["bash", "-euc", script], cwd=checkout, check=True)

    work = checkout / "build/tutorial"
    [step] = output_scales((work / "model.pte").read_bytes())
    expected = read_floats(work / "expected.bin")
    for result in ("sim/out0.bin", "device/out0.bin", "out0.bin"):
        assert ((read_floats(work / result) - expected).abs() / step).round().max() <= 1
