"""Our platform in the loader's own folder of vendors, without `polyglaze exec`."""

import json
import os
import re
import unittest

from client_case import PLATFORM_NAME, POLYGLAZE, ClientCase, python_program

OURS = os.environ["POLYGLAZE_TEST_PLATFORM"]
POCL = "libpocl.so.2"
SOCL = "libsocl-1.3.so.0"


class InstalledCase(ClientCase):
    def install(self, *libraries):
        vendors = self.folder / "vendors"
        vendors.mkdir()
        for index, library in enumerate(libraries):
            (vendors / f"{index}.icd").write_text(f"{library}\n")
        self.environment["OCL_ICD_VENDORS"] = vendors
        del self.environment["POLYGLAZE_OPENCL_VENDORS"]

    def listing(self):
        """clinfo would crash in SOCL."""
        return json.loads(self.output_of(*python_program("list_devices")))

    def devices_of_the_command(self):
        return re.findall(r"^opencl:\d+ +(.*)", self.output_of(POLYGLAZE, "devices"), re.MULTILINE)


class BesideOthers(InstalledCase):
    def setUp(self):
        super().setUp()
        # With a fifth platform, SOCL crashes by itself.
        self.install(OURS, POCL, SOCL, POCL)
        self.environment |= {
            "STARPU_HOME": self.folder,
            "STARPU_NCPU": "0",
            "STARPU_OPENCL_ON_CPUS": "1",
            "STARPU_SILENT": "1",
        }

    def test_no_device_is_listed_twice(self):
        listing = self.listing()
        self.assertIn("SOCL Platform", listing["platforms"])
        self.assertEqual(listing["our devices"][1:], [self.vendor_device()])

    def test_a_kernel_runs(self):
        self.assertEqual(self.output_of(*python_program("run_kernel", self.write_kernel())), "42\n")

    def test_the_command_lists_only_real_devices(self):
        self.assertEqual(self.devices_of_the_command(), [self.vendor_device()])


class Alone(InstalledCase):
    def setUp(self):
        super().setUp()
        self.install(OURS)

    def test_the_platform_has_no_device(self):
        self.assertEqual(self.listing(), {"platforms": [PLATFORM_NAME], "our devices": []})
        self.assertRegex(self.output_of("clinfo"), r"Number of devices +0\n")

    def test_nor_has_it_under_exec(self):
        self.assertEqual(self.our_devices(), [])

    def test_the_command_lists_no_device(self):
        self.assertEqual(self.devices_of_the_command(), [])


if __name__ == "__main__":
    unittest.main()
