"""The package gives what the command does, which is the `sparvox` on PATH."""

import contextlib
import json
import subprocess
import tempfile

import numpy as np
from support import BACKEND, ON, Case, main, noise

import sparvox

IMAGE = noise((10, 9, 8), 0.9) * np.random.default_rng(2).integers(1, 3, (10, 9, 8), "u1")
OF_THE_RUN = {"command", "input", "failures", "tolerance", "finished", "resumed_at_step"}
MEASURED = {"seconds", "peak_bytes"}


def command(line):
    words = ["sparvox", *line.split(), "--backend", BACKEND, "--json"]
    return json.loads(subprocess.run(words, check=True, stdout=subprocess.PIPE).stdout)


class Agreement(Case):
    def setUp(self):
        self.enterContext(contextlib.chdir(self.enterContext(tempfile.TemporaryDirectory())))
        np.save("image.npy", IMAGE)

    def agree(self, ours, theirs):
        for name in theirs.keys() - OF_THE_RUN - MEASURED:
            with self.subTest(name):
                if isinstance(theirs[name], dict):
                    self.agree(ours[name], theirs[name])
                elif name == "warnings":  # each names the settings in its own way
                    self.assertEqual(*([w[:30] for w in side[name]] for side in (ours, theirs)))
                elif isinstance(theirs[name], str):
                    self.assertEqual(ours[name], theirs[name])
                else:
                    np.testing.assert_allclose(ours[name], theirs[name], rtol=1e-6, atol=0)

    def agree_along_axes(self, results, line):
        printed = command(f"{line} --profile --voxel 3m,2m,4m")
        for ours, theirs in zip(results.values(), printed.pop("results"), strict=True):
            self.agree(vars(ours), printed | theirs)

    def test_tortuosity(self):
        phases, line = {1: 1, 2: 0.1}, "tortuosity image.npy --phase 1 --phase 2=0.1"
        results = sparvox.tortuosity(
            IMAGE, phases, axis="all", profile=True, voxel="3m,2m,4m", **ON
        )
        self.agree_along_axes(results, line)
        printed = command(f"{line} --periodic")
        del printed["results"]  # the tensor again, row by row
        self.agree(vars(sparvox.diffusion_tensor(IMAGE, phases, **ON)), printed)

    def test_permeability(self):
        with self.assertWarns(RuntimeWarning):
            results = sparvox.permeability(
                IMAGE, [1, 2], axis="all", profile=True, voxel="3m,2m,4m", **ON
            )
        self.agree_along_axes(results, "permeability image.npy --phase 1..2")

    def test_diffuse_and_its_checkpoint(self):
        run = {"face": {"z-": 1, "x+": 3}, "surface": {0: 0.5}, "initial": 2, "decay": 0.01}
        result = sparvox.diffuse(IMAGE, {1: 1, 2: 0.1}, until=0.3, dt=0.1, **run, **ON)
        printed = command(
            "diffuse image.npy --phase 1 --phase 2=0.1 --face z-=1 --face x+=3 --surface 0=0.5 "
            "--initial 2 --decay 0.01 --until 0.3 --dt 0.1 --checkpoint run.h5"
        )
        self.agree(vars(result), printed)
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
            self.agree(vars(ours["z"]), printed | result)
            stored = (plug == 1).sum() + 0.5 * (plug == 2).sum()
            self.assertAlmostEqual(ours["z"].effective_fraction, stored / (plug != 9).sum())
        self.refuses("along y", sparvox.tortuosity, plug, phases, axis="y", outside=9)
        run = {"face": {"z-": 1}, "surface": {0: 0.5}, "until": 3, "porosity": {2: 0.5}}
        self.agree(
            vars(sparvox.diffuse(plug, phases, outside=9, **run, **ON)),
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
        self.agree(vars(result), command("diffuse image.npy --phase 1 --face z-=1 --until 17"))
        self.assertEqual(result.history["time"].tolist(), [*range(13), 14, 16, 17])

    def test_a_checkpoint_says_whether_its_edges_have_a_unit(self):
        for voxel, unitless in ("3,1,1", True), ("3m,1m,1m", False):
            run = f"--voxel {voxel} --until 1 --dt 1 --checkpoint {unitless}.h5"
            command(f"diffuse image.npy --phase 1=1 --face z-=1 {run}")
            saved = sparvox.read_checkpoint(f"{unitless}.h5")
            self.assertEqual((saved.spacing, saved.unitless), ((3, 1, 1), unitless))


if __name__ == "__main__":
    main()
