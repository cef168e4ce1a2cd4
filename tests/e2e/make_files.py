#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Write files/: small models, inputs, and the outputs of TensorFlow 2.19's reference kernels.

The boot is the first test image of Fashion-MNIST, the work of Han Xiao, Kashif Rasul and Roland
Vollgraf, (c) 2017 Zalando SE, under the MIT licence.
"""

import gzip
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

FILES = Path(__file__).parent / "files"
DEMO_MODEL = Path(__file__).parents[2] / "tools/demo/fashion.tflite"
TEST_IMAGES = Path("/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz")
SHAPE = (1, 4, 5, 3)

Array: TypeAlias = NDArray[np.generic]


def save(name: str, array: Array) -> None:
    (FILES / f"{name}.bin").write_bytes(array.tobytes())
    np.save(FILES / f"{name}.npy", array)


def save_case(name: str, model: bytes, inputs: list[Array]) -> None:
    interpreter = tf.lite.Interpreter(
        model_content=model,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
    )
    interpreter.allocate_tensors()
    for i, detail in enumerate(interpreter.get_input_details()):
        interpreter.set_tensor(detail["index"], inputs[i])
        save(f"{name}.in{i}", inputs[i])
    interpreter.invoke()
    for i, detail in enumerate(interpreter.get_output_details()):
        save(f"{name}.out{i}", interpreter.get_tensor(detail["index"]))


def write_boot() -> None:
    pixels = np.frombuffer(gzip.decompress(TEST_IMAGES.read_bytes()), np.uint8, 28 * 28, 16)
    boot = pixels.reshape(1, 28, 28, 1)
    save_case("boot", DEMO_MODEL.read_bytes(), [boot])
    np.save(FILES / "boot.reals.npy", np.asfortranarray(boot[0, :, :, 0] / 255).astype(">f4"))
    (FILES / "boot.png").write_bytes(tf.io.encode_png(boot[0]).numpy())
    large = boot[0].repeat(3, 0).repeat(3, 1).repeat(3, 2)
    (FILES / "boot.large.jpg").write_bytes(tf.io.encode_jpeg(large, quality=80).numpy())


def write_model(
    name: str,
    function: Callable[..., object],
    inputs: int,
    quantize: bool,
    float_operators: list[str] | None = None,
) -> None:
    """The model's inputs and outputs are float32, whatever it computes with."""
    random = np.random.default_rng(95)

    def sample() -> list[Array]:
        return [random.uniform(-1, 1, SHAPE).astype(np.float32) for _ in range(inputs)]

    traced = tf.function(function).get_concrete_function(*[tf.TensorSpec(SHAPE)] * inputs)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced])
    if quantize:
        converter.optimizations = [tf.lite.Optimize.DEFAULT]
        converter.representative_dataset = lambda: (sample() for _ in range(16))
    if float_operators:
        model = tf.lite.experimental.QuantizationDebugger(
            converter=converter,
            debug_dataset=converter.representative_dataset,
            debug_options=tf.lite.experimental.QuantizationDebugOptions(
                denylisted_ops=float_operators
            ),
        ).get_nondebug_quantized_model()
    else:
        model = converter.convert()
    (FILES / f"{name}.tflite").write_bytes(model)
    if quantize:
        save_case(name, model, sample())


def detour(a: tf.Tensor, b: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """With SUB and ABS in float32, the product passes them by and the second output is theirs."""
    product = a * b
    distance = tf.abs(product - b)
    return tf.nn.relu(distance + product), distance


if __name__ == "__main__":
    write_boot()
    write_model("pair", lambda a, b: (a - b, tf.reduce_mean(a * b, (1, 2))), 2, quantize=True)
    write_model("cosine", lambda x: tf.abs(tf.cos(x * x) - 0.75), 1, quantize=True)
    write_model("float", lambda x: tf.tanh(x + x), 1, quantize=False)
    write_model("detour", detour, 2, quantize=True, float_operators=["SUB", "ABS"])
