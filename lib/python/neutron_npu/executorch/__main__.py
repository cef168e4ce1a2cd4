# SPDX-License-Identifier: MIT
"""Runs a script for ExecuTorch's NXP backend on virt, without a change to the script."""

import argparse
import importlib
import runpy
import sys
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m neutron_npu.executorch", description=__doc__)
    parser.add_argument("-m", dest="is_module", action="store_true", help="SCRIPT is a module")
    parser.add_argument("script", metavar="SCRIPT", help="the Python file to run")
    parser.add_argument("arguments", metavar="ARGUMENT", nargs=argparse.REMAINDER)
    request = parser.parse_args()

    sys.argv = [request.script, *request.arguments]
    if not request.is_module:
        if not Path(request.script).exists():
            parser.error(f"there is no file {request.script}")
        sys.path[0] = str(Path(request.script).resolve().parent)
    importlib.import_module("neutron_npu.executorch.virt_sdk")
    if request.is_module:
        runpy.run_module(request.script, run_name="__main__", alter_sys=True)
    else:
        runpy.run_path(request.script, run_name="__main__")


if __name__ == "__main__":
    main()
