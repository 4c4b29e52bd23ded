"""The calls that run the command's own code: info, rev, reports and previews."""

import math
import statistics
import struct
import warnings
from pathlib import Path

import numpy as np
from support import BACKEND, COMM, ON, Case, assert_close, main, noise, slit

import sparvox

PORE = noise((19, 12, 10), 0.8)


class InFolder(Case):
    def setUp(self):
        super().setUp()
        self.enter_folder()


class Structure(InFolder):
    def test_a_slit_has_its_closed_forms(self):
        pore = slit(5)
        found = sparvox.measure(pore.astype("u1"), names={1: "gap"}, report="slit.html", **ON)
        self.assertEqual([phase["name"] for phase in found.phases], ["0", "gap"])
        assert_close(found.phases[1]["sizes"]["radius"], [1, 2, 3])
        assert_close(found.to_dict()["interfaces"][0]["area"], 2 / 7)
        found = sparvox.intrude(pore, face="z+", voxel="1um", tension=0.03, angle=0, **ON)
        assert_close(found.curve["pressure"], 6e4 / np.arange(1, 4))
        parts = {"pore": True, "active": False, "separator": "z-"}
        assert_close(sparvox.electrode(pore, **parts, **ON).particle_radius, 3)
        cubes = sparvox.rev(PORE, sizes=9, samples=3, property="electrode", settings=parts, **ON)
        for crop in cubes.results[0]["crops"]:
            cube = PORE[tuple(slice(at, at + 9) for at in crop["origin"])]
            assert_close(crop["porosity"], cube.mean())
        self.refuses("face", sparvox.intrude, pore, face="z")
        self.refuses("names", sparvox.measure, pore, names=["gap"])


class Info(InFolder):
    def test_a_channel_and_a_closed_pore(self):
        image = np.full((20, 6, 5), 9, "u2")
        image[:, 1:3, 1] = image[4, 4, 3] = 2
        found = sparvox.info(image, comm=COMM)
        self.assertEqual((found.shape, found.dtype), (image.shape, "u16"))
        self.assertEqual((found.min, found.max, found.ranks), (2, 9, COMM.size if COMM else 1))
        assert_close(found.mean, image.mean(), 1e-14)
        pore, solid = found.labels
        self.assertEqual((pore["value"], pore["count"], solid["count"]), (2, 41, 559))
        self.assertEqual((pore["spans"], pore["components"], pore["largest"]), (["z"], 2, [40, 1]))
        assert_close(pore["percolating_fraction"], [40 / 600, 0, 0])

    def test_the_memory_of_a_solve_on_noise(self):
        image = np.random.default_rng(1).random((64, 64, 64)) < 0.45
        foreseen = sparvox.info(image).labels[1]["solve"]["bytes"]
        peak = sparvox.tortuosity(image, walls="voxel", tol=0.1, backend="cpu").peak_bytes
        assert_close(foreseen, peak, 0.15)

    def test_every_type_and_layout_is_read_as_it_is(self):
        values = np.random.default_rng(1).integers(0, 100, (21, 5, 7))
        for dtype in ("u1", "i1", ">u2", "i4", "i8", ">u8", "f2", ">f4", "f8", "g"):
            with self.subTest(dtype):
                image = np.asfortranarray(values.astype(dtype))[::-1]
                found = sparvox.info(image, "10..49.5", comm=COMM)
                self.assertEqual(found.phases[0]["count"], ((values >= 10) & (values < 50)).sum())
                assert_close(found.mean, values.mean(), 1e-14)
        found = sparvox.info((PORE * np.uint8(255)).view(bool), comm=COMM)
        self.assertEqual((found.max, found.labels[1]["count"]), (1, PORE.sum()))

    def test_slices_past_the_first_batch(self):
        image = np.zeros((70, 300, 300), "f4")
        image[:, 7, 250] = 0.5
        self.assertEqual(sparvox.info(image, 0.5, comm=COMM).phases[0]["largest"], [70])
        image[69, 2, 3] = np.nan
        with self.assertRaisesRegex(sparvox.InputError, "NaN at z, y, x = 69, 2, 3"):
            sparvox.info(image, 0.5, comm=COMM)

    def test_a_checkpoint(self):
        found = sparvox.info(Path(__file__).parents[1] / "io/checkpoint_v1.h5", comm=COMM)
        self.assertEqual((found.kind, found.shape), ("checkpoint", (0, 10, 11)))
        self.assertIn("Gray-Scott", found._repr_html_())

    def test_a_name_is_never_an_option_nor_an_array_a_file(self):
        if not COMM or COMM.rank == 0:
            np.save("--help.npy", PORE)
            Path("array").write_text(
                "%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 1\n"
            )
        if COMM:
            COMM.barrier()
        for image in PORE, "--help.npy":
            self.assertEqual(sparvox.info(image, comm=COMM).shape, PORE.shape)
        self.assertEqual(sparvox.info("array", comm=COMM).kind, "matrix")
        with self.assertRaisesRegex(sparvox.InputError, "missing.tif"):
            sparvox.info("missing.tif", comm=COMM)


class Rev(InFolder):
    def test_each_cube_is_that_part_of_the_array(self):
        found = sparvox.rev(PORE, sizes=(5, 8), samples=4, axis="y", **ON)
        self.assertEqual(
            [(row["size"], row["axis"]) for row in found.results], [(5, "y"), (8, "y")]
        )
        for row in found.results:
            cubes = [
                PORE[tuple(slice(at, at + row["size"]) for at in crop["origin"])]
                for crop in row["crops"]
            ]
            want = [sparvox.tortuosity(cube, axis="y", backend=BACKEND).d_eff for cube in cubes]
            assert_close([crop["d_eff"] for crop in row["crops"]], want)
            assert_close(row["d_eff"]["mean"], statistics.mean(want))
            assert_close(row["d_eff"]["spread"], statistics.stdev(want), 1e-4)

    def test_straight_channels_have_a_tortuosity_of_1_at_any_size(self):
        image = np.broadcast_to(np.arange(12) % 2 * 0.5, (12, 12, 12))
        found = sparvox.rev(image, "0.1..", sizes=[4, 6], samples=3, report="rev.html", **ON)
        for row in found.results:
            self.assertEqual(row["blocked"], 3 if row["axis"] == "x" else 0)
            assert_close(row["d_eff"]["mean"], 0 if row["axis"] == "x" else 0.5)
        assert_close(found.results[0]["tortuosity"]["max"], 1)
        self.assertIn("<svg", Path("rev.html").read_text())

    def test_refusals_name_the_keywords(self):
        for words, options in (
            ("sizes= takes", {"sizes": [4, 0]}),
            ("samples= takes", {"samples": 2.5}),
            ("property= takes", {"property": "colour"}),
            ("plot= takes a name that ends in .svg", {"plot": "a.png"}),
            ("99", {"sizes": 99}),
            ("give a list, not a dict", {"phase": {True: 2}, "property": "permeability"}),
        ):
            self.refuses(words, sparvox.rev, PORE, **{"sizes": 4} | options)


class Reports(InFolder):
    def test_a_report_shows_the_result(self):
        result = sparvox.permeability(slit(8), tol=1e-8, voxel="2um", report="a.html", **ON)
        centres = np.arange(8) + 0.5
        k = (centres * (8 - centres) / 2 + 1 / 8).sum() / 10
        assert_close((result.k_voxel2, result.k_m2 / 4e-12), (k, k))
        self.assertIn(f"{k:#.6g}", Path("a.html").read_text())

    def test_true_is_not_the_name_of_a_file(self):
        with self.assertRaisesRegex(sparvox.InputError, r"report= takes .*\.html, not 'True'"):
            sparvox.tortuosity(slit(2), report=True, **ON)

    def test_a_preview_changes_no_result(self):
        for image, options in (
            (PORE, {}),
            (PORE, {"fields": True, "profile": True}),
            (slit(2), {"axis": "y"}),
            (
                np.where(PORE, 0.1, 0.2).astype("f2"),
                {"phase": {0.1: 2, "0.15..": 0.2}, "porosity": {"0.15..": 0.5}},
            ),
        ):
            plain = vars(sparvox.tortuosity(image, **options, **ON))
            drawn = vars(sparvox.tortuosity(image, preview="a.png", **options, **ON))
            for result in plain, drawn:
                del result["seconds"], result["peak_bytes"]
                result["smooth"] = vars(result["smooth"]) | {"seconds": None}
            np.testing.assert_equal(drawn, plain)
        width, height = struct.unpack(">II", Path("a.png").read_bytes()[16:24])
        self.assertGreater(width, height)  # three slices side by side

    def test_a_blocked_axis_is_still_infinite(self):
        results = sparvox.tortuosity(slit(2), axis="all", report="a.html", **ON)
        self.assertEqual(results["y"].tortuosity, math.inf)
        assert_close(results["x"].d_eff, 0.5)

    def test_warnings_come_once_and_from_the_callers_line(self):
        with warnings.catch_warnings(record=True, action="always") as caught:
            result = sparvox.permeability(slit(1), report="a.html", **ON)
        self.assertEqual(
            [(str(w.message), w.filename) for w in caught], [(*result.warnings, __file__)]
        )

    def test_a_missing_gpu_is_a_device_error(self):
        try:
            sparvox.tortuosity(PORE, backend="cuda", comm=COMM)
        except sparvox.DeviceError:
            with self.assertRaisesRegex(sparvox.DeviceError, 'use backend="cpu"'):
                sparvox.tortuosity(PORE, backend="cuda", report="a.html", comm=COMM)
        else:
            self.skipTest("there is a GPU")

    def test_files_that_cannot_be_written(self):
        self.refuses(
            "report= takes a name that ends in .html", sparvox.tortuosity, PORE, report="a"
        )
        with self.assertRaisesRegex(sparvox.Error, "cannot write nowhere/a.png"):
            sparvox.tortuosity(PORE, preview="nowhere/a.png", **ON)
        self.assertEqual(list(Path().iterdir()), [])


if __name__ == "__main__":
    main()
