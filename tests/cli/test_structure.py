"""measure, intrude and electrode against SciPy and closed forms, and the histogram of info.

Usage: test_structure.py BACKEND RANKS [LAUNCHER...] SPARVOX
"""

import csv
import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
from numpy.testing import assert_allclose
from scipy import ndimage

BACKEND, RANKS, COMMAND = sys.argv[1], int(sys.argv[2]), sys.argv[3:]
front_end = unittest.skipIf(RANKS > 3, "more ranks change nothing here")


def run(line, status=0):
    words = [*COMMAND, *line.split(), "--backend", BACKEND]
    done = subprocess.run(words, capture_output=True, text=True, timeout=300, check=False)
    assert status in (done.returncode, None), (done.returncode, done.stderr)
    return done


def find(command, image, options=""):
    np.save("image.npy", image)
    return json.loads(run(f"{command} image.npy {options} --json").stdout)


def blobs(seed, shape, blur, cuts):
    """Labels 0, 1 and so on, of which the `cuts` are the running fractions."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), blur)
    return np.digitize(noise, np.quantile(noise, cuts)).astype(np.uint8)


def openings(pores, edges=(1, 1, 1), face=None):
    """The share covered at each radius from 1, and the largest radius that joins both faces."""
    distance = ndimage.distance_transform_edt(pores, sampling=edges)
    covered, shares, breakthrough = np.zeros_like(pores), [], None
    for radius in range(int(distance.max()), 0, -1):
        centres = distance >= radius
        if face:
            labels, axis = ndimage.label(centres)[0], "zyx".index(face[0])
            inlet = -(face[1] == "+")
            centres &= np.isin(labels, labels.take(inlet, axis))
            if not breakthrough and centres.take(-1 - inlet, axis).any():
                breakthrough = radius
        if centres.any():
            covered |= ndimage.distance_transform_edt(~centres, sampling=edges) < radius
        if covered.any():
            shares.insert(0, covered.sum() / pores.sum())
    return shares, breakthrough


def contacts(image, one, other, axis):
    low, high = np.moveaxis(image, axis, 0)[:-1], np.moveaxis(image, axis, 0)[1:]
    return (((low == one) & (high == other)) | ((low == other) & (high == one))).sum()


def junctions(image, axis, left_out=None):
    a = np.moveaxis(image, axis, 0)
    around = np.sort([a[:, 1:, 1:], a[:, :-1, 1:], a[:, 1:, :-1], a[:, :-1, :-1]], axis=0)
    distinct = 1 + (np.diff(around, axis=0) != 0).sum(axis=0) - (around == left_out).any(axis=0)
    return (distinct >= 3).sum()


class Measure(unittest.TestCase):
    def test_every_label_equals_scipy(self):
        image, edges = blobs(1, (21, 45, 38), 2, [0.5, 0.6, 0.7]), (1.5, 1, 2)
        image[np.random.default_rng(2).random(image.shape) < 0.002] = 3
        found = find("measure", image, "--voxel 1.5,1,2 --walls voxel")
        for label, phase in zip(range(4), found["phases"], strict=True):
            chosen = image == label
            shares = np.array(openings(chosen, edges)[0])
            assert_allclose(phase["sizes"]["share"], shares, rtol=1e-12)
            self.assertEqual(phase["sizes"]["median_radius"], (shares >= 0.5).sum())
            assert_allclose(phase["fraction"], chosen.mean())
            for axis, name in enumerate("zyx"):
                assert_allclose(phase["profile"][name], np.moveaxis(chosen, axis, 0).mean((1, 2)))
        pairs = list(itertools.combinations(range(4), 2))
        areas = [sum(contacts(image, *p, k) / edges[k] for k in range(3)) for p in pairs]
        assert_allclose([i["area"] * image.size for i in found["interfaces"]], areas)
        assert_allclose(found["specific_surface"] * image.size, sum(areas[:3]))
        length = sum(junctions(image, axis) * edges[axis] for axis in range(3))
        assert_allclose(found["triple_phase_boundary"] * image.size * np.prod(edges), length)
        found = find("measure", image, "--phase 1 --phase 2 --phase 3")
        length = sum(junctions(image, axis, left_out=0) for axis in range(3))
        assert_allclose(found["triple_phase_boundary"] * image.size, 2 / 3 * length)

    def test_balls_that_span_several_blocks_and_ranks_equal_scipy(self):
        image = blobs(3, (50, 43, 61), 9, [0.7])
        shares = openings(image == 0)[0]
        self.assertGreater(len(shares), 17)
        sizes = find("measure", image, "--phase 0 --voxel 2um")["phases"][0]["sizes"]
        assert_allclose(sizes["share"], shares, rtol=1e-12)
        assert_allclose(sizes["radius"], 2e-6 * np.arange(1, len(shares) + 1))

    @front_end
    def test_the_halves_of_a_ball_have_their_smooth_areas(self):
        z, y, x = np.indices((32, 32, 32)) - 15.5
        image = ((z * z + y * y + x * x < 144) * (1 + (z + 0.6 * y + 0.3 * x > 0))).astype(np.uint8)
        found = find("measure", image, "--phase 2 --phase 0 --phase 1 --name 0=air")
        self.assertEqual([phase["name"] for phase in found["phases"]], ["air", "1", "2"])
        areas = [entry["area"] * image.size / (np.pi * 144) for entry in found["interfaces"]]
        assert_allclose(areas, [2, 2, 1], rtol=0.05)

    @front_end
    def test_batches_cubes_and_reports(self):
        images = [blobs(seed, (12, 12, 12), 1.5, [0.4]) for seed in range(3)]
        for seed, image in enumerate(images):
            np.save(f"{seed}.npy", image)
        line = "measure 0.npy 1.npy 2.npy --csv all.csv --report {}.html --name 0=<pore> --json"
        for row, image in zip(json.loads(run(line).stdout)["results"], images, strict=True):
            assert_allclose(row["phases"][1]["sizes"]["share"], openings(image == 1)[0])
        with open("all.csv", encoding="utf-8-sig") as file:
            self.assertEqual([row["phase_count"] for row in csv.DictReader(file)], ["2"] * 3)
        page = Path("1.html").read_text("utf-8")
        self.assertEqual((page.count("<svg"), page.count("<pore>")), (4, 0))
        cubes = json.loads(run("rev 0.npy --property measure --sizes 6 --samples 3 --json").stdout)
        for crop in cubes["results"][0]["crops"]:
            cube = images[0][tuple(slice(at, at + 6) for at in crop["origin"])]
            assert_allclose(crop["volume_fraction"], (cube == 0).mean())

    @unittest.skipIf(RANKS > 1, "one rank draws it")
    def test_a_long_legend_stays_within_its_plot(self):
        find("measure", np.arange(16, dtype=np.uint8).reshape(2, 2, 4), "--report many.html")
        plot = Path("many.html").read_text("utf-8").split("<svg")[1]
        places = set(re.findall(r"</g><text x='([\d.]+)' y='(\d+)'>\d+<", plot))
        self.assertEqual(len(places), 16)
        self.assertLess(max(float(x) for x, _ in places), 510)

    @unittest.skipIf(RANKS > 1 or BACKEND != "cpu", "the budget is that of one host")
    def test_the_memory_of_several_phases_is_foreseen(self):
        peak = find("measure", blobs(8, (64, 64, 64), 2, [0.3, 0.6]))["peak_bytes"]
        for share, status in (0.85, 1), (1.25, 0):
            with mock.patch.dict(os.environ, SPARVOX_MEMORY_MB=str(round(share * peak / 1e6))):
                run("measure image.npy", status)


class Intrude(unittest.TestCase):
    def test_curves_equal_scipy(self):
        for seed, face, blur in (4, "z-", 2), (5, "x+", 6):
            image = blobs(seed, (37, 30, 44), blur, [0.55])
            shares, breakthrough = openings(image == 0, face=face)
            found = find("intrude", image, f"--phase 0 --face {face} --voxel 1um --angle 120")
            assert_allclose(found["curve"]["saturation"], shares, rtol=1e-12)
            assert_allclose(found["breakthrough_radius"], 1e-6 * breakthrough)
            assert_allclose(found["curve"]["pressure"], 0.485e6 / np.arange(1, len(shares) + 1))

    def test_a_wide_slit_drains_before_a_narrow_one(self):
        image = np.ones((6, 17, 3), np.uint8)
        image[:, 1:8] = image[:, 12:15] = 0
        curve = find("intrude", image, "--phase 0 --face z+ --solve --walls voxel")["curve"]
        wide, narrow = (gap**3 + 2 * gap for gap in (7, 3))  # the flows of a staggered grid
        assert_allclose(curve["saturation"], [1, 1, 0.7, 0.7])
        assert_allclose(curve["kr_invading"], [1, 1, *[wide / (wide + narrow)] * 2], rtol=1e-3)
        assert_allclose(curve["kr_wetting"], [0, 0, *[narrow / (wide + narrow)] * 2], rtol=1e-3)
        self.assertEqual(curve["resistivity_index"][:2], [None, None])
        assert_allclose(curve["resistivity_index"][2:], 10 / 3, rtol=1e-3)


@front_end
class Electrode(unittest.TestCase):
    LAYERS = 40

    def pore(self):
        image = np.ones((self.LAYERS, 6, 6), np.uint8)
        image[:, 2:4, 2:4] = 0
        return image

    def test_a_dead_end_counts_only_from_its_own_side(self):
        image = self.pore()
        image[30:] = 1
        found = find("electrode", image, "--pore 0 --active 1 --separator z- --walls voxel")
        sources = np.array([2] * 29 + [3.0])  # wall faces of a voxel in each layer
        currents = np.cumsum(sources[::-1])[::-1] / sources.sum()
        resistance = ((currents**2).sum() - 0.5) / 4
        want = 3 * (120 / image.size) * 36 / self.LAYERS * resistance
        assert_allclose(found["electrode_tortuosity"], want, rtol=1e-5)
        self.assertEqual(found["transport_efficiency"], 0)
        found = find("electrode", image, "--pore 0 --active 1 --separator z+")
        self.assertIsNone(found["electrode_tortuosity"])

    def test_a_straight_pore_of_binder_goes_into_a_bpx_file(self):
        image = self.pore()
        image[:, 2:4, 2] = 2
        electrode = {"Porosity": 0.3, "Particle radius [m]": 1, "Thickness [m]": 5.62e-05}
        cell = {"Header": {"BPX": "1.1.0"}, "Parameterisation": {"Positive electrode": electrode}}
        cell["Header"]["Title"] = 'a \\"0.10000000000000001" é'
        cell["Validation"] = [0.1 + 0.2, -1.2345678901234567e-14, 0.1, 2**60]
        cell["Parameterisation"]["User-defined"] = {"Positive electrode porosity": 0.9}
        Path("cell.json").write_text(json.dumps(cell))
        Path("cell.json").chmod(0o660)
        options = "--pore 0 --active 1 --binder 2=0.25 --separator z+ --voxel 2um --walls voxel"
        found = find("electrode", image, f"{options} --bpx cell.json --side positive")
        want = {"porosity": 2.5 / 36, "transport_efficiency": 2.5 / 36, "active_area": 5 / 72e-6}
        want |= {"electrode_tortuosity": 1 + 0.5 / self.LAYERS**2, "particle_radius": 38.4e-6}
        assert_allclose([found[key] for key in want], list(want.values()), rtol=1e-5)
        self.assertEqual(found["walls"], "voxel")
        self.assertEqual(Path("cell.json").stat().st_mode & 0o777, 0o660)
        text = Path("cell.json").read_text("utf-8")
        self.assertIn(" 0.1,", text)
        saved = json.loads(text)["Parameterisation"]
        self.assertEqual(json.loads(text), cell | {"Parameterisation": saved})
        assert_allclose(saved["User-defined"]["Positive electrode porosity"], 2.5 / 36)
        assert_allclose(list(saved["Positive electrode"].values()), [2.5 / 36, 38.4e-6, 5.62e-05])
        self.assertIn("Positive electrode transport efficiency", saved["User-defined"])


@unittest.skipIf(RANKS > 1, "no rank does any work")
class Refusals(unittest.TestCase):
    def test_each_names_its_way_out(self):
        np.save("a.npy", blobs(1, (8, 8, 8), 1, [0.5]))
        Path("other.json").write_text("[]")
        electrode = "electrode a.npy --pore 0 --active 1 --separator z-"
        for line, words in {
            "intrude a.npy --phase 0": "--face z-",
            "intrude a.npy --phase 0..1 --face z-": "no solid",
            "measure a.npy --name 0..1=all": "same value or range",
            "measure a.npy --axis z": "no --axis",
            "tortuosity a.npy --phase 0 --face z-": "no --face",
            f"{electrode} --binder 2": "170=0.12",
            f"{electrode} --bpx new.json --side positive": "--voxel",
            f"{electrode} --bpx other.json --side positive --voxel 1um": "no BPX file",
        }.items():
            self.assertIn(words, run(line, 2).stderr)


@front_end
class Histogram(unittest.TestCase):
    def test_the_threshold_is_that_of_a_naive_search(self):
        noise = np.random.default_rng(6).normal(size=(9, 20, 21))
        image = (900 + 700.0 * blobs(7, noise.shape, 1, [0.3]) + 150 * noise).astype(np.uint16)
        found = find("info", image)
        width = found["histogram"]["width"]
        bins = (image.ravel() - image.min()) // width
        self.assertEqual(found["histogram"]["counts"], np.bincount(bins).tolist())

        def spread(split):
            return sum(len(side) * side.var() for side in (bins[bins < split], bins[bins >= split]))

        best = min(range(1, bins.max() + 1), key=spread)
        self.assertEqual((image <= found["threshold"]).sum(), (bins < best).sum())
        self.assertEqual(found["phases"], [])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        np.save("probe.npy", np.ones((2, 2, 2), np.uint8))
        if "without a GPU" in run("measure probe.npy", None).stderr:
            sys.exit(77)
        unittest.main(argv=sys.argv[:1])
