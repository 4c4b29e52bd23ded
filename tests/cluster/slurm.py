"""A Slurm of a test's own, with one node or three, and the jobs that are submitted to it.

Both have KillOnBadExit=1 and no default PMI. Jobs run in the caller's folder.
"""

import contextlib
import csv
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

from hosts import skip

HERE = Path(__file__).resolve().parent
PATIENCE = 180  # seconds

# A node has room for any script's resources, whatever the machine really has. Its GPUs are
# placeholders, and its /dev/shm is its own. No timeout takes it for dead: a test says when it is.
THREE_NODES = """
ClusterName=three
SlurmctldHost=login
SlurmUser=root
AuthInfo=socket=/dev/shm/munge.sock,cred_expire=5
StateSaveLocation=/dev/shm/state
SlurmdSpoolDir=/dev/shm/spool
TmpFS=/dev/shm
SlurmctldPidFile=/dev/shm/slurmctld.pid
SlurmdPidFile=/dev/shm/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MailProg=/bin/true
MpiDefault=none
KillOnBadExit=1
KillWait=10
SlurmdTimeout=0
ReturnToService=2
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0,bf_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=host[1-3] CPUs=32 RealMemory=65536 Gres=gpu:4
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""


def skip_unless_installed():
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    if not all(map(shutil.which, ["slurmctld", "slurmd", "munged", "sbatch", "ss"])):
        skip("needs the packages slurmctld, slurmd, slurm-client, munge and iproute2")


def wait_until(condition, explain=lambda: ""):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, explain()
        time.sleep(0.1)


def rows(name):
    return list(csv.DictReader(Path(name).read_text().splitlines())) if Path(name).exists() else []


class Slurm:
    """Commands run where `login` takes them."""

    def __init__(self, login=()):
        self.login = login

    def run(self, *command):
        """Like a job, the command has no terminal."""
        return subprocess.run(
            [*self.login, *command],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            start_new_session=True,
        )

    def call(self, *command):
        done = self.run(*command)
        assert done.returncode == 0, (command, done.stderr)
        return done.stdout

    def submit(self, name, *arguments, options=(), edits=()):
        """A script from jobs/, on the CPU. Each edit is a pattern, and what replaces it."""
        script = (HERE.parents[1] / "jobs" / f"{name}.sbatch").read_text()
        for pattern, replacement in [("backend=cuda", "backend=cpu"), *edits]:
            script = re.sub(pattern, replacement, script)
        Path("job.sbatch").write_text(script)
        return Job(self, self.call("sbatch", "--parsable", *options, "job.sbatch", *arguments))


class Job:
    def __init__(self, slurm, number):
        self.slurm, self.id = slurm, number.strip()

    def show(self, key):
        """A value for each task of an array."""
        return re.findall(
            rf"(?<!\S){key}=(\S+)", self.slurm.call("scontrol", "show", "job", self.id)
        )

    def log(self):
        return "".join(file.read_text() for file in Path().glob(f"slurm-{self.id}[._]*"))

    def results(self):
        """What --json has printed."""
        texts = re.findall(r"^\{.*?^\}", self.log(), re.DOTALL | re.MULTILINE)
        return [json.loads(text) for text in texts]

    def wait_until(self, condition):
        wait_until(condition, lambda: self.slurm.call("scontrol", "show", "job") + self.log())

    def wait_for_steps(self, record):
        """Until its run has added a few rows to a CSV file."""
        count = len(rows(record))
        self.wait_until(lambda: len(rows(record)) > count + 3)

    def outcome(self):
        self.wait_until(lambda: not self.slurm.call("squeue", "-h", "-j", self.id))
        return set(self.show("JobState"))

    def restart(self):
        """Waits until it has been requeued, and spares it the usual delay."""
        self.wait_until(lambda: self.show("JobState") == ["PENDING"])
        time.sleep(1.1)  # Slurm kills a job that restarts in the second in which it was requeued
        self.slurm.run("scontrol", "update", f"job={self.id}", "starttime=now")


def forget_other_clusters():
    for name in [name for name in os.environ if name.startswith(("SLURM_", "SBATCH_"))]:
        del os.environ[name]


@contextlib.contextmanager
def one_node():
    """See local-slurm. The caller's folder must have a short path, for the sake of sockets."""
    forget_other_clusters()
    slurm, folder = Slurm(), os.path.abspath("slurm")
    slurm.call(HERE / "local-slurm", "start", folder)
    try:
        os.environ["SLURM_CONF"] = (
            slurm.call(HERE / "local-slurm", "env", folder).split("=")[1].strip()
        )
        yield slurm
    finally:
        slurm.call(HERE / "local-slurm", "stop", folder)


def three_nodes(hosts):
    """It ends with the hosts."""
    forget_other_clusters()
    folder = Path("slurm").resolve()
    folder.mkdir(mode=0o700)
    (folder / "slurm.conf").write_text(THREE_NODES)
    (folder / "gres.conf").write_text("Name=gpu File=/dev/tty[1-4]\n")
    (folder / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    (folder / "munge.key").write_bytes(os.urandom(128))
    (folder / "munge.key").chmod(0o600)
    os.environ.update(
        SLURM_CONF=str(folder / "slurm.conf"), TMPDIR="/dev/shm", OMPI_MCA_btl="self,vader,tcp"
    )
    boot = """
        cd /dev/shm && mkdir state spool &&
        munged --force --key-file="$1/munge.key" --socket=$PWD/munge.sock \
            --pid-file=$PWD/munged.pid --seed-file=$PWD/munge.seed --log-file=$PWD/munged.log &&
        "$2" -L "$1/$(hostname).log"
    """
    for host in ["login", *hosts.names]:
        daemon = "slurmctld" if host == "login" else "slurmd"
        Slurm(hosts.on(host)).call("sh", "-c", boot, "sh", folder, daemon)
    slurm = Slurm(hosts.on("login"))
    wait_until(
        lambda: slurm.run("sinfo", "-h", "-o", "%D %T").stdout == "3 idle\n",
        lambda: "".join(log.read_text() for log in folder.glob("*.log")),
    )
    return slurm
