"""Solves, batches, restarts and the job scripts on three hosts under Slurm, and what happens when
a link is cut or a host crashes. Usage: test_three_nodes.py SPARVOX"""

import contextlib
import json
import os
import shutil
import sys
import tempfile
import unittest
from pathlib import Path

from hosts import Hosts, skip_unless_available
from slurm import rows, skip_unless_installed, three_nodes

SPARVOX = os.environ["SPARVOX"] = os.path.abspath(sys.argv[1])
DIFFUSE = ["rock.tif", "--phase=0", "--face=z-=1", "--dt=1", "--decay=1e-3", "--json"]


def setUpModule():
    global hosts, slurm
    stack = contextlib.ExitStack()
    unittest.addModuleCleanup(stack.close)
    os.chdir(stack.enter_context(tempfile.TemporaryDirectory()))
    hosts = stack.enter_context(Hosts(3))
    slurm = three_nodes(hosts)
    slurm.call(SPARVOX, "generate", "spheres", "rock.tif", "--shape=24,20,20", "--porosity=0.6")


def srun(nodes, ranks):
    return ["srun", "--mpi=pmix", "--kill-on-bad-exit=0", f"-N{nodes}", f"-n{ranks}"]


def answer(launcher, *arguments, status=0):
    done = slurm.run(*launcher, SPARVOX, *arguments, "--backend=cpu", "--json")
    assert done.returncode == status, done.stderr
    return json.loads(done.stdout)


class Solves(unittest.TestCase):
    def test_three_hosts_agree_with_one_process(self):
        for command, key, launcher in (
            ("tortuosity", "d_eff", srun(3, 4)),
            ("permeability", "k_voxel2", hosts.mpirun("host1:1,host2:1,host3:1")),
        ):
            line = [command, "rock.tif", "--phase=0", "--axis=z"]
            want, got = answer([], *line), answer(launcher, *line)
            self.assertGreaterEqual(got["ranks"], 3)
            ratio = got["results"][0][key] / want["results"][0][key]
            self.assertAlmostEqual(ratio, 1, delta=2 * got["tolerance"])

    def test_a_batch_has_a_row_for_each_image(self):
        # Straight channels conduct in proportion to their share of the box.
        shares = {f"channels-{width}.raw": width / 8 for width in range(1, 8)}
        for name, share in shares.items():
            Path(name).write_bytes(bytes(x / 8 >= share for x in range(8)) * 64)
        line = ["--shape=8,8,8", "--dtype=u8", "--phase=0", "--axis=z", "--csv=batch.csv"]
        answer(srun(3, 3), "tortuosity", *shares, *line)
        self.assertEqual(sorted(row["input"] for row in rows("batch.csv")), sorted(shares))
        for row in rows("batch.csv"):
            self.assertAlmostEqual(float(row["d_eff"]), shares[row["input"]], delta=1e-5)

    def test_a_restart_on_another_layout(self):
        line = ["diffuse", *DIFFUSE, "--until=12"]
        straight = answer(srun(1, 3), *line, "--csv=straight.csv")
        answer(srun(3, 3), *line, "--checkpoint=a.h5", "--csv=a.csv", "--max-steps=5", status=75)
        shutil.copy("a.h5", "b.h5")

        resumed = answer(srun(2, 3), *line, "--checkpoint=a.h5", "--csv=a.csv")
        self.assertEqual(resumed["resumed_at_step"], 5)
        self.assertEqual(resumed["checksum"], straight["checksum"])
        self.assertEqual(rows("a.csv"), rows("straight.csv"))

        fewer = answer(hosts.mpirun("host3:1,host1:1"), *line, "--checkpoint=b.h5")
        self.assertEqual((fewer["resumed_at_step"], fewer["ranks"]), (5, 2))
        self.assertAlmostEqual(fewer["uptake"] / straight["uptake"], 1, delta=1e-5)


class Scripts(unittest.TestCase):
    def test_each_runs_with_the_resources_that_it_asks_for(self):
        line = ["rock.tif", "--phase=0", "--axis=z", "--json"]
        want = answer([], "tortuosity", *line)["results"][0]["d_eff"]
        for name, ranks in {"one-gpu": 1, "many-gpus": 8, "cpu": 2, "image-array": 1}.items():
            job = slurm.submit(name, *([] if name == "image-array" else ["tortuosity"]), *line)
            self.assertEqual(job.outcome(), {"COMPLETED"}, job.log())
            (got,) = job.results()
            self.assertEqual(got["ranks"], ranks)
            self.assertAlmostEqual(got["results"][0]["d_eff"], want, delta=1e-5 * want)


class Troubles(unittest.TestCase):
    """One long run meets them all in turn, since a host that has crashed does not come back."""

    def lose(self, host):
        """What Slurm does by itself once a node has been silent for SlurmdTimeout."""
        slurm.call("scontrol", "update", f"node={host}", "state=down", "reason=silent")

    def runs_on(self, host):
        return "sparvox" in slurm.call(*hosts.on(host), "sh", "-c", "cat /proc/*/comm; true")

    def test_a_long_run_outlasts_its_limit_a_cut_link_and_a_crash(self):
        line = [*DIFFUSE, "--csv=long.csv", "--checkpoint-every=3"]
        shape = ["--nodes=1-2", "--ntasks=2", "--cpus-per-task=1"]
        edits = [("#SBATCH --ntasks-per-node.*\n", "")]
        job = slurm.submit("long-run", *line, "--until=1e9", options=shape, edits=edits)

        def reshape(nodes):
            job.wait_until(lambda: job.show("JobState") == ["PENDING"])
            slurm.call("scontrol", "update", f"job={job.id}", f"numnodes={nodes}-{nodes}")
            job.restart()

        job.wait_for_steps("long.csv")
        self.assertEqual(job.show("NumNodes"), ["2"])
        slurm.call("scancel", "--batch", "--signal=USR1", job.id)
        reshape(1)

        # Its node keeps the files, so the run goes on there while Slurm starts another.
        job.wait_for_steps("long.csv")
        (cut_off,) = job.show("BatchHost")
        hosts.cut(cut_off)
        self.lose(cut_off)
        job.wait_for_steps("long.csv")
        reshape(2)
        job.wait_until(lambda: not self.runs_on(cut_off))
        job.wait_until(lambda: "has been taken over by another run" in job.log())
        hosts.mend(cut_off)
        slurm.call("scontrol", "update", f"node={cut_off}", "state=resume")

        job.wait_for_steps("long.csv")
        (crashed,) = set(hosts.names) - {cut_off, *job.show("BatchHost")}
        hosts.crash(crashed)
        self.lose(crashed)
        job.restart()
        job.wait_until(lambda: job.log().count("resuming from") == 3)
        job.wait_for_steps("long.csv")
        slurm.call("scancel", job.id)
        self.assertEqual((job.outcome(), job.show("Restarts")), ({"CANCELLED"}, ["3"]))

        until = f"--until={job.results()[-1]['steps'] + 2}"
        last = slurm.submit("long-run", *line, until, options=shape, edits=edits)
        self.assertEqual(last.outcome(), {"COMPLETED"}, last.log())
        straight = answer(srun(1, 2), "diffuse", *DIFFUSE, until, "--csv=whole.csv")
        self.assertEqual(last.results()[0]["checksum"], straight["checksum"])
        self.assertEqual(rows("long.csv"), rows("whole.csv"))
        self.assertEqual(list(Path().glob("*.lock")), [])


if __name__ == "__main__":
    skip_unless_available()
    skip_unless_installed()
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
