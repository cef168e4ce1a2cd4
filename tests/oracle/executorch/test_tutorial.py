# SPDX-License-Identifier: MIT
"""Installs the package with its extra, and runs the tutorial and the README's example on it."""

import os
import re
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import numpy as np
import pytest
from flow import BUILD, TOP

SHELL_BLOCK = re.compile(r"^\.\. code-block:: sh\n\n((?:   .*\n|\n)+)", re.MULTILINE)
VERDICT = re.compile(r"^(\S+): the NPU says (.*); PyTorch says (.*)$", re.MULTILINE)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The environment of a user who has installed the package."""
    tmp_path = tmp_path_factory.mktemp("user")
    # A new environment that sees the large packages of this one, so that pip need not fetch them.
    venv = tmp_path / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    [site] = venv.glob("lib/python3*/site-packages")
    (site / "large.pth").write_text(sysconfig.get_path("purelib"))
    hidden = ("PYTHONPATH", "NEUTRON_DEVICE", "MAKEFLAGS")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    environment |= {
        "PATH": f"{venv}/bin:{os.environ['PATH']}",
        "top": str(TOP),
        "build": str(BUILD),
    }
    # The model's cache stays where it is, but the backend is built anew.
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    environment.setdefault("HF_HOME", f"{cache}/huggingface")
    install = [venv / "bin/python", "-m", "pip", "install", "-q", f"{TOP}[executorch]"]
    subprocess.run(install, env=environment, check=True)
    return environment | {"XDG_CACHE_HOME": str(tmp_path / "cache")}


def test_the_readmes_example_works(installed, tmp_path):
    (tmp_path / "build").mkdir()
    script = """
        python -c "$("$top/tests/support/code-blocks" "$top/README.md" python PyTorch)"
        "$build/bin/neutronctl" bench build/model.pte -d sim --runs 1
    """
    printed = subprocess.check_output(["bash", "-euc", script], cwd=tmp_path, env=installed)
    assert b"in 1 partition.\n" in printed


def test_every_command_works(installed, tmp_path):
    blocks = SHELL_BLOCK.findall((TOP / "Documentation/tutorial.rst").read_text())
    printed = subprocess.check_output(
        ["bash", "-euc", textwrap.dedent("".join(blocks))],
        cwd=tmp_path,
        env=installed,
        text=True,
    )

    verdicts = {name: (npu, pytorch) for name, npu, pytorch in VERDICT.findall(printed)}
    assert "in 1 partition.\n" in printed
    assert verdicts["china.jpg"] != verdicts["flower.jpg"]
    assert all(npu == pytorch for npu, pytorch in verdicts.values())
    assert np.fromfile(tmp_path / "out0.bin", np.float32).std() > 0
