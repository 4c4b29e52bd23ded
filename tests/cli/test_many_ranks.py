"""More ranks than slices give one rank's answer. Takes the same arguments as test_command.py."""

import json
import subprocess
import sys
import unittest

from test_command import BACKEND, COMMAND, Case


def output_of(command, line):
    return subprocess.run([*command, *line.split()], stdout=subprocess.PIPE, check=True).stdout


class ManyRanks(Case):
    def test_the_answer_holds_and_ranks_talk_to_their_neighbours(self):
        output_of(COMMAND[-1:], "generate spheres s.tif --shape 40,112,112 --porosity 0.4")
        line = f"tortuosity s.tif --phase 0 --axis y --timings --json --backend {BACKEND}"
        runs = [json.loads(output_of(command, line)) for command in (COMMAND[-1:], COMMAND)]
        one, many = (run["results"][0] for run in runs)
        self.assertEqual(many["unknowns"], one["unknowns"])
        self.assert_close(many["d_eff"], one["d_eff"])
        self.assertAlmostEqual(many["iterations"], one["iterations"], delta=1)
        self.assertLess(runs[1]["peak_bytes"], runs[0]["peak_bytes"] / 4)

        spread = [t for t in runs[1]["timings"] if t["phase"] == "solve" and t["exchanges"] > 0]
        self.assertGreaterEqual(len(spread), 2)
        for level in spread:
            self.assertLessEqual(level["messages"], 16 * level["exchanges"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
