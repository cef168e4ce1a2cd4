# SPDX-License-Identifier: MIT
"""Random kernel calls, on the host and on the NPU, against ExecuTorch's own kernels."""

import subprocess

import pytest
import torch
from assembler import Assembler
from draws import HOST, NPU, Draw, aten
from flow import compile_program, execute, host_operators, raw_bytes, write_inputs

SEEDS = 12


def arranged(tensor, channels_last):
    return tensor.contiguous(memory_format=torch.channels_last) if channels_last else tensor


def as_list(result):
    return [result] if torch.is_tensor(result) else result


@pytest.mark.parametrize("name", HOST)
def test_the_host_equals_executorch(name, tmp_path):
    program = Assembler()

    def source(shape, channels_last):
        return program.input(arranged(torch.randn(shape), channels_last))

    for seed in range(SEEDS):
        torch.manual_seed(seed)
        program.outputs += as_list(HOST[name](Draw(seed, program, source, torch.randn)))
    # The runner takes only a program that has a graph.
    x = program.dequantize(program.input(torch.ones(4, dtype=torch.int8)), 0.5, 0)
    program.outputs.append(program.quantize(program.call(aten.neg.default, x), 0.5, 0))
    plain = program.finish()

    inputs = [f"--input={path}" for path in write_inputs(program.inputs, tmp_path)]
    command = ["neutronctl", "run", compile_program(plain, tmp_path).path, "-d", "sim", *inputs]
    subprocess.run([*command, "-o", tmp_path], check=True, stdout=subprocess.DEVNULL)

    for index, tensor in enumerate(execute(plain, program.inputs)):
        actual, expected = (
            torch.frombuffer(bytearray(data), dtype=tensor.dtype)
            for data in ((tmp_path / f"out{index}.bin").read_bytes(), raw_bytes(tensor))
        )
        # Sums in another order differ in their last bits. Integers must be equal.
        tolerance = 2e-5 * tensor.is_floating_point()
        torch.testing.assert_close(actual, expected, rtol=tolerance, atol=tolerance)


def quantize_whole_range(program, result):
    low, high = min(float(result.min()), 0), max(float(result.max()), 0.01)
    if result.numel() == 1:
        low, high = low - 1, high + 1
    scale = (high - low) / 255
    return program.quantize(result, scale, round(-128 - low / scale))


@pytest.mark.parametrize("name", NPU)
def test_the_npu_is_within_one_step(name, tmp_path):
    program = Assembler()

    def source(shape, channels_last):
        x = program.input(arranged(torch.randint(-128, 128, shape).char(), channels_last))
        return program.dequantize(x, 0.01 + 0.02 * float(torch.rand(())), int(torch.randn(()) * 20))

    def weights(shape):
        return program.dequantize(torch.randint(-127, 128, shape).char(), 0.01, 0)

    for seed in range(SEEDS):
        torch.manual_seed(seed)
        results = as_list(NPU[name](Draw(seed, program, source, weights)))
        program.outputs += [quantize_whole_range(program, result) for result in results]
    plain = program.finish()
    compiled = compile_program(plain, tmp_path, "--allow-no-op-partitions")

    assert host_operators(compiled) == []
    ours = torch.cat([t.flatten() for t in execute(compiled.path.read_bytes(), program.inputs)])
    theirs = torch.cat([t.flatten() for t in execute(plain, program.inputs)])
    assert theirs.unique().numel() > 2
    assert (ours.int() - theirs.int()).abs().max() <= 1
