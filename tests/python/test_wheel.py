"""pip builds a wheel from a git URL, unoptimised and without CUDA, and installs it in a new venv.

That has the latest NumPy, so the other tests run there too. It is skipped where pip has no index.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FOLDERS = ("cmake", "docs", "include", "io", "kernels", "mpi", "python", "src")
SETTINGS = ("cmake.build-type=None", "cmake.define.SPARVOX_CUDA=OFF")


def call(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def python(*arguments):
    return call("venv/bin/python", "-B", *arguments)


def pip(*arguments):
    return python("-m", "pip", "--quiet", "--disable-pip-version-check", *arguments)


def commit_sources(origin):
    for name in FOLDERS:
        shutil.copytree(ROOT / name, origin / name)
    for name in ("CMakeLists.txt", "LICENSE", "pyproject.toml"):
        shutil.copy(ROOT / name, origin)
    git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test"]
    call(*git, "init", "--initial-branch=main")
    call(*git, "add", ".")
    call(*git, "commit", "--no-gpg-sign", "--message=all")


class Wheel(unittest.TestCase):
    def test_it_has_the_version_and_the_types(self):
        self.assertRegex(WHEEL.name, r"^sparvox-[\d.]+-cp311-abi3-linux_")
        version = python("-c", "import sparvox; print(sparvox.__version__)")
        self.assertEqual(version.strip(), WHEEL.name.split("-")[1])
        (package,) = Path("venv").glob("lib/*/site-packages/sparvox")
        self.assertTrue((package / "py.typed").exists() and (package / "_native.pyi").exists())
        self.assertNotIn("libsparvox", call("ldd", package / "_native.abi3.so"))

    def test_it_passes_the_tests(self):
        for name in ("arrays", "solves"):
            python(ROOT / f"tests/python/test_{name}.py", "cpu")

    @unittest.skipUnless(os.environ.get("SPARVOX_CASES"), "needs the reference scans")
    def test_it_solves_a_scan_of_limestone(self):
        pip("install", "tifffile")
        program = (
            "import sparvox, sys, tifffile; scan = tifffile.imread(sys.argv[1]);"
            "print(sparvox.tortuosity(scan[:128, :128, :128], phase=0).tortuosity)"
        )
        scan = Path(os.environ["SPARVOX_CASES"], "data/images/ketton_256.tif")
        self.assertAlmostEqual(float(python("-c", program, scan)) / 10.33673778, 1, delta=1e-6)


if __name__ == "__main__":
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        call(sys.executable, "-m", "venv", "venv")
        try:
            pip("download", "--no-deps", "--retries=1", "scikit-build-core")
        except subprocess.CalledProcessError:
            sys.exit(77)
        commit_sources(Path("origin"))
        url = f"git+{Path('origin').resolve().as_uri()}"
        pip("wheel", "--no-deps", url, *(f"--config-settings={setting}" for setting in SETTINGS))
        shutil.rmtree("origin")
        (WHEEL,) = Path().glob("sparvox-*.whl")
        pip("install", WHEEL)
        unittest.main()
