"""pip builds a wheel from a git URL, unoptimised and without CUDA, and installs it in a new venv.

That has the latest NumPy, so the package's tests run there too. Skipped where pip has no index.
"""

import os
import shutil
import sys
import unittest
from pathlib import Path

from outside import CC, ROOT, InFolder, needs

SETTINGS = ("cmake.build-type=None", "cmake.define.SPARVOX_CUDA=OFF")


@needs("git")
class Wheel(InFolder):
    @classmethod
    def python(cls, *arguments):
        return cls.output("venv/bin/python", "-B", *arguments, PYTHONPATH="", CC=CC)

    @classmethod
    def pip(cls, *arguments):
        cls.python("-m", "pip", *arguments)

    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.call(sys.executable, "-m", "venv", "venv")
        try:
            cls.pip("download", "--no-deps", "--retries=1", "scikit-build-core")
        except AssertionError as error:
            raise unittest.SkipTest("needs a package index") from error
        url = cls.commit_sources("python", "docs/python.md", "LICENSE", "pyproject.toml")
        cls.pip("wheel", "--no-deps", f"git+{url}", *(f"--config-settings={s}" for s in SETTINGS))
        shutil.rmtree(cls.folder / "origin")
        (cls.wheel,) = cls.folder.glob("sparvox-*.whl")
        cls.pip("install", cls.wheel)

    def test_it_has_the_version_the_types_and_the_library(self):
        version = self.python("-c", "import sparvox; print(sparvox.__version__)").strip()
        self.assertRegex(self.wheel.name, f"^sparvox-{version}-cp311-abi3-linux_")
        (package,) = self.folder.glob("venv/lib/*/site-packages/sparvox")
        self.assertTrue((package / "py.typed").exists() and (package / "_native.pyi").exists())
        self.assertNotIn("libsparvox", self.output("ldd", package / "_native.abi3.so"))

    def test_it_passes_the_tests(self):
        for name in ("arrays", "solves", "inspection", "results"):
            self.python(ROOT / f"tests/python/test_{name}.py", "cpu")

    @unittest.skipUnless(os.environ.get("SPARVOX_CASES"), "needs the reference scans")
    def test_it_solves_a_scan_of_limestone(self):
        self.pip("install", "tifffile")
        program = (
            "import sparvox, sys, tifffile; scan = tifffile.imread(sys.argv[1]);"
            "print(sparvox.tortuosity(scan[:128, :128, :128], phase=0).tortuosity)"
        )
        scan = Path(os.environ["SPARVOX_CASES"], "data/images/ketton_256.tif")
        tortuosity = float(self.python("-c", program, scan))
        self.assertAlmostEqual(tortuosity / 10.33673778, 1, delta=1e-6)  # by two other solvers


if __name__ == "__main__":
    result = unittest.main(exit=False).result
    sys.exit(1 if not result.wasSuccessful() else 0 if hasattr(Wheel, "wheel") else 77)
