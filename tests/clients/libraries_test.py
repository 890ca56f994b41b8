"""Real clients. Several fall back to the CPU silently, so the trace must show their kernels."""

import os
import re
import unittest

import cv2
import numpy as np
from client_case import PLATFORM_NAME, ClientCase, python_program


class Clinfo(ClientCase):
    def test_every_query_is_answered(self):
        report = self.through_us("clinfo")
        self.assertRegex(report, r"Number of platforms +1\n")
        self.assertRegex(report, rf"Platform Name +{PLATFORM_NAME}\n")
        self.assertRegex(report, r"Number of devices +2\n")
        self.assertIn(self.vendor_device(), report)
        # clinfo puts a failed query's complaint in angle brackets.
        self.assertEqual(re.findall(r".*<.*(?:error|mismatch).*>", report), [])


class PyOpenCl(ClientCase):
    def test_arrays_reduction_and_image(self):
        _, trace = self.traced(*python_program("pyopencl_features", "arrays", "reduction", "image"))
        self.assertLessEqual({"axpbyz", "blend", "total_stage1", "mirror"}, set(trace.kernels()))

    def test_its_own_cache_of_binaries(self):
        program = python_program("pyopencl_features", "image")
        _, first = self.traced(*program, PYOPENCL_NO_CACHE=None)
        self.assertEqual(first.results_of("clCreateProgramWithBinary"), [])
        _, second = self.traced(*program, PYOPENCL_NO_CACHE=None)
        self.assertEqual(second.results_of("clCreateProgramWithBinary"), ["CL_SUCCESS"])
        self.assertEqual(second.results_of("clCreateProgramWithSource"), [])
        self.assertEqual(second.kernels(), ["mirror"])


class BoostCompute(ClientCase):
    def test_fill_transform_and_reduce(self):
        output, trace = self.traced(os.environ["POLYGLAZE_TEST_BOOST_COMPUTE"])
        self.assertEqual(int(output), sum(number * 3 for number in range(10_000)))
        self.assertIn("CL_SUCCESS", trace.results_of("clEnqueueFillBuffer"))
        self.assertIn("copy", trace.kernels())
        self.assertRegex(" ".join(trace.kernels()), "reduce")


class ImageLibraries(ClientCase):
    def setUp(self):
        super().setUp()
        self.noise = np.random.default_rng(1).integers(0, 256, (192, 256, 3), np.uint8)
        self.assertTrue(cv2.imwrite(str(self.folder / "noise.png"), self.noise))

    def read(self, name):
        return cv2.imread(str(self.folder / name), cv2.IMREAD_UNCHANGED)

    def expect_within_a_level(self, image, reference):
        self.assertEqual(image.shape, reference.shape)
        self.assertLessEqual(cv2.absdiff(image, reference).max(), 1)

    def test_opencv_umat(self):
        program = python_program("opencv_umat", "noise.png", "umat.png")
        # OpenCV passes over CPUs unless it is given one.
        _, trace = self.traced(*program, OPENCV_OPENCL_DEVICE=f"{PLATFORM_NAME}:CPU:0")
        grey = cv2.cvtColor(self.noise, cv2.COLOR_BGR2GRAY)
        self.expect_within_a_level(self.read("umat.png"), cv2.blur(grey, (5, 5)))
        self.assertIn("RGB2Gray", trace.kernels())
        self.assertRegex(" ".join(trace.kernels()), "(?i)filter")

    def test_gegl(self):
        blur = ["--", "gegl:box-blur", "radius=3"]
        self.output_of("gegl", "noise.png", "-o", "plain.png", *blur, GEGL_USE_OPENCL="no")
        _, trace = self.traced("gegl", "noise.png", "-o", "ours.png", *blur, GEGL_USE_OPENCL="cpu")
        self.expect_within_a_level(self.read("ours.png"), self.read("plain.png"))
        self.assertRegex(" ".join(trace.kernels()), "blur")


if __name__ == "__main__":
    unittest.main()
