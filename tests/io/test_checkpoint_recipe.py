"""Runs the manual's h5py reader on the kept file of version 1, whose values saved.c defines."""

import re
import shutil
import tempfile
import unittest
from itertools import product
from pathlib import Path

import h5py

HERE = Path(__file__).resolve().parent
PAGE = (HERE.parents[1] / "docs" / "checkpoint-format.md").read_text()
recipe = {}
exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], recipe)


def bits_at(z, y, x, field):
    bits = (((z * 1000 + y) * 1000 + x) * 8 + field + 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return 2**64 - 1 if x == 1 else bits ^ bits >> 31


class Recipe(unittest.TestCase):
    def test_finds_each_value_at_its_voxel(self):
        points, fields, attributes = recipe["read_checkpoint"](HERE / "checkpoint_v1.h5")
        points = [tuple(point) for point in points.tolist()]
        box = product(range(-3, 6), range(10), range(11))
        self.assertEqual(
            sorted(points), [(z, y, x) for z, y, x in box if (z + 2 * y + 3 * x) % 6 < 3]
        )
        self.assertEqual(fields.pop("phase").tolist(), [x % 3 for _, _, x in points])
        self.assertEqual(list(fields), ["u", "température, °C", "count", "flag"])
        for index, values in enumerate(fields.values()):
            want = [bits_at(*point, index) % 256**values.itemsize for point in points]
            self.assertEqual(values.view(f"u{values.itemsize}").tolist(), want)
        self.assertEqual((attributes["step"].tolist(), attributes["model"]), ([40], "Gray-Scott"))

    def test_notices_a_changed_value(self):
        with tempfile.TemporaryDirectory() as folder:
            path = shutil.copy(HERE / "checkpoint_v1.h5", folder)
            with h5py.File(path, "r+") as file:
                file["fields/count"][100] ^= 1
            self.assertRaisesRegex(ValueError, "count", recipe["read_checkpoint"], path)


if __name__ == "__main__":
    unittest.main()
