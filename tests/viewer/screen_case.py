"""A test case with a virtual screen, whose pixels it can check."""

import os
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

PATIENCE = 60


class ScreenCase(unittest.TestCase):
    def start(self, *command, **options):
        process = self.enterContext(subprocess.Popen(command, text=True, **options))
        self.addCleanup(process.terminate)
        return process

    def start_screen(self, width, height):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        screen = ["-screen", "0", f"{width}x{height}x24", "-fbdir", self.folder]
        server = self.start("Xvfb", "-displayfd", "1", *screen, stdout=subprocess.PIPE)
        self.environment = {**os.environ, "DISPLAY": ":" + server.stdout.readline().strip()}

    def largest_error(self, expected):
        """Xvfb keeps its screen in a file, in the format of xwd."""
        dump = (self.folder / "Xvfb_screen0").read_bytes()
        header = struct.unpack_from(">25I", dump)
        first, row_bytes = header[0] + 12 * header[19], header[12]
        return max(
            abs(dump[first + y * row_bytes + 4 * x + 2 - channel] - value)
            for (x, y), color in expected.items()
            for channel, value in enumerate(color)
        )

    def expect_pixels(self, program, expected):
        """Waits until the screen has these colors, by position, while the program still runs."""
        deadline = time.monotonic() + PATIENCE
        while self.largest_error(expected) > 1 and time.monotonic() < deadline:
            self.assertIsNone(program.poll())
            time.sleep(0.05)
        self.assertLessEqual(self.largest_error(expected), 1)

    def xdotool(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.environment, check=True)

    def press(self, *keys):
        self.xdotool("key", *keys)
