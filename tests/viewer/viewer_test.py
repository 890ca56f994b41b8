"""Runs the viewer on a virtual screen, and checks the screen's pixels. Give it the program."""

import os
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

VIEWER = sys.argv.pop()
WIDTH, HEIGHT = 128, 96
PATIENCE = 60

DIMMER = """#pragma space(encoded)
uniform float level = 0.5;
uniform bool invert;
vec4 mainColor(vec4 c) { return vec4(level * (invert ? 1.0 - c.rgb : c.rgb), 1); }
"""

OPTIONAL_DIMMER = """#pragma space(encoded)
#pragma optional(gain)
uniform float gain;
vec4 mainColor(vec4 c) { return vec4((gain_count > 0 ? gain : 1.0) * c.rgb, 1); }
"""


def photo_at(x, y):
    return (2 * x, 2 * y, 200)


class Viewer(unittest.TestCase):
    def start(self, *command, **options):
        process = self.enterContext(subprocess.Popen(command, text=True, **options))
        self.addCleanup(process.terminate)
        return process

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        screen = ["-screen", "0", f"{WIDTH}x{HEIGHT}x24", "-fbdir", self.folder]
        server = self.start("Xvfb", "-displayfd", "1", *screen, stdout=subprocess.PIPE)
        self.environment = {**os.environ, "DISPLAY": ":" + server.stdout.readline().strip()}

        photo = self.folder / "a photo.ppm"
        samples = (v for y in range(HEIGHT) for x in range(WIDTH) for v in photo_at(x, y))
        photo.write_bytes(f"P6 {WIDTH} {HEIGHT} 255\n".encode() + bytes(samples))
        self.filter = self.folder / "filter.glsl"
        self.filter.write_text(DIMMER)
        self.viewer = self.start(
            VIEWER, photo, self.filter, env=self.environment, stderr=subprocess.PIPE
        )

    def largest_error(self, change):
        """Xvfb keeps its screen in a file, in the format of xwd."""
        dump = (self.folder / "Xvfb_screen0").read_bytes()
        header = struct.unpack_from(">25I", dump)
        first, row_bytes = header[0] + 12 * header[19], header[12]
        return max(
            abs(dump[first + y * row_bytes + 4 * x + 2 - channel] - change(value))
            for y in range(HEIGHT)
            for x in range(WIDTH)
            for channel, value in enumerate(photo_at(x, y))
        )

    def expect_screen(self, change):
        deadline = time.monotonic() + PATIENCE
        while self.largest_error(change) > 1 and time.monotonic() < deadline:
            self.assertIsNone(self.viewer.poll())
            time.sleep(0.05)
        self.assertLessEqual(self.largest_error(change), 1)

    def press(self, *keys):
        subprocess.run(["xdotool", "key", *keys], env=self.environment, check=True)

    def test_follows_keys_and_edits(self):
        self.expect_screen(lambda value: 0.5 * value)
        self.press("Right", "Right")
        self.expect_screen(lambda value: 0.7 * value)
        self.press("Down", "Right")
        self.expect_screen(lambda value: 0.7 * (255 - value))

        self.filter.write_text(DIMMER.replace("level * ", "missing * "))
        self.assertTrue(any("filter.glsl:4:" in line for line in self.viewer.stderr))
        self.expect_screen(lambda value: 0.7 * (255 - value))

        self.filter.write_text(DIMMER.replace("level * ", "level * level * "))
        self.expect_screen(lambda value: 0.49 * (255 - value))
        self.press("r")
        self.expect_screen(lambda value: 0.25 * value)

        self.filter.write_text(OPTIONAL_DIMMER)
        self.expect_screen(lambda value: value)
        self.press("Right")
        self.expect_screen(lambda value: 0.1 * value)

        self.press("Escape")
        self.assertEqual(self.viewer.wait(PATIENCE), 0)


if __name__ == "__main__":
    unittest.main()
