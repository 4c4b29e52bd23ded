"""The command's own allocations fail in turn on one rank of three; see failing_command.c.

Takes the same arguments as test_command.py. The library's are in tests/core/test_out_of_memory.c.
"""

import itertools
import json
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from test_command import COMMAND, Case

LAUNCHER, RANKS_FLAG, _, SPARVOX = COMMAND


def run(line, victim, nth):
    """Its files go to an empty folder, out."""
    shutil.rmtree("out", ignore_errors=True)
    Path("out").mkdir()
    words = []
    for rank in range(3):
        setting = f"FAIL_AT={nth if rank == victim else 0}"
        words += [":", RANKS_FLAG, "1", "env", setting, SPARVOX, *line.split()]
        words += ["--phase", "-3", "--axis", "y", "--backend", "cpu", "--json"]
    return subprocess.run(
        [LAUNCHER, *words[1:]], capture_output=True, text=True, timeout=120, check=False
    )


def outcome(done):
    """What a run gave, but for its times."""
    results = [result["d_eff"] for result in json.loads(done.stdout)["results"]]
    files = {
        path.name: (text.count("\n"), re.findall("base64,[^']*", text))
        for path in Path("out").iterdir()
        for text in [path.read_text()]
    }
    return results, files


class OutOfMemory(Case):
    def fail_each(self, line, victim):
        """A run must either fail and say why, or lack nothing. Returns how many failed."""
        want, failures = outcome(run(line, victim, 0)), 0
        for nth in itertools.count(1):
            done = run(line, victim, nth)
            self.assertNotIn("Sanitizer", done.stderr)
            if done.returncode == 0:
                self.assertEqual(outcome(done), want, nth)
            else:
                self.assertEqual(done.returncode, 1, done.stderr)
                self.assertRegex(done.stderr, "sparvox: .*memory")
                failures += 1
            if "failing now" not in done.stderr:
                break
        self.assertEqual(done.returncode, 0, done.stderr)
        return failures

    def test_one_image_with_all_its_files(self):
        line = "tortuosity layers.tif --csv out/a.csv --report out/a.html --profile-csv out/b.csv"
        self.assertGreater(self.fail_each(line, victim=0), 10)

    def test_cubes_that_the_ranks_solve_apart(self):
        line = "rev layers.tif --sizes 4 --samples 3 --csv out/a.csv"
        for victim in 0, 1:
            self.assertGreater(self.fail_each(line, victim), 2)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
