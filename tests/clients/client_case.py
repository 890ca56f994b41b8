"""What the tests of clients share: a clean environment, and ways to run a program in it."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from trace_file import Trace

POLYGLAZE = os.environ["POLYGLAZE_TEST_COMMAND"]
PLATFORM_NAME = "Polyglaze"
PROGRAMS = Path(__file__).parent / "programs"

# In seconds. Only a program that hangs takes so long.
TIMEOUT = 180

SETTING_PREFIXES = ("OCL_ICD_", "OPENCL_", "PIGLIT_", "POCL_", "POLYGLAZE_", "PYOPENCL_")


def python_program(name, *arguments):
    return [sys.executable, PROGRAMS / f"{name}.py", *arguments]


class ClientCase(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache = self.folder / "our cache"
        inherited = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(SETTING_PREFIXES)
        }
        # Each test starts with cold caches, except for PoCL's, which saves 0.7 s on every kernel.
        lasting_caches = Path(os.environ.get("XDG_CACHE_HOME", self.folder))
        self.environment = {
            **inherited,
            "XDG_CACHE_HOME": self.folder / "caches",
            "POCL_CACHE_DIR": lasting_caches / "pocl" / "kcache",
            "POLYGLAZE_CACHE_DIR": self.cache,
            "POLYGLAZE_OPENCL_VENDORS": "pocl.icd",
            "PYOPENCL_NO_CACHE": "1",
        }

    def attempt(self, *command, **variables):
        """Runs a command, whatever comes of it. A variable given as None is unset."""
        environment = {**self.environment, **variables}
        return subprocess.run(
            command,
            env={name: value for name, value in environment.items() if value is not None},
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=TIMEOUT,
        )

    def output_of(self, *command, **variables):
        process = self.attempt(*command, **variables)
        self.assertEqual(process.returncode, 0, f"{command}\n{process.stdout}{process.stderr}")
        return process.stdout

    def through_us(self, *command, **variables):
        return self.output_of(POLYGLAZE, "exec", "--", *command, **variables)

    def traced(self, *command, **variables):
        """The output and the trace of a command that runs through us."""
        file = self.folder / "trace.json"
        file.unlink(missing_ok=True)
        output = self.output_of(POLYGLAZE, "exec", "--trace", file, "--", *command, **variables)
        return output, Trace(file)

    def platforms(self, *launcher, **variables):
        """Each platform's name with its devices' names, as a program under `launcher` sees them."""
        platforms = []
        for line in self.output_of(*launcher, "clinfo", "--list", **variables).splitlines():
            label, _, name = line.partition(": ")
            if "Platform #" in label:
                platforms.append((name, []))
            elif "Device #" in label:
                platforms[-1][1].append(name)
        return platforms

    def our_devices(self, **variables):
        """Also checks that `exec` shows our platform alone."""
        platforms = self.platforms(POLYGLAZE, "exec", "--", **variables)
        self.assertEqual([name for name, _ in platforms], [PLATFORM_NAME])
        return platforms[0][1]

    def vendor_device(self, vendor="pocl.icd", **variables):
        """The name of a vendor's only device, found without us."""
        [(_, [device])] = self.platforms(OCL_ICD_VENDORS=vendor, **variables)
        return device

    def write_kernel(self, value="42", preamble=""):
        """A source for programs/run_kernel.py, which then prints `value`."""
        source = self.folder / "answer.cl"
        source.write_text(
            f"{preamble}\nkernel void answer(global int* out) {{ *out = {value}; }}\n"
        )
        return source
