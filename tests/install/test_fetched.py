"""A project takes Sparvox from a git URL with FetchContent: unoptimised, and without CUDA."""

import unittest

from outside import InFolder, RunsTheProject, needs


@needs("git")
class Fetched(RunsTheProject, InFolder):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        url = f"-DSPARVOX_URL={cls.commit_sources()}"
        cls.build_project(url, "-DSPARVOX_CUDA=OFF", "-DCMAKE_BUILD_TYPE=None")


if __name__ == "__main__":
    unittest.main()
