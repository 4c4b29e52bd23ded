"""Ranks wait for each other no more often than the manual says, and converge as one rank does.

Usage: test_waits.py IMAGES RANKS LAUNCHER... SPARVOX. The counts do not depend on the machine.
"""

import json
import subprocess
import sys
import unittest

IMAGES, RANKS, COMMAND = sys.argv[1], int(sys.argv[2]), sys.argv[3:]


def solve(command, name, image, options):
    line = [
        name,
        f"{IMAGES}/{image}",
        *f"{options} --axis z --backend cpu --timings --json".split(),
    ]
    run = json.loads(subprocess.run([*command, *line], stdout=subprocess.PIPE, check=True).stdout)
    return run | run["results"][0]


class Waits(unittest.TestCase):
    def compare(self, most_outside, *job):
        """Checks the waits, and returns the results on one rank and on all."""
        one, many = solve(COMMAND[-1:], *job), solve(COMMAND, *job)
        waits = {True: 0, False: 0}
        for entry in many["timings"]:
            waits[entry["phase"] == "solve"] += entry["exchanges"] + entry["collectives"]
        self.assertLessEqual(waits[True], 50 * many["iterations"])
        self.assertLessEqual(waits[False], most_outside)
        return one, many

    def test_tortuosity(self):
        job = "tortuosity", "berea_400.tif", "--phase 0 --walls voxel"
        one, many = self.compare(150 if RANKS <= 8 else 200, *job)
        self.assertAlmostEqual(many["iterations"], one["iterations"], delta=2)
        self.assertAlmostEqual(many["d_eff"] / one["d_eff"], 1, delta=1e-6)

    @unittest.skipIf(RANKS > 8, "takes minutes on so many ranks")
    def test_permeability(self):
        one, many = self.compare(400, "permeability", "ketton_256.tif", "--phase 0 --walls voxel")
        self.assertLessEqual(3 * many["iterations"], 4 * one["iterations"])
        self.assertAlmostEqual(many["k_voxel2"] / one["k_voxel2"], 1, delta=2e-4)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
