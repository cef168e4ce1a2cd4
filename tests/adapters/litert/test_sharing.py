# SPDX-License-Identifier: MIT
"""The hal_dmabuf_* functions. Only an accel node can export, so the guest runs most of this."""

import ctypes
import errno
import mmap
import unittest
from ctypes import byref, c_int, c_size_t, c_void_p

import numpy as np
from samples import DEVICE

from . import runtime
from .test_behaviour import BOOT, BOOT_SCORES, demo, ends

CAN_EXPORT = DEVICE.startswith("/dev/accel/")
hal = ctypes.CDLL(runtime.DELEGATE, use_errno=True)
hal.hal_dmabuf_get_instance.restype = c_void_p


class TensorInfo(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("offset", c_size_t),
        ("shape", c_size_t * 8),
        ("ndim", c_size_t),
        ("fd", c_int),
        ("type", c_int),
    )


class Sharing(unittest.TestCase):
    def setUp(self):
        self.loaded = demo()
        self.handle = c_void_p(hal.hal_dmabuf_get_instance())

    def ask(self, index, size=96):
        info = TensorInfo()
        if hal.hal_dmabuf_get_tensor_info(self.handle, index, byref(info), c_size_t(size)):
            return ctypes.get_errno()
        return info

    def test_support_follows_the_device(self):
        self.assertEqual(hal.hal_dmabuf_is_supported(self.handle), CAN_EXPORT)
        self.assertEqual(hal.hal_dmabuf_is_supported(None), 0)
        self.assertEqual(self.ask(-1), errno.EINVAL)
        self.assertEqual(self.ask(0, size=8), errno.EINVAL)
        self.assertEqual(self.ask(10**6), errno.ERANGE if CAN_EXPORT else errno.ENOTSUP)
        del self.loaded
        self.assertIsNone(hal.hal_dmabuf_get_instance())

    @unittest.skipUnless(CAN_EXPORT, "only an accel node can export")
    def test_a_frame_goes_in_and_its_scores_come_out_through_dma_bufs(self):
        first, last = ends(self.loaded)
        frame, scores = self.ask(first), self.ask(last)
        self.assertEqual((frame.size, frame.shape[: frame.ndim]), (784, [1, 28, 28, 1]))
        self.assertEqual(frame.type, int(BOOT[0].dtype == np.int8))
        self.assertEqual(self.ask(first).fd, frame.fd)

        with mmap.mmap(frame.fd, frame.size, offset=frame.offset) as memory:
            memory.write(BOOT[0].tobytes())
        self.assertEqual(hal.hal_dmabuf_sync_for_device(self.handle, first), 0)
        self.loaded.invoke()
        self.assertEqual(hal.hal_dmabuf_sync_for_cpu(self.handle, last), 0)
        with mmap.mmap(scores.fd, scores.size, prot=mmap.PROT_READ) as memory:
            self.assertEqual(memory.read(), BOOT_SCORES[0].tobytes())

        elsewhere = BOOT[0].copy()
        self.loaded.spy.data(first).value = elsewhere.ctypes.data
        self.assertEqual(self.ask(first), errno.ERANGE)
