"""POLYGLAZE_DEVICE and POLYGLAZE_TRACE."""

import os
import subprocess
import sys

import numpy as np
import pytest

import polyglaze as pg

INCREMENT = """#version 450
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Values { float values[]; };
void main() { values[0] += 1.0; }
"""


def render_near(holder):
    report = pg.RenderReport()
    held = pg.Image(np.uint8([[5]])).to_device(devices=holder)
    assert held.invert().render(report=report).tolist() == [[250]]
    return report.devices


def call_pipeline_near(holder):
    report = pg.RenderReport()
    held = pg.Image(np.uint8([[5]])).to_device(devices=holder)
    prepared = pg.Pipeline().invert().prepare(held, report=report)
    assert prepared(held).tolist() == [[250]]
    return report.devices


def launch_near(holder):
    kernel = pg.Kernel(INCREMENT)
    values = pg.Buffer(np.float32([0]))
    kernel.launch(1, {"values": values}, devices=holder).wait()
    devices = kernel.launch(1, {"values": values}).devices()
    assert values.read().tolist() == [2]
    return devices


@pytest.mark.parametrize("work_near", [render_near, call_pipeline_near, launch_near])
def test_the_variable_comes_before_the_device_that_holds_the_data(work_near, monkeypatch):
    for selection, api in {"": "opencl", "auto": "opencl", "native": "native"}.items():
        monkeypatch.setenv("POLYGLAZE_DEVICE", selection)
        assert [device.api for device in work_near("opencl")] == [api], selection

    monkeypatch.setenv("POLYGLAZE_DEVICE", "native,opencl:7")
    with pytest.raises(pg.Error, match="POLYGLAZE_DEVICE: no device matches 'opencl:7'"):
        work_near("opencl")


def render_with_trace(file, first="", stderr=subprocess.PIPE):
    """Requires the result and a clean exit, and returns what went to standard error."""
    code = f"{first}\nimport numpy, polyglaze as pg\n"
    code += "print(pg.Image(numpy.uint8([[5]])).invert().render())"
    ended = subprocess.run(
        [sys.executable, "-c", code],
        env=os.environ | {"POLYGLAZE_TRACE": str(file)},
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
        timeout=200,
    )
    assert (ended.returncode, ended.stdout) == (0, "[[250]]\n")
    return ended.stderr


@pytest.mark.parametrize(
    ("file", "cause"), [("absent/trace.json", "No such file"), ("/dev/full", "No space left")]
)
def test_a_trace_that_cannot_be_written_is_reported_once(tmp_path, file, cause):
    [line] = render_with_trace(tmp_path / file).splitlines()

    assert line.startswith("polyglaze: warning: POLYGLAZE_TRACE: ")
    assert file in line
    assert cause in line


def test_that_report_does_not_end_a_process_whose_stderr_is_a_broken_pipe(tmp_path):
    read_end, write_end = os.pipe()
    os.close(read_end)
    with os.fdopen(write_end, "w") as broken:
        first = "import signal; signal.signal(signal.SIGPIPE, signal.SIG_DFL)"
        render_with_trace(tmp_path, first, stderr=broken)
