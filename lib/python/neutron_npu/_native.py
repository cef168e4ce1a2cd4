# SPDX-License-Identifier: MIT
"""Loads the package's C libraries, and turns their errors into exceptions."""

import ctypes
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

LIBRARY_DIRECTORY = Path(__file__).parent / "lib"
MESSAGE_BYTES = 512


class Error(OSError):
    """A failure in the C libraries. Its text is their message, and `errno` is their code."""

    __module__ = "neutron_npu"

    def __str__(self) -> str:
        return str(self.strerror)


def load(name: str) -> ctypes.CDLL:
    """Open one of the libraries. ctypes releases the GIL during each call of it."""
    try:
        return ctypes.CDLL(os.fspath(LIBRARY_DIRECTORY / name))
    except OSError as cause:
        raise ImportError(
            f"neutron_npu cannot load {name}: {cause}. It needs the system's libdrm and libyuv; "
            "on Debian, install libdrm2 and libyuv0"
        ) from None


def plain(library: ctypes.CDLL, name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """A C function that cannot fail."""
    function = library[name]
    function.restype = result
    function.argtypes = parameters
    return function


def checked(library: ctypes.CDLL, name: str, *parameters: Any) -> Callable[..., int]:
    """A C function whose last parameter, left out here, is a `struct neutron_error`."""
    function = plain(library, name, ctypes.c_int, *parameters, ctypes.c_char_p)
    message_type = ctypes.c_char * MESSAGE_BYTES

    def call(*arguments: Any) -> int:
        message = message_type()
        result: int = function(*arguments, message)
        if result < 0:
            raise Error(-result, text(message.value))
        return result

    return call


class Handle:
    """Owns one C object, which is freed with the last reference to it.

    Whatever uses the object, such as a running call or an array over its memory, holds a
    reference. So closing only drops one, and no order of closing can free an object in use.
    """

    def __init__(self, free: Callable[..., Any]) -> None:
        self._free = free
        # ctypes passes the second for this object.
        self.pointer = self._as_parameter_ = ctypes.c_void_p()

    def __del__(self) -> None:
        self._free(self.pointer)
        self.pointer.value = None


def unsigned(name: str, value: int, least: int = 0) -> int:
    """ctypes would silently cut a number that does not fit 32 bits."""
    if not least <= value < 2**32:
        raise ValueError(f"{name} must be from {least} to {2**32 - 1}, not {value}")
    return value


def choice(name: str, value: str, names: Sequence[str]) -> int:
    """The value in a C enumeration whose members are `names`."""
    if value not in names:
        raise ValueError(f"{name} must be one of {', '.join(names)}, not {value!r}")
    return names.index(value)


def text(value: bytes | None) -> str:
    """A C string, which may come from a model and so hold any bytes."""
    return (value or b"").decode(errors="replace")


def c_string(value: "str | os.PathLike[str] | None") -> bytes | None:
    if value is None:
        return None
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"{value!r} holds a null character")
    return encoded


libneutron = load("libneutron.so.0")
librunner = load("libneutron-runner.so.0")
libcompiler = load("libneutron-python.so")
