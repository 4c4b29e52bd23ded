"""More ranks than slices give one rank's answer. Takes the same arguments as test_command.py."""

import json
import subprocess
import sys
import unittest

from test_command import BACKEND, COMMAND, Case


def output_of(command, line):
    return subprocess.run([*command, *line.split()], stdout=subprocess.PIPE, check=True).stdout


class ManyRanks(Case):
    def solve(self, name, options):
        """The runs on one rank and on all."""
        output_of(COMMAND[-1:], "generate spheres s.tif --shape 40,112,112 --porosity 0.4")
        line = f"{name} s.tif {options} --axis y --timings --json --backend {BACKEND}"
        runs = [json.loads(output_of(command, line)) for command in (COMMAND[-1:], COMMAND)]
        return [run | run["results"][0] for run in runs]

    def test_the_answer_holds_and_ranks_talk_to_their_neighbours(self):
        one, many = self.solve("tortuosity", "--phase 0 --walls voxel")
        self.assertEqual(many["unknowns"], one["unknowns"])
        self.assert_close(many["d_eff"], one["d_eff"])
        self.assertAlmostEqual(many["iterations"], one["iterations"], delta=1)
        self.assertLess(many["peak_bytes"], one["peak_bytes"] / 4)

        levels = [t for t in many["timings"] if t["phase"] == "solve"]
        for level in levels[:2]:
            self.assertLessEqual(level["messages"], 16 * level["exchanges"])
        # The second coarse level goes to a few ranks, the third to one, and the rest stay there.
        alone = [t for t in one["timings"] if t["phase"] == "solve"]
        self.assertLess(levels[2]["rows"], 0.75 * alone[2]["rows"])
        self.assertGreater(levels[2]["rows"], 0.25 * alone[2]["rows"])
        self.assertGreaterEqual(levels[3]["rows"], alone[3]["rows"])
        self.assertEqual(levels[4]["exchanges"] + levels[4]["collectives"], 0)

    def test_high_contrast_converges_as_on_one_rank(self):
        one, many = self.solve("tortuosity", "--phase 0 --phase 255=1e-6 --crop 0:40,0:112,0:56")
        self.assert_close(many["d_eff"], one["d_eff"])
        self.assertAlmostEqual(many["iterations"], one["iterations"], delta=2)

    def test_flow_converges_as_on_one_rank(self):
        one, many = self.solve("permeability", "--phase 0 --tol 1e-2 --walls voxel")
        self.assertAlmostEqual(many["k_voxel2"] / one["k_voxel2"], 1, delta=1e-2)
        self.assertLessEqual(3 * many["iterations"], 4 * one["iterations"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
