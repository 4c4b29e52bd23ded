"""The package gives what the command does, which is the `sparvox` on PATH."""

import json
import re
import subprocess
import warnings
from pathlib import Path

import numpy as np
from support import BACKEND, ON, Case, main, noise, slit

import sparvox

IMAGE = noise((10, 9, 8), 0.9) * np.random.default_rng(2).integers(1, 3, (10, 9, 8), "u1")
GREY = np.random.default_rng(3).random((10, 9, 8), "f4")
OF_THE_RUN = {"command", "input", "failures", "seconds", "peak_bytes"}


def command(line, backend=BACKEND):
    words = ["sparvox", *line.split(), "--backend", backend, "--json"]
    return json.loads(subprocess.run(words, check=True, capture_output=True).stdout)


class Agreement(Case):
    def setUp(self):
        self.enterContext(warnings.catch_warnings(action="ignore"))
        self.enter_folder()
        np.save("image.npy", IMAGE)
        np.save("grey.npy", GREY)

    def agree(self, ours, theirs, key=""):
        """Both are JSON, and have the same keys throughout."""
        if isinstance(theirs, dict):
            self.assertEqual(ours.keys() - OF_THE_RUN, theirs.keys() - OF_THE_RUN, key)
            for name in theirs.keys() - OF_THE_RUN:
                self.agree(ours[name], theirs[name], name)
        elif isinstance(theirs, list):
            for pair in zip(ours, theirs, strict=True):
                self.agree(*pair, key)
        elif key == "warnings":  # each names the settings in its own way
            self.assertEqual(ours[:30], theirs[:30])
        elif isinstance(theirs, float):
            np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=0, err_msg=key)
        else:
            self.assertEqual((key, ours), (key, theirs))

    def agree_along_axes(self, results, line):
        printed = command(line)
        self.agree(results.to_dict(), printed)
        for ours, theirs in zip(results.values(), printed.pop("results"), strict=True):
            self.agree(ours.to_dict(), printed | theirs)

    def test_tortuosity(self):
        phases, line = {1: 1, 2: 0.1}, "tortuosity image.npy --phase 1 --phase 2=0.1"
        results = sparvox.tortuosity(
            IMAGE, phases, axis="all", profile=True, voxel="3m,2m,4m", **ON
        )
        self.agree_along_axes(results, f"{line} --profile --voxel 3m,2m,4m")
        printed = command(f"{line} --periodic")
        row = printed.pop("results")[0]
        smooth = printed["smooth"] | {k: v for k, v in row["smooth"].items() if "d_eff_" not in k}
        printed |= {name: row[name] for name in row if not re.match("d_eff_|axis", name)}
        printed["smooth"] = smooth
        for files in {}, {"preview": "a.png"}:
            self.agree(sparvox.diffusion_tensor(IMAGE, phases, **files, **ON).to_dict(), printed)

    def test_permeability(self):
        with self.assertWarns(RuntimeWarning):
            results = sparvox.permeability(
                IMAGE, [1, 2], axis="all", profile=True, voxel="3m,2m,4m", **ON
            )
        self.agree_along_axes(
            results, "permeability image.npy --phase 1..2 --profile --voxel 3m,2m,4m"
        )

    def test_one_kind_of_walls(self):
        for name, walls in ("tortuosity", "smooth"), ("permeability", "voxel"):
            results = getattr(sparvox, name)(IMAGE, [1, 2], axis="all", walls=walls, **ON)
            self.agree_along_axes(results, f"{name} image.npy --phase 1 --phase 2 --walls {walls}")
            self.assertIsNone(results["z"].smooth)
        both = sparvox.permeability(IMAGE, [1, 2], **ON)
        self.assertAlmostEqual(both.resolution_error, abs(both.k_voxel2 / both.smooth.k_voxel2 - 1))
        self.assertIn("smooth.k_voxel2", both._repr_html_())

    def test_what_has_no_value_is_null(self):
        np.save("slit.npy", slit(3).astype("u1"))
        for name in "tortuosity", "permeability":
            results = getattr(sparvox, name)(slit(3), axis="all", **ON)
            self.agree_along_axes(results, f"{name} slit.npy --phase 1")

    def test_ranges_of_reals(self):
        low, high = np.sort(GREY, None)[[100, 600]]  # so both ends are values of the image
        phases = {f"{low:.9g}..{high:.9g}": 1, "0.9..": 0.5}
        results = sparvox.tortuosity(GREY, phases, axis="all", **ON)
        words = " ".join(f"--phase {values}={d}" for values, d in phases.items())
        self.agree_along_axes(results, f"tortuosity grey.npy {words}")
        self.assertEqual(results["z"].volume_fraction, (501 + (GREY >= 0.9).sum()) / GREY.size)

    def test_info(self):
        for image, name, options, words in (
            (IMAGE, "image.npy", {}, ""),
            (
                IMAGE,
                "image.npy",
                {"phase": [1, 2], "outside": 0},
                "--phase 1 --phase 2 --outside 0",
            ),
            (GREY, "grey.npy", {"phase": "..0.5", "cylinder": "z"}, "--phase ..0.5 --cylinder z"),
        ):
            printed = command(f"info {name} {words}", "cpu")
            self.agree(sparvox.info(name, **options).to_dict(), printed)
            self.agree(sparvox.info(image, **options).to_dict(), printed | {"format": "array"})

    def test_rev(self):
        for name, options, words in (
            ("tortuosity", {"seed": 7, "walls": "voxel"}, "--seed 7 --walls voxel"),
            ("permeability", {"axis": 1, "voxel": 2e-6}, "--axis y --voxel 2e-6m"),
        ):
            line = f"rev image.npy --phase 1..2 --sizes 4,6 --samples 3 --property {name} {words}"
            options |= {"sizes": [6, 4], "samples": 3, "property": name, "plot": "ours.svg"}
            ours = sparvox.rev("image.npy", range(1, 3), **options, **ON)
            self.agree(ours.to_dict(), command(f"{line} --plot theirs.svg"))
            self.assertEqual(Path("ours.svg").read_text(), Path("theirs.svg").read_text())

    def test_reports_and_previews(self):
        def pictures(name):
            return re.findall(r"data:image/png[^'\"]*|<svg.*?</svg>", Path(name).read_text(), re.S)

        for name in "tortuosity", "permeability":
            files = {"report": Path("ours.html"), "preview": "ours.png"}
            results = getattr(sparvox, name)(GREY, "..0.8", axis="all", **files, **ON)
            line = f"{name} grey.npy --phase ..0.8 --report theirs.html --preview theirs.png"
            self.agree_along_axes(results, line)
            self.assertEqual(Path("ours.png").read_bytes(), Path("theirs.png").read_bytes())
            self.assertEqual(pictures("ours.html"), pictures("theirs.html"))
            self.assertGreater(len(pictures("ours.html")), 3)

    def test_diffuse_and_its_checkpoint(self):
        run = {"face": {"z-": 1, "x+": 3}, "surface": {0: 0.5}, "initial": 2, "decay": 0.01}
        result = sparvox.diffuse(IMAGE, {1: 1, 2: 0.1}, until=0.3, dt=0.1, **run, **ON)
        printed = command(
            "diffuse image.npy --phase 1 --phase 2=0.1 --face z-=1 --face x+=3 --surface 0=0.5 "
            "--initial 2 --decay 0.01 --until 0.3 --dt 0.1 --checkpoint run.h5"
        )
        self.agree(result.to_dict(), printed)
        saved = sparvox.read_checkpoint("run.h5")
        np.testing.assert_array_equal(saved.dense("concentration"), result.concentration)
        self.assertEqual(saved.attributes["time"], 0.3)

    def test_a_plug_with_a_porous_phase(self):
        y, x = np.ogrid[-4:5, -3.5:4]
        plug = np.where(np.hypot(y, x) <= 4, IMAGE, 9).astype("u1")
        np.save("plug.npy", plug)
        phases, line = {1: 1, 2: 0.1}, "plug.npy --phase 1=1 --phase 2=0.1 --porosity 2=0.5"
        for options, words in (
            ({"outside": 9, "voxel": "5um"}, "--outside 9 --voxel 5um"),
            ({"cylinder": ("z", 4), "walls": "voxel"}, "--cylinder z,4 --walls voxel"),
        ):
            ours = sparvox.tortuosity(plug, phases, axis="all", porosity={2: 0.5}, **options, **ON)
            printed = command(f"tortuosity {line} {words}")
            (result,) = printed.pop("results")
            self.assertEqual(list(ours), ["z"])
            self.agree(ours["z"].to_dict(), printed | result)
            stored = (plug == 1).sum() + 0.5 * (plug == 2).sum()
            self.assertAlmostEqual(ours["z"].effective_fraction, stored / (plug != 9).sum())
        self.refuses("along y", sparvox.tortuosity, plug, phases, axis="y", outside=9)
        run = {"face": {"z-": 1}, "surface": {0: 0.5}, "until": 3, "porosity": {2: 0.5}}
        self.agree(
            sparvox.diffuse(plug, phases, outside=9, **run, **ON).to_dict(),
            command(f"diffuse {line} --outside 9 --face z-=1 --surface 0=0.5 --until 3"),
        )

    def test_an_edge_of_whole_metres_is_doubted_unless_it_says_so(self):
        with self.assertWarnsRegex(RuntimeWarning, "metres"):
            doubted = sparvox.tortuosity(IMAGE, [1, 2], voxel=5, **ON)
        meant = sparvox.tortuosity(IMAGE, [1, 2], voxel="5m", **ON)
        self.assertEqual((len(doubted.warnings), meant.warnings), (1, []))
        self.assertEqual(doubted.specific_surface, meant.specific_surface)

    def test_diffuse_without_dt(self):
        result = sparvox.diffuse(IMAGE, 1, face={"z-": 1}, until=17, **ON)
        self.agree(result.to_dict(), command("diffuse image.npy --phase 1 --face z-=1 --until 17"))
        self.assertEqual(result.history["time"].tolist(), [*range(13), 14, 16, 17])

    def test_a_checkpoint_says_whether_its_edges_have_a_unit(self):
        for voxel, unitless in ("3,1,1", True), ("3m,1m,1m", False):
            run = f"--voxel {voxel} --until 1 --dt 1 --checkpoint {unitless}.h5"
            command(f"diffuse image.npy --phase 1=1 --face z-=1 {run}")
            saved = sparvox.read_checkpoint(f"{unitless}.h5")
            self.assertEqual((saved.spacing, saved.unitless), ((3, 1, 1), unitless))


if __name__ == "__main__":
    main()
