"""piglit's tests of kernels, on the virtual device: a sixth, or with POLYGLAZE_TEST_ALL all."""

import os
import unittest

from client_case import POLYGLAZE
from piglit_case import PIGLIT, PiglitCase

# PoCL skips these too.
MAY_SKIP = {
    # It tests piglit's own way of skipping.
    "program-tester-check-local-size-test-should-skip",
    # They are for AMD's GPUs.
    "amdgcn-callee-saved-registers",
    "call-clobbers-amdgcn",
    # They need cl_khr_fp16.
    "amdgcn-f16-inline-immediates",
    "amdgcn-i16-inline-immediates",
    "mad-mix",
    # They need OpenCL C 2.0.
    "load-hi16-generic",
    "load-lo16-generic",
    "store-hi16-generic",
}


class PiglitKernels(PiglitCase):
    def test_kernels_give_right_results(self):
        sources = sorted((PIGLIT / "tests/cl/program/execute").glob("*.cl"))
        self.assertGreater(len(sources), len(MAY_SKIP), f"piglit is not in {PIGLIT}")
        tester = [POLYGLAZE, "exec", "--", PIGLIT / "bin/cl-program-tester"]
        virtual_device = self.our_devices()[0]
        for source in sources if "POLYGLAZE_TEST_ALL" in os.environ else sources[::6]:
            with self.subTest(source.stem):
                outcome = self.outcome_of(*tester, source, PIGLIT_CL_DEVICE=virtual_device)
                allowed = ("pass", "skip") if source.stem in MAY_SKIP else ("pass",)
                self.assertIn(outcome.verdict, allowed, outcome.log)


if __name__ == "__main__":
    unittest.main()
