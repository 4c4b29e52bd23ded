"""What a cluster does to sparvox diffuse. Takes the arguments of test_command.py, with a launcher.

SPARVOX_KILLS sets the number of SIGKILLs.
"""

import contextlib
import json
import os
import random
import re
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from test_command import BACKEND, COMMAND, Case, has_backend
from test_diffuse import ROCK, rows, write_rock

KILLS = int(os.environ.get("SPARVOX_KILLS", "6"))
LAUNCHER, SPARVOX = COMMAND[:-2], os.path.abspath(COMMAND[-1])
MAY_MOUNT = "SPARVOX_OWN_MOUNTS" in os.environ


class Run(subprocess.Popen):
    def __init__(self, ranks, line, backend=BACKEND, prefix=()):
        self.ranks = ranks
        launcher = [*LAUNCHER, str(ranks)] if ranks > 1 else []
        words = [SPARVOX, "diffuse", *f"{ROCK} {line}".split(), "--backend", backend, "--json"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        super().__init__([*launcher, *prefix, *words], text=True, **pipes)

    def end(self):
        try:
            output = self.communicate(timeout=300)
        finally:
            self.terminate()
        return subprocess.CompletedProcess(self.args, self.returncode, *output)

    def rank_processes(self):
        if self.ranks == 1:
            return [self.pid]
        children = []
        for status in Path("/proc").glob("[0-9]*/status"):
            with contextlib.suppress(OSError):  # processes come and go
                if f"\nPPid:\t{self.pid}\n".encode() in status.read_bytes():
                    children.append(int(status.parent.name))
        return children

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            if self.poll() is not None or time.monotonic() > deadline:
                self.terminate()
                raise AssertionError(self.end())
            time.sleep(0.001)


def lines(name):
    return Path(name).read_text().count("\n") if Path(name).exists() else 0


def drafts(folder="."):
    return set(Path(folder).glob("*.partial"))


class Survival(Case):
    def setUp(self):
        super().setUp()
        write_rock()

    def result(self, run, status=0):
        done = run.end()
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout)

    def test_other_ranks_and_back_ends_end_within_the_tolerance(self):
        want = self.result(Run(3, "--until 7"))
        line = "--until 7 --checkpoint run.h5"
        self.result(Run(3, f"{line} --max-steps 4"), 75)
        saved = Path("run.h5").read_bytes()
        for ranks in 1, 2, 7:
            Path("run.h5").write_bytes(saved)
            self.result(Run(ranks, f"{line} --max-steps 3", backend="cpu"), 75)
            got = self.result(Run(1, line))
            self.assertEqual(got["resumed_at_step"], 7)
            for key in "mean", "reacted":
                self.assertAlmostEqual(got[key], want[key], delta=1e-7 * want[key])

    def test_a_signal_to_one_rank_stops_all(self):
        steps = 0
        for ranks, number in (1, signal.SIGTERM), (3, signal.SIGUSR1):
            run = Run(ranks, "--until 1e9 --checkpoint run.h5 --csv up.csv")
            run.wait_until(lambda goal=steps + 4: lines("up.csv") > goal)
            os.kill(run.rank_processes()[-1], number)
            got = self.result(run, 75)
            self.assertEqual(got["resumed_at_step"], steps)
            steps = got["steps"]
            self.assertEqual([row["step"] for row in rows("up.csv")], list(range(steps + 1)))

    def kill_once(self, ranks, line, aim_at_a_write, chance):
        """Returns the step that the run resumed at, and the rows that it left."""
        stale, before = drafts(), lines("up.csv")
        run = Run(ranks, f"{line} --until 1e9")
        run.wait_until(lambda: lines("up.csv") > max(before, 2))
        processes = run.rank_processes()
        if aim_at_a_write:
            run.wait_until(lambda: drafts() - stale)
        time.sleep(chance.uniform(0, 0.004 if aim_at_a_write else 0.1))
        for process in processes:
            with contextlib.suppress(ProcessLookupError):  # the launcher may be quicker
                os.kill(process, signal.SIGKILL)
        resumed = re.search(r"resuming from run.h5 at step (\d+)", run.end().stderr)
        return int(resumed[1]) if resumed else 0, lines("up.csv") - 1

    def test_sigkill_loses_only_the_steps_since_the_checkpoint(self):
        chance, during_writes = random.Random(5), 0
        for ranks in 1, 2:
            line, last_step = "--checkpoint run.h5 --checkpoint-every 1 --csv up.csv", 0
            for kill in range(KILLS // 2):
                resumed_at, written = self.kill_once(ranks, line, kill % 2 == 0, chance)
                self.assertIn(resumed_at, (last_step - 1, last_step))
                self.assertLessEqual(len(drafts()), 1)
                last_step, during_writes = written - 1, during_writes + len(drafts())
            until = f"--until {0.7 * (last_step + 2)}"
            got = self.result(Run(ranks, f"{line} {until}"))
            want = self.result(Run(ranks, f"--csv straight.csv {until}"))
            self.assertGreaterEqual(got["resumed_at_step"], last_step - 1)
            self.assertEqual(got["checksum"], want["checksum"])
            self.assertEqual(rows("up.csv"), rows("straight.csv"))
            self.assertEqual(list(Path().glob("*.partial*")), [])
            for name in "run.h5", "up.csv", "straight.csv":
                os.remove(name)
        print(f"{KILLS} kills, {during_writes} of them during a write", file=sys.stderr)

    def test_an_unwritable_folder(self):
        os.mkdir("closed")
        line = "--until 7 --checkpoint closed/run.h5 --max-steps 1"
        self.result(Run(1, line), 75)
        saved = Path("closed/run.h5").read_bytes()
        os.chmod("closed", 0o555)
        self.addCleanup(os.chmod, os.path.abspath("closed"), 0o755)
        like_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        self.assert_fails(Run(4, line, prefix=like_a_user).end(), 1, "run.h5: Permission denied")
        self.assertEqual(Path("closed/run.h5").read_bytes(), saved)

    @unittest.skipUnless(MAY_MOUNT, "mounting a small file system is not permitted here")
    def test_a_full_disk(self):
        """It has room for one checkpoint and a half."""
        write_rock((40, 40, 40))
        os.mkdir("disk")
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=750k", "none", "disk"], check=True)
        # An aborted rank may hold its file for as long as its GPU takes to shut down.
        self.addCleanup(subprocess.run, ["umount", "--lazy", os.path.abspath("disk")], check=True)
        line = "--until 7 --checkpoint disk/run.h5 --max-steps 1"
        self.result(Run(4, line), 75)
        saved = Path("disk/run.h5").read_bytes()
        unreserved = ["env", f"LD_PRELOAD={os.environ['CANNOT_RESERVE']}"]
        for ranks, prefix in (4, []), (1, []), (1, unreserved), (4, unreserved):
            done = Run(ranks, line, prefix=prefix).end()
            self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
            self.assertIn("cannot write disk/run.h5: No space left on device", done.stderr)
            self.assertEqual("older file" in done.stderr, ranks > 1 and bool(prefix))
            self.assertEqual((Path("disk/run.h5").read_bytes(), drafts("disk")), (saved, set()))


if __name__ == "__main__":
    if not has_backend():
        sys.exit(77)
    own_mounts = ["unshare", "--mount", "env", "SPARVOX_OWN_MOUNTS=1"]
    trial = [*own_mounts, "mount", "-t", "tmpfs", "none", "/tmp"]
    if not MAY_MOUNT and subprocess.run(trial, capture_output=True, check=False).returncode == 0:
        os.execvp("unshare", [*own_mounts, sys.executable, "-B", *sys.argv])
    unittest.main(argv=sys.argv[:1])
