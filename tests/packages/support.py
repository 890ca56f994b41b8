import os
import subprocess
from pathlib import Path

import numpy as np

import reference

ROOT = Path(__file__).parents[2]
APPLICATION = Path(__file__).parent / "application"
BUILD = Path(os.environ["POLYGLAZE_TEST_BUILD"])
CMAKE_ARGS = os.environ["POLYGLAZE_TEST_CMAKE_ARGS"]

PHOTO = reference.noise(45, 67, 3)


def run(*command, **environment):
    """Gives what the command printed. It must succeed."""
    ended = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout[-5000:] + ended.stderr[-5000:]
    return ended.stdout


def without_drivers():
    """The environment of a system that has no OpenCL, EGL or Vulkan library that loads."""
    folder = Path("no drivers").resolve()
    folder.mkdir(exist_ok=True)
    for library in ("libOpenCL.so.1", "libEGL.so.1", "libGL.so.1", "libvulkan.so.1"):
        (folder / library).write_text("not a library")
    variables = ("LD_LIBRARY_PATH", "POLYGLAZE_OPENCL_VENDORS", "VK_DRIVER_FILES")
    return dict.fromkeys(variables, str(folder))


def check_job(*command):
    """Runs one of the forms of application/job.c, with no driver installed and then on OpenCL."""
    for settings in (without_drivers(), {"POLYGLAZE_DEVICE": "opencl"}):
        printed = subprocess.check_output(command, input=PHOTO.tobytes(), env=os.environ | settings)
        result = np.frombuffer(printed, np.uint8).reshape(PHOTO.shape)
        reference.assert_within_a_level(result, reference.main_job(PHOTO))


def libraries_of(program):
    """The files that the program loads, by the names that it asks for."""
    lines = (line.split("(0x")[0].split("=>") for line in run("ldd", program).splitlines())
    return {words[0].strip(): Path(words[-1].strip()).resolve() for words in lines}
