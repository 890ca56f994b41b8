"""The disk cache that an unmodified program gets."""

import unittest

from client_case import ClientCase, python_program


def cut_short(content):
    return content[: len(content) // 2]


def change_one_byte(content):
    changed = bytearray(content)
    if changed:
        changed[len(changed) // 2] ^= 0xFF
    return changed


class DiskCache(ClientCase):
    def expect_run(self, program, answer, origin):
        output, trace = self.traced(*program)
        self.assertEqual(int(output), answer)
        self.assertEqual(trace.builds(), [origin])

    def test_a_second_process_loads(self):
        program = python_program("run_kernel", self.write_kernel())
        self.expect_run(program, 42, "build")
        self.expect_run(program, 42, "load")

    def test_follows_an_included_file(self):
        header = self.folder / "headers" / "value.h"
        header.parent.mkdir()
        source = self.write_kernel("VALUE", preamble='#include "value.h"')
        program = python_program("run_kernel", source, "-I", header.parent)

        header.write_text("#define VALUE 42\n")
        self.expect_run(program, 42, "build")
        self.expect_run(program, 42, "load")

        header.write_text("#define VALUE 43\n")
        self.expect_run(program, 43, "build")

    def test_follows_the_vendors_own_flags(self):
        program = python_program("run_kernel", self.write_kernel("VALUE"))
        for value in (1, 2):
            self.environment["POCL_EXTRA_BUILD_FLAGS"] = f"-DVALUE={value}"
            self.expect_run(program, value, "build")

    def test_a_damaged_entry_is_replaced(self):
        program = python_program("run_kernel", self.write_kernel())
        self.expect_run(program, 42, "build")
        for damage in (cut_short, change_one_byte):
            with self.subTest(damage.__name__):
                for file in self.cache.rglob("*"):
                    if file.is_file():
                        file.write_bytes(damage(file.read_bytes()))
                self.expect_run(program, 42, "build")
                self.expect_run(program, 42, "load")


if __name__ == "__main__":
    unittest.main()
