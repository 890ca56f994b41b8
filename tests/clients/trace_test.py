"""The timeline and the log of calls that an unmodified program gets."""

import unittest

from client_case import POLYGLAZE, ClientCase, python_program
from trace_file import Trace


class Tracing(ClientCase):
    def test_the_variable_logs_calls_builds_and_launches(self):
        file = self.folder / "a trace.json"
        self.through_us(*python_program("run_kernel", self.write_kernel()), POLYGLAZE_TRACE=file)
        trace = Trace(file)
        for function in ("clCreateContext", "clBuildProgram", "clEnqueueNDRangeKernel"):
            self.assertEqual(trace.results_of(function), ["CL_SUCCESS"], function)
        self.assertEqual(trace.builds(), ["build"])
        self.assertEqual(trace.kernels(), ["answer"])
        self.assertIn(f"opencl:0 {self.vendor_device()}: kernels", trace.tracks)

    def test_a_trace_that_cannot_be_written_is_reported(self):
        program = python_program("run_kernel", self.write_kernel())
        process = self.attempt(POLYGLAZE, "exec", "--", *program, POLYGLAZE_TRACE="absent/t.json")
        self.assertEqual((process.returncode, process.stdout), (0, "42\n"))
        self.assertRegex(process.stderr, "POLYGLAZE_TRACE: .*absent/t.json.*No such file")

    def test_failed_calls_are_logged_with_their_codes(self):
        _, trace = self.traced(*python_program("make_mistakes"))
        self.assertEqual(trace.results_of("clCreateBuffer"), ["CL_INVALID_BUFFER_SIZE"])
        self.assertEqual(trace.results_of("clBuildProgram"), ["CL_BUILD_PROGRAM_FAILURE"])
        self.assertEqual(trace.kernels(), [])


if __name__ == "__main__":
    unittest.main()
