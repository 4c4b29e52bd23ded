"""--timings, and jobs that cannot fit. Takes the same arguments as test_command.py."""

import json
import os
import re
import resource
import sys
import unittest
from pathlib import Path

from test_command import BACKEND, RANKS, Case, alone, has_backend, run, write_stack

STEP = "--face z-=1 --until 1 --dt 1 --tol 0.1"


def start(line, megabytes=None, **options):
    limit = {"SPARVOX_MEMORY_MB": str(megabytes)} if megabytes else {}
    return run(*line.split(), "--backend", BACKEND, env=os.environ | limit, **options)


class Sample(Case):
    def setUp(self):
        super().setUp()
        line = "generate spheres s.tif --shape 40,40,40 --porosity 0.4 --radius 7"
        self.succeed(*line.split())

    def result(self, line, megabytes=None):
        done = start(f"{line} --json", megabytes)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)


class Timings(Sample):
    def test_every_solver_books_its_phases(self):
        Path("a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n")
        on_grid = {"read", "grid", "setup", "solve"}
        for line, phases in {
            "tortuosity s.tif --phase 0 --axis z --output c.hdf": on_grid | {"components", "write"},
            "tortuosity layers.tif --phase -3 --periodic": on_grid,
            "permeability s.tif --phase 0 --axis z --tol 0.1": on_grid,
            f"diffuse s.tif --phase 0 {STEP}": on_grid,
            "rev s.tif --phase 0 --sizes 20 --samples 3 --seed 1": on_grid,
            "solve a.mtx --rhs ones": {"read", "solve"},
        }.items():
            with self.subTest(line):
                timings = self.result(f"{line} --timings")["timings"]
                self.assertLessEqual(phases, {entry["phase"] for entry in timings})

    def test_they_change_no_result(self):
        line = "tortuosity s.tif --phase 0 --axis z --walls voxel"
        plain, timed = self.result(line), self.result(f"{line} --timings")
        self.assertNotIn("timings", plain)
        self.assertEqual(plain["results"][0]["history"], timed["results"][0]["history"])
        solve = {entry["level"]: entry for entry in timed["timings"] if entry["phase"] == "solve"}
        self.assertEqual(solve[1]["visits"], timed["results"][0]["iterations"])
        self.assertEqual(solve[0]["bytes"] > 0, RANKS > 1)

    def test_the_table_follows_the_result_and_a_gpu_run_says_that_it_was_slowed(self):
        done = start("tortuosity layers.tif --phase -3 --timings")
        self.assertRegex(done.stdout, r"(?s)D_eff.*\nphase +level .*\nsolve +1 ")
        self.assertEqual("CUDA graph" in done.stderr, BACKEND == "cuda")
        self.assert_fails(start("tortuosity absent.tif --phase 0 --timings"), 2, "absent.tif")

    def test_a_batch_with_a_missing_image_has_its_table(self):
        done = start("tortuosity s.tif absent.tif --phase 0 --axis z --timings")
        self.assertEqual(done.returncode, 2)
        self.assertRegex(done.stdout, r"(?s)\nphase +level .*\nsolve +1 ")


class Memory(Sample):
    def refusal(self, done):
        """The bytes that it names, and the holders that would do."""
        self.assert_fails(done, 1, "would do")
        gigabytes, holders = re.search(r"about (\S+) GB.*; (\d+) such", done.stderr).groups()
        return 1e9 * float(gigabytes), int(holders)

    @alone
    def test_the_figure_in_a_refusal_is_close_to_the_peak(self):
        for line in (
            "tortuosity s.tif --phase 0 --mirror 2 --axis z --tol 0.1",
            "tortuosity s.tif --phase 0 --refine 2 --tol 0.1 --output c.hdf",
            "tortuosity s.tif --phase 0 --phase 255=0.1 --mirror 2 --axis z --tol 0.1",
            "tortuosity s.tif --phase 0 --mirror 2 --periodic --tol 0.1",
            "tortuosity s.tif --phase 0 --crop 0:27,0:28,0:28 --mirror 3 --periodic --tol 0.1",
            "tortuosity s.tif --phase 0 --mirror 2 --axis z --tol 0.1 --voxel 10,1,1",
            "tortuosity s.tif --phase 0 --mirror 2 --axis z --tol 0.1 --voxel 3,3,1",
            "tortuosity s.tif --phase 0 --mirror 2 --axis z --tol 0.1 --export-matrix a.mtx",
            "permeability s.tif --phase 0 --mirror 2 --axis z --tol 0.1",
            f"diffuse s.tif --phase 0 --surface 255=1 --mirror 2 {STEP}",
        ):
            with self.subTest(line):
                estimate, _ = self.refusal(start(line, 1))
                self.assertAlmostEqual(estimate / self.result(line)["peak_bytes"], 1, delta=0.15)

    def test_each_command_refuses_an_image_as_it_stands(self):
        write_stack("open.tif", (40, 40, 48), lambda z, y, x: x == 9)
        for line in ("tortuosity", "tortuosity --periodic", "permeability", f"diffuse {STEP}"):
            with self.subTest(line):
                estimate, ranks = self.refusal(start(f"{line} open.tif --phase 0", 1))
                self.assertTrue(1e-6 * estimate <= ranks <= 2e-6 * estimate, (estimate, ranks))

    def test_a_mirror_that_no_machine_holds_is_refused_without_being_built(self):
        estimate, _ = self.refusal(start("tortuosity s.tif --phase 0 --mirror 256"))
        self.assertGreater(estimate, 40 * 0.4 * (40 * 256) ** 3)

    def test_a_large_file_is_refused_before_it_is_all_read(self):
        with open("zeros.raw", "wb") as file:
            file.truncate(2**30)
        for mirror in (1, 2):
            line = "tortuosity zeros.raw --shape 16384,256,256 --dtype u8 --phase 0 --mirror"
            done = start(f"{line} {mirror} --walls voxel", 100 // RANKS)
            self.assertIn("up to about", done.stderr)
            self.assertAlmostEqual(self.refusal(done)[0] / mirror**3 / 2**30, 40, delta=4)

    def test_what_does_not_percolate_takes_no_room(self):
        write_stack("wall.tif", (32, 32, 32), lambda z, y, x: (z == 16 and x + y > 0) or x + y == 1)
        line = "tortuosity wall.tif --phase 0 --mirror 3 --axis"
        self.assertEqual(self.result(f"{line} z", 5)["results"][0]["unknowns"], 27 * 32)
        self.refusal(start(f"{line} y", 5))

    @alone
    @unittest.skipIf(BACKEND == "cuda", "the driver reserves more addresses than that")
    @unittest.skipIf("SVX_SANITIZED" in os.environ, "so does the sanitizer")
    def test_a_limit_on_the_process_is_heeded(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))

        done = start("tortuosity s.tif --phase 0 --mirror 16", preexec_fn=limit)
        self.assert_fails(done, 1, "on 1 rank")


if __name__ == "__main__":
    if not has_backend():
        sys.exit(77)
    unittest.main(argv=sys.argv[:1])
