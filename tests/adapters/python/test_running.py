# SPDX-License-Identifier: MIT
"""Arrays and frames go in, and the right outputs come out."""

import errno
import unittest

import neutron_npu
import numpy as np
import samples
from neutron_npu import DetectorOptions, Frame, Runner
from samples import CORPUS, DEMO_MODEL, DEVICE, FILES, SCRATCH, assert_same, needs_corpus

BOOT, BOOT_SCORES = samples.small_case("boot")
ANKLE_BOOT = 9


def converted(source):
    result = SCRATCH / f"python-{source.name}"
    if not result.exists():
        neutron_npu.compile(source, result)
    return result


def load(source=DEMO_MODEL, **arguments):
    return Runner(converted(source), DEVICE, **arguments)


def real(array, tensor):
    return (array.astype(np.float32) - tensor.zero_point) * np.float32(tensor.scale)


class Arrays(unittest.TestCase):
    @needs_corpus
    def test_every_golden_case(self):
        cases = list(samples.golden_cases())
        self.assertGreaterEqual(len(cases), 18)
        for model, value, expected in cases:
            with self.subTest(model.name), load(model) as runner:
                assert_same(runner.run(value), expected)

    def test_several_inputs_outputs_and_graphs(self):
        for name in ("pair", "detour"):
            inputs, expected = samples.small_case(name)
            assert_same(load(FILES / f"{name}.tflite").run(*inputs), expected)

    def test_a_program_takes_its_logical_shape_in_either_memory_format(self):
        image = np.load(FILES / "image.in0.npy")
        for name in ("nchw", "nhwc"):
            (result,) = load(FILES / f"{name}.pte").run(image)
            expected = np.load(FILES / f"{name}.out0.npy")
            self.assertEqual(result.shape, expected.shape)
            np.testing.assert_allclose(result, expected, atol=np.ptp(expected) / 200)

    def test_any_strides_and_byte_order(self):
        inputs, expected = samples.small_case("pair")
        odd = [np.asfortranarray(inputs[0]).astype(">f4"), inputs[1].repeat(2, 3)[..., ::2]]
        assert_same(load(FILES / "pair.tflite").run(*odd), expected)

    def test_real_values_are_converted_on_request(self):
        runner = load()
        reals = real(BOOT[0], runner.inputs[0]).astype(np.float64)
        assert_same(runner.run(reals, quantize=True), BOOT_SCORES)
        expected = [real(BOOT_SCORES[0], runner.outputs[0])]
        assert_same(runner.run(*BOOT, dequantize=True), expected)
        self.assertEqual(runner.classify(BOOT[0], 1), [(ANKLE_BOOT, expected[0].max())])

    def test_a_wrong_argument_names_the_input_and_what_it_takes(self):
        runner = load()
        takes = rf"input 0 \('{runner.inputs[0].name}'\) takes uint8 of the shape \(1, 28, 28, 1\)"
        with self.assertRaisesRegex(ValueError, takes + r", not uint8 of the shape \(784,\)"):
            runner.run(BOOT[0].ravel())
        with self.assertRaisesRegex(TypeError, takes + ", not float32.*quantize=True"):
            runner.run(BOOT[0].astype(np.float32))
        with self.assertRaisesRegex(TypeError, takes + ", not int8"):
            runner.run(BOOT[0].view(np.int8), quantize=True)
        with self.assertRaisesRegex(TypeError, takes):
            runner.run(None)
        with self.assertRaisesRegex(TypeError, "one argument for each input .* got 2"):
            runner.run(*BOOT, *BOOT)
        assert_same(runner.run(*BOOT), BOOT_SCORES)

    def test_views_are_the_memory_itself(self):
        with load() as runner, runner.inference() as inference:
            with self.assertRaisesRegex(neutron_npu.Error, "input 0"):
                inference.run()
            (frame,), (scores,) = inference.inputs, inference.outputs
            for _ in range(2):
                inference.set_inputs(Frame(np.zeros((9, 9), np.uint8), "grey"))
                inference.run()
                self.assertFalse(np.array_equal(scores, BOOT_SCORES[0]))
                frame[...] = BOOT[0]
                inference.run()
                assert_same([scores], BOOT_SCORES)
            with self.assertRaises(ValueError):
                scores.flags.writeable = True


class Frames(unittest.TestCase):
    def test_a_picture_of_another_size_and_format(self):
        runner, grey = load(), BOOT[0][0, :, :, 0]
        assert_same(runner.run(Frame(grey, "grey")), BOOT_SCORES)
        padded = np.pad(grey, ((3, 0), (5, 7)), constant_values=255).tobytes()
        frame = Frame(padded, "grey", 33, 31, stride=40, crop=(5, 3, 28, 28))
        assert_same(runner.run(frame), BOOT_SCORES)
        large = grey.repeat(3, 0).repeat(3, 1)[..., None].repeat(3, 2)
        self.assertEqual(runner.classify(Frame(large, "bgr"))[0].class_index, ANKLE_BOOT)

    def test_normalisation_and_channel_order(self):
        runner = load(samples.TOP / "tests/adapters/gstreamer/colours.tflite")
        pixels = np.full((8, 8, 3), (200, 100, 60), np.uint8)
        for arguments, expected in (
            ({}, [200, 100, 60]),
            ({"bgr": True}, [60, 100, 200]),
            ({"mean": (0, 10, 20), "std": 2}, [100, 45, 20]),
        ):
            (means,) = runner.run(Frame(pixels, **arguments), dequantize=True)
            self.assertEqual(means.tolist(), [expected])

    def test_a_bad_frame_is_refused(self):
        with self.assertRaisesRegex(neutron_npu.Error, "460800"):
            Frame(bytes(100), "nv12", 640, 480)
        with self.assertRaisesRegex(neutron_npu.Error, "nv12"):
            Frame(bytes(4), "mjpeg", 2, 2)
        with self.assertRaisesRegex(TypeError, "uint8, not float64"):
            Frame(np.zeros((4, 4, 3)))
        with self.assertRaisesRegex(ValueError, "width and height"):
            Frame(bytes(12))
        with self.assertRaisesRegex(ValueError, "width must be from 0"):
            Frame(bytes(12), "rgb", 2**32 + 2, 2)

    @needs_corpus
    def test_the_skier_is_found_where_the_golden_output_has_her(self):
        runner = load(CORPUS / "plain/yolov8n.tflite", inferences=1)
        tensor = runner.outputs[0]
        golden = np.fromfile(CORPUS / "golden/yolov8n.skigirl.out0.bin", tensor.dtype)
        head = golden.reshape(tensor.shape)[0]
        head = real(head, tensor) if tensor.scale else head
        x, y, width, height = head[:4, head[4].argmax()] * 320

        pixels = np.fromfile(CORPUS / "inputs/skigirl_320x320.rgb", np.uint8).reshape(320, 320, 3)
        wide = np.pad(pixels, ((0, 0), (100, 100), (0, 0)))
        found = runner.detect(Frame(wide, fit="crop"), DetectorOptions(threshold=0.5))
        (person,) = [box for box in found if box.class_index == 0]
        expected = x - width / 2 + 100, y - height / 2, x + width / 2 + 100, y + height / 2
        np.testing.assert_allclose(person.box, expected, atol=6)

    def test_a_classifier_is_no_detector(self):
        with self.assertRaises(neutron_npu.Error) as caught:
            load().detect(BOOT[0])
        self.assertEqual(caught.exception.errno, errno.ENOTSUP)


class Files(unittest.TestCase):
    def test_the_report_says_what_stayed_on_the_host(self):
        report = neutron_npu.compile(FILES / "detour.tflite", SCRATCH / "report.tflite")
        self.assertEqual(report.graph_count, 2)
        self.assertLessEqual({"SUB", "ABS"}, {node.operator for node in report.host_operators})
        self.assertTrue(all(node.reason for node in report.host_operators))

    def test_a_refused_model_leaves_the_output_and_the_source_alone(self):
        output = SCRATCH / "kept.tflite"
        output.write_bytes(b"earlier")
        output.chmod(0o640)
        before = sorted(SCRATCH.iterdir())
        with self.assertRaisesRegex(neutron_npu.Error, "float.tflite: .*float"):
            neutron_npu.compile(FILES / "float.tflite", output)
        with self.assertRaisesRegex(ValueError, "would replace the source"):
            neutron_npu.compile(output, output)
        self.assertEqual((output.read_bytes(), sorted(SCRATCH.iterdir())), (b"earlier", before))
        neutron_npu.compile(DEMO_MODEL, output)
        self.assertEqual(output.stat().st_mode & 0o777, 0o640)

    def test_inspect_tells_whether_a_model_runs(self):
        info = neutron_npu.inspect(converted(FILES / "pair.tflite"))
        self.assertEqual((info.container, info.target, info.runs_whole), ("tflite", "virt", True))
        self.assertEqual([(t.shape, t.dtype) for t in info.inputs], [((1, 4, 5, 3), "float32")] * 2)
        self.assertIn("graph", [step.kind for step in info.steps])
        plain = neutron_npu.inspect(DEMO_MODEL)
        self.assertFalse(plain.runs_whole)
        self.assertIn("neutronctl compile", plain.reason)

    def test_errors_carry_the_library_s_message_and_code(self):
        with self.assertRaisesRegex(OSError, "^.*absent.tflite: No such file") as caught:
            Runner(SCRATCH / "absent.tflite", DEVICE)
        self.assertEqual(caught.exception.errno, errno.ENOENT)
        with self.assertRaisesRegex(neutron_npu.Error, "nowhere"):
            Runner(converted(DEMO_MODEL), SCRATCH / "nowhere")
        self.assertEqual(DEVICE in neutron_npu.devices(), DEVICE != "sim")
