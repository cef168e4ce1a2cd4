#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Train the demo's classifier and write it as an int8 .tflite: train.py OUTPUT

Needs TensorFlow 2.19 and Debian's dataset-fashion-mnist. Fashion-MNIST is the work of Han Xiao,
Kashif Rasul and Roland Vollgraf, (c) 2017 Zalando SE, under the MIT licence.
"""

import gzip
import sys
from pathlib import Path
from typing import TypeAlias

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

DATASET = Path("/usr/share/datasets/fashion-mnist")
SEED = 95
EPOCHS = 5
BATCH = 64
CALIBRATION_IMAGES = 500

Bytes: TypeAlias = NDArray[np.uint8]


def read_split(name: str) -> tuple[Bytes, Bytes]:
    images = gzip.decompress((DATASET / f"{name}-images-idx3-ubyte.gz").read_bytes())
    labels = gzip.decompress((DATASET / f"{name}-labels-idx1-ubyte.gz").read_bytes())
    return (
        np.frombuffer(images, np.uint8, offset=16).reshape(-1, 28, 28, 1),
        np.frombuffer(labels, np.uint8, offset=8),
    )


def train(images: Bytes, labels: Bytes) -> tf.keras.Model:
    layers = tf.keras.layers
    model = tf.keras.Sequential(
        [
            tf.keras.Input((28, 28, 1), name="image"),
            layers.Conv2D(16, 3, activation="relu"),
            layers.MaxPool2D(),
            layers.Conv2D(32, 3, activation="relu"),
            layers.MaxPool2D(),
            layers.Flatten(),
            layers.Dense(64, activation="relu"),
            layers.Dense(10, activation="softmax"),
        ]
    )
    rate = tf.keras.optimizers.schedules.CosineDecay(3e-3, EPOCHS * len(images) // BATCH)
    model.compile(tf.keras.optimizers.Adam(rate), "sparse_categorical_crossentropy")
    model.fit(images / np.float32(255), labels, batch_size=BATCH, epochs=EPOCHS, verbose=2)
    return model


def quantize(model: tf.keras.Model, images: Bytes) -> bytes:
    """Take uint8 pixels as the data set stores them, one image at a time; give int8 scores."""
    image = tf.keras.Input(batch_shape=(1, 28, 28, 1), name="image")
    converter = tf.lite.TFLiteConverter.from_keras_model(tf.keras.Model(image, model(image)))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: (
        [sample[None] / np.float32(255)] for sample in images[:CALIBRATION_IMAGES]
    )
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = tf.uint8
    converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def classify(model: bytes, images: Bytes) -> NDArray[np.int64]:
    interpreter = tf.lite.Interpreter(
        model_content=model,
        experimental_op_resolver_type=tf.lite.experimental.OpResolverType.BUILTIN_REF,
    )
    interpreter.allocate_tensors()
    classes = []
    for image in images:
        interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image[None])
        interpreter.invoke()
        scores = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
        classes.append(scores.argmax())
    return np.array(classes)


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.experimental.enable_op_determinism()
    tf.keras.utils.set_random_seed(SEED)

    images, labels = read_split("train")
    model = quantize(train(images, labels), images)
    Path(sys.argv[1]).write_bytes(model)

    images, labels = read_split("t10k")
    right = classify(model, images) == labels
    for count in (200, len(right)):
        print(f"reference kernels: {right[:count].sum()} of the first {count} test images right")


if __name__ == "__main__":
    main()
