"""Reads back what the command writes: numbers, fields, reports, batches and rev.

Usage: test_results.py BACKEND RANKS [LAUNCHER...] SPARVOX
"""

import base64
import csv
import json
import os
import resource
import struct
import subprocess
import sys
import tempfile
import time
import unittest
import zlib
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import tifffile
from numpy.testing import assert_allclose
from readers import read_cells

BACKEND, RANKS, COMMAND = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
alone = unittest.skipIf(RANKS > 1, "one rank does this part")


def save(name, labels):
    tifffile.imwrite("new", np.asarray(labels, np.uint8), photometric="minisblack")
    os.replace(b"new", os.fsencode(name))


def noise(seed, shape=(9, 11, 13), fill=0.5):
    return np.random.default_rng(seed).random(shape) < fill


def run(line, *words, command=COMMAND, status=0, **options):
    done = subprocess.run(
        [*command, *line.split(), *words, "--backend", BACKEND],
        capture_output=True,
        errors="replace",
        timeout=120,
        check=False,
        **options,
    )
    assert status in (done.returncode, None), (done.returncode, done.stderr)
    return done


def solve(line, *words, **options):
    return json.loads(run(line, *words, "--json", **options).stdout)


def read_rows(name="out.csv"):
    with open(name, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def solved(out):
    return [(r["input"], r["axis"]) for r in out["results"] if "skipped" not in r]


def diffuse(pores, axis, edges=(1, 1, 1)):
    """Concentration, flux (z, y, x) and D_eff by a dense solve. Every pore must percolate."""
    number = np.cumsum(pores).reshape(pores.shape) - 1
    matrix, source = np.zeros((pores.sum(),) * 2), np.zeros(pores.sum())
    sides = []
    for here in map(tuple, np.argwhere(pores)):
        for along, step in [(along, step) for along in range(3) for step in (-1, 1)]:
            there, weight = tuple(here + step * np.eye(3, dtype=int)[along]), edges[along] ** -2
            inside = 0 <= there[along] < pores.shape[along]
            if inside and pores[there]:
                matrix[number[here], number[here]] += weight
                matrix[number[here], number[there]] -= weight
                sides.append((here, along, step, there))
            elif not inside and along == axis:
                matrix[number[here], number[here]] += 2 * weight
                source[number[here]] += 2 * weight * (step < 0)
                sides.append((here, along, step, None))
    field = np.full(pores.shape, np.nan)
    field[pores] = np.linalg.solve(matrix, source)
    flux = np.stack([0 * field] * 3)
    for here, along, step, there in sides:
        rise = field[there] - field[here] if there else 2 * ((step < 0) - field[here])
        flux[along][here] -= step * rise / edges[along] / 2
    return field, flux, np.nansum(flux[axis]) / pores.size * pores.shape[axis] * edges[axis]


class Page(HTMLParser):
    def __init__(self, name):
        super().__init__()
        self.tags, self.texts, self.pictures = [], [], []
        self.feed(Path(name).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        for name, value in attributes:
            if name in ("src", "href"):
                assert value.startswith("data:image/png;base64,")
                self.pictures.append(base64.b64decode(value.split(",")[1], validate=True))

    def handle_data(self, data):
        self.texts.append((self.tags[-1] if self.tags else "", data))

    def text_of(self, tag):
        return [text for parent, text in self.texts if parent == tag and text.strip()]


def png_shape(data):
    width, height = struct.unpack(">II", data[16:24])
    assert zlib.crc32(data[-8:-4]) == int.from_bytes(data[-4:], "big") and data[-8:-4] == b"IEND"
    return height, width


class Case(unittest.TestCase):
    def setUp(self):
        os.chdir(tempfile.mkdtemp(dir=scratch))
        # A lattice of channels that all percolate, with pockets beside them.
        z, y, x = np.indices((9, 11, 13)) % 2
        self.pores = (z + y + x <= 1) | (z + y + x == 2) & noise(1)
        self.pores[3:6, 3:8, 3:10] = False
        save("a.tif", self.pores)


class Numbers(Case):
    def test_the_published_numbers_agree_in_json_csv_and_the_table(self):
        labels = np.zeros((6, 5, 8))
        labels[:, 0, :2] = labels[2, 3, 4] = 1  # a straight duct and a closed pore
        save("duct.tif", labels)
        line = "tortuosity duct.tif --phase 1=3 --voxel 2um --axis z --axis x"
        z, x = solve(line + " --csv out.csv")["results"]
        want = {
            "tortuosity": 13 / 12,
            "percolating_tortuosity": 1,
            "d_eff": 3 * 12 / 240,
            "formation_factor": 20,
            "bruggeman_exponent": np.log(12 / 240) / np.log(13 / 240),
            "volume_fraction": 13 / 240,
            "percolating_fraction": 12 / 240,
            "specific_surface": (3 * 6 + 6) / 240 / 2e-6,
        }
        rows, table = read_rows(), run(line).stdout.splitlines()
        for (key, value), shown in zip(want.items(), table[3:]):
            assert_allclose([z[key], float(shown.split()[-2])], value, rtol=1e-5, err_msg=key)
            self.assertEqual(float(rows[0][key]), z[key])
        self.assertEqual((x["formation_factor"], rows[1]["formation_factor"]), (None, ""))
        self.assertEqual([rows[1][f"shape_{axis}"] for axis in "zyx"], ["6", "5", "8"])
        self.assertIn("x there is no connected path", table[-1])

    def test_profiles_follow_the_axis(self):
        line = "tortuosity a.tif --phase 1 --axis y --profile"
        (result,) = solve(line + " --profile-csv out.csv")["results"]
        want = np.nanmean(diffuse(self.pores, 1)[0], axis=(0, 2))
        assert_allclose(result["profile"]["concentration"], want, atol=1e-5)
        assert_allclose(result["profile"]["volume_fraction"], self.pores.mean(axis=(0, 2)))
        assert_allclose([float(row["concentration"]) for row in read_rows()], want, atol=1e-5)
        table = run(line).stdout.splitlines()[-11:]
        assert_allclose([float(row.split()[-1]) for row in table], want, atol=1e-5)
        self.assertEqual(len(result["history"]["d_eff"]), result["iterations"])


class Fields(Case):
    def test_vtk_has_every_axis_in_metres(self):
        edges = (3e-6, 1e-6, 2e-6)
        run("tortuosity a.tif --phase 1 --voxel 3um,1um,2um --output out.hdf")
        places, arrays, _ = read_cells("out.hdf", edges)
        self.assertEqual((len(places), len(arrays)), (self.pores.sum(), 6))
        for axis, name in enumerate("zyx"):
            field, flux, _ = diffuse(self.pores, axis, edges)
            at = tuple(places.T)
            assert_allclose(arrays[f"concentration_along_{name}"], field[at], atol=1e-5)
            want = np.transpose([part[at] for part in flux[::-1]])
            assert_allclose(arrays[f"flux_along_{name}"], want, atol=1e-4 * want.max())

    def test_a_stack_has_nan_in_the_solid(self):
        field, flux, _ = diffuse(self.pores, 2)
        run("tortuosity a.tif --phase 1 --axis x --output out.tif")
        assert_allclose(tifffile.imread("out.tif"), np.stack([field, *flux], 1), atol=1e-5)
        run("tortuosity a.tif --phase 1 --axis x --output out.tif --only concentration")
        assert_allclose(tifffile.imread("out.tif"), field, atol=1e-5)

    def test_a_series_has_the_flux_of_its_concentration(self):
        labels = np.random.default_rng(5).integers(0, 4, (9, 11, 13))
        save("b.tif", labels)
        edges, speed, faces = (3e-6, 1e-6, 2e-6), 4e-4, {(0, -1): 1, (2, 1): 0.25}
        line = (
            "diffuse b.tif --phase 0=2e-9 --phase 1=5e-10 --surface 2=4e-4 --voxel 3um,1um,2um "
            "--face z-=1 --face x+=0.25 --initial 0.5 --walls voxel --until 0.02 --dt 0.01 --output"
        )
        run(line, "c.tif")
        field, *flux = tifffile.imread("c_0002.tif").swapaxes(0, 1)
        want, diffusivity = np.stack([0 * field] * 3), np.array([2e-9, 5e-10, 0, 0])[labels]
        for here in map(tuple, np.argwhere(labels < 2)):
            for along, step in [(along, step) for along in range(3) for step in (-1, 1)]:
                there, half = tuple(here + step * np.eye(3, dtype=int)[along]), edges[along] / 2
                if not 0 <= there[along] < labels.shape[along]:
                    beyond, resistance = faces.get((along, step), field[here]), 0
                elif labels[there] < 2:
                    beyond, resistance = field[there], half / diffusivity[there]
                else:
                    beyond, resistance = 0, 1 / speed if labels[there] == 2 else np.inf
                resistance += half / diffusivity[here]
                want[along][here] += step * (field[here] - beyond) / resistance / 2
        assert_allclose(np.isnan(field), labels >= 2)
        assert_allclose(flux, want, atol=1e-6 * np.nanmax(want))

        run(line, "c.tif", "--only", "concentration", "--overwrite")
        assert_allclose(tifffile.imread("c_0002.tif"), field)
        run(line, "c.hdf", "--only", "flux")
        places, arrays, _ = read_cells("c_0002.hdf", edges)
        self.assertEqual(list(arrays), ["flux"])
        assert_allclose(arrays["flux"].T, [part[tuple(places.T)] for part in flux[::-1]])

    @alone
    def test_a_stack_names_a_unit_only_if_the_voxel_has_one(self):
        for option, want in (
            ("--voxel 3mm,1mm,1mm", ("mm", 3)),
            ("--voxel 0.003,0.001,0.001", ("unit", 0.003)),
            ("--refine 2", ("unit", 0.5)),
        ):
            run(f"tortuosity a.tif --phase 1 --axis x --output out.tif {option}")
            with tifffile.TiffFile("out.tif") as file:
                facts = file.imagej_metadata
            self.assertEqual((facts["unit"], facts["spacing"]), want)

    def test_a_bad_destination_is_found_before_the_image_is_read(self):
        cases = {
            "--output no/out.hdf": (1, "No such"),
            "--report no/out.html": (1, "No such"),
            "--report b.tif": (2, "ends in .html"),
            "--csv no/out.csv": (1, "No such"),
            "--output out.vtk": (2, ".hdf"),
            "--output ./a.tif": (2, "overwrite an image"),
            "--csv x.csv --profile-csv ./x.csv": (2, "the file of --csv"),
            "b.tif --output out.tif": (2, "put {}"),
            "b/a.tif --output {}.hdf": (2, "different names"),
        }
        for options, (status, words) in list(cases.items())[:: 1 if RANKS == 1 else 3]:
            done = run(f"tortuosity a.tif --phase 7 {options}", status=status)
            self.assertEqual((done.stderr.count("sparvox:"), done.stdout), (1, ""), options)
            self.assertIn(words, done.stderr)
        self.assertEqual(os.listdir(), ["a.tif"])

    @alone
    def test_no_stack_is_written_among_the_slices_that_are_read(self):
        os.mkdir("slices")
        for z, pixels in enumerate(self.pores):
            save(f"slices/{z}.tif", pixels)
        for name in ("slices/3.tif", "./slices/field.TIFF"):
            done = run(f"tortuosity slices/ --phase 1 --output {name}", status=2)
            self.assertIn("among the slices", done.stderr)
        run("tortuosity slices --phase 1 --axis z --output slices/field.hdf")

    @alone
    def test_a_failed_write_keeps_the_old_file_and_the_numbers(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

        for option, name in [("output", "o.hdf"), ("output", "o.tif"), ("report", "o.html")]:
            Path(name).write_text("good")
            out = solve(f"tortuosity a.tif --phase 1 --{option} {name}", status=1, preexec_fn=limit)
            self.assertEqual((len(out["results"]), Path(name).read_text()), (3, "good"))
        self.assertEqual(len(os.listdir()), 4)


class Reports(Case):
    def test_the_page_has_the_numbers_slices_plots_and_command(self):
        out = solve("tortuosity a.tif --phase 1 --report out.html")
        page = Page("out.html")
        for result in out["results"]:
            self.assertIn(f"{result['formation_factor']:#.6g}", page.text_of("td"))
        shapes = np.array([png_shape(picture) for picture in page.pictures]) / (512 // 13)
        z, y, x = [11, 13], [9, 13], [9, 11]
        self.assertEqual(shapes.tolist(), [z, y, x, *[y, z, z] * 2])
        self.assertEqual(page.tags.count("svg"), 3)
        self.assertNotRegex(Path("out.html").read_text(), r"[ ML'](nan|inf)\b")
        self.assertEqual(page.text_of("pre")[0].split(), out["command"])

    def test_names_stay_text(self):
        names = {
            'a "b", é\'s.tif': None,
            "<script>&amp;.tif": None,
            "=1+1.tif": None,
            "two\nlines.tif": None,
            os.fsdecode(b"caf\xe9.tif"): r"caf\xe9.tif",
        }
        for name in names:
            save(name, self.pores)
        shown = [legible or name for name, legible in names.items()]
        line = "tortuosity --phase 1 --axis z --csv out.csv --report"
        self.assertEqual(solve(line, "{}.html", *names)["inputs"], shown)
        cells = sorted("'" + name if name[0] == "=" else name for name in shown)
        self.assertEqual(sorted(row["input"] for row in read_rows()), cells)
        self.assertEqual(solved(solve(line, "all.html", *names)), [])
        for name, legible in zip(names, shown):
            page = Page(name[:-4] + ".html")
            self.assertEqual(page.text_of("title")[0], f"Tortuosity of {legible}")
            self.assertIn(legible, Page("all.html").text_of("td"))
            self.assertNotIn("script", page.tags + Page("all.html").tags)
        command = Page("all.html").text_of("pre")[0]
        words = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {command}"]).split(b"\0")
        self.assertEqual(words[-9:-4], [os.fsencode(name) for name in names])


class Batches(Case):
    LINE = "tortuosity a.tif b.tif c.tif d.tif --phase 1 --axis z --csv out.csv"

    def setUp(self):
        super().setUp()
        for seed, name in enumerate("bcd"):
            save(f"{name}.tif", noise(seed, (7, 8, 5 + seed), 0.7))

    def test_a_bad_file_is_reported_and_the_rest_go_on(self):
        Path("b.tif").write_text("not an image")
        done = run(self.LINE + " --axis x ./a.tif absent.tif --json", status=2)
        out, rows = json.loads(done.stdout), read_rows()
        self.assertEqual(solved(out), [(f"{name}.tif", axis) for name in "acd" for axis in "zx"])
        self.assertEqual([failure["input"] for failure in out["failures"]], ["b.tif", "absent.tif"])
        self.assertEqual((done.stderr.count("absent.tif"), out["ranks"]), (1, RANKS))
        self.assertEqual(
            sorted((row["input"], row["axis"], float(row["d_eff"])) for row in rows),
            sorted((r["input"], r["axis"], r["d_eff"]) for r in out["results"]),
        )
        assert_allclose(out["results"][1]["d_eff"], diffuse(self.pores, 2)[2], rtol=1e-6)

    @alone
    def test_an_image_whose_samples_lie_in_other_files_changes_with_those(self):
        Path("e.mhd").write_text(
            "NDims = 3\nDimSize = 4 3 2\nElementType = MET_UCHAR\nElementDataFile = e.raw\n"
        )
        for rows, skipped in (1, False), (2, False), (2, True):
            Path("e.raw").write_bytes(bytes([1] * 4 * rows + [0] * 4 * (3 - rows)) * 2)
            (result,) = solve("tortuosity e.mhd --phase 1 --axis z --csv out.csv")["results"]
            self.assertEqual("skipped" in result, skipped)
            assert_allclose(result["d_eff"], rows / 3, rtol=1e-6)

    @alone
    def test_a_preview_never_becomes_a_slice(self):
        os.mkdir("slices")
        for z in range(2):
            run(f"tortuosity a.tif --phase 1 --axis z --preview slices/{z}.png")
        line = "tortuosity slices --phase 1 --axis z --preview slices/2.png"
        self.assertIn("among the slices", run(line, status=2).stderr)
        for z in range(2):
            save(f"slices/{z}.tif", np.ones((3, 5)))
        run(line)

    def test_a_second_run_solves_only_what_differs(self):
        first = solve(self.LINE)
        save("c.tif", noise(9, (7, 8, 6), 0.7))
        os.utime("b.tif", (0, 0))
        again = solve(self.LINE.replace("1", "1.0=1") + " --tol 0.000001")
        self.assertEqual(solved(again), [("c.tif", "z")])
        self.assertEqual(again["results"][3]["tortuosity"], first["results"][3]["tortuosity"])
        line = "tortuosity a.tif b.tif --phase 1 --axis z --csv out.csv "  # too few to spread
        self.assertEqual(solved(solve(line + "--axis y")), [("a.tif", "y"), ("b.tif", "y")])
        others = ["--tol 1e-4", "--phase 0=2", "--crop 1:,:,:", "--refine 2", "--voxel 1um"]
        for option in others if RANKS == 1 else []:
            self.assertEqual(len(solved(solve(line + option))), 2, option)

    def test_periodic_images_get_a_row_for_each_row_of_their_tensors(self):
        line = "tortuosity --phase 1 --periodic --csv out.csv"
        run(line, "b.tif")
        out = solve(line, "b.tif", "c.tif", "d.tif")
        self.assertEqual(solved(out), [(f"{name}.tif", axis) for name in "cd" for axis in "zyx"])
        tensor = solve(line, "c.tif")["tensor"]
        self.assertEqual((len(read_rows()), np.count_nonzero(tensor)), (9, 9))
        for rows in out["results"], read_rows():
            got = [[float(r[f"d_eff_{a}"]) for a in "zyx"] for r in rows if r["input"] == "c.tif"]
            assert_allclose(got, tensor, atol=2e-6)

    def test_each_image_gets_its_fields_and_a_lost_file_is_made_again(self):
        os.mkdir("out")
        line = self.LINE + " --output out/{}.tif --only concentration"
        run(line)
        os.remove("out/a.tif")
        self.assertEqual((solved(solve(line)), len(read_rows())), ([("a.tif", "z")], 4))
        assert_allclose(tifffile.imread("out/a.tif"), diffuse(self.pores, 0)[0], atol=1e-5)
        self.assertEqual(tifffile.imread("out/d.tif").shape, (7, 8, 7))

    def test_a_file_that_is_not_from_this_request_is_made_again(self):
        line = self.LINE + " --output {}_out.tif --preview {}.png"
        run(line)
        want = Path("a_out.tif").read_bytes()
        for other in ("--phase 0", "--only flux", "--axis y")[:: 1 if RANKS == 1 else 2]:
            run(f"{line} {other}")
            self.assertEqual(len(solved(solve(line))), 4, other)
        os.truncate("a_out.tif", 100)
        os.utime("b_out.tif", (0, 0))
        self.assertEqual(solved(solve(line)), [("a.tif", "z")])
        self.assertEqual(Path("a_out.tif").read_bytes(), want)
        self.assertEqual(solved(solve(self.LINE + " --preview {}.png")), [])
        self.assertEqual(len(read_rows()), 12)

    @unittest.skipIf(RANKS == 1 or BACKEND != "cpu", "it needs other ranks, and a limit on memory")
    def test_an_image_that_one_rank_has_no_memory_for_is_left_to_all(self):
        # Solving along x takes one rank about 200 MB. Along z it is blocked, which takes little.
        large = np.ones((140, 150, 160))
        large[70] = 0
        save("b.tif", large)
        limit = ["sh", "-c", 'ulimit -d 170000; OMP_NUM_THREADS=1 exec "$@"', "sh"]
        command = [*COMMAND[:-1], *limit, COMMAND[-1]]
        if run("tortuosity a.tif --phase 1", command=command, status=None).returncode != 0:
            self.skipTest("the limit leaves no room to start, as under a sanitizer")
        out = solve(self.LINE + " --axis x", command=command)
        self.assertEqual([(row["input"], row["axis"]) for row in read_rows()][7:], [("b.tif", "x")])
        assert_allclose([r["d_eff"] for r in out["results"][2:4]], [0, 139 / 140], rtol=1e-6)

    def test_a_large_image_is_left_to_all_ranks(self):
        large = np.zeros((104, 102, 100))
        large[:, 0, 0] = 1
        save("b.tif", large)
        out = solve(self.LINE + " --mirror 4")
        self.assertEqual([name for name, _ in solved(out)], ["a.tif", "b.tif", "c.tif", "d.tif"])
        self.assertEqual(read_rows()[-1]["input"], "b.tif")
        assert_allclose(out["results"][1]["d_eff"], 1 / 10200, rtol=1e-6)

    @unittest.skipIf(BACKEND != "cpu", "a GPU might finish before it is killed")
    def test_rows_arrive_while_a_slow_image_is_solved_and_outlast_a_kill(self):
        quick = ["b.tif", "c.tif"]
        for name in quick:
            save(name, [[[1]]])
        save("slow.tif", noise(1, (60, 60, 60)))
        images = [*quick, "slow.tif"] if RANKS == 1 else ["slow.tif", *quick]
        line = f"tortuosity {' '.join(images)} --phase 1 --axis z --csv out.csv"
        words = [*COMMAND, *line.split(), "--backend", "cpu", "--repeat", "300"]
        with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not (os.path.exists("out.csv") and read_rows()[1:]):
                time.sleep(0.02)
            process.terminate()
        self.assertEqual((solved(solve(line)), len(read_rows())), ([("slow.tif", "z")], 3))

    @alone
    def test_a_torn_row_is_solved_again(self):
        run(self.LINE)
        whole = Path("out.csv").read_bytes()
        last_row = whole.rindex(b'"d.tif')
        for end in (last_row + 3, last_row + 20, len(whole) - 20, len(whole) - 5, len(whole) - 1):
            Path("out.csv").write_bytes(whole[:end])
            is_whole = end == len(whole) - 1
            self.assertEqual(solved(solve(self.LINE)), [] if is_whole else [("d.tif", "z")])
            self.assertEqual([len(row["key"]) for row in read_rows()], [17] * 4)

    @alone
    def test_other_dialects_are_added_to_and_rounded_cells_never_come_back(self):
        want = solve(self.LINE)["results"]
        rows = read_rows()
        numbers = [key for key, value in want[0].items() if key in rows[0] and type(value) is float]
        for separator, mark in (";", ","), ("\t", "."), (",", ","), (";", "."):
            with open("out.csv", "w", newline="") as file:
                writer = csv.DictWriter(file, rows[0], delimiter=separator)
                writer.writeheader()
                rounded = [
                    row | {key: f"{float(row[key]):.3G}".replace(".", mark) for key in numbers}
                    for row in rows
                ]
                # The third has the numbers of another row, as after sorting only some columns.
                writer.writerows([*rounded[:2], rounded[2] | {"exact": rows[0]["exact"]}])
            again = solve(self.LINE)
            self.assertEqual(solved(again), [("c.tif", "z"), ("d.tif", "z")])
            with open("out.csv", newline="") as file:
                *_, last = csv.DictReader(file, delimiter=separator)
            for key in numbers:
                self.assertEqual([r[key] for r in again["results"]], [r[key] for r in want])
                self.assertEqual(last[key], rows[3][key].replace(".", mark))

    @alone
    def test_a_file_saved_by_a_spreadsheet_is_understood_or_refused(self):
        run(self.LINE)
        rows = read_rows()

        def resave(rows, encoding="utf-8-sig", **style):
            with open("out.csv", "w", newline="", encoding=encoding) as file:
                writer = csv.DictWriter(file, [*reversed(rows[0]), "my, note"], **style)
                writer.writeheader()
                writer.writerows([*rows, {}, {"input": "mean", "d_eff": "see above"}])
            return Path("out.csv").read_bytes()

        resave([*rows[:3], rows[3] | {"d_eff": ""}])
        self.assertEqual(solved(solve(self.LINE)), [("d.tif", "z")])
        self.assertEqual(read_rows()[-1]["d_eff"], rows[3]["d_eff"])
        self.assertTrue(Path("out.csv").read_bytes().endswith(b'"d.tif",\r\n'))
        before = b"sep=;\r\n" + resave(rows[:3], "utf-8", delimiter=";")
        Path("out.csv").write_bytes(before)
        self.assertEqual(solved(solve(self.LINE)), [("d.tif", "z")])
        self.assertRegex(
            Path("out.csv").read_bytes().removeprefix(before), rb'^[^\n]*"d.tif";\r\n$'
        )
        for before, words in [
            (resave(rows, "utf-16"), "is UTF-16"),
            (resave(rows, "utf-16-be"), "is UTF-16"),
            (resave(rows).replace(b"b.tif", b'"b.tif'), "quotation mark"),
            (b"my notes", "another name"),
        ]:
            Path("out.csv").write_bytes(before)
            self.assertIn(words, run(self.LINE, status=2).stderr)
            self.assertEqual(Path("out.csv").read_bytes(), before)


class Rev(Case):
    LINE = "rev b.tif --phase 1 --crop 2:,:,1: --sizes 8,3 --samples 5 --seed 4"

    def setUp(self):
        super().setUp()
        self.labels = noise(5, (14, 10, 17), 0.4)
        save("b.tif", self.labels)

    def test_each_cube_is_that_crop_and_the_statistics_are_theirs(self):
        groups = solve(self.LINE + " --csv out.csv --plot out.svg --report out.html")["results"]
        self.assertEqual(
            [(g["size"], g["axis"]) for g in groups],
            [(3, "z"), (3, "y"), (3, "x"), (8, "z"), (8, "y"), (8, "x")],
        )
        for group in groups:
            for crop in group["crops"]:
                cube = self.labels[tuple(slice(at, at + group["size"]) for at in crop["origin"])]
                self.assertEqual(cube.shape, (group["size"],) * 3)
                self.assertTrue(crop["origin"][0] >= 2 and crop["origin"][2] >= 1)
                assert_allclose(crop["volume_fraction"], cube.mean())
            for key in ("d_eff", "tortuosity"):
                values = [crop[key] for crop in group["crops"] if crop[key] is not None]
                if len(values) > 1:
                    want = np.mean(values), np.std(values, ddof=1), min(values), max(values)
                    assert_allclose(list(group[key].values()), want)
            self.assertEqual(group["blocked"], 5 - len(values))
        self.assertTrue(0 < sum(group["blocked"] for group in groups) < 30)

        crop = max(groups[-1]["crops"], key=lambda crop: crop["d_eff"])
        ranges = ",".join(f"{at}:{at + 8}" for at in crop["origin"])
        (same,) = solve(f"tortuosity b.tif --phase 1 --axis x --crop {ranges}")["results"]
        assert_allclose(crop["d_eff"], same["d_eff"], rtol=2e-6)
        dots = ElementTree.parse("out.svg").findall(".//{*}g[@fill-opacity]/{*}circle")
        self.assertEqual(len(dots), 30 - sum(group["blocked"] for group in groups))
        self.assertEqual((len(read_rows()), Page("out.html").tags.count("svg")), (30, 6))

    def test_cubes_depend_on_the_seed_and_not_on_ranks_or_other_cubes(self):
        def origins(line, **options):
            crops = solve(line + " --axis z", **options)["results"][1]["crops"]
            return [crop["origin"] for crop in crops]

        first = origins(self.LINE + " --csv out.csv")
        more = origins(self.LINE + " --sizes 9 --samples 6 --csv out.csv", command=COMMAND[-1:])
        self.assertEqual((more[:5], len(read_rows())), (first, 18))
        self.assertNotEqual(origins(self.LINE + " --seed 5"), first)
        self.assertGreater(len(set(map(tuple, first))), 3)

    def test_a_missing_phase_or_a_cube_that_does_not_fit_is_refused_once(self):
        self.assertEqual(run(self.LINE + " --phase 7", status=2).stderr.count("sparvox:"), 1)
        self.assertIn("10 voxels of b.tif along y", run(self.LINE + " --sizes 11", status=2).stderr)


class Permeability(Case):
    def slit(self, width):
        """Along z and x; on the grid, k is porosity x (width^2 + 2) / 12."""
        save("slit.tif", np.pad(np.ones((8, width, 9)), [(0, 0), (1, 1), (0, 0)]))
        return width / (width + 2) * (width**2 + 2) / 12

    def test_units_fields_and_the_report(self):
        k = self.slit(6)
        line = "permeability slit.tif --phase 1 --voxel 2um --axis x"
        done = run(line, "--json", "--output", "out.tif", "--report", "out.html")
        result = json.loads(done.stdout)["results"][0]
        got = [result[key] for key in ("k_voxel2", "k_m2", "k_millidarcy")]
        assert_allclose(got, [k, k * 4e-12, k * 4e-12 / 9.869233e-16], 1e-7)
        self.assertNotIn("warning", done.stderr)
        self.assertIn(f"{k:#.6g}", Page("out.html").text_of("td"))
        pressure, *velocity = np.moveaxis(tifffile.imread("out.tif"), 1, 0)
        assert_allclose(pressure[3, 3], 1 - (np.arange(9) + 0.5) / 9, atol=1e-4)
        assert_allclose(np.nan_to_num(velocity[2]).mean(), k * 4e-12 / 18e-6, 1e-4)

    def test_refining_keeps_the_unit_and_narrow_throats_are_warned_of(self):
        self.slit(2)
        line = "permeability slit.tif --phase 1 --csv out.csv"
        for _ in range(2):  # the second time, from the file
            self.assertEqual(run(line).stderr.count("one or two voxels"), 1)
        self.assertIn("one or two voxels", run(line, "--refine", "2").stderr)
        k = [float(row["k_voxel2"]) for row in read_rows()]
        assert_allclose(k, [1 / 4, 0, 1 / 4, 3 / 16, 0, 3 / 16], 1e-4)

    def test_rev_solves_each_cube_as_that_crop(self):
        out = solve("rev a.tif --phase 1 --sizes 7 --samples 3 --axis z --property permeability")
        cube = out["results"][0]["crops"][2]
        crop = ",".join(f"{at}:{at + 7}" for at in cube["origin"])
        one = solve("permeability a.tif --phase 1 --axis z --crop", crop)["results"][0]
        assert_allclose(cube["k_voxel2"], one["k_voxel2"], 2e-4)
        self.assertEqual(out["tolerance"], 1e-4)

    def test_a_cube_within_a_pore_counts_for_all_but_k(self):
        self.slit(6)
        line = "rev slit.tif --phase 1 --sizes 5 --samples 8 --axis z --property permeability"
        for _ in range(2):  # the second time, from the file
            (group,) = solve(line + " --csv out.csv")["results"]
            in_pore = [1 <= crop["origin"][1] <= 2 for crop in group["crops"]]
            self.assertEqual([crop["k_voxel2"] is None for crop in group["crops"]], in_pore)
            self.assertEqual((group["all_fluid"], len(read_rows())), (sum(in_pore), 8))
        assert_allclose(group["volume_fraction"]["mean"], np.mean(np.where(in_pore, 1, 0.8)))
        assert_allclose(group["k_voxel2"]["mean"], 0.8 * (8**2 + 2) / 12, 1e-4)

    def test_a_diffusivity_or_a_box_without_solid_is_refused(self):
        self.assertIn("=D", run("permeability a.tif --phase 1=2", status=2).stderr)
        self.assertIn("solid", run("permeability a.tif --phase 0..1", status=2).stderr)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        save("one.tif", [[[1]]])
        if "without a GPU" in run("tortuosity one.tif --phase 1", status=None).stderr:
            sys.exit(77)
        unittest.main(argv=sys.argv[:1])
