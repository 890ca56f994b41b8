"""Runs the viewer on a virtual screen, and checks the screen's pixels. Give it the program."""

import subprocess
import sys
import unittest

from screen_case import PATIENCE, ScreenCase

VIEWER = sys.argv.pop()
WIDTH, HEIGHT = 128, 96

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


class Viewer(ScreenCase):
    def setUp(self):
        self.start_screen(WIDTH, HEIGHT)
        photo = self.folder / "a photo.ppm"
        samples = (v for y in range(HEIGHT) for x in range(WIDTH) for v in photo_at(x, y))
        photo.write_bytes(f"P6 {WIDTH} {HEIGHT} 255\n".encode() + bytes(samples))
        self.filter = self.folder / "filter.glsl"
        self.filter.write_text(DIMMER)
        self.viewer = self.start(
            VIEWER, photo, self.filter, env=self.environment, stderr=subprocess.PIPE
        )

    def expect_screen(self, change):
        positions = ((x, y) for y in range(HEIGHT) for x in range(WIDTH))
        expected = {at: [change(value) for value in photo_at(*at)] for at in positions}
        self.expect_pixels(self.viewer, expected)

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
