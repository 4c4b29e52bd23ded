"""The benchmark fails when a recorded run misses a target. Usage: test_bench.py PERFORMANCE.PY"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


def report(seconds, device):
    run = {"time": seconds, "device": device, "peak_bytes": 45, "unknowns": 1}
    record = {name: {"now": run, "release": None} for name in ("Berea 400^3", "Berea 800^3")}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "targets.json").write_text(json.dumps(record))
        command = [sys.executable, "-B", sys.argv[1], folder, folder, "--parts"]
        return subprocess.run(command, capture_output=True, text=True, check=False)


class Targets(unittest.TestCase):
    def test_a_miss_is_named(self):
        done = report(0.016, "NVIDIA H200")
        self.assertEqual(done.returncode, 1, done.stderr)
        misses = [line for line in done.stdout.splitlines() if "MISSED" in line]
        self.assertEqual(misses, ["targets: MISSED: Berea 400^3, s"])

    def test_a_slower_card_has_more_time(self):
        done = report(0.016, "NVIDIA H100")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
