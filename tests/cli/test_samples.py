"""Plugs, porous phases, calibrations and warnings, and the files of release 0.1.

Usage: test_samples.py BACKEND RANKS [LAUNCHER...] SPARVOX
"""

import csv
import html
import json
import math
import os
import shutil
import stat
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import tifffile
from numpy.testing import assert_allclose

BACKEND, COMMAND = sys.argv[1], sys.argv[3:]
RELEASE_0_1 = Path(__file__).resolve().with_name("release_0_1")


def run(line, status=0):
    words = [*COMMAND, *line.split(), "--backend", BACKEND]
    done = subprocess.run(words, capture_output=True, text=True, timeout=120, check=False)
    assert status in (done.returncode, None), (done.returncode, done.stderr)
    return done


def solve(line):
    return json.loads(run(f"{line} --json").stdout)


def read_rows(name):
    with open(name, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def page(name):
    return html.unescape(Path(name).read_text("utf-8"))


def rock(shape, fill=0.6):
    """Pores are 0, and the solid is 1."""
    return (np.random.default_rng(1).random(shape) > fill).astype("u1")


def past(shape, radius, centre, edges=(1, 1)):
    """The voxels that a cylinder along z leaves out."""
    _, y, x = np.indices(shape)
    return ((y - centre[0]) * edges[0]) ** 2 + ((x - centre[1]) * edges[1]) ** 2 > radius**2


class Case(unittest.TestCase):
    def setUp(self):
        os.chdir(tempfile.mkdtemp(dir=scratch))

    def refuses(self, line, words):
        self.assertIn(words, run(line, status=2).stderr)


class Plugs(Case):
    def setUp(self):
        super().setUp()
        self.rock, self.air = rock((12, 26, 70)), past((12, 26, 70), 11, (12.5, 40))
        self.share = 1 - self.air.mean()
        for name, value in ("air", 0), ("solid", 1), ("two", 2):
            np.save(name, np.where(self.air, value, self.rock).astype("u1"))

    def test_every_way_to_name_the_outside_gives_the_numbers_of_the_sample(self):
        np.save("fortran", np.asfortranarray(np.load("air.npy")))
        np.save("nan", np.where(self.air, np.nan, self.rock))
        round_ones = [f"{name}.npy --cylinder z,11,12.5,40" for name in ("air", "fortran", "nan")]
        cropped = "air.npy --crop :,1:25,29:52 --cylinder z,11"
        for command, key in ("tortuosity", "d_eff"), ("permeability", "k_voxel2"):
            (box,) = solve(f"{command} solid.npy --phase 0 --axis z --tol 1e-7")["results"]
            for image in "two.npy --outside 2", *round_ones, *[cropped] * (key == "d_eff"):
                with self.subTest(command=command, image=image):
                    (plug,) = solve(f"{command} {image} --phase 0 --tol 1e-7")["results"]
                    self.assertEqual(plug["axis"], "z")
                    for name in key, "volume_fraction", "percolating_fraction":
                        assert_allclose(plug[name], box[name] / self.share, 1e-6)

    def test_a_cylinder_is_round_in_space_and_by_default_fits_the_crop(self):
        np.save("turned", self.rock.transpose(1, 2, 0))
        for options, air in (
            ("air.npy --cylinder z", past(self.rock.shape, 13, (12.5, 34.5))),
            ("turned.npy --cylinder x", past(self.rock.shape, 13, (12.5, 34.5))),
            ("air.npy --cylinder z --voxel 1,2,1", past(self.rock.shape, 26, (12.5, 34.5), (2, 1))),
        ):
            self.assertEqual(solve(f"info {options}")["outside"], air.sum())

    def test_mirroring_and_refining_keep_the_sample(self):
        line = "tortuosity two.npy --phase 0 --outside 2 --axis z"
        (plain,), (mirrored,) = (solve(line + more)["results"] for more in ("", " --mirror 2"))
        (refined,) = solve(line + " --refine 3")["results"]
        assert_allclose(mirrored["d_eff"], plain["d_eff"], 1e-5)
        for name in "volume_fraction", "specific_surface":
            assert_allclose([mirrored[name], refined[name]], plain[name], 1e-12)

    def test_info_counts_only_the_sample(self):
        out = solve("info two.npy --outside 2")
        inside = self.rock[~self.air]
        self.assertEqual([label["count"] for label in out["labels"]], list(np.bincount(inside)))
        assert_allclose(out["labels"][1]["fraction"], inside.mean())
        self.assertEqual((out["outside"], out["warnings"]), (self.air.sum(), []))

    def test_rev_draws_only_inside(self):
        np.save("fortran", np.asfortranarray(np.load("two.npy")))
        places = []
        for image in (
            "two.npy --outside 2",
            "fortran.npy --outside 2",
            "air.npy --cylinder z,11,12.5,40",
        ):
            groups = solve(f"rev {image} --phase 0 --sizes 4,12 --samples 5")["results"]
            self.assertEqual([group["axis"] for group in groups], list("zyxzyx"))
            places.append([(g["size"], c["origin"]) for g in groups for c in g["crops"]])
        for size, (z, y, x) in places[0]:
            self.assertFalse(self.air[z : z + size, y : y + size, x : x + size].any())
        self.assertEqual(places[1:], [places[0]] * 2)
        self.refuses(
            "rev air.npy --cylinder z,6 --phase 0 --sizes 12", "does not fit in the sample"
        )

    def test_diffuse_keeps_the_sample_when_it_resumes(self):
        line = "diffuse air.npy --phase 0 --cylinder z,11,12.5,40 --face z-=1 --surface 1=0.1"
        line += " --refine 2 --dt 1 --until"
        run(f"{line} 1 --checkpoint run.h5")
        self.assertEqual(
            solve(f"{line} 2 --checkpoint run.h5")["checksum"], solve(f"{line} 2")["checksum"]
        )
        self.refuses(f"{line} 3 --checkpoint run.h5 --walls voxel", "--walls")
        self.refuses(f"{line} 3 --checkpoint run.h5 --porosity 0=0.5", "--porosity")

    def test_a_batch_with_an_axis_left_out_is_not_solved_again(self):
        shutil.copy("two.npy", "other.npy")
        line = "tortuosity two.npy other.npy --phase 0 --outside 2 --csv out.csv --report {}.html"
        run(line)
        self.assertEqual([r.get("skipped") for r in solve(line)["results"]], [True, True])
        self.assertEqual(len(read_rows("out.csv")), 2)

    def test_refusals(self):
        for options, words in (
            ("--outside 2 --axis z --axis y", "along y"),
            ("--outside 2 --periodic", "outside"),
            ("--outside 3", "no voxel of the outside value 3"),
            ("--outside 0", "--cylinder"),
            ("--cylinder z,11,12", "--cylinder takes"),
            ("--cylinder z,0", "--cylinder takes"),
            ("--cylinder z,11,40,12", "y = 40"),
            ("--cylinder z,0.1", "every voxel is outside"),
        ):
            self.refuses(f"tortuosity two.npy --phase 0 {options}", words)
        self.refuses("diffuse two.npy --phase 0 --outside 2 --face x-=1 --until 1", "outside")


class Phases(Case):
    def setUp(self):
        super().setUp()
        np.save("cell", np.indices((4, 4, 3))[1].astype("u1"))  # four layers along z

    def test_the_fraction_behind_the_tortuosity_is_shown_where_it_differs(self):
        line = "tortuosity cell.npy --axis z --phase 0"
        for more, want in (
            ("", 0.25),
            (" --phase 1=0.2", 0.3),
            (" --phase 1=0.2 --porosity 1=0.6", 0.4),
        ):
            (result,) = solve(line + more)["results"]
            assert_allclose(result["effective_fraction"], want)
            assert_allclose(result["tortuosity"] * result["d_eff"], want)
            table = run(f"{line}{more} --report page.html").stdout
            for text in table, page("page.html").split("class='note'>Steady")[0]:
                self.assertEqual("effective fraction" in text, bool(more))
        self.assertIn(
            "effective fraction", run("rev cell.npy --phase 0 --phase 1=0.2 --sizes 3").stdout
        )

    def test_a_porous_phase_stores_less(self):
        line = "diffuse cell.npy --phase 0 --porosity 1=0.25 --phase 1=0.2 --face z-=1 --until 1e4"
        assert_allclose(solve(line)["uptake"], 12 + 12 * 0.25, 1e-6)

    def test_refusals(self):
        self.refuses("tortuosity cell.npy --phase 0..1 --porosity 1=0.5", "names no phase")
        self.refuses("tortuosity cell.npy --phase 1 --porosity 1=50", "at most 1")
        self.refuses("permeability cell.npy --phase 1 --porosity 1=0.5", "leave out --porosity")
        self.refuses("tortuosity cell.npy --phase 1 --walls round", "--walls takes voxel or smooth")


class SmoothWalls(Case):
    def setUp(self):
        super().setUp()
        np.save("rock.npy", rock((9, 10, 11), 0.8))

    def test_the_default_has_both_answers_and_a_kind_of_walls_one(self):
        for command, key in ("tortuosity", "d_eff"), ("permeability", "k_voxel2"):
            line = f"{command} rock.npy --phase 0 --axis z --csv {command}.csv"
            both, voxel, smooth = (
                solve(f"{line} {walls}")["results"][0]
                for walls in ("", "--walls voxel", "--walls smooth")
            )
            self.assertEqual(both[key], voxel[key])
            assert_allclose(both["smooth"][key], smooth[key], 1e-3)
            assert_allclose(both["resolution_error"], abs(both[key] / both["smooth"][key] - 1))
            self.assertGreater(both["smooth"]["seconds"]["solve"], 0)
            self.assertFalse({"smooth", "resolution_error"} & (voxel.keys() | smooth.keys()))
            cells = [row[f"smooth_{key}"] for row in read_rows(f"{command}.csv")]
            self.assertEqual([float(cells[0]), *cells[1:]], [both["smooth"][key], "", ""])
            again = solve(line)["results"][0]
            self.assertEqual((again["skipped"], again["smooth"][key]), (True, both["smooth"][key]))

    def test_a_file_without_those_columns_gains_them_and_resumes(self):
        line = "tortuosity rock.npy --phase 0 --axis z --csv a.csv"
        solve(f"{line} --walls voxel")
        row = {k: v for k, v in read_rows("a.csv")[0].items() if not k.startswith(("smo", "reso"))}
        with open("a.csv", "w", newline="") as file:
            csv.writer(file).writerows([row.keys(), row.values()])
        self.assertTrue(solve(f"{line} --walls voxel")["results"][0]["skipped"])
        found = solve(line)["results"][0]
        self.assertEqual(float(read_rows("a.csv")[1]["smooth_d_eff"]), found["smooth"]["d_eff"])

    def test_tables_and_reports_put_the_gap_before_the_solvers_error(self):
        table = run("tortuosity rock.npy --phase 0 --axis z --report a.html").stdout
        for text in table, page("a.html"):
            self.assertRegex(
                text, "(?s)smooth tortuosity.*resolution error.*error est.*voxel codes"
            )

    def test_rev_has_their_statistics(self):
        (group,) = solve("rev rock.npy --phase 0 --axis z --sizes 6 --samples 3")["results"]
        values = [crop["smooth"]["d_eff"] for crop in group["crops"]]
        assert_allclose(group["smooth"]["d_eff"]["mean"], np.mean(values))

    def test_the_matrix_and_diffuse_follow(self):
        line = "rock.npy --phase 0 --walls smooth"
        d_eff = solve(f"tortuosity {line} --axis z --export-matrix a.mtx")["results"][0]
        rows, columns, values = np.loadtxt(d_eff["matrix"], comments="%")[1:].T
        b = np.loadtxt(d_eff["rhs"], comments="%", usecols=0)[1:]
        a = np.zeros((len(b), len(b)))
        a[rows.astype(int) - 1, columns.astype(int) - 1] = values
        a[columns.astype(int) - 1, rows.astype(int) - 1] = values
        flow = d_eff["d_eff"] * 10 * 11 / 9
        assert_allclose(b @ (1 - np.linalg.solve(a, b)), flow, 1e-6)
        line = f"diffuse {line} --face z-=1 --face z+=0 --dt 1000 --checkpoint a.h5 --until"
        early, late = solve(f"{line} 2000"), solve(f"{line} 3000")
        assert_allclose((late["outflow"] - early["outflow"]) / 1000, flow, 1e-4)
        self.assertEqual(late["walls"], "smooth")

    def test_a_refined_image_has_no_steps_to_smooth(self):
        line = "tortuosity rock.npy --phase 0 --axis z --refine 2"
        self.assertNotIn("smooth", solve(line)["results"][0])
        self.refuses(f"{line} --walls smooth", "leave out --refine")


def save_calibrated(name, image, z, y, x):
    metadata = {"axes": "ZYX", "unit": "um"} | ({"spacing": z} if z else {})
    tifffile.imwrite(name, image, imagej=True, resolution=(1 / x, 1 / y), metadata=metadata)


class Sizes(Case):
    def test_a_calibration_gives_its_proportions_unless_voxel_does(self):
        np.save("plain", rock((6, 7, 8)))
        save_calibrated("tall.tif", rock((6, 7, 8)), 1.5, 0.5, 0.75)
        save_calibrated("cubes.tif", rock((6, 7, 8)), 0.3, 0.3, 0.3)
        save_calibrated("vague.tif", rock((6, 7, 8)), None, 0.5, 0.75)
        for image, edges, words in (
            ("tall.tif", "3,1,1.5", "proportions are used"),
            ("tall.tif --voxel 1,1,1", "1,1,1", ""),
            ("cubes.tif", "1,1,1", ""),
            ("vague.tif", "1,1,1", "taken as cubes"),
        ):
            got = solve(f"tortuosity {image} --phase 0 --axis z")
            want = solve(f"tortuosity plain.npy --voxel {edges} --phase 0 --axis z")
            assert_allclose(got["results"][0]["d_eff"], want["results"][0]["d_eff"], 1e-6)
            assert_allclose(got.get("voxel_size", 1), want["voxel_size"], 1e-6)
            self.assertEqual([words in w for w in got["warnings"]], [True] if words else [])

    def test_after_refining_the_shape_the_voxel_and_k_agree(self):
        np.save(
            "slit", np.pad(np.zeros((3, 4, 2), "u1"), [(0, 0), (1, 1), (0, 0)], constant_values=1)
        )
        line = "permeability slit.npy --phase 0 --axis z --voxel 500nm --refine 2 --tol 1e-8"
        out = solve(f"{line} --report page.html")
        (result,) = out["results"]
        assert_allclose(np.multiply(out["shape"], out["voxel_size"]), [1.5e-6, 3e-6, 1e-6])
        assert_allclose(result["k_m2"], result["k_voxel2"] * out["voxel_size"][0] ** 2)
        assert_allclose(result["k_voxel2"], 4 / 6 * (8**2 + 2) / 12 / 4, 1e-6)
        text = page("page.html").replace("\N{MULTIPLICATION SIGN}", "by")
        self.assertIn(
            "3 by 6 by 2 voxels (z, y, x) of 500 by 500 by 500 nm, each split 2 times",
            text,
        )
        self.assertIn(f"k, m^2 along z<b>{result['k_m2']:#.4g}", text)
        self.assertNotIn("--refine 2 shows", run(line).stdout)

    def test_rev_leads_with_the_unit_of_voxel(self):
        np.save("rock", rock((9, 9, 9), 0.8))
        line = "rev rock.npy --phase 0 --property permeability --sizes 8 --samples 2 --axis z"
        heading, row = run(f"{line} --voxel 0.25mm --report page.html").stdout.splitlines()[2:]
        self.assertRegex(heading, r"^edge, mm +size axis blocked +k, m\^2")
        in_voxels = solve(line)["results"][0]["k_voxel2"]["mean"]
        assert_allclose([float(row.split()[i]) for i in (0, 4)], [2, in_voxels * 0.25e-3**2], 1e-4)
        self.assertIn("edge of the cube, in mm", page("page.html"))


class Warnings(Case):
    def test_a_cube_is_not_taken_for_a_plug(self):
        y, x = np.ogrid[-11.5:12, -11.5:12]
        image = np.where(np.hypot(y, x) < 11, rock((25, 24, 24)), 1)
        image[-1] = 2
        np.save("capped", image)
        line = "capped.npy --phase 0 --axis z"
        self.assertIn("plug", solve(f"tortuosity {line} --crop :24,:,:")["warnings"][0])
        self.assertEqual(solve(f"rev {line} --outside 2 --sizes 24 --samples 2")["warnings"], [])

    def assert_everywhere(self, line, words, files="--csv out.csv --report page.html"):
        done = run(f"{line} {files} --json")
        (warning,) = (w for w in json.loads(done.stdout)["warnings"] if words in w)
        self.assertEqual(done.stderr.count(f"sparvox: warning: {warning}\n"), 1)
        if "--report" in files:
            self.assertIn(warning, page("page.html"))
        if "--csv" in files:
            self.assertTrue(any(words in row["warnings"] for row in read_rows("out.csv")))
            again = solve(f"{line} --csv out.csv" + " --overwrite" * line.startswith("diffuse"))
            self.assertIn(warning, again["warnings"])
            os.remove("out.csv")

    def test_each_reaches_the_terminal_json_the_csv_and_the_report(self):
        np.save("slice", rock((1, 9, 8), 0.8))
        np.save("rock", rock((5, 9, 8)))
        np.save("plug", np.where(past((9, 30, 30), 14, (14.5, 14.5)), 0, rock((9, 30, 30))))
        np.save("cut", np.sin(np.indices((12, 12, 12)).sum(0) / 4) > 0.7)
        self.assert_everywhere("tortuosity slice.npy --phase 0", "one voxel long along z")
        self.assert_everywhere("tortuosity slice.npy rock.npy --phase 0", "infinitely deep")
        self.assert_everywhere("permeability rock.npy --phase 0 --refine 2 --axis z", "throats")
        self.assert_everywhere("tortuosity plug.npy --phase 0 --axis z", "--cylinder")
        self.assert_everywhere(
            "tortuosity cut.npy --phase 0 --periodic", "do not match", "--csv out.csv"
        )
        self.assert_everywhere(
            "diffuse slice.npy --phase 0 --until 1", "infinitely deep", "--csv out.csv"
        )
        self.assert_everywhere("rev plug.npy --phase 0 --sizes 4 --samples 2", "--outside")
        self.assert_everywhere("info plug.npy", "--outside", "")
        self.assert_everywhere("tortuosity rock.npy --phase 0 --porosity 0=0.3", "pore fluid")

    def test_a_warning_names_its_axes_once(self):
        np.save("slice", rock((1, 9, 8), 0.8))
        short, deep = solve("tortuosity slice.npy --phase 0")["warnings"]
        self.assertRegex(short, "^the image is one voxel long along z,")
        self.assertRegex(deep, "^along y and x, the image is a single slice")

    def test_a_plug_is_noticed_whichever_voxels_are_chosen(self):
        shape = (9, 30, 30)
        air = past(shape, 14, (14.5, 14.5))
        np.save("rock", rock(shape))
        np.save("pipe", air.astype("u1"))
        np.save("plug", np.where(air, 0, rock(shape)))
        np.save("third", np.where(air, 2, rock(shape)))
        np.save("grey", np.where(air, np.nan, np.random.default_rng(1).random(shape)))
        for line, want in (
            ("tortuosity plug.npy --phase 0 --phase 1=0.1 --axis z", True),
            ("tortuosity third.npy --phase 0 --phase 1=0.1 --axis z", True),
            ("diffuse plug.npy --phase 0 --surface 1=0.1 --until 1", True),
            ("tortuosity plug.npy --phase 0 --cylinder z,28 --axis z", True),
            ("info plug.npy --cylinder z,28", True),
            ("info third.npy --phase 0 --phase 1", True),
            ("info third.npy", True),
            ("info grey.npy", True),
            ("info plug.npy --cylinder z,14", False),
            ("tortuosity rock.npy --phase 0 --phase 1=0.1 --axis z", False),
            ("diffuse pipe.npy --phase 0 --surface 1=0.1 --until 1", False),
        ):
            self.assertEqual(any("plug" in w for w in solve(line)["warnings"]), want, line)


class Release01(Case):
    """These files are as release 0.1 wrote them."""

    def setUp(self):
        super().setUp()
        shutil.copytree(RELEASE_0_1, ".", dirs_exist_ok=True)

    def test_a_csv_file_keeps_its_rows_and_none_is_taken_for_a_new_result(self):
        for name, line in (
            ("tortuosity.csv", "tortuosity scan.npy"),
            ("permeability.csv", "permeability scan.npy --axis z"),
            ("tensor.csv", "tortuosity scan.npy --periodic"),
            ("rev.csv", "rev scan.npy --sizes 6 --samples 3 --axis z"),
        ):
            old = read_rows(name)
            for says_skipped in False, name != "tensor.csv":
                done = run(f"{line} --phase 0 --csv {name}")
                self.assertEqual("skipped" in done.stderr, says_skipped)
            rows = read_rows(name)
            self.assertEqual(list(rows[0])[: len(old[0])], list(old[0]))
            self.assertEqual([{k: row[k] for k in old[0]} for row in rows[: len(old)]], old)
            self.assertEqual(
                [bool(r["version"]) for r in rows], [False] * len(old) + [True] * len(old)
            )
        old, new = read_rows("tortuosity.csv")[::3]
        self.assertLess(float(new["specific_surface"]), 0.75 * float(old["specific_surface"]))
        old, new = (row["origin_x"] for row in read_rows("rev.csv")[:3]), read_rows("rev.csv")[3:]
        self.assertEqual(sorted(old), sorted(row["origin_x"] for row in new))

    def test_what_a_spreadsheet_did_to_it_stays(self):
        lines = Path("tortuosity.csv").read_bytes().splitlines()
        lines[1] += b',,"my\nnote"'
        Path("real.csv").write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
        os.chmod("real.csv", 0o660)
        os.symlink("real.csv", "link.csv")
        run("tortuosity scan.npy --phase 0 --csv link.csv")
        now = Path("real.csv").read_bytes().removeprefix(b"\xef\xbb\xbf").split(b"\r\n")
        self.assertEqual([new[: len(old)] for old, new in zip(lines, now, strict=False)], lines)
        self.assertEqual([bool(r["version"]) for r in read_rows("real.csv")], [0, 0, 0, 1, 1, 1])
        self.assertEqual([r["effective_fraction"] for r in read_rows("real.csv")[:3]], [""] * 3)
        self.assertEqual(stat.S_IMODE(os.stat("real.csv").st_mode), 0o660)

    def test_a_checkpoint_goes_on_with_bare_faces_and_says_so(self):
        line = "diffuse scan.npy --phase 0 --face z-=1 --surface 255=0.05 --dt 0.1 --until"
        old = Path("diffuse.csv").read_bytes()
        self.refuses(f"{line} 2 --checkpoint diffuse.h5 --porosity 0=0.5", "release 0.1")
        self.refuses(f"{line} 2 --checkpoint diffuse.h5 --decay 1", "--decay")
        for until in 2, 3:
            done = run(f"{line} {until} --checkpoint diffuse.h5 --csv diffuse.csv --json")
            self.assertIn("bare voxel faces", done.stderr)
        resumed, bare, smooth = (
            json.loads(done.stdout),
            *(solve(f"{line} 3 {w}") for w in ("--walls voxel", "")),
        )
        self.assertEqual((resumed["resumed_at_step"], resumed["walls"]), (20, "voxel"))
        self.assertTrue(math.isclose(resumed["reacted"], bare["reacted"], rel_tol=1e-3))
        self.assertLess(smooth["reacted"], 0.75 * bare["reacted"])
        self.assertTrue(Path("diffuse.csv").read_bytes().startswith(old))
        self.assertEqual(len(read_rows("diffuse.csv")), 31)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        np.save("one", [[[1]]])
        if "without a GPU" in run("tortuosity one.npy --phase 1", status=None).stderr:
            sys.exit(77)
        unittest.main(argv=sys.argv[:1])
