# SPDX-License-Identifier: MIT
"""Real models give the right outputs through the delegate."""

import os
import unittest
from unittest import mock

import numpy as np
import samples
from samples import CORPUS, assert_same, compiled, needs_corpus

from . import runtime

# The right outputs come from the reference kernels of this release.
ORACLE = "1.2.0"
# Their filters are not 8-bit throughout.
NOT_QUANTIZED = ("dtln_dynamic_range", "nnse_lstm_int16")


def with_first_versions(content, names):
    """The reference kernels refuse later versions of some operators, though they compute them."""
    import flatbuffers
    from ai_edge_litert import schema_py_generated as schema

    model = schema.ModelT.InitFromPackedBuf(content, 0)
    for code in model.operatorCodes:
        if any(code.builtinCode == getattr(schema.BuiltinOperator, name) for name in names):
            code.version = 1
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


@needs_corpus
class Models(unittest.TestCase):
    def check_golden(self, resolver):
        cases = list(samples.golden_cases())
        self.assertGreaterEqual(len(cases), 18)
        for model, value, expected in cases:
            with self.subTest(model.name):
                loaded = runtime.interpreter(compiled(model), resolver)
                self.assertIn("DELEGATE", runtime.operator_names(loaded))
                assert_same(runtime.invoke(loaded, [value]), expected)

    def test_golden_cases_with_the_default_kernels(self):
        self.check_golden(runtime.DEFAULT)

    def test_golden_cases_with_the_reference_kernels_and_copies(self):
        with mock.patch.dict(os.environ, NEUTRON_ENABLE_ZERO_COPY="0"):
            self.check_golden(runtime.REFERENCE)

    @unittest.skipUnless(runtime.RELEASE == ORACLE, f"the zoo's outputs are LiteRT {ORACLE}'s")
    def test_zoo_over_all_invocations(self):
        for entry in samples.zoo_models():
            source = CORPUS / entry["file"]
            if source.stem in NOT_QUANTIZED:
                continue
            with self.subTest(source.stem):
                content = compiled(source).read_bytes()
                if "version_lowered" in entry:
                    content = with_first_versions(content, entry["version_lowered"])
                loaded = runtime.interpreter(content)
                self.assertIn("DELEGATE", runtime.operator_names(loaded))
                self.assertFalse([line for line in loaded.log if line.startswith("WARNING")])
                for turn, outputs in enumerate([entry["outputs"], *entry.get("later_outputs", [])]):
                    inputs = [samples.zoo_input(one, turn) for one in entry["inputs"]]
                    for actual, expected in zip(
                        runtime.invoke(loaded, inputs), outputs, strict=True
                    ):
                        samples.assert_zoo_output(actual, expected)

    def test_a_model_for_silicon_is_refused_by_a_virtual_npu(self):
        models = sorted((CORPUS / "neutron").glob("*/*.tflite"))
        self.assertTrue(models)
        for model in models:
            with (
                self.subTest(model.name),
                self.assertRaisesRegex(RuntimeError, "cannot compute NXP's microcode"),
            ):
                runtime.interpreter(model)

    def test_a_tensor_between_neighbouring_graphs_is_passed_on(self):
        if runtime.RELEASE != ORACLE:
            self.skipTest("this runtime has no module with which to edit a model")
        import copy

        import flatbuffers
        from ai_edge_litert import schema_py_generated as schema

        # An autoencoder, applied twice.
        source = CORPUS / "plain/mlperf_ad01.tflite"
        model = schema.ModelT.InitFromPackedBuf(compiled(source).read_bytes(), 0)
        graph = model.subgraphs[0]
        (first,) = graph.operators
        second = copy.deepcopy(first)
        second.inputs = [first.outputs[0], *first.inputs[1:]]
        second.outputs = [len(graph.tensors) + i for i in range(len(first.outputs))]
        graph.tensors += [copy.deepcopy(graph.tensors[index]) for index in first.outputs]
        graph.operators.append(second)
        graph.outputs, model.signatureDefs = second.outputs[:1], []
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), file_identifier=b"TFL3")

        value = np.random.default_rng(95).integers(-128, 128, (1, 640), np.int8)
        plain = runtime.interpreter(source)
        expected = runtime.invoke(plain, runtime.invoke(plain, [value]))
        assert_same(runtime.invoke(runtime.interpreter(bytes(builder.Output())), [value]), expected)
