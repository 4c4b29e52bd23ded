"""Submits the scripts in jobs/ to a one-node Slurm of its own. Usage: test_jobs.py SPARVOX"""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from hosts import skip
from slurm import one_node, rows, skip_unless_installed

SPARVOX = os.environ["SPARVOX"] = os.path.abspath(sys.argv[1])
RESOURCES = r"#SBATCH --(account|nodes|ntasks|cpus-per-task|gpus|hint).*\n"
DIFFUSE = ["a rock.tif", "--phase", "0", "--face", "z-=1", "--dt", "1", "--json"]
ALONG_Z = ["--phase", "0", "--axis", "z"]


def setUpModule():
    global slurm
    stack = contextlib.ExitStack()
    unittest.addModuleCleanup(stack.close)
    os.chdir(stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
    slurm = stack.enter_context(one_node())
    slurm.call(SPARVOX, "generate", "spheres", "a rock.tif", "--shape=20,20,20", "--porosity=0.6")


def submit(name, ranks, *arguments, options=(), edits=()):
    """Only the resources change: this Slurm has no accounts, one node and no GPU."""
    options = [f"-n{ranks}", "-c2", *options]
    return slurm.submit(name, *arguments, options=options, edits=[(RESOURCES, ""), *edits])


def stand_in(name, script):
    """The option that has a job run this shell script in place of the command."""
    Path(name).write_text(f"#!/bin/bash\n{script}")
    Path(name).chmod(0o755)
    return f"--export=ALL,SPARVOX={Path(name).resolve()}"


class Case(unittest.TestCase):
    def assert_ends(self, job, state="COMPLETED"):
        self.assertEqual(job.outcome(), {state}, job.log())


class ShortJobs(Case):
    def test_each_runs_its_sample(self):
        ranks = {"one-gpu": 1, "many-gpus": 3, "cpu": 2, "long-run": 2}
        for name, job in {name: submit(name, count) for name, count in ranks.items()}.items():
            self.assert_ends(job)
            self.assertIn("after 10 steps" if name == "long-run" else "D_eff", job.log())

    def test_ranks_and_threads_are_those_asked_for(self):
        line = ["tortuosity", "a rock.tif", *ALONG_Z, "--json"]
        want = json.loads(slurm.call(SPARVOX, *line))["results"][0]["d_eff"]
        with mock.patch.dict(os.environ, SPARVOX_ALONE="1"):  # left over from a farm
            job = submit("cpu", 2, *line)
        self.assert_ends(job)
        (got,) = job.results()
        self.assertEqual((got["ranks"], got["device"]), (2, "2 threads"))
        self.assertAlmostEqual(got["results"][0]["d_eff"], want, delta=1e-5 * want)

    def test_each_finds_the_pmi_that_the_build_needs(self):
        needs_pmi2 = stand_in("pmi2", '[[ $PMI_FD ]] && echo "[--phase=V] PMI-2 ran $1"')
        names = ["one-gpu", "many-gpus", "cpu", "long-run", "image-array"]
        for job in [submit(name, 1, "tortuosity", options=[needs_pmi2]) for name in names]:
            self.assert_ends(job)
            self.assertRegex(job.log(), "PMI-2 ran (tortuosity|diffuse)")


class Scaling(Case):
    def test_measures_each_rank_count_and_draws_it(self):
        if subprocess.run(
            [os.environ.get("PYTHON", "python3"), "-c", "import matplotlib"]
        ).returncode:
            self.skipTest("needs Matplotlib")
        job = submit("scaling", 3, "40", "80")
        self.assert_ends(job)
        folder = Path(f"scaling-{job.id}")
        table = [line.split() for line in job.log().splitlines()]
        for kind, edges in {"strong": (80, 80, 80), "weak": (40, 50, 58)}.items():
            lines = [words for words in table if words[:1] == [kind]]
            self.assertEqual([words[1] for words in lines], ["1", "2", "3"])
            self.assertEqual(lines[0][-1], "100%")
            for ranks, edge in enumerate(edges, 1):
                run = json.loads((folder / f"{kind}-{ranks}.json").read_text())
                self.assertEqual((run["ranks"], run["shape"]), (ranks, [edge] * 3))
        self.assertTrue((folder / "scaling.png").read_bytes().startswith(b"\x89PNG"))


class PlainRuns(Case):
    def test_one_task_needs_no_pmi(self):
        self.assertIn("sparvox", slurm.call("srun", "-n1", SPARVOX, "--version"))

    def test_a_script_or_a_shell_in_an_allocation_of_several_tasks(self):
        self.assertIn("sparvox", slurm.call("salloc", "-n2", SPARVOX, "--version"))
        slurm.call("sbatch", "--wait", "-n2", "--wrap", f"'{SPARVOX}' --version")
        # The other tasks of a shell have no input, and end at once.
        shell = "srun -n2 --pty sh -c '! test -t 0 || $SPARVOX --version'"
        self.assertIn("sparvox 0", slurm.call("script", "-qec", shell, "/dev/null"))

    def test_a_farm(self):
        farm = ["env", "SPARVOX_ALONE=1", "srun", "-n2"]
        for pmi in ("none", "pmix", "pmi2"):
            said = slurm.call(*farm, f"--mpi={pmi}", SPARVOX, "--version")
            self.assertEqual(said.count("sparvox"), 2, pmi)


class ImageArray(Case):
    def setUp(self):
        self.images = [shutil.copy("a rock.tif", f"scan {i}.tif") for i in range(6)]

    def assert_solved_once(self, images, name):
        solved = [row["input"] for file in Path().glob(f"{name}-?.csv") for row in rows(file)]
        self.assertEqual(sorted(solved), images)

    def test_each_image_is_solved_once(self):
        self.assert_ends(submit("image-array", 1, *self.images, *ALONG_Z))
        self.assert_solved_once(self.images, "tortuosity")

    def test_options_stand_anywhere_and_each_task_has_its_own_files(self):
        first, second, *rest = self.images
        line = ["--phase", "0", "--json", first, "--ax", "z", "--profile", second]
        line += ["--report", "all.html", "--csv=all.csv", "--preview", "{}.png", "--", *rest]
        self.assert_ends(submit("image-array", 1, *line, options=["--array=1-2"]))
        self.assert_solved_once(self.images, "all")
        for turn, image in enumerate(self.images):
            self.assertIn(image, Path(f"all-{2 - turn % 2}.html").read_text())
            self.assertTrue(Path(image).with_suffix(".png").exists())

    def test_more_tasks_than_images(self):
        line = [*ALONG_Z, "--csv", "few.csv", self.images[0]]
        self.assert_ends(submit("image-array", 1, *line, options=["--array=0-1"]))
        self.assert_solved_once(self.images[:1], "few")

    def test_what_would_do_nothing_or_overwrite_is_refused(self):
        refusals = {
            "at least one image": [],
            "Put {} in the name": [*self.images[:2], "--output", "field.tif"],
            "images named scan 0": ["scan 0.tif", "b/scan 0.png", "--output", "{}.hdf"],
            "no option --phrase": ["--phrase", *self.images],
        }
        jobs = {
            message: submit("image-array", 1, *ALONG_Z, *line, options=["--array=0-1"])
            for message, line in refusals.items()
        }
        for message, job in jobs.items():
            self.assert_ends(job, "FAILED")
            self.assertIn(message, job.log())


class LongRun(Case):
    def interrupt(self, job, restarts, *command):
        """Lets the run get on, disturbs it, and waits until it has been requeued."""
        job.wait_for_steps("uptake.csv")
        slurm.call(*command)
        job.wait_until(lambda: job.show("JobState") == ["PENDING"])
        self.assertEqual(job.show("Restarts"), [str(restarts)])
        self.assertEqual(len(job.results()), restarts, job.log())
        job.restart()

    def test_outlasts_preemption_and_its_limit_but_not_scancel(self):
        line = [*DIFFUSE, "--csv", "uptake.csv", "--decay", "1e-3"]
        # As on a busy node, one rank ends well after the other.
        late = stand_in(
            "late",
            f'[[ $1 == diffuse && $SLURM_PROCID == 1 ]] || exec "{SPARVOX}" "$@"\n'
            f'trap : USR1 TERM; "{SPARVOX}" "$@"; status=$?; trap - TERM; sleep 1; exit $status',
        )
        job = submit("long-run", 2, *line, "--until", "1e9", options=[late])
        self.interrupt(job, 1, "sbatch", "-p", "urgent", "-n", "8", "--wrap", "true")
        self.interrupt(job, 2, "scancel", "--batch", "--signal", "USR1", job.id)
        job.wait_for_steps("uptake.csv")
        slurm.call("scancel", job.id)
        self.assertEqual((job.outcome(), job.show("Restarts")), ({"CANCELLED"}, ["2"]))
        legs = [(leg["resumed_at_step"], leg["steps"]) for leg in job.results()]
        self.assertEqual([begin for begin, _ in legs], [0, legs[0][1], legs[1][1]])

        end = legs[-1][1] + 2
        line += ["--until", str(end)]
        resumed = submit("long-run", 2, *line)
        line[line.index("uptake.csv")] = "straight.csv"
        straight = submit("long-run", 2, *line, options=["-Jnew"])
        self.assertEqual(resumed.outcome() | straight.outcome(), {"COMPLETED"})
        self.assertEqual(resumed.results()[0]["resumed_at_step"], end - 2)
        self.assertEqual(resumed.results()[0]["checksum"], straight.results()[0]["checksum"])
        self.assertEqual(rows("uptake.csv"), rows("straight.csv"))

    def test_fails_when_a_rank_dies_and_the_other_waits(self):
        dies = stand_in(
            "dies", "[[ $1 == diffuse ]] || exit 0; ((SLURM_PROCID)) || sleep 999; exit 1"
        )
        job = submit("long-run", 2, *DIFFUSE, options=[dies], edits=[("--wait=60", "--wait=1")])
        self.assert_ends(job, "FAILED")


def become_localhost():
    """Slurm listens on the address of the host's name, which has to be the loopback."""
    if "--own-host-name" in sys.argv:
        sys.argv.remove("--own-host-name")
        socket.sethostname("localhost")
    elif subprocess.run(["unshare", "--uts", "true"], check=False).returncode == 0:
        os.execvp("unshare", ["unshare", "--uts", sys.executable, *sys.argv, "--own-host-name"])
    elif not subprocess.getoutput('getent ahostsv4 "$(uname -n)"').startswith("127.0.0.1 "):
        skip("the host's name is not that of 127.0.0.1, and only root can change it")


if __name__ == "__main__":
    skip_unless_installed()
    become_localhost()
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
