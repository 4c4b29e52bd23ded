"""Ranks that see different files, as on the disks of their own nodes: each has its own folder here.

Takes the arguments of test_command.py, with a launcher for 3 ranks.
"""

import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from test_command import COMMAND, Case, write_stack

LAUNCHER, RANKS_FLAG, _, SPARVOX = COMMAND
NODES = ["node0", "node1", "node1"]  # the last two ranks share a copy
DIFFERS = "differs between rank 0 on {0} and rank 1 on {0}".format(os.uname().nodename)
DIFFUSE = "diffuse ../layers.tif --phase=-3 --face z-=1 --dt 1"
MATRIX = "%%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 2\n2 2 {}\n"


def run(line, nodes=NODES):
    words = []
    for node in nodes:
        words += [":", RANKS_FLAG, "1", "env", "-C", node, os.path.abspath(SPARVOX), *line.split()]
        words += ["--backend", "cpu", "--json"]
    return subprocess.run(
        [LAUNCHER, *words[1:]], capture_output=True, text=True, timeout=120, check=False
    )


def change_last_byte(name):
    """Its size and its time stay."""
    before, data = os.stat(name), Path(name).read_bytes()
    Path(name).write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    os.utime(name, ns=(before.st_atime_ns, before.st_mtime_ns))


class NodeFiles(Case):
    def setUp(self):
        super().setUp()
        os.mkdir("node0")

    def copy(self):
        shutil.copytree("node0", "node1", symlinks=True)

    def result(self, line):
        done = run(line)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def test_equal_copies_of_an_image_are_solved_and_a_stale_one_is_refused(self):
        shutil.copy("layers.tif", "node0")
        Path("node0/long.raw").write_bytes(bytes(3 * 1024 * 1025))  # of several pieces
        Path("node0/e.raw").write_bytes(bytes(24))
        Path("node0/e.mhd").write_text(
            "NDims = 3\nDimSize = 4 3 2\nElementType = MET_UCHAR\nElementDataFile = e.raw\n"
        )
        os.mkdir("node0/slices")
        for z in range(7):
            write_stack(f"node0/slices/{z}.tif", (1, 4, 5), lambda z, y, x: x // 4)
        self.copy()
        for image, file, d_eff in [
            ("layers.tif --phase=-3", "layers.tif", 0.75),
            ("long.raw --shape 3,1024,1025 --dtype uint8 --crop :,:4,:4 --phase 0", "long.raw", 1),
            ("e.mhd --phase 0", "e.raw", 1),
            ("slices --phase 0", "slices/5.tif", 0.8),
        ]:
            line = f"tortuosity {image} --axis y"
            self.assert_close(self.result(line)["results"][0]["d_eff"], d_eff)
            change_last_byte(f"node1/{file}")
            self.assert_fails(run(line), 2, f"{image.split()[0]} {DIFFERS}")
        os.remove("node1/slices/2.tif")
        self.assert_fails(run("info slices"), 2, "slices/2.tif cannot be opened on rank")

    def test_a_batch_is_refused_before_any_work(self):
        for name in "abc":
            shutil.copy("layers.tif", f"node0/{name}.tif")
        Path("node0/bad.tif").write_text("no image")
        self.copy()
        line = "tortuosity a.tif b.tif c.tif bad.tif --phase=-3 --axis y --csv ../out.csv"
        done = run(line)
        self.assertEqual((done.returncode, len(json.loads(done.stdout)["results"])), (2, 3))
        self.assertRegex(done.stderr, rf"bad.tif .*\(rank 0 on {os.uname().nodename}\)")
        os.remove("out.csv")
        change_last_byte("node1/c.tif")
        self.assert_fails(run(line), 2, f"c.tif {DIFFERS}")
        os.remove("node0/b.tif")
        self.assert_fails(run(line), 2, "b.tif cannot be opened")
        self.assertFalse(Path("out.csv").exists())

    def test_matrices_and_checkpoints(self):
        Path("node0/a.mtx").write_text(MATRIX.format(4))
        run(f"{DIFFUSE} --until 1 --checkpoint run.h5", ["node0"])
        self.copy()
        self.assert_close(self.result("solve a.mtx --rhs ones")["solution_norm"], 5**0.5 / 4)
        self.assertTrue(self.result("info run.h5")["verified"])
        Path("node1/a.mtx").write_text(MATRIX.format(5))
        run(f"{DIFFUSE} --until 2 --checkpoint run.h5", ["node1"])
        self.assert_fails(run("solve a.mtx --rhs ones"), 2, f"a.mtx {DIFFERS}")
        self.assert_fails(run("info run.h5"), 2, f"run.h5 {DIFFERS}")

    def test_destinations_are_refused_before_any_work(self):
        Path("a.mtx").write_text(MATRIX.format(4))
        self.copy()
        for line in [
            f"{DIFFUSE} --until 1e9 --checkpoint run.h5",
            f"{DIFFUSE} --until 1e9 --csv up.csv",
            f"{DIFFUSE} --until 1e9 --output c.tif",
            "tortuosity ../layers.tif --phase=-3 --csv out.csv",
            "tortuosity ../layers.tif --phase=-3 --report ../out.html --preview {}.png",
            "solve ../a.mtx --rhs ones --output x.mtx",
            "generate spheres new.tif",
        ]:
            with self.subTest(line):
                self.assert_fails(run(line), 1, "all ranks must share its folder", "rank 1")
                self.assertEqual(os.listdir("node0") + os.listdir("node1"), [])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
