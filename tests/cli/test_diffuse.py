"""sparvox diffuse, and info on its checkpoints. Takes the same arguments as test_command.py."""

import csv
import json
import math
import os
import sys
import unittest
from pathlib import Path

from test_command import BACKEND, Case, alone, has_backend, run, write_stack

RELEASE_0_1 = Path(__file__).resolve().with_name("release_0_1")
ROCK = "rock.tif --phase 0 --phase 2=0.1 --surface 1=0.02 --face z-=1 --decay 0.01 --dt 0.7"


def write_rock(shape=(19, 10, 17)):
    write_stack("rock.tif", shape, lambda z, y, x: (z * z + 3 * y * x + x // 3) % 7 % 4)


def diffuse(line):
    return run("diffuse", *line.split(), "--backend", BACKEND, "--json")


def rows(name):
    with open(name, newline="") as file:
        return [{key: float(cell) for key, cell in row.items()} for row in csv.DictReader(file)]


class Diffuse(Case):
    def setUp(self):
        super().setUp()
        write_rock()

    def result(self, line, status=0):
        done = diffuse(line)
        self.assertEqual(done.returncode, status, done.stderr)
        return json.loads(done.stdout)


class Answers(Diffuse):
    def test_a_slab_fills_rightly_whatever_the_step(self):
        """The modes of the finite volumes themselves, so that only the time step is in error."""
        n = 12
        write_stack("slab.tif", (2, 3, n), lambda *voxel: 0)
        sines = [math.sin((k + 0.5) * math.pi / (2 * n)) for k in range(n)]
        for options in "", "--dt 2", "--dt 150", "--dt 1000", "--dt 40 --tol 0.1":
            self.result(
                f"slab.tif --phase 0 --initial 500 --face x+=501 --until 450 {options} "
                "--csv up.csv --overwrite"
            )
            for row in rows("up.csv"):
                left = sum(math.exp(-4 * s**2 * row["time"]) / (n * s) ** 2 / 2 for s in sines)
                self.assertAlmostEqual(row["mean"], 501 - left, delta=1e-3, msg=options)

    def test_without_dt_the_steps_grow(self):
        self.result("layers.tif --phase=-3=10 --face z-=1 --until 1.7 --csv up.csv")
        want = [k / 10 for k in (*range(13), 14, 16, 17)]
        self.assertEqual([row["time"] for row in rows("up.csv")], want)

    def test_a_reacting_wall_in_metres_and_seconds(self):
        h, d, k = 2e-6, 1e-9, 5e-5
        got = self.result(
            f"layers.tif --phase=-3={d} --surface 20..26={k} --voxel 2um --face z-=4 "
            "--until 20 --dt 0.5 --csv up.csv"
        )
        flux = 4 / (9 * h / d + 1 / k)
        self.assert_close(got["mean"], 4 - flux * 4.5 * h / d)
        self.assert_close(got["uptake"], got["mean"] * 9 * 35 * h**3)
        *_, before, last = rows("up.csv")
        self.assert_close(last["reacted"] - before["reacted"], flux * 35 * h**2 * 0.5)
        self.assert_close(last["inflow"], last["uptake"] + last["reacted"])

    def test_a_poor_mass_balance_is_pointed_out(self):
        line = "rock.tif --voxel 2um --face z-=1 --face x-=1 --until 20 --dt 10 --phase"
        self.assertIn("mass balance", diffuse(f"{line} 0..3=1").stderr)
        self.assertNotIn("balance", diffuse(f"{line} 0=1e-9").stderr)

    def test_the_last_step_is_short_if_need_be(self):
        line = "layers.tif --phase=-3 --initial 2 --decay 0.01 --dt 0.1 --csv up.csv"
        line += " --overwrite --until"
        for until, times in {0.3: [0.1, 0.2], 0.25: [0.1, 0.2], 0.04: []}.items():
            self.assert_close(self.result(f"{line} {until}")["mean"], 2 * math.exp(-0.01 * until))
            self.assertEqual([row["time"] for row in rows("up.csv")], [0, *times, until])


class Resuming(Diffuse):
    def test_gives_the_bits_and_files_of_a_run_that_never_stopped(self):
        def line(name, until):
            os.makedirs(name, exist_ok=True)
            files = f"--csv {name}/up.csv --output {name}/c.tif --output-every 2"
            return f"{ROCK} {files} --until {until} --checkpoint {name}/run.h5"

        want = self.result(line("straight", 6))
        first = self.result(f"{line('legs', 6)} --max-steps 3", 75)
        self.assertEqual((first["steps"], first["finished"]), (3, False))
        older = Path("legs/run.h5").read_bytes()
        self.assertEqual(self.result(f"{line('legs', 6)} --max-time 0.001s", 75)["steps"], 4)
        self.assertEqual(self.result(line("legs", 4.5))["resumed_at_step"], 4)
        Path("legs/run.h5").write_bytes(older)  # as if killed well after a checkpoint
        self.assertEqual(self.result(line("legs", 3))["resumed_at_step"], 3)
        for resumed_at_step in 4, 8:
            got = self.result(line("legs", 6))
            self.assertEqual((got["resumed_at_step"], got["steps"]), (resumed_at_step, 9))
            for key in "checksum", "mean", "reacted", "iterations", "finished":
                self.assertEqual(got[key], want[key])
            self.assertEqual(sorted(os.listdir("legs")), sorted(os.listdir("straight")))
            for file in Path("straight").glob("[cu]*"):
                self.assertEqual(Path("legs", file.name).read_bytes(), file.read_bytes(), file)
        self.assertEqual([row["step"] for row in rows("legs/up.csv")], list(range(10)))

    def test_without_dt_a_later_end_gives_the_same_bits(self):
        line = f"{ROCK.removesuffix(' --dt 0.7')} --until"
        want = self.result(f"{line} 33 --csv straight.csv")
        legs = "--csv legs.csv --checkpoint run.h5"
        self.assertEqual(self.result(f"{line} 13 {legs}")["steps"], 13)
        self.assertEqual(self.result(f"{line} 33 {legs} --max-steps 2", 75)["time"], 16)
        self.assertEqual(self.result(f"{line} 33 {legs}")["checksum"], want["checksum"])
        self.assertEqual(rows("legs.csv"), rows("straight.csv"))
        self.assert_fails(diffuse(f"{line} 29 {legs}"), 2, "at time 30 already")
        self.assert_fails(diffuse(f"{line} 40 {legs} --dt 1"), 2, "--dt")

    def test_a_phase_needs_its_d_in_metres_unless_the_run_began_with_1(self):
        line = "rock.tif --phase 2=0.1 --face z-=1 --until 2 --dt 1 --checkpoint run.h5 --voxel"
        self.assert_fails(diffuse(f"{line} 1m --phase 0"), 2, "m^2/s", "--phase 0=2e-9")
        self.assertFalse(Path("run.h5").exists())
        self.result(f"{line} 1m --phase 0=1 --max-steps 1", 75)
        self.assertEqual(self.result(f"{line} 1m --phase 0")["resumed_at_step"], 1)
        os.remove("run.h5")
        self.result(f"{line} 2,1,1 --phase 0")

    def test_a_run_that_is_taken_further_keeps_no_frame_of_its_old_end(self):
        line = f"{ROCK} --output c.tif --output-every 3 --checkpoint run.h5 --until"
        for end in 1, 2.8:  # after a short step, and after a whole one
            self.result(f"{line} {end}")
            self.result(f"{line} 4.2 --max-steps 1", 75)
        self.result(f"{line} 4.2")
        frames = json.loads(Path("c.tif.series").read_text())["files"]
        self.assertEqual([frame["time"] for frame in frames], [0, 2.1, 4.2])
        self.assertEqual(len(list(Path().glob("c_*"))), 3)

    def assert_refused(self, line, *words):
        before = {file: file.read_bytes() for file in Path().iterdir()}
        self.assert_fails(diffuse(line), 2, *words)
        self.assertEqual({file: file.read_bytes() for file in Path().iterdir()}, before)

    def test_a_mistyped_or_forgotten_checkpoint_replaces_nothing(self):
        line = f"{ROCK} --until 1.4"
        self.result(f"{line} --checkpoint run.h5 --csv up.csv --output c.tif")
        for option, name in ("--csv up.csv", "up.csv"), ("--output c.tif", "c_0001.tif"):
            self.assert_refused(
                f"{line} --checkpoint rum.h5 {option}", name, "no checkpoint rum.h5"
            )
            self.assert_refused(f"{line} {option}", name, "no --checkpoint", "--overwrite")
        line = f"{ROCK} --until 0.7 --csv up.csv --output c.tif --overwrite"
        self.assert_refused(line, "c.tif.series belongs to the run whose checkpoint is", "run.h5")
        os.remove("run.h5")
        self.result(line)
        self.assertEqual((len(rows("up.csv")), len(list(Path().glob("c_*")))), (2, 2))

    def test_a_run_without_a_checkpoint_may_be_repeated(self):
        try:
            os.setxattr(".", "user.trial", b"")
        except OSError:
            self.skipTest("this file system has no extended attributes")
        files = "--csv up.csv --output c.tif"
        for until, count in (1.4, 3), (1.4, 3), (2.1, 4):
            self.result(f"{ROCK} --until {until} {files}")
            self.assertEqual((len(rows("up.csv")), len(list(Path().glob("c_*")))), (count, count))
        for change in "--until 1.4", "--until 2.1 --initial 0.123":
            self.assert_refused(f"{ROCK} {change} --csv up.csv", "up.csv", "--overwrite")
            self.assert_refused(f"{ROCK} {change} --output c.tif", "c_0001.tif", "--overwrite")
        self.assert_refused(f"{ROCK} --until 2.1 {files} --only flux", "c_0001.tif")
        self.result(f"{ROCK} --until 2.1 {files} --checkpoint run.h5")
        self.assert_refused(f"{ROCK} --until 2.1 --csv up.csv", "no --checkpoint")

    def test_a_checkpoint_behind_a_link_keeps_its_csv(self):
        os.mkdir("scratch")
        os.symlink("scratch/run.h5", "run.h5")
        line = f"{ROCK} --checkpoint run.h5 --csv up.csv --until 2.8"
        self.result(f"{line} --max-steps 1", 75)
        early = Path("run.h5").read_bytes()
        self.result(line)
        Path("run.h5").write_bytes(early)  # as if it had been killed before it saved again
        self.assertEqual(self.result(line)["resumed_at_step"], 1)

    def test_a_run_that_ended_in_a_short_step_goes_on_under_other_names(self):
        self.result(f"{ROCK} --checkpoint a.h5 --csv a.csv --until 1.6")
        os.rename("a.h5", "b.h5")
        os.rename("a.csv", "b.csv")
        self.result(f"{ROCK} --until 2.1 --csv whole.csv")
        line = f"{ROCK} --checkpoint b.h5 --until 2.8"
        self.assert_refused(f"{line} --csv whole.csv", "has rows after step 2")
        self.result(f"{line} --csv b.csv")
        self.assertEqual([row["step"] for row in rows("b.csv")], list(range(5)))

    def test_the_files_of_another_run_are_left_alone(self):
        ours = f"{ROCK} --until 3.5 --checkpoint a.h5"
        self.result(f"{ours} --csv a.csv --output a.tif --max-steps 2", 75)
        nearly = ROCK.replace("z-=1", "z-=1.001")
        self.result(f"{nearly} --until 1.4 --csv b.csv --output b.tif --checkpoint b.h5")
        self.result(f"{ROCK} --until 2.8 --csv twin.csv --output twin.tif --checkpoint twin.h5")
        self.result(f"{ROCK} --until 2.8 --output plain.tif")
        os.remove("b.h5")
        for files, words in {
            "--csv b.csv --output a.tif": "do not lead up",
            "--csv twin.csv": "is not the file that the run of a.h5 was writing",
            "--csv new.csv --output b.tif": "other settings",
            "--output twin.tif": "twin.h5",
            "--output plain.tif": "no checkpoint",
        }.items():
            self.assert_refused(f"{ours} {files}", words)

    def test_a_run_whose_files_moved_goes_on_even_if_it_is_then_killed(self):
        line = f"{ROCK} --until 3.5 --output-every 1"
        self.result(f"{line} --checkpoint a.h5 --csv a.csv --output c.tif --max-steps 1", 75)
        os.rename("a.h5", "b.h5")
        os.rename("a.csv", "b.csv")
        line += " --checkpoint b.h5 --csv b.csv --output c.tif"
        os.mkdir("c_0003.tif")
        self.assertIn("cannot write c_0003.tif", diffuse(line).stderr)
        os.rmdir("c_0003.tif")
        self.assertEqual(self.result(line)["resumed_at_step"], 1)
        self.assertEqual([row["step"] for row in rows("b.csv")], list(range(6)))

    @alone
    def test_a_csv_that_a_spreadsheet_rounded_goes_on_in_its_dialect(self):
        line = f"{ROCK} --checkpoint run.h5 --csv up.csv --until"
        self.result(f"{line} 1.4")
        old = rows("up.csv")
        saved = [";".join(old[0]), *(";".join(f"{x:.3G}" for x in row.values()) for row in old)]
        Path("up.csv").write_text("\n".join(saved).replace(".", ","))
        mean = self.result(f"{line} 2.1")["mean"]
        *before, last = Path("up.csv").read_text().splitlines()
        self.assertEqual((len(before), last.split(";")[:2]), (4, ["3", "2,1"]))
        self.assertEqual(float(last.split(";")[2].replace(",", ".")), mean)

    def test_a_series_spares_files_that_are_not_its_frames(self):
        Path("scan_0007.tif").write_text("a slice")
        line = f"{ROCK} --until 1.4 --csv up.csv --output scan.tif --overwrite"
        self.assert_refused(line, "would overwrite scan_0007.tif")

    def test_a_series_of_release_0_1_goes_on_only_with_a_run_from_then(self):
        for name in "scan.npy", "diffuse.h5":
            Path(name).write_bytes((RELEASE_0_1 / name).read_bytes())
        frames = [{"name": f"c_000{k}.tif", "time": k} for k in range(3)]
        Path("c.tif.series").write_text(json.dumps({"file-series-version": "1.0", "files": frames}))
        for k in range(4):  # it was killed before it could list the last
            Path(f"c_000{k}.tif").write_text("old")
        self.result(f"{ROCK} --until 0.7 --checkpoint new.h5")
        self.assert_refused(f"{ROCK} --until 1.4 --checkpoint new.h5 --output c.tif", "release 0.1")
        line = "scan.npy --phase 0 --face z-=1 --surface 255=0.05 --dt 0.1 --checkpoint diffuse.h5"
        for until in 2, 3:
            self.result(f"{line} --output c.tif --output-every 10 --until {until}")
        frames = json.loads(Path("c.tif.series").read_text())["files"]
        self.assertEqual([frame["time"] for frame in frames], [0, 1, 2, 3])
        is_old = [Path(frame["name"]).read_bytes() == b"old" for frame in frames]
        self.assertEqual(is_old, [True, True, False, False])

    def test_a_run_that_fails_before_its_first_checkpoint_is_due_can_go_on(self):
        line = f"{ROCK} --until 2.1 --checkpoint run.h5 --csv up.csv --output c.tif"
        os.mkdir("c_0002.tif")
        self.assert_fails(diffuse(line), 1, "c_0002.tif")
        os.rmdir("c_0002.tif")
        self.assertEqual(self.result(line)["resumed_at_step"], 1)
        self.assertEqual([row["step"] for row in rows("up.csv")], [0, 1, 2, 3])

    def test_names_what_differs_from_the_checkpoint(self):
        line = f"{ROCK} --until 1.4 --checkpoint run.h5"
        self.result(line)
        saved = Path("run.h5").read_bytes()
        others = (
            "--dt 0.35 --face x+=0.5 --initial 1 --decay 0 --surface 3=1 --crop 1:,:,: --voxel 1m"
        )
        self.assert_fails(
            diffuse(f"{line} {others}"),
            2,
            "--dt is 0.7, not 0.35",
            "--face is z-=1, not z-=1 x+=0.5",
            "--surface is 1=0.02, not 1=0.02 3=1",
            *others.split()[::2],
        )
        self.assert_fails(diffuse(f"{line} --until 1"), 2, "at time 1.4 already")
        os.rename("rock.tif", "moved.tif")
        self.result(line.replace("rock.tif --phase 0", "moved.tif") + " --phase 0=1.0")
        Path("rock.tif").write_bytes(Path("moved.tif").read_bytes()[:-1] + b"\x03")
        self.assert_fails(diffuse(line), 2, "another run: its image is 19 x 10 x 17 with checksum")
        self.assertEqual(Path("run.h5").read_bytes(), saved)

    def test_a_link_to_a_missing_disk_is_not_a_fresh_start(self):
        os.mkdir("home")
        os.symlink("../scratch/run.h5", "home/run.h5")
        line = f"{ROCK} --until 0.7 --checkpoint home/run.h5"
        self.assert_fails(diffuse(line), 1, "No such file")
        os.mkdir("scratch")
        self.assertEqual([self.result(line)["resumed_at_step"] for _ in range(2)], [0, 1])
        self.assertEqual((os.path.islink("home/run.h5"), os.listdir("scratch")), (True, ["run.h5"]))

    def test_a_csv_must_lead_up_to_the_checkpoint(self):
        line = f"{ROCK} --checkpoint run.h5 --until"
        self.result(f"{line} 0.7 --csv up.csv")
        self.result(f"{line} 1.4")
        self.assert_fails(diffuse(f"{line} 2.1 --csv up.csv"), 2, "up.csv", "step 2")
        self.result(f"{line} 2.1 --csv new.csv")
        self.assertEqual([row["step"] for row in rows("new.csv")], [2, 3])

    def test_info_describes_a_whole_checkpoint_and_all_refuse_a_damaged_one(self):
        line = f"{ROCK} --until 1.4 --checkpoint run.h5"
        mean = self.result(line)["mean"]
        info = json.loads(self.succeed("info", "run.h5", "--json").stdout)
        self.assertEqual((info["shape"], info["verified"]), ([19, 10, 17], True))
        self.assertEqual([field["name"] for field in info["fields"]], ["phase", "concentration"])
        self.assertEqual([info["attributes"][key] for key in ("mean", "--face")], [mean, "z-=1"])
        # Should this change, users' checkpoints would be refused as those of another image.
        self.assertEqual(info["attributes"]["image"], "19 x 10 x 17 with checksum f7f9351d019bdb3a")
        self.assertRegex(self.succeed("info", "run.h5").stdout, r"\n--phase +0=1 2=0.1\n")

        whole = Path("run.h5").read_bytes()
        places = [len(whole) - 9000, whole.index(b"--initial")]
        flips = [whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in places]
        for damaged in *flips, whole[:-1]:
            Path("run.h5").write_bytes(damaged)
            self.assert_fails(done := run("info", "run.h5"), 2, "run.h5")
            self.assertNotIn("infinite loop", done.stderr)
            self.assert_fails(diffuse(line), 2, "run.h5 is damaged")
            self.assertEqual(Path("run.h5").read_bytes(), damaged)


class Refusals(Diffuse):
    @alone
    def test_bad_usage(self):
        for options, words in {
            "": "--until",
            "--until 0": "--until takes",
            "--until 1e30": "steps",
            "--until 1 --face z=1": "z-=1",
            "--until 1 --face Z-=0": "twice",
            "--until 1 --decay -1": "not negative",
            "--until 1 --surface 2..3=1": "value 2 is named twice",
            "--until 1 --surface 3": "255=0.01",
            "--until 1 --surface 9=1": "9",
            "--until 1 --max-time 55": "55m",
            "--until 1 --max-time 55m": "--max-time needs --checkpoint",
            "--until 1 --max-steps 1": "--max-steps needs --checkpoint",
            "--until 1 --checkpoint-every 5": "needs --checkpoint",
            "--until 1 --checkpoint a --checkpoint-every 5x": "10m",
            "--until 1 --checkpoint ./rock.tif": "overwrite the image",
            "--until 1 --checkpoint new --csv ./new": "the file of --checkpoint",
            "--until 1 --checkpoint c_0001.hdf --output ./c.hdf": "the file of --checkpoint",
            "--until 1 --csv c.hdf.series --output c.hdf": "the file of --csv",
            "--until 1 --only flux": "needs --output",
            "--until 1 --only speed --output c.hdf": "concentration or flux",
            "--until 1 --checkpoint layers.tif": "not a checkpoint",
            "--until 1 --output c.png": ".hdf",
        }.items():
            with self.subTest(options):
                self.assert_fails(diffuse(f"{ROCK} {options}"), 2, words)

    def test_a_frame_never_replaces_the_image(self):
        os.rename("rock.tif", "rock_0001.tif")
        os.symlink("rock_0001.tif", "link.tif")
        for image in "rock_0001.tif", "link.tif":
            done = diffuse(f"{image} --phase 0 --until 1 --dt 1 --output rock.tif")
            self.assert_fails(done, 2, "rock_0001.tif would overwrite the image")
        os.mkdir("slices")
        for z in range(2):
            write_stack(f"slices/s_000{z}.tif", (1, 3, 3), lambda *voxel: 0)
        for line in (
            "diffuse --until 1 --dt 1 --output slices/s.tif",
            "tortuosity --output slices/s_0001.tif",
        ):
            self.assert_fails(run(*line.split(), "slices", "--phase", "0"), 2, "among the slices")

    def test_files_that_cannot_be_written_fail_before_the_first_step(self):
        for option in "--checkpoint no/run.h5", "--csv no/up.csv", "--output no/c.hdf":
            self.assert_fails(diffuse(f"{ROCK} --until 1e9 {option}"), 1, "no/", "No such file")


if __name__ == "__main__":
    if not has_backend():
        sys.exit(77)
    unittest.main(argv=sys.argv[:1])
