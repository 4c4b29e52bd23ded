"""Failures that come of one host's own disk name that host. Usage: test_node_files.py SPARVOX"""

import json
import os
import subprocess
import sys
import tempfile
import unittest

from hosts import Hosts, skip_unless_available

SPARVOX = os.path.abspath(sys.argv[1])
SAMPLE = "generate spheres {} --shape 12,12,12 --radius 2 --seed {}"


class LocalDisks(unittest.TestCase):
    def sparvox(self, launcher, line, status=0):
        words = [*launcher, SPARVOX, *line.split(), "--backend", "cpu", "--json"]
        done = subprocess.run(words, capture_output=True, text=True, timeout=120, check=False)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr if status else json.loads(done.stdout)

    def test_the_message_names_the_host(self):
        with tempfile.TemporaryDirectory() as folder, Hosts(3) as hosts:
            os.chdir(folder)
            os.mkdir("local")
            for host in hosts.names:
                hosts.make_local(host, "local")
            job, solve = hosts.mpirun("host1:1,host2:2,host3:1"), "tortuosity {} --phase 0 --axis z"
            for host in "host1", "host2":
                self.sparvox(hosts.on(host), SAMPLE.format("local/a.tif", 1))
            said = self.sparvox(job, solve.format("local/a.tif"), 2)
            self.assertRegex(said, r"local/a.tif cannot be opened.*\(rank 3 on host3\)\n")

            self.sparvox(hosts.on("host3"), SAMPLE.format("local/a.tif", 2))
            said = self.sparvox(job, solve.format("local/a.tif"), 2)
            self.assertIn("differs between rank 0 on host1 and rank 3 on host3", said)

            self.sparvox(hosts.on("host3"), SAMPLE.format("local/a.tif", 1))
            self.sparvox([], SAMPLE.format("a.tif", 1))
            (got,) = self.sparvox(job, solve.format("local/a.tif"))["results"]
            (want,) = self.sparvox([], solve.format("a.tif"))["results"]
            self.assertAlmostEqual(got["d_eff"], want["d_eff"], delta=1e-5 * want["d_eff"])

            said = self.sparvox(job, "diffuse a.tif --phase 0 --until 1 --checkpoint local/c", 1)
            self.assertRegex(said, r"must share its folder.*\(rank 1 on host2\)\n")


if __name__ == "__main__":
    skip_unless_available()
    unittest.main(argv=sys.argv[:1])
