# SPDX-License-Identifier: MIT
"""What applications and their scripts rely on, on small models."""

import concurrent.futures
import ctypes
import gc
import os
import subprocess
import unittest
from ctypes import byref, c_int, c_long, c_size_t, c_void_p
from unittest import mock

import numpy as np
import samples
from samples import DEMO_MODEL, FILES, assert_same, compiled

from . import runtime
from .runtime import indices, interpreter, invoke

BOOT, BOOT_SCORES = samples.small_case("boot")
SET_CUSTOM_ALLOCATION = (
    "_ZN6tflite8Subgraph28SetCustomAllocationForTensorEiRK22TfLiteCustomAllocationl"
)


def demo(**arguments):
    return interpreter(compiled(DEMO_MODEL), **arguments)


def ends(loaded):
    return indices(loaded.get_input_details())[0], indices(loaded.get_output_details())[0]


def aligned_like(array):
    raw = np.zeros(array.nbytes + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + array.nbytes].view(array.dtype).reshape(array.shape)


class Memory(unittest.TestCase):
    def test_graphs_with_host_operators_between_them(self):
        for name in ("detour", "cosine", "pair"):
            inputs, expected = samples.small_case(name)
            loaded = interpreter(compiled(FILES / f"{name}.tflite"))
            assert_same(invoke(loaded, inputs), expected)
            assert_same(invoke(loaded, inputs), expected)

    def test_tensors_lie_in_the_job_buffer_unless_that_is_turned_off(self):
        for setting, kind in (("1", runtime.CUSTOM), ("0", runtime.ARENA)):
            with mock.patch.dict(os.environ, NEUTRON_ENABLE_ZERO_COPY=setting):
                loaded = demo()
            self.assertEqual([loaded.spy.memory_kind(index) for index in ends(loaded)], [kind] * 2)
            loaded.tensor(ends(loaded)[0])()[...] = BOOT[0]
            loaded.invoke()
            assert_same([loaded.tensor(ends(loaded)[1])()], BOOT_SCORES)

    def test_pointers_that_the_application_overwrites_for_each_frame(self):
        loaded = demo()
        blank = [np.zeros_like(BOOT[0])]
        cases = [(BOOT, BOOT_SCORES), (blank, invoke(interpreter(DEMO_MODEL), blank))]
        self.assertFalse(np.array_equal(cases[0][1], cases[1][1]))
        for inputs, expected in cases * 2:
            frame, scores = inputs[0].copy(), np.zeros_like(expected[0])
            for index, array in zip(ends(loaded), (frame, scores), strict=True):
                loaded.spy.data(index).value = array.ctypes.data
            loaded.invoke()
            assert_same([scores], expected)

    @unittest.skipUnless(runtime.RELEASE == "2.14.0", "this runtime does not export the function")
    def test_a_custom_allocation_of_the_application(self):
        library = ctypes.CDLL(runtime.litert._interpreter_wrapper.__file__)
        for allocated_before in (False, True):
            loaded = demo(allocate=allocated_before)
            frame = aligned_like(BOOT[0])
            allocation = (c_size_t * 2)(frame.ctypes.data, frame.nbytes)
            arguments = c_int(ends(loaded)[0]), byref(allocation), c_long(0)
            self.assertEqual(library[SET_CUSTOM_ALLOCATION](loaded.spy.subgraph(), *arguments), 0)
            # These make LiteRT prepare the nodes again.
            loaded.resize_tensor_input(ends(loaded)[0], [1, 28 * 28])
            loaded.resize_tensor_input(ends(loaded)[0], frame.shape)
            loaded.allocate_tensors()
            frame[...] = BOOT[0]
            loaded.invoke()
            assert_same([loaded.get_tensor(ends(loaded)[1])], BOOT_SCORES)

    def test_a_resize_is_refused_and_can_be_undone(self):
        for resolver in (runtime.REFERENCE, runtime.DEFAULT):
            loaded = demo(resolver=resolver)
            loaded.resize_tensor_input(ends(loaded)[0], [2, 28, 28, 1])
            with self.assertRaisesRegex(RuntimeError, "has 1568 bytes.*built for 784"):
                loaded.allocate_tensors()
            loaded.resize_tensor_input(ends(loaded)[0], [1, 28, 28, 1])
            loaded.allocate_tensors()
            assert_same(invoke(loaded, BOOT), BOOT_SCORES)


class Lifetime(unittest.TestCase):
    def test_one_delegate_serves_interpreters_on_several_threads(self):
        shared = runtime.delegate()
        loaded = [demo(ours=shared) for _ in range(3)]
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            for runs in pool.map(lambda one: [invoke(one, BOOT) for _ in range(5)], loaded):
                for scores in runs:
                    assert_same(scores, BOOT_SCORES)

    def test_the_delegate_may_be_destroyed_before_its_interpreter(self):
        ours = runtime.delegate()
        loaded = demo(ours=ours)
        ours.__del__()
        assert_same(invoke(loaded, BOOT), BOOT_SCORES)

    def test_nothing_is_left_open(self):
        def open_things():
            gc.collect()
            return [len(os.listdir(f"/proc/self/{kind}")) for kind in ("fd", "task")]

        demo()
        before = open_things()
        for _ in range(5):
            invoke(demo(), BOOT)
        self.assertEqual(open_things(), before)

    def test_a_forked_child_gets_an_error_and_spares_its_parent(self):
        loaded = demo()
        child = os.fork()
        if not child:
            try:
                invoke(loaded, [np.zeros_like(BOOT[0])])
            except RuntimeError as error:
                del loaded
                os._exit(0 if "fork" in str(error) else 2)
            finally:
                os._exit(1)
        self.assertEqual(os.waitpid(child, 0)[1], 0)
        assert_same(invoke(loaded, BOOT), BOOT_SCORES)


class Messages(unittest.TestCase):
    def test_the_line_that_scripts_parse(self):
        self.assertEqual(
            demo().log,
            ["INFO: NeutronDelegate delegate: 1 nodes delegated out of 1 nodes with 1 partitions."],
        )

    def test_each_model_without_a_graph_gets_a_warning(self):
        shared = runtime.delegate()
        kept = [demo(ours=shared), *(interpreter(DEMO_MODEL, ours=shared) for _ in range(2))]
        for plain in kept[1:]:
            self.assertRegex(plain.log[-1], "^WARNING: .*runs on the CPU alone")
            assert_same(invoke(plain, BOOT), BOOT_SCORES)

    def test_an_unknown_option_gets_a_warning(self):
        with runtime.standard_error() as log:
            runtime.delegate(colour="blue")
        self.assertRegex(log[0], "^WARNING: .*'colour' is ignored")

    def test_a_bad_option_or_device_is_an_exception(self):
        with self.assertRaisesRegex(ValueError, "timeout_ms takes a number"):
            runtime.delegate(timeout_ms="soon")
        with (
            mock.patch.dict(os.environ, NEUTRON_DEVICE=str(samples.SCRATCH / "absent")),
            self.assertRaisesRegex(ValueError, "absent"),
        ):
            runtime.litert.load_delegate(runtime.DELEGATE)

    def test_without_a_callback_the_cause_is_printed(self):
        create = ctypes.CDLL(runtime.DELEGATE).tflite_plugin_create_delegate
        create.restype = c_void_p
        absent = str(samples.SCRATCH / "absent")
        with mock.patch.dict(os.environ, NEUTRON_DEVICE=absent), runtime.standard_error() as log:
            self.assertIsNone(create(None, None, c_size_t(0), None))
        self.assertRegex(log[0], "^ERROR: NeutronDelegate: .*absent")

    def test_damaged_microcode_is_an_exception(self):
        content = compiled(DEMO_MODEL).read_bytes()
        with self.assertRaisesRegex(RuntimeError, "NeutronDelegate: node 0: .*microcode"):
            interpreter(content.replace(b"nMCd", b"xMCd"))

    def test_it_exports_its_entry_points_and_nothing_else(self):
        listing = subprocess.check_output(
            ["nm", "-D", "--defined-only", runtime.DELEGATE], text=True
        )
        self.assertEqual(
            [line.split()[-1] for line in listing.splitlines()],
            [
                "hal_dmabuf_get_instance",
                "hal_dmabuf_get_tensor_info",
                "hal_dmabuf_is_supported",
                "hal_dmabuf_sync_for_cpu",
                "hal_dmabuf_sync_for_device",
                "tflite_plugin_create_delegate",
                "tflite_plugin_destroy_delegate",
            ],
        )
