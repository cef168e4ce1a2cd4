# SPDX-License-Identifier: MIT
"""Sphinx settings. The references come from the headers, through the kernel's own extension."""

import importlib
import os
import sys
from pathlib import Path
from typing import Any, ClassVar
from unittest import mock

from docutils.parsers.rst import Directive, directives

project = "neutron"
author = "The neutron developers"
version = release = os.environ.get("NEUTRON_VERSION", "")

highlight_language = "none"
# Smart quotes would turn the two dashes of an option into one.
smartquotes = False
extensions = ["sphinx.ext.autodoc", "sphinx.ext.graphviz"]
graphviz_output_format = "svg"

# The Python reference is read from the package, which can do without its libraries here.
sys.path.append(str(Path(__file__).parents[1] / "lib/python"))
with mock.patch("ctypes.CDLL", mock.MagicMock()), mock.patch.dict(sys.modules):
    sys.modules.update(dict.fromkeys(("numpy", "numpy.typing"), mock.MagicMock()))
    importlib.import_module("neutron_npu")
    package = {name: module for name, module in sys.modules.items() if "neutron_npu" in name}
sys.modules.update(package)
autodoc_member_order = "bysource"
autodoc_typehints = "none"
default_role = "code"

html_theme = "sphinx_rtd_theme"
html_show_copyright = False
html_static_path = ["static"]
html_css_files = ["tables.css"]

man_pages: list[tuple[str, str, str, list[str], int]] = [
    ("neutronctl", "neutronctl", "inspect, compile and run models for the Neutron NPU", [], 1),
    ("virtual-npu", "neutron-virtd", "a virtual Neutron NPU", [], 1),
]

linux = os.environ.get("LINUX_SOURCE")
if linux:
    os.environ["srctree"] = str(Path(__file__).parent.parent)  # noqa: SIM112
    sys.path.append(f"{linux}/Documentation/sphinx")
    extensions.append("kerneldoc")
    kerneldoc_bin = f"{linux}/scripts/kernel-doc"
    kerneldoc_srctree = os.environ["srctree"]  # noqa: SIM112


class SkippedKernelDoc(Directive):
    """Lets the man pages, which quote no header, build without the kernel's source."""

    required_arguments = 1
    option_spec: ClassVar = dict.fromkeys(("doc", "identifiers"), directives.unchanged)

    def run(self) -> list[Any]:
        return []


def setup(app: Any) -> None:
    if not linux:
        app.add_directive("kernel-doc", SkippedKernelDoc)
