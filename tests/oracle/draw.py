# SPDX-License-Identifier: MIT
"""Seeded random shapes, scales and tensors."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from model import Array, Tensor

QUANTIZED = ("int8", "uint8")


def float32(value: float) -> float:
    return float(np.float32(value))


def indices(values: Array) -> Tensor:
    data = np.array(values, np.int32)
    return Tensor(data.shape, "int32", data=data, constant=True)


def like(tensor: Tensor, shape: Sequence[int]) -> Tensor:
    """An output with the tensor's type and quantisation."""
    return replace(tensor, shape=list(shape), data=None, constant=False)


class Draw(random.Random):
    max_elements = 0
    dtype = "int8"  # of the tensors that name no other

    @property
    def quantized(self) -> bool:
        return self.dtype in QUANTIZED

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def log_uniform(self, low: float, high: float) -> float:
        return float32(math.exp(self.uniform(math.log(low), math.log(high))))

    def size(self) -> int:
        """Mostly small, and sometimes past the width of a vector."""
        return self.randint(1, self.choice([3, 7, 7, 20, 70]))

    def part_count(self) -> int:
        """Mostly a few, and sometimes more than an instruction can have."""
        return self.randint(1, 4) if self.chance(0.7) else self.choice([32, 33, 128])

    def shape(self, min_rank: int = 1, max_rank: int = 4) -> list[int]:
        rank = self.randint(min_rank, max_rank)
        while True:
            shape = [self.size() for _ in range(rank)]
            if self.max_elements // 8 <= math.prod(shape) <= self.max_elements or (
                math.prod(shape) <= self.max_elements and self.chance(0.1)
            ):
                return shape

    def values(self, shape: Sequence[int], dtype: str = "") -> Array:
        """Wide types stay small enough for arithmetic, and sometimes have equal elements."""
        dtype, count = dtype or self.dtype, math.prod(shape)
        if dtype in QUANTIZED:
            return np.frombuffer(self.randbytes(count), dtype).reshape(shape)
        values = np.frombuffer(self.randbytes(2 * count), "int16").reshape(shape)
        if dtype == "bool":
            return np.asarray(values > self.choice([0, -30000, 30000]))
        if dtype != "int16":
            values = values >> self.choice([0, 3, 12])
        if dtype.startswith("float"):
            values = values / (np.abs(values).max(initial=1) / self.choice([1, 4, 7.5]))
        return np.asarray(values).astype(dtype)

    def zero_point(self, dtype: str) -> int:
        signed = self.choice([0, -128, self.randint(-128, 127), self.randint(-20, 20)])
        return signed if dtype == "int8" else signed + 128

    def tensor(self, shape: Sequence[int], dtype: str = "") -> Tensor:
        dtype = dtype or self.dtype
        if dtype not in QUANTIZED:
            return Tensor(shape, dtype, data=self.values(shape, dtype))
        scale = self.log_uniform(0.004, 0.2)
        return Tensor(shape, dtype, [scale], self.zero_point(dtype), self.values(shape, dtype))

    def output(self, shape: Sequence[int], step: float, gain: float, dtype: str = "") -> Tensor:
        """For results in units of `step`, which span about `gain` times the output's range.

        Half of the scales make the multiplier nearly a short binary fraction. Results then fall
        on ties, which shows the last bit of the multiplier and so the way it was computed.
        """
        dtype = dtype or self.dtype
        if dtype not in QUANTIZED:
            return Tensor(list(shape), dtype)
        ratio = gain * self.log_uniform(0.5, 2)
        if self.chance(0.5):
            ratio = 2.0 ** round(math.log2(ratio)) / self.choice([1, 0.75, 1.25, 1.5])
        return Tensor(list(shape), dtype, [float32(step * ratio)], self.zero_point(dtype))

    def fixed(self, shape: Sequence[int], scale: float, int8_zero_point: int) -> Tensor:
        """An output whose quantisation the operator dictates."""
        if not self.quantized:
            return Tensor(shape, self.dtype)
        return Tensor(shape, self.dtype, [scale], int8_zero_point + 128 * (self.dtype == "uint8"))

    def parameter(self, values: Array) -> Tensor:
        """A constant of either width, for an operator that takes both."""
        data = np.array(values, self.choice(["int32", "int32", "int64"]))
        return Tensor(data.shape, data.dtype.name, data=data, constant=True)

    def activation(self) -> dict[str, int]:
        return {"fusedActivationFunction": self.choice([0, 0, 0, 1, 2, 3])}

    def axis(self, axis: int, rank: int) -> int:
        """Either way of naming it."""
        return axis - rank if self.chance(0.3) else axis
