"""Every line of C in the tutorial stands in the example that the tests build and run."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ("gray_scott.c", "gray_scott.svx.h", "simulation.h")


class Tutorial(unittest.TestCase):
    def test_its_code_is_the_example_s(self):
        example = " ".join(" ".join((ROOT / "examples" / s).read_text().split()) for s in SOURCES)
        blocks = re.findall(r"```c\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
        self.assertTrue(blocks)
        for paragraph in "\n".join(blocks).split("\n\n"):
            self.assertIn(" ".join(paragraph.split()), example)


if __name__ == "__main__":
    unittest.main()
