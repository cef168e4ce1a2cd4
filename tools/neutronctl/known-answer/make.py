#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Write the model, inputs and reference outputs that `neutronctl selftest` carries.

Needs TensorFlow 2.19, whose reference kernels compute the outputs.
"""

from pathlib import Path

import numpy as np
import tensorflow as tf

HERE = Path(__file__).parent
SHAPE = (1, 12, 12, 3)
# The second input shows whether a job sees fresh data, or what the first one left behind.
SAMPLES = 2


def main() -> None:
    tf.keras.utils.set_random_seed(95)
    random = np.random.default_rng(95)
    layers = tf.keras.layers

    image = tf.keras.Input(batch_shape=SHAPE)
    features = layers.Conv2D(8, 3, activation="relu")(image)
    features = layers.Add()([features, layers.DepthwiseConv2D(3, padding="same")(features)])
    model = tf.keras.Model(image, layers.MaxPool2D()(features))

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: (
        [random.uniform(-1, 1, SHAPE).astype(np.float32)] for _ in range(32)
    )
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = converter.inference_output_type = tf.int8
    quantized = converter.convert()

    interpreter = tf.lite.Interpreter(
        model_content=quantized,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
    )
    interpreter.allocate_tensors()
    inputs = random.integers(-128, 128, (SAMPLES, *SHAPE), np.int8)
    outputs = b""
    for sample in inputs:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], sample)
        interpreter.invoke()
        outputs += interpreter.get_tensor(interpreter.get_output_details()[0]["index"]).tobytes()

    (HERE / "model.tflite").write_bytes(quantized)
    (HERE / "inputs.bin").write_bytes(inputs.tobytes())
    (HERE / "outputs.bin").write_bytes(outputs)


if __name__ == "__main__":
    main()
