"""piglit's tests of the API: what passes on PoCL passes through us, and nothing crashes."""

import unittest

from client_case import POLYGLAZE
from piglit_case import PIGLIT, PiglitCase


class PiglitApi(PiglitCase):
    def compare_with_pocl(self, pattern):
        # With no device, piglit would pass or skip.
        self.assertIn(self.vendor_device(), self.our_devices())
        passes = 0
        for program in sorted((PIGLIT / "bin").glob(pattern)):
            with self.subTest(program.name):
                ours = self.outcome_of(POLYGLAZE, "exec", "--", program)
                self.assertNotEqual(ours.verdict, "crash", ours.log)
                if ours.verdict == "pass":
                    passes += 1
                else:
                    pocls = self.outcome_of(program, OCL_ICD_VENDORS="pocl.icd")
                    self.assertNotEqual(pocls.verdict, "pass", ours.log)
        self.assertGreater(passes, 0, f"nothing like {pattern} passes in {PIGLIT}")

    def test_api(self):
        self.compare_with_pocl("cl-api-*")

    def test_custom(self):
        self.compare_with_pocl("cl-custom-*")


if __name__ == "__main__":
    unittest.main()
