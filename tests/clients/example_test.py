"""examples/opencl/split.cpp, which checks its own result."""

import os
import unittest

from client_case import ClientCase

EXAMPLE = os.environ["POLYGLAZE_TEST_SPLIT_EXAMPLE"]


class SplitExample(ClientCase):
    def test_on_one_device(self):
        self.assertEqual(self.through_us(EXAMPLE), f"Ran on {self.vendor_device()}\n")

    def test_two_devices_share_the_launch(self):
        self.environment["POCL_DEVICES"] = "basic pthread"
        _, first, second = self.our_devices()
        lines = self.through_us(EXAMPLE).splitlines()
        self.assertCountEqual(lines, [f"Ran on {first}", f"Ran on {second}"])

    def test_two_devices_of_one_name_share_it_too(self):
        # PoCL 3 aborts if they run one binary at once.
        self.environment["POCL_DEVICES"] = "basic basic"
        _, first, _ = self.our_devices()
        self.assertEqual(self.through_us(EXAMPLE), f"Ran on {first}\n" * 2)


if __name__ == "__main__":
    unittest.main()
