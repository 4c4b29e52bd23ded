"""What the tests of an installed or fetched Sparvox share. CTest describes the build in SVX_*."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["SVX_BUILD"])
CMAKE, CC, MPIEXEC = (os.environ[f"SVX_{name}"] for name in ("CMAKE", "CC", "MPIEXEC"))
HAS_CUDA = os.environ["SVX_HAS_CUDA"] == "ON"
SOLVED = "porosity 0.400, D_eff 0.1958, tortuosity 2.042"  # by examples/tortuosity.c, and by hypre


def needs(*programs):
    return unittest.skipUnless(all(map(shutil.which, programs)), f"needs {', '.join(programs)}")


class InFolder(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name).resolve()

    @classmethod
    def call(cls, *command, status=0, text="", **environment):
        """Both streams of a command that ends with `status`."""
        environment = {**os.environ, **environment}
        done = subprocess.run(
            command, cwd=cls.folder, env=environment, input=text, capture_output=True, text=True
        )
        if done.returncode != status:
            raise AssertionError(f"{command} gave {done.returncode}:\n{done.stdout}{done.stderr}")
        return done

    @classmethod
    def output(cls, *command, **options):
        return cls.call(*command, **options).stdout

    @classmethod
    def commit_sources(cls, *others):
        """The URL of a new repository, which unlike the checkout's has what is not committed."""
        origin = cls.folder / "origin"
        sources = ("cli", "core", "include", "io", "kernels", "mpi", "src")
        for name in ("CMakeLists.txt", "cmake", *sources, *others):
            (origin / name).parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, origin / name)
        git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test"]
        cls.call(*git, "init", "--initial-branch=main")
        cls.call(*git, "add", ".")
        cls.call(*git, "commit", "--no-gpg-sign", "--message=all")
        return origin.as_uri()


class RunsTheProject:
    """The tests of project/, for an InFolder that has called build_project."""

    @classmethod
    def build_project(cls, *options):
        shutil.copytree(ROOT / "tests/install/project", cls.folder / "project")
        cls.call(CMAKE, "-S", "project", "-B", "build", *options, CC=CC)
        cls.call(CMAKE, "--build", "build", "--target", "halves", "walk_sparvox")
        cls.call(CMAKE, "--build", "build", "--target", "walk_sparvox_static")

    def test_a_kernel_runs_with_either_library(self):
        for program, is_shared in (
            ("build/walk_sparvox", True),
            ("build/walk_sparvox_static", False),
        ):
            self.assertRegex(self.output(program), r"^(cpu|cuda) 3\n$")
            self.assertEqual("libsparvox" in self.output("ldd", program), is_shared)
        self.assertRegex(self.output(MPIEXEC, "-n", "2", program), r"^(cpu|cuda) 3\n$")

    def test_two_halves_of_a_program_work_at_once(self):
        self.assertCountEqual(
            self.output(MPIEXEC, "-n", "5", "build/halves").splitlines(),
            [
                "half 0 of 3 ranks: D_eff 0.3, variance 1",
                "half 1 of 2 ranks: D_eff 0.7, variance 2.25",
                "half 0 resumed: variance 2.75",
                "half 1 resumed: variance 1.5",
            ],
        )
