# SPDX-License-Identifier: MIT
"""Quantises a small network and saves model.pte, input.bin and PyTorch's own answer."""

from pathlib import Path

import executorch.kernels.quantized  # noqa: F401  (registers the quantised operators)
import torch
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import (
    XNNPACKQuantizer,
    get_symmetric_quantization_config,
)
from executorch.exir import to_edge
from torch import nn
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e

torch.manual_seed(0)
model = nn.Sequential(
    nn.Conv2d(3, 16, 3, stride=2, padding=1),
    nn.BatchNorm2d(16),
    nn.ReLU(),
    nn.Conv2d(16, 32, 3, padding=1),
    nn.ReLU(),
    nn.MaxPool2d(4),
    nn.Flatten(),
    nn.Linear(512, 10),
).eval()
image = torch.rand(1, 3, 32, 32)

# Calibrate on inputs like those that the model will see.
quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config(is_per_channel=True))
observed = prepare_pt2e(torch.export.export(model, (image,)).module(), quantizer)
for _ in range(16):
    observed(torch.rand_like(image))
quantized = convert_pt2e(observed)

# No partitioner: neutronctl does that.
program = to_edge(torch.export.export(quantized, (image,))).to_executorch()
Path("model.pte").write_bytes(program.buffer)
Path("input.bin").write_bytes(image.numpy().tobytes())
Path("expected.bin").write_bytes(quantized(image).detach().numpy().tobytes())
