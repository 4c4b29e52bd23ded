"""The command on every format, and on options as people type them.

Usage: test_formats.py BACKEND RANKS [LAUNCHER...] SPARVOX
"""

import json
import os
import sys
import unittest
from pathlib import Path

import numpy as np
import tifffile
import writers
from test_command import Case, alone, run
from writers import PAINTED, VOLUME, gz, write

# No symmetry of the box maps this crop onto itself, so a flipped or exchanged axis shows.
CROP = "--crop", "1:,:17,2:36"
CHOICE = "--phase", "0", "--phase", "1=0.3", *CROP
RAW = "--shape", "12,19,37", "--dtype", "u8"


class Formats(Case):
    def setUp(self):
        super().setUp()
        tifffile.imwrite("plain.tif", VOLUME, metadata=None)

    def output(self, *arguments, command="tortuosity"):
        return json.loads(self.succeed(command, *arguments, "--backend", "cpu", "--json").stdout)

    def answer(self, *arguments):
        return [result["d_eff"] for result in self.output(*arguments)["results"]]

    @alone
    def test_one_batch_of_all_that_need_no_options(self):
        paths = []
        for writer in writers.WRITERS:
            with self.subTest(writer.__name__):
                os.mkdir(writer.__name__)
                os.chdir(writer.__name__)
                try:
                    paths += [
                        f"{writer.__name__}/{saved.path}"
                        for saved in writer()
                        if saved.values is VOLUME and not saved.options
                    ]
                finally:
                    os.chdir("..")
        paths = list(dict.fromkeys(paths))
        got = self.answer("plain.tif", *paths, *CHOICE, "--voxel", "1um")
        self.assertEqual(len(set(got[:3])), 3)
        for i, path in enumerate(paths, 1):
            self.assertEqual(got[3 * i : 3 * i + 3], got[:3], path)

    def test_each_way_of_sharing_the_slices(self):
        want = self.answer("plain.tif", *CHOICE)
        runs = "byte Labels", "HxByteRLE", writers.avizo_runs(VOLUME.tobytes())
        names = [write(f"{i}.gz", gz(s)) for i, s in enumerate(np.split(VOLUME, 2))]
        for arguments in (
            (write("a.gz", gz(VOLUME)), *RAW),
            (writers.avizo("a.am", "BINARY", runs), "--voxel", "1um"),
            (writers.metaimage("a.mhd", "\n".join(["LIST", *names])),),
            (writers.hdf5("a.h5", VOLUME.transpose(1, 2, 0), axes="yxz"),),
            (writers.pictures("png", "png", VOLUME),),
        ):
            self.assertEqual(self.answer(*arguments, *CHOICE), want, arguments)

    def test_info_on_turned_axes(self):
        volume = np.zeros_like(VOLUME)
        volume[:, 3, 4] = 1
        out = self.output(
            writers.hdf5("a.h5", volume.transpose(1, 2, 0), axes="yxz"), command="info"
        )
        self.assertEqual((out["shape"], out["labels"][1]["spans"]), ([12, 19, 37], ["z"]))
        self.assertEqual(out["axes"], "stored as y, x, z, according to the attribute axes")
        for naming in {"axis_order": "YXZ"}, {"_ARRAY_DIMENSIONS": "height,width,z"}:
            name = writers.hdf5("b.h5", volume.transpose(1, 2, 0), **naming)
            self.assertEqual(self.output(name, command="info")["shape"], [12, 19, 37])

    @alone
    def test_results_say_how_the_axes_were_taken(self):
        name, words = (
            writers.hdf5("a.mat", VOLUME, MATLAB_class="uint8"),
            "MATLAB's first index is x",
        )
        small = "--phase", "0..1", "--backend", "cpu"
        for line in (
            ("info", name),
            ("tortuosity", name, "--report", "a.html"),
            ("tortuosity", name, "plain.tif"),
            ("rev", name, "--sizes", "4", "--samples", "2"),
            ("diffuse", name, "--until", "1", "--face", "z-=1"),
        ):
            for form in (), ("--json",):
                self.assertIn(words, self.succeed(*line, *small, *form).stdout, line)
        self.assertIn(words, Path("a.html").read_text("utf-8"))
        self.assertNotIn("axes", self.output("plain.tif", *CHOICE))

    def test_colours(self):
        tifffile.imwrite("a.tif", PAINTED)
        got = self.answer("a.tif", "--phase", "0,0,0", "--phase", "255, 0, 10=0.3", *CROP)
        self.assertEqual(got, self.answer("plain.tif", *CHOICE))
        for name in "a.tif", writers.pictures("png", "png", writers.shuffled_palettes()):
            labels = self.output(name, command="info")["labels"]
            want = {tuple(paint): np.sum(i == VOLUME) for i, paint in enumerate(writers.PAINTS)}
            self.assertEqual({tuple(label["colour"]): label["count"] for label in labels}, want)

    @alone
    def test_colours_in_words(self):
        tifffile.imwrite("a.tif", PAINTED)
        self.assertRegex(self.succeed("info", "a.tif").stdout, rf"3,200,77 +{(VOLUME == 2).sum()} ")
        writers.indexed(VOLUME[0]).save("a.png")
        self.assertIn("1 is 255,0,10", self.succeed("info", "a.png").stdout)
        for phases, *words in (
            (["0"], "R,G,B", "--channel"),
            (["1,2,3"], "phase 1,2,3", "the colours 0,0,0; 3,200,77 and 255,0,10"),
            (["0,0,256"], "--phase"),
            (["0,0,0", "1"], "every --phase"),
        ):
            done = run("tortuosity", "a.tif", *(f"--phase={p}" for p in phases), "--backend", "cpu")
            self.assert_fails(done, 2, *words)

    @alone
    def test_a_lossy_file_is_named_in_every_result(self):
        name = writers.pictures("lossy", "tif", VOLUME * np.uint8(127), compression="jpeg")
        results = self.output(name, "plain.tif", "--phase", "0", "--axis", "z")["results"]
        self.assertEqual(["JPEG" in str(result["warnings"]) for result in results], [True, False])
        self.assertNotIn("JPEG", str(self.output(name, "--phase", "..190")))
        out = self.output(name, "--phase", "0", "--until", "1", "--csv", "c.csv", command="diffuse")
        self.assertIn("JPEG", out["warnings"][0])
        self.assertIn("JPEG", Path("c.csv").read_text("utf-8"))

    def test_slices_that_were_meant_as_a_folder(self):
        for kind, volumes in ("flat", VOLUME[:2]), ("deep", [VOLUME] * 2):
            os.mkdir(kind)
            for i, volume in enumerate(volumes):
                tifffile.imwrite(f"{kind}/s{9 + i}.tif", volume)
            paths = f"{kind}/s9.tif", f"{kind}/s10.tif"
            out = self.output(*paths, "--phase", "0..2")
            for said in out["warnings"], out["results"][0]["warnings"]:
                self.assertEqual(f"their folder instead: {kind}/" in str(said), kind == "flat")
        self.assert_fails(run("info", *paths), 2, "folder")

    @alone
    def test_options_as_people_type_them(self):
        write("a.raw", VOLUME)
        clean = "--phase", "0..1", "--axis", "z", "--axis", "x", "--cylinder", "z,40", *CROP
        typed = (
            "--phase",
            "..1",
            "--axis",
            "X, z",
            "--cylinder",
            "Z, 40",
            "--crop",
            "1:, :17, 2 : 36",
        )
        raw = "--shape", "12, 19, 37", "--dtype", "8-Bit", "--walls", "Voxel"
        want = self.answer("plain.tif", *clean)
        self.assertEqual((self.answer("a.raw", *raw, *typed), len(want)), (want, 2))
        phase = self.output("plain.tif", "--phase", "1..", command="info")["phases"][0]
        self.assertEqual((phase["count"], phase["high"]), ((VOLUME > 0).sum(), None))
        write("cube.raw", VOLUME[:, :12, :12].copy())
        out = self.output("cube.raw", "--shape", "12 x 12 x 12", "--dtype", "u8", command="info")
        self.assertEqual(out["shape"], [12] * 3)
        for option, value, word in (
            ("--shape", "37x19x12", "--shape 12,19,37"),
            ("--dtype", "32-bit", "f32"),
            ("--phase", "..", "--phase"),
            ("--axis", "z,", "--axis"),
            ("--preview", "a.png.tif", ".png"),
            ("--preview", "a.pngx", ".png"),
            ("--report", "a.htmx", ".html"),
            ("--profile-csv", "a.csv2", ".csv"),
        ):
            self.assert_fails(
                run("tortuosity", "a.raw", *RAW, "--phase", "0", option, value), 2, word
            )


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
