"""Runs the swapchain example on a virtual screen, and checks its pixels. Give it the program."""

import sys
import unittest

from screen_case import PATIENCE, ScreenCase

EXAMPLE = sys.argv.pop()
SOURCE_EDGE = 256


def gradient(width, height, inverted=False):
    """The example's image at that size. Resizing keeps a ramp, except near its ends."""

    def ramp(position, size):
        return (position + 0.5) * SOURCE_EDGE / size - 0.5

    def color(x, y):
        levels = (ramp(x, width), ramp(y, height), 200)
        return [255 - level if inverted else level for level in levels]

    return {(x, y): color(x, y) for y in range(4, height - 4, 3) for x in range(4, width - 4, 3)}


class Swapchain(ScreenCase):
    def resize(self, width, height):
        self.xdotool("search", "--name", "^swapchain$", "windowsize", width, height)

    def test_presents_at_each_size(self):
        self.start_screen(400, 300)
        example = self.start(EXAMPLE, env=self.environment)
        self.expect_pixels(example, gradient(320, 240))
        self.press("space")
        self.expect_pixels(example, gradient(320, 240, inverted=True))

        self.resize(389, 297)
        self.expect_pixels(example, gradient(389, 297, inverted=True))
        self.resize(230, 170)
        self.press("space")
        self.expect_pixels(example, gradient(230, 170))

        self.press("Escape")
        self.assertEqual(example.wait(PATIENCE), 0)


if __name__ == "__main__":
    unittest.main()
