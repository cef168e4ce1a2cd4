# SPDX-License-Identifier: MIT
"""What setuptools must know to put the C libraries into the wheel. It is not installed."""

import os
import re
import subprocess
from pathlib import Path

from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

TOP = Path(__file__).resolve().parents[2]
VERSION = re.findall(r"^VERSION := (\S+)", (TOP / "Makefile").read_text(), re.MULTILINE)[0]


class BuildWithLibraries(build_py):
    def run(self) -> None:
        super().run()
        make = ["make", f"-j{os.cpu_count()}", "python-libraries"]
        # An editable installation imports the package from its source folder.
        root = TOP / "lib/python" if self.editable_mode else Path(self.build_lib).resolve()
        environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
        if subprocess.run([*make, f"PYTHON_ROOT={root}"], cwd=TOP, env=environment).returncode:
            raise SystemExit(
                "The C libraries did not build. On Debian they need: "
                "apt-get install gcc libc6-dev libdrm-dev libyuv-dev make pkgconf"
            )


class PlatformWheel(bdist_wheel):
    """The libraries are loaded with ctypes, so they suit one platform but any Python 3."""

    def get_tag(self) -> tuple[str, str, str]:
        self.root_is_pure = False
        platform = super().get_tag()[2]
        self.root_is_pure = True
        return "py3", "none", platform
