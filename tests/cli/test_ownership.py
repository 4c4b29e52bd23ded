"""Two runs on the same files, and how a run is stopped. Takes the arguments of test_survival.py."""

import contextlib
import fcntl
import json
import os
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from test_command import Case
from test_diffuse import rows, write_rock
from test_survival import SPARVOX, Run, lines

FILES = "--checkpoint run.h5 --checkpoint-every 1 --csv up.csv --output c.tif --output-every 1"
ODD = f"LD_PRELOAD={os.environ['ODD_FILE_SYSTEM']}"
FIRST_START, SECOND_START = ["SLURM_JOB_ID=7"], ["SLURM_JOB_ID=7", "SLURM_RESTART_COUNT=1"]


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def is_frozen(run):
    return Path(f"/proc/{run.pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


class Runs(Case):
    def setUp(self):
        super().setUp()
        write_rock((9, 5, 6))

    def start(self, line=FILES, *settings, ranks=1):
        """A run that has made a few more steps, and would go on for ever."""
        goal = lines("up.csv") + 4
        run = Run(ranks, f"{line} --until 1e9", prefix=["env", *settings])
        self.addCleanup(run.end)
        self.addCleanup(run.kill if ranks == 1 else run.terminate)
        run.wait_until(lambda: lines("up.csv") > goal)
        return run

    def finish(self, line=FILES, *settings, ranks=1):
        until = 0.7 * (lines("up.csv") + 3)
        return Run(ranks, f"{line} --until {until}", prefix=["env", *settings]).end()

    def assert_whole(self, done):
        """The files are those of a run that was never disturbed."""
        self.assertEqual(done.returncode, 0, done.stderr)
        got, want = json.loads(done.stdout), "--csv straight.csv --overwrite"
        Run(1, f"{want} --until {got['time']}").end()
        for row, straight in zip(rows("up.csv"), rows("straight.csv"), strict=True):
            self.assertAlmostEqual(row["mean"], straight["mean"], delta=1e-7)
        os.remove("straight.csv")
        frames = json.loads(Path("c.tif.series").read_text())["files"]
        self.assertEqual([f["time"] for f in frames], [row["time"] for row in rows("up.csv")])
        names = {"layers.tif", "rock.tif", "run.h5", "up.csv", "c.tif.series"}
        self.assertEqual(set(folder()), names | {frame["name"] for frame in frames})


class SecondRuns(Runs):
    def test_are_refused_and_change_nothing(self):
        first = self.start(FILES, *SECOND_START)
        first.send_signal(signal.SIGSTOP)
        first.wait_until(lambda: is_frozen(first))
        before = folder()
        holder = f"process {first.pid} on {os.uname().nodename}, Slurm job 7"
        for line, name, settings, ranks in [
            (FILES, "run.h5", [], 3),
            (FILES, "run.h5", FIRST_START, 1),
            (FILES, "run.h5", SECOND_START, 1),
            (FILES, "run.h5", ["SLURM_JOB_ID=8", "SLURM_RESTART_COUNT=2"], 1),
            ("--checkpoint other.h5 --csv ./up.csv --overwrite", "up.csv", [], 1),
            ("--output c.tif --overwrite", "c.tif.series", [], 1),
        ]:
            done = self.finish(line, *settings, ranks=ranks)
            self.assert_fails(done, 2, f"{name} is in use by another run ({holder})")
        self.assertEqual(folder(), before)
        first.send_signal(signal.SIGCONT)
        first.terminate()
        self.assertEqual(first.end().returncode, 75)
        self.assert_whole(self.finish())

    def test_are_refused_without_working_locks_but_not_after_a_crash(self):
        line = "--checkpoint run.h5 --csv up.csv"
        first = self.start(line, ODD, "FLOCK=none")
        for locks in "none", "all":
            self.assert_fails(self.finish(line, ODD, f"FLOCK={locks}"), 2, "in use by another run")
        first.kill()
        first.end()
        for lock in Path().glob("*.lock"):
            os.utime(lock, (time.time() - 60,) * 2)  # which spares this test most of the wait
        done = Run(1, "--checkpoint run.h5 --until 1.4", prefix=["env", ODD, "FLOCK=none"]).end()
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("resuming", done.stderr)

    def test_a_killed_run_leaves_nothing_to_clean_up(self):
        Path("freeze").touch()
        first = Run(1, f"{FILES} --until 1e9", prefix=["env", ODD, "FREEZE_AT=c_0003.tif"])
        first.wait_until(lambda: is_frozen(first))
        first.kill()
        first.end()
        self.assertEqual(len([*Path().glob("*.lock"), *Path().glob("*.partial")]), 4)
        self.assert_whole(self.finish())

    def test_a_killed_run_that_is_slow_to_let_go_is_waited_for(self):
        first = self.start()
        first.kill()
        first.end()
        with contextlib.ExitStack() as stack:  # as while the kernel frees a large run's memory
            for lock in Path().glob("*.lock"):
                fcntl.flock(stack.enter_context(lock.open()), fcntl.LOCK_EX)
            second = Run(1, f"{FILES} --until {0.7 * (lines('up.csv') + 3)}")
            with self.assertRaises(subprocess.TimeoutExpired):
                second.wait(2)
        self.assert_whole(second.end())


class RequeuedJobs(Runs):
    def assert_gave_way(self, old):
        done = old.end()
        self.assertEqual((done.returncode, done.stdout), (1, ""), done.stderr)
        self.assertRegex(done.stderr, "has been taken over by another run.*writes nothing more")

    def test_take_over_from_a_copy_that_still_runs(self):
        old = self.start(FILES, *FIRST_START, ranks=2)
        new = Run(2, f"{FILES} --until 1e9 --max-steps 3", prefix=["env", *SECOND_START])
        self.assert_gave_way(old)
        self.assertEqual(new.end().returncode, 75)
        self.assert_whole(self.finish())

    def test_a_copy_that_has_nothing_to_write_for_long_ends_too(self):
        old = Run(1, "--checkpoint run.h5 --until 1e9", prefix=["env", *FIRST_START])
        old.wait_until(lambda: any(lock.stat().st_size for lock in Path().glob("*.lock")))
        new = Run(1, "--checkpoint run.h5 --until 0.7", prefix=["env", *SECOND_START])
        self.assertEqual(new.end().returncode, 0)
        self.assert_gave_way(old)

    def test_a_copy_that_wakes_in_the_middle_of_a_write_changes_nothing(self):
        for ending in "run.h5", "up.csv", ".series", ".tif":
            with self.subTest(ending):
                old = self.start(FILES, ODD, f"FREEZE_AT={ending}", *FIRST_START)
                Path("freeze").touch()
                old.wait_until(lambda old=old: is_frozen(old))
                self.assert_whole(self.finish(FILES, *SECOND_START))
                before = folder()
                old.send_signal(signal.SIGCONT)
                self.assert_gave_way(old)
                self.assertEqual(folder(), before)


class Batches(Runs):
    def batch(self, images, *settings, cwd=None):
        words = ["env", *settings, SPARVOX, "tortuosity", *images.split(), "--phase", "0..3"]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            [*words, "--backend", "cpu", "--csv", os.path.abspath("out.csv")], cwd=cwd, **options
        )

    def end(self, batch):
        output = batch.communicate(timeout=300)
        return subprocess.CompletedProcess(batch.args, batch.returncode, *output)

    def frozen_batch(self, *settings):
        """It has looked at the CSV, and has written a file but no row."""
        for name in "abc":
            os.link("rock.tif", f"{name}.tif")
        Path("freeze").touch()
        batch = self.batch("a.tif b.tif --preview {}.png", ODD, "FREEZE_AT=a.png", *settings)
        self.addCleanup(batch.kill)
        while not is_frozen(batch):
            self.assertIsNone(batch.poll())
            time.sleep(0.01)
        return batch

    def assert_one_row_each(self, names):
        found = [line.split(",")[:2] for line in Path("out.csv").read_text().splitlines()[1:]]
        self.assertCountEqual(found, [[f'"{n}.tif"', f'"{a}"'] for n in names for a in "zyx"])

    def test_a_second_copy_is_refused_and_an_overlapping_one_adds_no_row_twice(self):
        first = self.frozen_batch("NAMELESS=none")
        before = folder()
        second = self.batch("b.tif ./a.tif --preview {}.png", ODD, "NAMELESS=none")
        self.assert_fails(self.end(second), 2, "out.csv is in use", "same work")
        self.assertEqual(folder(), before)
        self.assertEqual(self.end(self.batch("b.tif c.tif")).returncode, 0)
        first.send_signal(signal.SIGCONT)
        self.assertEqual(self.end(first).returncode, 0)
        self.assert_one_row_each("abc")

    def test_other_images_under_the_same_names_are_other_work(self):
        first = self.frozen_batch()
        os.mkdir("other")
        os.remove("rock.tif")
        write_rock((5, 6, 7))
        for name in "ab":
            os.link("rock.tif", f"other/{name}.tif")
        done = self.end(self.batch("a.tif b.tif", cwd="other"))
        self.assertEqual(done.returncode, 0, done.stderr)
        first.send_signal(signal.SIGCONT)
        self.assertEqual(self.end(first).returncode, 0)
        self.assert_one_row_each("abab")

    def test_a_requeued_one_takes_over(self):
        old = self.frozen_batch(*FIRST_START)
        self.assertEqual(self.end(self.batch("a.tif b.tif", *SECOND_START)).returncode, 0)
        old.send_signal(signal.SIGCONT)
        done = self.end(old)
        self.assertEqual((done.returncode, done.stdout, lines("out.csv.files")), (1, "", 1))
        self.assertIn("out.csv has been taken over", done.stderr)
        self.assert_one_row_each("ab")


class Descriptors(Runs):
    def test_a_csv_named_by_its_descriptor_gets_its_rows(self):
        for line in "diffuse --face z-=1 --dt 1 --until 2", "tortuosity":
            command = f'"$0" {line} rock.tif --phase 0..3 --backend cpu --csv /dev/fd/9 9>out.csv'
            subprocess.run(["sh", "-c", command, SPARVOX], check=True, capture_output=True)
            self.assertEqual(lines("out.csv"), 4, line)


class Signals(Runs):
    LINE = "--checkpoint run.h5 --csv up.csv"

    def test_each_saves(self):
        steps = 0
        for number in signal.SIGINT, signal.SIGHUP, signal.SIGUSR2, signal.SIGXCPU:
            run = self.start(self.LINE, "--default-signal")
            run.send_signal(number)
            done = run.end()
            self.assertEqual(done.returncode, 75, number)
            self.assertEqual(json.loads(done.stdout)["resumed_at_step"], steps)
            steps = json.loads(done.stdout)["steps"]

    def test_nohup_still_outlives_its_terminal(self):
        run = self.start(self.LINE, "--ignore-signal=HUP")
        run.send_signal(signal.SIGHUP)
        goal = lines("up.csv") + 20
        run.wait_until(lambda: lines("up.csv") > goal)

    def test_a_second_ctrl_c_does_not_wait_for_the_save(self):
        run = self.start(self.LINE, "--default-signal", ODD, "FREEZE_AT=run.h5")
        Path("freeze").touch()
        run.send_signal(signal.SIGINT)
        run.wait_until(lambda: is_frozen(run))
        time.sleep(1.1)  # any sooner, and it might be the first one again
        run.send_signal(signal.SIGINT)
        run.send_signal(signal.SIGCONT)
        self.assertEqual(run.end().returncode, -signal.SIGINT)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
