# SPDX-License-Identifier: MIT
"""Writes the programs with which tests/e2e feeds an image to a .pte, in either dim order.

The input is an image of the unit tests, normalised; the output is that of ExecuTorch's runtime.
"""

from pathlib import Path

import numpy as np
import torch
from executorch.exir.passes.quantize_io_pass import QuantizeInputs, QuantizeOutputs
from executorch.runtime import Runtime
from export import Case, xnnpack_quantizer
from torch import nn

TESTS = Path(__file__).parents[2]
FILES = TESTS / "e2e/files"
PIXELS = TESTS / "unit/neutronctl/files/rgb.png.rgb"
HEIGHT, WIDTH = 9, 13
MEAN, STD = (120, 128, 136), (32, 64, 128)


class Network(nn.Module):
    """A test that keeps the sine on the host gets two graphs."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Conv2d(3, 8, 3)
        self.second = nn.Conv2d(8, 8, 3, stride=2)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        return self.second(torch.sin(self.first(image)))


def normalised_image() -> torch.Tensor:
    pixels = np.fromfile(PIXELS, np.uint8).reshape(1, HEIGHT, WIDTH, 3)
    nhwc = torch.from_numpy(((pixels - np.array(MEAN)) / STD).astype(np.float32))
    return nhwc.permute(0, 3, 1, 2)


def write_with_int8_interface(image: torch.Tensor) -> None:
    """The same network without its outer quantise and dequantise. It computes nhwc.out0.npy."""
    edge = Case(Network, [tuple(image.shape)], xnnpack_quantizer, True).to_edge()
    edge = edge.transform([QuantizeInputs(edge, [0]), QuantizeOutputs(edge, [0])])
    (FILES / "int8.pte").write_bytes(bytes(edge.to_executorch().buffer))


def main() -> None:
    channels_last = normalised_image()
    write_with_int8_interface(channels_last)
    np.save(FILES / "image.in0.npy", channels_last.contiguous().numpy())

    for name, image in (("nchw", channels_last.contiguous()), ("nhwc", channels_last)):
        program = Case(Network, [tuple(image.shape)], xnnpack_quantizer, name == "nhwc").to_pte()
        (FILES / f"{name}.pte").write_bytes(program)
        loaded = Runtime.get().load_program(program)
        output = loaded.load_method("forward").execute([image])[0]
        np.save(FILES / f"{name}.out0.npy", output.contiguous().numpy())


if __name__ == "__main__":
    main()
