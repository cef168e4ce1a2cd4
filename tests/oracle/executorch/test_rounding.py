# SPDX-License-Identifier: MIT
"""libneutron's fused quantisation against ExecuTorch's own kernel."""

import ctypes

import pytest
import torch
from executorch.exir import to_edge
from flow import BUILD, execute
from networks import Function

ROUNDING_EXECUTORCH = 1
ZERO_POINT = -7


class Quantization(ctypes.Structure):
    _fields_ = (("scale", ctypes.c_float), ("rest", ctypes.c_int32 * 4))


@pytest.mark.parametrize("scale", [0.25, 0.0186, 1 / 255, 15.0])
def test_ties_and_their_neighbours_round_alike(scale: float) -> None:
    ties = torch.arange(-300, 300) / 2 * scale
    values = torch.cat([ties, ties.nextafter(ties + 1), ties.nextafter(ties - 1)])
    quantize = torch.ops.quantized_decomposed.quantize_per_tensor
    module = Function(lambda x: quantize(x, scale, ZERO_POINT, -128, 127, torch.int8))
    program = to_edge(torch.export.export(module, (values,))).to_executorch().buffer
    ours = torch.zeros(len(values), dtype=torch.int8)

    status = ctypes.CDLL(str(BUILD / "lib/libneutron.so")).neutron_quantize_nchw_to_nhwc(
        ctypes.c_void_p(ours.data_ptr()),
        ctypes.c_void_p(values.data_ptr()),
        (ctypes.c_size_t * 3)(1, 1, len(values)),
        ctypes.byref(Quantization(scale, (ZERO_POINT, -128, 127, ROUNDING_EXECUTORCH))),
        None,
    )

    assert status == 0
    assert torch.equal(ours, execute(program, (values,))[0])
