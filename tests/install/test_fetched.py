"""A project takes Sparvox from a git URL with FetchContent: unoptimised, and without CUDA."""

import shutil
import unittest

from outside import ROOT, InFolder, RunsTheProject, needs


@needs("git")
class Fetched(RunsTheProject, InFolder):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        # A repository of its own has what is not yet committed, and needs none around the sources.
        origin = cls.folder / "origin"
        for name in ("cmake", "include", "io", "kernels", "mpi", "src"):
            shutil.copytree(ROOT / name, origin / name)
        shutil.copy(ROOT / "CMakeLists.txt", origin)
        git = ["git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test"]
        cls.call(*git, "init", "--initial-branch=main")
        cls.call(*git, "add", ".")
        cls.call(*git, "commit", "--no-gpg-sign", "--message=all")
        url = f"-DSPARVOX_URL={origin.as_uri()}"
        cls.build_project(url, "-DSPARVOX_CUDA=OFF", "-DCMAKE_BUILD_TYPE=None")


if __name__ == "__main__":
    unittest.main()
