# SPDX-License-Identifier: MIT
"""The backend's own duties: registration, formats, profile events and errors."""

import os
import subprocess
from pathlib import Path

import pytest
from executorch.devtools.etdump.serialize import deserialize_from_etdump_flatcc
from executorch.runtime import Runtime
from flow import (
    BUILD,
    CASES,
    TEST_SEED,
    compile_program,
    execute,
    exported,
    raw_bytes,
    write_inputs,
)

PROFILE_RECORD_BYTES = 16


def run_pte(model: Path, directory: Path, device: str = "sim") -> subprocess.CompletedProcess[str]:
    """Runs a model that takes the input of the case "convolution"."""
    inputs = write_inputs(CASES["convolution"].inputs(TEST_SEED), directory)
    return subprocess.run(
        [BUILD / "tests/oracle/executorch/run_pte", model, directory, *inputs],
        env=os.environ | {"NEUTRON_DEVICE": device},
        capture_output=True,
        text=True,
        check=False,
    )


def test_registers_with_the_wheels_runtime() -> None:
    assert "NeutronBackend" in Runtime.get().backend_registry.registered_backend_names


@pytest.mark.parametrize(("on_npu", "formats"), [("True", b"\0\0"), ("False", b"\1\1")])
def test_who_converts_the_format(on_npu: str, formats: bytes, tmp_path: Path) -> None:
    flags = ["--use-neutron-for-format-conversion", on_npu]
    [(payload, specs)] = compile_program(
        exported("convolution-aligned"), tmp_path, *flags
    ).delegates()

    assert payload[3:5] == formats
    assert specs["use_neutron_for_format_conversion"] == on_npu


@pytest.mark.parametrize("name", ["convolution", "convolution-channels_last", "branches"])
def test_fused_quantization_changes_no_byte(name: str, tmp_path: Path) -> None:
    separate = compile_program(exported(name), tmp_path / "separate")
    fused = compile_program(exported(name), tmp_path / "fused", "--fuse-quantization")
    inputs = CASES[name].inputs(TEST_SEED)

    assert "float_input_0" in fused.delegates()[0][1]
    assert [raw_bytes(output) for output in execute(fused.path.read_bytes(), inputs)] == [
        raw_bytes(output) for output in execute(separate.path.read_bytes(), inputs)
    ]


def test_profile_events_reach_etdump(tmp_path: Path) -> None:
    compiled = compile_program(exported("convolution"), tmp_path, "--profile")
    program = Runtime.get().load_program(
        compiled.path, enable_etdump=True, debug_buffer_size=1 << 20
    )
    program.load_method("forward").execute(CASES["convolution"].inputs(TEST_SEED))
    program.write_etdump_result_to_file(str(tmp_path / "etdump"), str(tmp_path / "debug"))

    dump = deserialize_from_etdump_flatcc((tmp_path / "etdump").read_bytes())
    profiled = [event.profile_event for run in dump.run_data for event in run.events]
    events = {e.delegate_debug_id_str: e for e in profiled if e and e.delegate_debug_id_str}

    assert list(events) == [
        "neutron_inputs",
        "neutron_run",
        "aten_convolution_default",
        "neutron_outputs",
    ]
    assert all(event.end_time > event.start_time for event in events.values())
    assert len(events["neutron_run"].delegate_debug_metadata) == PROFILE_RECORD_BYTES


def test_a_missing_device_is_named(tmp_path: Path) -> None:
    compiled = compile_program(exported("convolution"), tmp_path)
    done = run_pte(compiled.path, tmp_path, device=str(tmp_path / "accel9"))

    assert done.returncode == 1
    assert f"NeutronBackend: no such device: {tmp_path}/accel9" in done.stderr
    assert not (tmp_path / "out0.bin").exists()


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [(b"nMCd", b"XXXX", "NeutronBackend: "), (b"0x3", b"zx3", "compile spec is damaged")],
)
def test_a_damaged_delegate_is_refused(good: bytes, bad: bytes, cause: str, tmp_path: Path) -> None:
    compiled = compile_program(exported("convolution"), tmp_path, "--fuse-quantization")
    compiled.path.write_bytes(compiled.path.read_bytes().replace(good, bad))
    done = run_pte(compiled.path, tmp_path)

    assert done.returncode == 1
    assert cause in done.stderr


@pytest.mark.skipif(not os.environ.get("CORPUS"), reason="CORPUS is not set")
def test_nxps_own_program_is_refused_on_another_target(tmp_path: Path) -> None:
    model = Path(os.environ["CORPUS"], "neutron/pte/cifarnet.imxrt700.1b86b19d.pte")
    method = Runtime.get().load_program(model).metadata("forward")
    (tmp_path / "input").write_bytes(bytes(method.input_tensor_meta(0).nbytes()))
    command = [BUILD / "tests/oracle/executorch/run_pte", model, tmp_path, tmp_path / "input"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)

    assert done.returncode == 1
    assert "imxrt700" in done.stderr
    assert "virt" in done.stderr
