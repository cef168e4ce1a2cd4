# SPDX-License-Identifier: MIT
"""Whichever LiteRT is installed, with our delegate, and a look at an interpreter's insides."""

import contextlib
import ctypes
import importlib.metadata
import os
import sys
import tempfile
from ctypes import CFUNCTYPE, c_int, c_int64, c_void_p

from samples import BUILD, DEVICE

try:
    from ai_edge_litert import interpreter as litert

    RELEASE = importlib.metadata.version("ai-edge-litert")
except ImportError:
    from tflite_runtime import interpreter as litert

    RELEASE = importlib.metadata.version("tflite-runtime")

DELEGATE = str(BUILD / "lib/libneutron_delegate.so")
REFERENCE = litert.OpResolverType.BUILTIN_REF
DEFAULT = litert.OpResolverType.AUTO
ARENA, CUSTOM = 2, 6


class Spy:
    """A second delegate that claims nothing, and gives a test what a C++ application can reach."""

    def __init__(self):
        self.context = None
        self._prepare = CFUNCTYPE(c_int, c_void_p, c_void_p)(self._note_context)
        prepare = ctypes.cast(self._prepare, c_void_p).value
        self._delegate = (c_int64 * 16)(0, prepare, 0, 0, 0, 1)

    def _note_context(self, context, _delegate):
        self.context = self.context or context
        return 0

    def _get_native_delegate_pointer(self):
        return ctypes.addressof(self._delegate)

    def _tensor(self, index):
        return c_void_p.from_address(self.context + 16).value + 112 * int(index)

    def data(self, index):
        return c_void_p.from_address(self._tensor(index) + 8)

    def memory_kind(self, index):
        return c_int.from_address(self._tensor(index) + 32).value

    def subgraph(self):
        return c_void_p.from_address(self.context + 24)


@contextlib.contextmanager
def standard_error():
    """Yields a list that afterwards holds the lines that C code wrote."""
    lines, saved = [], os.dup(2)
    with tempfile.TemporaryFile("w+") as log:
        sys.stderr.flush()
        os.dup2(log.fileno(), 2)
        try:
            yield lines
        finally:
            os.dup2(saved, 2)
            os.close(saved)
            log.seek(0)
            lines += log.read().splitlines()


def delegate(**options):
    return litert.load_delegate(DELEGATE, {"device": DEVICE, **options})


def interpreter(model, resolver=REFERENCE, ours=None, allocate=True):
    """`model` is a path or bytes. The result has the attributes `spy` and `log`."""
    content = model if isinstance(model, bytes) else model.read_bytes()
    spy = Spy()
    with standard_error() as log:
        result = litert.Interpreter(
            model_content=content,
            experimental_delegates=[ours or delegate(), spy],
            experimental_op_resolver_type=resolver,
        )
        if allocate:
            result.allocate_tensors()
    result.spy, result.log = spy, log
    return result


def indices(details):
    return [detail["index"] for detail in details]


def invoke(loaded, inputs):
    for index, value in zip(indices(loaded.get_input_details()), inputs, strict=True):
        loaded.set_tensor(index, value)
    loaded.invoke()
    return [loaded.get_tensor(index) for index in indices(loaded.get_output_details())]


def operator_names(loaded):
    return [operator["op_name"] for operator in loaded._get_ops_details()]
