"""`polyglaze exec`."""

import unittest

from client_case import PLATFORM_NAME, POLYGLAZE, ClientCase, python_program


class Platforms(ClientCase):
    def test_ours_alone_is_seen_with_a_virtual_device_first(self):
        self.assertEqual(self.our_devices()[1:], [self.vendor_device()])

    def test_a_word_for_the_cpu_means_opencls(self):
        for word in ("auto", "cpu"):
            self.assertEqual(self.our_devices(POLYGLAZE_DEVICE=word)[1:], [self.vendor_device()])

    def test_the_variable_may_name_devices_of_other_apis(self):
        for selection in ("native", "native,opencl:0"):
            devices = self.our_devices(POLYGLAZE_DEVICE=selection)
            self.assertEqual(devices[1:], [self.vendor_device()])
        process = self.attempt(POLYGLAZE, "exec", "--device", "native", "--", "true")
        self.assertIn("names no OpenCL device", process.stderr)

    def test_the_platform_says_why_the_variable_leaves_it_no_device(self):
        program = ("env", "POLYGLAZE_DEVICE=opencl:7", "clinfo", "--list")
        process = self.attempt(POLYGLAZE, "exec", "--", *program)
        self.assertNotIn("Device #", process.stdout)
        self.assertIn("POLYGLAZE_DEVICE: no opencl device matches 'opencl:7'", process.stderr)

    def test_the_systems_vendors_are_the_default(self):
        self.assertIn(self.vendor_device(), self.our_devices(POLYGLAZE_OPENCL_VENDORS=None))

    def test_the_loaders_vendors_become_the_real_ones(self):
        self.environment["RUSTICL_ENABLE"] = "llvmpipe"
        devices = self.our_devices(POLYGLAZE_OPENCL_VENDORS=None, OCL_ICD_VENDORS="rusticl.icd")
        self.assertEqual(devices[1:], [self.vendor_device("rusticl.icd")])

    def test_the_loaders_libraries_become_real_vendors(self):
        no_vendors = self.folder / "no vendors"
        no_vendors.mkdir()
        devices = self.our_devices(
            POLYGLAZE_OPENCL_VENDORS=None,
            OCL_ICD_VENDORS=no_vendors,
            OCL_ICD_FILENAMES="libpocl.so.2",
        )
        self.assertEqual(devices[1:], [self.vendor_device()])

    def test_nesting_changes_nothing(self):
        twice = [POLYGLAZE, "exec", "--"] * 2
        expected = [(PLATFORM_NAME, self.our_devices())]
        self.assertEqual(self.platforms(*twice), expected)
        del self.environment["POLYGLAZE_OPENCL_VENDORS"]
        self.assertEqual(self.platforms(*twice, OCL_ICD_VENDORS="pocl.icd"), expected)


class Program(ClientCase):
    def test_arguments_pass_through(self):
        arguments = ["two words", "--trace", "--help", "-x", "--", "", "[a,b]", "$HOME"]
        self.assertEqual(self.through_us("printf", r"%s\n", *arguments).splitlines(), arguments)

    def test_the_exit_status_passes_through(self):
        self.assertEqual(self.attempt(POLYGLAZE, "exec", "--", "sh", "-c", "exit 7").returncode, 7)

    def test_a_missing_program(self):
        process = self.attempt(POLYGLAZE, "exec", "--", "no-such-program")
        self.assertEqual(process.returncode, 127)
        self.assertIn("no-such-program", process.stderr)

    def test_a_file_that_is_no_program(self):
        source = self.write_kernel()
        process = self.attempt(POLYGLAZE, "exec", "--", source)
        self.assertEqual(process.returncode, 126)
        self.assertIn(source.name, process.stderr)

    def test_wrong_calls(self):
        for arguments in ([], ["--"], ["--policy", "fastest", "--", "true"]):
            with self.subTest(arguments):
                process = self.attempt(POLYGLAZE, "exec", *arguments)
                self.assertEqual(process.returncode, 2)
                self.assertNotEqual(process.stderr, "")

    def test_what_opencl_could_not_explain_is_refused_at_once(self):
        for name, value in (("POLYGLAZE_DEVICE", "opencl:7"), ("POLYGLAZE_OPENCL_POLICY", "gredy")):
            process = self.attempt("env", f"{name}={value}", POLYGLAZE, "exec", "--", "true")
            self.assertNotEqual(process.returncode, 0)
            self.assertIn(value, process.stderr)
        process = self.attempt(POLYGLAZE, "exec", "--trace", "absent/trace.json", "--", "true")
        self.assertEqual(process.returncode, 1)
        self.assertIn("absent/trace.json", process.stderr)

    def test_leaving_with_work_in_flight(self):
        for way in ("return", "exit"):
            with self.subTest(way):
                program = python_program("leave_early", way)
                self.assertEqual(self.through_us(*program), "leaving\n")


if __name__ == "__main__":
    unittest.main()
