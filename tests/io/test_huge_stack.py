"""Reads what write_huge_stack.c writes. Usage: test_huge_stack.py PROGRAM"""

import subprocess
import sys
import tempfile
import unittest

import tifffile


class HugeStack(unittest.TestCase):
    def test_a_stack_past_4_gb_has_one_directory(self):
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([sys.argv[1], "cpu"], cwd=folder, check=True, timeout=500)
            with tifffile.TiffFile(f"{folder}/huge.tif") as file:
                self.assertEqual(len(file.pages), 1)
            stack = tifffile.memmap(f"{folder}/huge.tif", mode="r")
            self.assertEqual((stack.shape, stack[-1, -1, -1]), ((1100, 1000, 1001), 7))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
