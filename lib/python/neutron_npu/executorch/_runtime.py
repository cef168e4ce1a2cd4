# SPDX-License-Identifier: MIT
"""Builds and loads the runtime backend.

The backend is compiled against ExecuTorch's C++ headers. pip gives an extra no way to have those
while it builds the package, so the first import compiles the backend and keeps it in a cache.
"""

import ctypes
import hashlib
import importlib
import importlib.metadata
import os
import platform
import shlex
import subprocess
import tempfile
import warnings
from pathlib import Path

from .._native import LIBRARY_DIRECTORY

RELEASE = "1.6.0"
BACKEND_ID = "NeutronBackend"
SOURCES = LIBRARY_DIRECTORY / "executorch"


def check_release() -> None:
    """Raise ImportError unless the installed ExecuTorch is the one that this package is for."""
    remedy = f"run: pip install executorch=={RELEASE}"
    try:
        installed = importlib.metadata.version("executorch")
    except importlib.metadata.PackageNotFoundError:
        raise ImportError(
            f"neutron_npu.executorch needs ExecuTorch, which is not installed; {remedy}"
        ) from None
    if installed.partition("+")[0] != RELEASE:
        raise ImportError(
            f"neutron_npu.executorch is made for ExecuTorch {RELEASE}, "
            f"but {installed} is installed; {remedy}"
        )


def _compile(executorch: Path, output: Path) -> None:
    headers = executorch / "include"
    common = ["-O1", "-fPIC", "-fvisibility=hidden", "-pthread", f"-I{SOURCES}"]
    c_sources = sorted(SOURCES.glob("*.c"))
    c_command = [*shlex.split(os.environ.get("CC", "cc")), *common, "-c", *map(str, c_sources)]
    # No run path is needed: both libraries are loaded before this one.
    cxx_command = [
        *shlex.split(os.environ.get("CXX", "c++")),
        *common,
        "-std=c++17",
        "-DC10_USING_CUSTOM_GENERATED_MACROS",
        "-DET_EVENT_TRACER_ENABLED",
        f"-I{headers}",
        f"-I{headers}/executorch/runtime/core/portable_type/c10",
        "-shared",
        f"-o{output}",
        str(SOURCES / "backend.cpp"),
        *(f"{source.stem}.o" for source in c_sources),
        str(LIBRARY_DIRECTORY / "libneutron.so.0"),
        str(executorch / "lib/libexecutorch.so"),
    ]
    for command in (c_command, cxx_command):
        done = subprocess.run(command, cwd=output.parent, capture_output=True, text=True)
        if done.returncode:
            raise OSError(f"{command[0]} failed: {done.stderr.strip()[-1000:]}")


def _cached_path() -> Path:
    digest = hashlib.sha256(
        repr(
            (importlib.metadata.version("executorch"), platform.machine(), platform.libc_ver())
        ).encode()
    )
    for source in sorted(SOURCES.rglob("*.[ch]*")):
        digest.update(source.read_bytes())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache.absolute() / "neutron-npu" / f"backend-{digest.hexdigest()[:16]}.so"


def _load(executorch: Path) -> None:
    cached = _cached_path()
    ctypes.CDLL(str(executorch / "lib/libexecutorch.so"))
    if cached.exists():
        ctypes.CDLL(str(cached))
        return
    try:
        cached.parent.mkdir(parents=True, exist_ok=True)
        workshop = tempfile.TemporaryDirectory(dir=cached.parent)
    except OSError:
        # Without a cache, each process builds its own.
        workshop = tempfile.TemporaryDirectory()
    with workshop as directory:
        built = Path(directory, cached.name)
        _compile(executorch, built)
        ctypes.CDLL(str(built))
        if built.parent.parent == cached.parent:
            built.replace(cached)


def register_backend() -> None:
    """Make ExecuTorch's runtime able to run Neutron delegates. Exporting works even without."""
    runtime = importlib.import_module("executorch.runtime")
    importlib.import_module("executorch.kernels.quantized")
    if BACKEND_ID in runtime.Runtime.get().backend_registry.registered_backend_names:
        return
    try:
        _load(Path(str(runtime.__file__)).parents[1])
    except OSError as cause:
        warnings.warn(
            f"ExecuTorch cannot run Neutron delegates in this process, because the backend "
            f"did not build or load: {cause}. It needs a C and a C++ compiler; on Debian, "
            "install g++",
            RuntimeWarning,
            stacklevel=3,
        )
