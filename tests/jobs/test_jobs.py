"""Submits the scripts in jobs/ to a one-node Slurm of its own. Usage: test_jobs.py SPARVOX"""

import csv
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
SPARVOX = os.environ["SPARVOX"] = os.path.abspath(sys.argv[1])
RESOURCES = r"#SBATCH --(account|nodes|ntasks|cpus-per-task|gpus|hint).*\n"
DIFFUSE = ["--phase", "0", "--face", "z-=1", "--dt", "1", "--json"]


def call(*command):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, (command, done.stderr)
    return done.stdout


def setUpModule():
    folder = tempfile.TemporaryDirectory(dir="/tmp")  # its sockets need a short path
    unittest.addModuleCleanup(folder.cleanup)
    os.chdir(folder.name)
    for name in [name for name in os.environ if name.startswith(("SLURM_", "SBATCH_"))]:
        del os.environ[name]
    call(HERE / "local-slurm", "start", "slurm")
    unittest.addModuleCleanup(call, HERE / "local-slurm", "stop", f"{folder.name}/slurm")
    os.environ["SLURM_CONF"] = call(HERE / "local-slurm", "env", "slurm").strip().split("=")[1]
    call(SPARVOX, "generate", "spheres", "a rock.tif", "--shape", "20,20,20", "--porosity", "0.6")


def submit(name, ranks, *arguments, options=()):
    """Only the resources change: this Slurm has no accounts, one node and no GPU."""
    script = re.sub(RESOURCES, "", (HERE.parents[1] / "jobs" / name).read_text())
    Path(name).write_text(script.replace("backend=cuda", "backend=cpu"))
    return call("sbatch", "--parsable", f"-n{ranks}", "-c2", *options, name, *arguments).strip()


def show(job, key):
    return re.findall(rf"\b{key}=(\S+)", call("scontrol", "show", "job", job))


def wait_until(condition, job):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, (call("scontrol", "show", "job", job), log(job))
        time.sleep(0.05)


def outcome(job):
    wait_until(lambda: not call("squeue", "-h", "-j", job), job)
    return set(show(job, "JobState"))


def log(job):
    return "".join(file.read_text() for file in Path().glob(f"slurm-{job}[._]*"))


def rows(name):
    return list(csv.DictReader(Path(name).read_text().splitlines())) if Path(name).exists() else []


def results(job):
    return [
        json.loads(text) for text in re.findall(r"^\{.*?^\}", log(job), re.DOTALL | re.MULTILINE)
    ]


class ShortJobs(unittest.TestCase):
    def test_each_runs_its_sample(self):
        ranks = {"one-gpu": 1, "many-gpus": 3, "cpu": 2, "long-run": 2}
        for name, job in {n: submit(f"{n}.sbatch", r) for n, r in ranks.items()}.items():
            self.assertEqual(outcome(job), {"COMPLETED"}, log(job))
            self.assertIn("after 10 steps" if name == "long-run" else "D_eff", log(job))

    def test_ranks_and_threads_are_those_asked_for(self):
        line = ["tortuosity", "a rock.tif", "--phase", "0", "--axis", "z", "--json"]
        want = json.loads(call(SPARVOX, *line))["results"][0]["d_eff"]
        job = submit("cpu.sbatch", 2, *line)
        self.assertEqual(outcome(job), {"COMPLETED"}, log(job))
        (got,) = results(job)
        self.assertEqual((got["ranks"], got["device"]), (2, "2 threads"))
        self.assertAlmostEqual(got["results"][0]["d_eff"], want, delta=1e-5 * want)

    def test_an_array_solves_each_image_once(self):
        images = [shutil.copy("a rock.tif", f"scan {i}.tif") for i in range(6)]
        job = submit("image-array.sbatch", 1, *images, "--phase", "0", "--axis", "z")
        self.assertEqual(outcome(job), {"COMPLETED"}, log(job))
        solved = [row["input"] for task in range(4) for row in rows(f"tortuosity-{task}.csv")]
        self.assertEqual(sorted(solved), images)


class LongRun(unittest.TestCase):
    def interrupt(self, job, restarts, *command):
        """Lets the run get on, disturbs it, and waits until it has been requeued."""
        steps = len(rows("uptake.csv"))
        wait_until(lambda: len(rows("uptake.csv")) > steps + 3, job)
        call(*command)
        wait_until(lambda: show(job, "JobState") == ["PENDING"], job)
        self.assertEqual(show(job, "Restarts"), [str(restarts)])
        self.assertEqual(len(results(job)), restarts, log(job))
        time.sleep(1.1)  # Slurm kills a job that restarts in the second in which it was requeued
        call("scontrol", "update", f"job={job}", "starttime=now")

    def test_outlasts_preemption_and_its_limit_but_not_scancel(self):
        line = ["a rock.tif", *DIFFUSE, "--csv", "uptake.csv", "--decay", "1e-3"]
        job = submit("long-run.sbatch", 2, *line, "--until", "1e9")
        self.interrupt(job, 1, "sbatch", "-p", "urgent", "-n", "8", "--wrap", "true")
        self.interrupt(job, 2, "scancel", "--batch", "--signal", "USR1", job)
        steps = len(rows("uptake.csv"))
        wait_until(lambda: len(rows("uptake.csv")) > steps + 3, job)
        call("scancel", job)
        self.assertEqual((outcome(job), show(job, "Restarts")), ({"CANCELLED"}, ["2"]))
        legs = [(leg["resumed_at_step"], leg["steps"]) for leg in results(job)]
        self.assertEqual([begin for begin, _ in legs], [0, legs[0][1], legs[1][1]])

        end = legs[-1][1] + 2
        line += ["--until", str(end)]
        resumed = submit("long-run.sbatch", 2, *line)
        line[line.index("uptake.csv")] = "straight.csv"
        straight = submit("long-run.sbatch", 2, *line, options=["-Jnew"])
        self.assertEqual(outcome(resumed) | outcome(straight), {"COMPLETED"})
        self.assertEqual(results(resumed)[0]["resumed_at_step"], end - 2)
        self.assertEqual(results(resumed)[0]["checksum"], results(straight)[0]["checksum"])
        self.assertEqual(rows("uptake.csv"), rows("straight.csv"))


def skip(reason):
    print(f"skipped: {reason}")
    sys.exit(77)


def become_localhost():
    """Slurm listens on the address of the host's name, which has to be the loopback."""
    if "--own-host-name" in sys.argv:
        socket.sethostname("localhost")
    elif subprocess.run(["unshare", "--uts", "true"], check=False).returncode == 0:
        os.execvp("unshare", ["unshare", "--uts", sys.executable, *sys.argv, "--own-host-name"])
    elif not subprocess.getoutput('getent ahostsv4 "$(uname -n)"').startswith("127.0.0.1 "):
        skip("the host's name is not that of 127.0.0.1, and only root can change it")


if __name__ == "__main__":
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    if not all(map(shutil.which, ["slurmctld", "slurmd", "munged", "sbatch", "ss"])):
        skip("needs the packages slurmctld, slurmd, slurm-client, munge and iproute2")
    become_localhost()
    unittest.main(argv=sys.argv[:1])
