import os
import re
import subprocess
import sys
import textwrap

import pytest

import polyglaze as pg
from reference import noise

# These run only if they are named: the first needs the mock of CUDA, and the second a GPU.
collect_ignore = ["test_tensors.py", "test_tensors_gpu.py"]


def pytest_generate_tests(metafunc):
    """A test that takes `device` runs on each device that POLYGLAZE_TEST_DEVICES matches."""
    if "device" in metafunc.fixturenames:
        pattern = os.environ.get("POLYGLAZE_TEST_DEVICES", "")
        devices = [one for one in pg.Device.all() if re.search(pattern, f"{one.id} {one.name}")]
        assert devices
        metafunc.parametrize("device", devices, ids=[device.id for device in devices])


@pytest.fixture
def photo():
    return noise(45, 67, 3)


@pytest.fixture
def main_job():
    return pg.Pipeline().unsharp(sigma=2, amount=0.8).exposure(stops=0.3).saturation(amount=1.2)


@pytest.fixture
def run_python():
    """Runs code in a new interpreter, which must exit cleanly, and returns what it printed."""

    def run(code, **environment):
        command = [sys.executable, "-c", textwrap.dedent(code)]
        ended = subprocess.run(
            command, env=os.environ | environment, capture_output=True, text=True, timeout=200
        )
        assert (ended.returncode, ended.stderr) == (0, "")
        return ended.stdout

    return run
