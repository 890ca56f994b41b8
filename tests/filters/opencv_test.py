"""The built-in filters against OpenCV's. Usage: opencv_test.py POLYGLAZE

OpenCV works on stored values, so most of these run with --raw. Its cubic and Lanczos kernels are
other ones than ours, and only its `area` is antialiased.
"""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import cv2
import numpy as np

POLYGLAZE = sys.argv.pop(1)


class OpenCvTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.noise = np.random.default_rng(1).integers(0, 256, (60, 90, 3), dtype=np.uint8)

    def filtered(self, image, steps):
        source, result = self.folder / "in.png", self.folder / "out.png"
        cv2.imwrite(str(source), image)
        subprocess.run([POLYGLAZE, "run", source, result, *steps.split()], check=True)
        return cv2.imread(str(result), cv2.IMREAD_UNCHANGED)

    def assert_within_a_level(self, actual, expected):
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1)

    def check_resize(self, method, interpolation, width, height):
        steps = f"--raw resize method={method} width={width} height={height}"
        floats = self.noise.astype(np.float32)
        expected = cv2.resize(floats, (width, height), interpolation=interpolation)
        self.assert_within_a_level(self.filtered(self.noise, steps), expected)

    def test_resize_nearest(self):
        self.check_resize("nearest", cv2.INTER_NEAREST_EXACT, 54, 36)

    def test_enlarge_linear(self):
        self.check_resize("linear", cv2.INTER_LINEAR, 211, 97)

    def test_shrink_area(self):
        self.check_resize("area", cv2.INTER_AREA, 30, 20)
        self.check_resize("area", cv2.INTER_AREA, 67, 41)

    def test_median(self):
        for radius in (1, 2, 3, 7):
            with self.subTest(radius=radius):
                result = self.filtered(self.noise, f"median radius={radius}")
                np.testing.assert_array_equal(result, cv2.medianBlur(self.noise, 2 * radius + 1))

    def test_morphology(self):
        for name, theirs in (("erode", cv2.erode), ("dilate", cv2.dilate)):
            for radius in (3, 8):
                with self.subTest(filter=name, radius=radius):
                    square = np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
                    result = self.filtered(self.noise, f"{name} radius={radius}")
                    np.testing.assert_array_equal(result, theirs(self.noise, square))

    # Its conversions of floats are more exact than those of bytes. Its files are in BGR order.

    def test_to_lab(self):
        lab = cv2.cvtColor(self.noise.astype(np.float32) / 255, cv2.COLOR_BGR2Lab)
        result = self.filtered(self.noise, "convert to=lab")[..., ::-1]
        self.assert_within_a_level(result, lab * [2.55, 1, 1] + [0, 128, 128])

    def test_from_lab(self):
        stored = cv2.cvtColor(self.noise, cv2.COLOR_BGR2Lab)
        lab = (stored / [2.55, 1, 1] - [0, 128, 128]).astype(np.float32)
        result = self.filtered(stored[..., ::-1], "convert from=lab")
        self.assert_within_a_level(result, 255 * cv2.cvtColor(lab, cv2.COLOR_Lab2BGR))


if __name__ == "__main__":
    unittest.main()
