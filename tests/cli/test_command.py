"""Runs the command as a user would. Usage: test_command.py BACKEND RANKS [LAUNCHER...] SPARVOX"""

import json
import os
import re
import resource
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

BACKEND, RANKS, COMMAND = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
alone = unittest.skipIf(RANKS > 1, "the launcher stands between the test and the process")


def write_stack(name, shape, value_at):
    """Writes signed 8-bit slices, each after its directory."""
    depth, height, width = shape
    data = bytearray(b"II*\0\x08\0\0\0")
    for z in range(depth):
        pixels_at = len(data) + 2 + 7 * 12 + 4
        tags = {
            256: width,
            257: height,
            258: 8,
            262: 1,
            273: pixels_at,
            279: height * width,
            339: 2,
        }
        data += struct.pack("<H", len(tags))
        data += b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        data += struct.pack("<I", pixels_at + height * width if z + 1 < depth else 0)
        data += bytes(value_at(z, y, x) % 256 for y in range(height) for x in range(width))
    Path(name).write_bytes(data)


def run(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.run(
        [*COMMAND, *arguments], errors="replace", timeout=120, check=False, **options
    )


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        write_stack("layers.tif", (12, 5, 7), lambda z, y, x: -3 if z < 9 else 20 + x)

    def succeed(self, *arguments):
        done = run(*arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done

    def solve(self, image, options):
        done = self.succeed("tortuosity", image, *options.split(), "--backend", BACKEND, "--json")
        return json.loads(done.stdout)

    def assert_close(self, got, want):
        self.assertAlmostEqual(got, want, delta=1e-6 * want)

    def assert_fails(self, done, status, *words):
        self.assertEqual((done.returncode, done.stdout or ""), (status, ""), done.stderr)
        messages = [line for line in done.stderr.splitlines() if line.startswith("sparvox")]
        self.assertEqual(len(messages), 1, done.stderr)
        for word in words:
            self.assertIn(word, messages[0])


class Answers(Case):
    def test_periodic_layers_give_a_diagonal_tensor(self):
        found = self.solve("layers.tif", "--phase -3 --phase 20..26=0.1 --periodic")
        for axis, want in enumerate([1 / 3.25, 0.775, 0.775]):
            for other, entry in enumerate(found["tensor"][axis]):
                self.assertAlmostEqual(entry, want if other == axis else 0, delta=1e-6)
        self.assert_close(found["principal_values"][2], 1 / 3.25)
        self.assert_close(found["principal_axes"][2][0], 1)
        command = ["tortuosity", "layers.tif", "--phase", "-3", "--periodic", "--backend", BACKEND]
        self.assertIn("No connected path goes round z.", self.succeed(*command).stdout)
        self.assert_fails(run(*command, "--output", "out.hdf"), 2, "--periodic", "--output")

    def test_layers_conduct_in_series_and_side_by_side(self):
        out = self.solve("layers.tif", "--phase -3=2 --phase 20..26=1e-3")
        mean, harmonic = (9 * 2 + 3 * 1e-3) / 12, 12 / (9 / 2 + 3 / 1e-3)
        self.assertEqual([result["axis"] for result in out["results"]], ["z", "y", "x"])
        for result, d_eff in zip(out["results"], (harmonic, mean, mean)):
            self.assert_close(result["d_eff"], d_eff)
            self.assert_close(result["tortuosity"], mean / d_eff)
            self.assertEqual(result["unknowns"], 420)
            self.assertLessEqual(result["error_estimate"], 1e-6)

    def test_a_winding_channel_is_a_chain_of_resistors(self):
        path = [(0, 0, 0), (1, 0, 0), (1, 0, 1), (1, 0, 2), (1, 1, 2), (1, 2, 2), (2, 2, 2)]
        write_stack("pipe.tif", (3, 4, 5), lambda *voxel: voxel in [*path, (0, 3, 4)])
        for mirror in (1, 3):
            out = self.solve("pipe.tif", f"--phase 1 --axis z --mirror {mirror} --repeat 2")
            (result,) = out["results"]
            self.assertEqual(out["shape"], [3 * mirror, 4 * mirror, 5 * mirror])
            self.assert_close(result["d_eff"], 3 / 20 / len(path))
            self.assert_close(result["volume_fraction"], 8 / 60)
            self.assert_close(result["percolating_fraction"], 7 / 60)

    def test_a_blocked_axis_is_a_result(self):
        x, z = reversed(self.solve("layers.tif", "--phase -3 --axis x --axis z")["results"])
        self.assertEqual((z["axis"], z["d_eff"], z["tortuosity"], z["unknowns"]), ("z", 0, None, 0))
        self.assert_close(x["d_eff"], 0.75)

    def test_a_crop_may_lack_a_phase(self):
        out = self.solve("layers.tif", "--phase 21 --phase -3=9 --crop 9:,1:3,:4 --axis y")
        self.assertEqual(out["shape"], [3, 2, 4])
        self.assert_close(out["results"][0]["d_eff"], 0.25)
        out = self.solve("layers.tif", "--phase 21 --crop :9,:,: --axis y")
        self.assertEqual(out["results"][0]["volume_fraction"], 0)

    def test_json_describes_the_run_whatever_the_file_is_called(self):
        for name, shown in [('a "b", é.tif', 'a "b", é.tif'), (b"caf\xe9.tif", r"caf\xe9.tif")]:
            os.link(b"layers.tif", os.fsencode(name))
            out = self.solve(name, "--phase -3 --axis y")
            self.assertEqual((out["input"], out["backend"], out["ranks"]), (shown, BACKEND, RANKS))
            self.assertEqual(out["command"][1:5], ["tortuosity", shown, "--phase", "-3"])
        self.assertEqual(self.succeed("--version").stdout, f"sparvox {out['version']}\n")
        self.assertEqual(set(out["seconds"]), {"start", "read", "total"})
        self.assertEqual(set(out["results"][0]["seconds"]), {"setup", "solve"})
        self.assertGreater(out["peak_bytes"], 0)

    def test_the_table_has_six_digits_and_auto_says_what_it_chose(self):
        done = self.succeed("tortuosity", "layers.tif", "--phase", "-3")
        rows = [line.split() for line in done.stdout.splitlines()]
        self.assertIn(["tortuosity", "-", "1.00000", "1.00000"], rows)
        self.assertIn(["D_eff", "0", "0.750000", "0.750000"], rows)
        self.assertIn("Along z there is no connected path", done.stdout)
        self.assertEqual(done.stderr.count("using"), 1)

    def test_a_generated_sample_can_be_solved(self):
        options = "--shape 20,16,25 --porosity 0.55 --radius 3 --seed 9 --json"
        made = json.loads(self.succeed("generate", "spheres", "s.tif", *options.split()).stdout)
        first, again = (self.solve("s.tif", "--phase 0 --axis x") for _ in range(2))
        self.assertEqual((made["output"], first["shape"]), ("s.tif", [20, 16, 25]))
        self.assert_close(first["results"][0]["volume_fraction"], 0.55)
        self.assertGreater(first["results"][0]["tortuosity"], 1)
        self.assertEqual(first["results"][0]["d_eff"], again["results"][0]["d_eff"])


@unittest.skipIf(BACKEND != "cpu", "no back end is involved")
class Refusals(Case):
    def refuse(self, cases):
        for line, words in cases.items():
            with self.subTest(line):
                self.assert_fails(run(*line.split()), 2, *words)

    def test_each_kind_of_mistake_gets_one_message(self):
        Path("short.tif").write_bytes(Path("layers.tif").read_bytes()[:-1])
        self.refuse(
            {
                "tortousity layers.tif": ["'tortousity'"],
                "tortuosity layers.tif --phse 0": ["--phse"],
                "tortuosity layers.tif --phase 0=0": ["0=0", "positive"],
                "tortuosity layers.tif": ["--phase", "-3, 20, 21, 22, 23, 24, 25 and 26"],
                "tortuosity layers.tif --phase 19": ["layers.tif", "19", "-3, 20"],
                "tortuosity absent.tif --phase 0": ["absent.tif"],
                "tortuosity short.tif --phase 20": ["short.tif", "cut short"],
                # The crop is at fault, so it is checked before the GPU is looked for.
                "tortuosity layers.tif --phase 20 --crop :,0:6,: --backend cuda": ["0:5"],
                "generate spheres s.tif --porosity 40": ["porosity", "40"],
            }
        )

    @alone
    def test_mistyped_values_are_never_guessed(self):
        typos = {
            "--phase": [
                "20,21",
                "nan",
                "inf",
                "0x14",
                "20=",
                "20=1,5",
                "20=-1",
                "20=1e999",
                "1...5",
            ],
            "--tol": ["0", "1", "1e-13", "1e-6x", "nan", "0,01"],
            "--mirror": ["0", "-1", "1.5", "257"],
            "--repeat": ["0", "18446744073709551617"],
            "--crop": ["0:1,0:1", "0:1,0:1,0:1,0:1", "0:0,:,:", "-1:,:,:", "1,2,3", "::2,:,:"],
            "--axis": ["0", "zy"],
            "--backend": ["gpu"],
        }
        for option, values in typos.items():
            self.refuse({f"tortuosity layers.tif {option} {v}": [option, v] for v in values})
        self.refuse(
            {
                "": ["--help"],
                "tortuosity --phase 0": ["image"],
                "tortuosity layers.tif --phase": ["--phase"],
                "tortuosity layers.tif --phase 20 21": ["'21'"],
                "tortuosity layers.tif --phase 20..22 --phase 22": ["overlap"],
                "tortuosity layers.tif --phase 20 --phase 21=1e-13": ["1e-13", "limit"],
                "tortuosity layers.tif" + " --phase 1" * 129: ["128"],
                "diffuse layers.tif --csv a.csv --csv b.csv": ["--csv takes one file"],
                "solve a.mtx --output x.mtx --output y.mtx": ["--output takes one file"],
                "tortuosity --export-matrix layers.tif b.tif": [".mtx"],
                "info a.mtx --crop :1,:,:": ["a matrix", "leave out"],
                "generate cubes s.tif": ["spheres"],
                "generate spheres": ["file"],
                "generate spheres s.tif --shape 5,5": ["--shape"],
                "generate spheres s.tif --radius 0.2": ["radius"],
                "generate spheres s.tif --seed -1": ["--seed"],
                "generate spheres s.tif --shape 9000,9000,9000 --radius 1": ["limit"],
            }
        )
        self.assertEqual(os.listdir(), ["layers.tif"])

    def test_cuda_without_a_gpu_is_an_error(self):
        no_gpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
        for line in "tortuosity layers.tif --phase 20", "info layers.tif", "generate spheres s.tif":
            done = run(*line.split(), "--backend", "cuda", env=no_gpu)
            self.assert_fails(done, 2, "GPU", "--backend cpu")

    def test_help_is_printed_once_with_examples(self):
        for command in ([], ["tortuosity"], ["generate"]):
            text = self.succeed(*command, "--help").stdout
            self.assertEqual((text.count("Usage:"), text.count("Example")), (1, 1))
        self.assertIn("[--tol=TOL]", self.succeed("tortuosity", "--usage").stdout)

    @alone
    def test_help_lists_just_the_options_that_a_command_accepts(self):
        Path("a.raw").write_bytes(bytes(6) + bytes([0, 0, 0, 0, 0, 0, 1, 7]) * 64)
        Path("a.mtx").write_text("%%MatrixMarket matrix array real general\n1 1\n2\n")
        image = "a.raw --shape 8,8,8 --dtype u8 --offset 6 --big-endian --phase 0 --outside 7"
        image += " --cylinder z,9 --crop :,:,: --mirror 1 --refine 1 --voxel 1,1,1"
        study = f"{image} --axis z --tol 1e-3 --csv {{}}.csv --report a.html --timings"
        details = "--output a.hdf --profile --profile-csv p.csv --preview a.png --repeat 1"
        materials = "--porosity 0=1 --walls voxel"
        lines = [
            f"tortuosity {study} {details} {materials} --only flux --export-matrix b.mtx",
            "tortuosity layers.tif --phase -3 --periodic",
            f"permeability {study} {details} --walls smooth --only pressure",
            f"rev {study} {materials} --sizes 4 --samples 1 --seed 1 --property tortuosity",
            "rev layers.tif --phase -3 --sizes 4 --samples 1 --plot a.svg"
            " --property intrude --face z- --tension 1 --angle 0 --solve --name -3=pore",
            "rev three.raw --shape 1,1,3 --dtype u8 --sizes 1 --samples 1 --property electrode"
            " --pore 0 --active 1 --binder 2=0.5 --separator x-",
            f"diffuse {image} {materials} --face z-=1 --initial 0 --decay 0 --surface 1=1 --until 1"
            " --dt 1 --tol 1e-3 --csv d.csv --output d.hdf --only flux --output-every 1 --overwrite"
            " --checkpoint d.h5 --checkpoint-every 1 --max-steps 9 --max-time 1h --timings",
            "solve a.mtx --rhs ones --output x.mtx --method gmres --preconditioner none --tol 1e-3"
            " --max-iterations 9 --restart 9 --timings",
            f"info {image} --preview a.png",
            "generate spheres s.tif --shape 8,8,8 --porosity 0.5 --radius 2 --seed 1",
        ]
        Path("three.raw").write_bytes(bytes(range(3)))
        accepted = {}
        for line in lines:
            command, *words = line.split()
            words = [word.format(command) for word in (*words, "--json", "--backend", BACKEND)]
            self.succeed(command, *words)
            accepted.setdefault(command, set()).update(word for word in words if word[:2] == "--")
        for command, options in accepted.items():
            if "--phase" in options:  # the tests of image formats give these two
                options |= {"--dataset", "--channel"}
            text = self.succeed(command, "--help").stdout
            listed = re.findall(r"^      (--[\w-]+)", text, re.MULTILINE)
            self.assertCountEqual(listed, options | {"--usage"}, command)
            self.assertEqual("V[=D]" in text, command in ("tortuosity", "rev", "diffuse"), command)

    def test_a_sample_that_cannot_be_written_is_a_failure(self):
        self.assert_fails(run("generate", "spheres", "no/s.tif"), 1, "no/s.tif", "No such")
        self.assert_fails(run("generate", "spheres", "."), 1, "regular file")

    @alone
    def test_a_failed_write_leaves_the_old_file(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

        before = Path("layers.tif").read_bytes()
        done = run("generate", "spheres", "layers.tif", preexec_fn=limit)
        self.assert_fails(done, 1, "layers.tif", "too large")
        self.assertEqual((os.listdir(), Path("layers.tif").read_bytes()), (["layers.tif"], before))

    @alone
    def test_a_failed_write_to_standard_output_is_a_failure(self):
        for extra in ([], ["--json"]):
            with open("/dev/full", "w") as full:
                line = "tortuosity layers.tif --phase 20 --backend cpu"
                done = run(*line.split(), *extra, stdout=full)
            self.assert_fails(done, 1, "standard output", "No space")


def has_backend():
    with tempfile.TemporaryDirectory() as folder:
        write_stack(f"{folder}/one.tif", (1, 1, 1), lambda *voxel: 0)
        done = run("tortuosity", f"{folder}/one.tif", "--phase", "0", "--backend", BACKEND)
    return "without a GPU" not in done.stderr


if __name__ == "__main__":
    if not has_backend():
        sys.exit(77)
    unittest.main(argv=sys.argv[:1])
