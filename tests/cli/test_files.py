"""Gives the command files as NumPy, tifffile and h5py save them.

Usage: test_files.py BACKEND RANKS [LAUNCHER...] SPARVOX
"""

import json
import os
import shutil
import sys
import unittest
from pathlib import Path

import h5py
import numpy as np
import tifffile
from test_command import BACKEND, Case, alone, has_backend, run
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOImage import vtkPNGReader

VOLUME = np.random.default_rng(1).integers(0, 3, (12, 19, 37), dtype=np.uint8)
OTHER = VOLUME[::-1, :, ::-1]
# No symmetry of the box maps this crop onto itself, so a flipped or exchanged axis shows.
CHOICE = "--phase 1 --phase 2=0.3 --crop 1:,:17,2:36"
GREY = {"photometric": "minisblack"}
on_cpu = unittest.skipIf(BACKEND != "cpu", "no back end is involved")


def tiff(array, name="a.tif", **options):
    tifffile.imwrite(name, array, **options)
    return name


def npy(array):
    np.save("a.npy", array)
    return "a.npy"


def hdf5(array, attributes=(), userblock_size=None, **options):
    with h5py.File("a.h5", "w", userblock_size=userblock_size) as file:
        file["angles"], file["entry/flat"] = np.arange(5), VOLUME[0]
        file.create_dataset("entry/scan 1", data=array, **options).attrs.update(attributes)
    return "a.h5"


def folder(names, slices=VOLUME, **options):
    shutil.rmtree("slices", ignore_errors=True)
    os.mkdir("slices")
    for name, pixels in zip(names, slices):
        tiff(pixels, f"slices/{name}", **options)
    return "slices"


def cut(name, lost=1):
    os.truncate(name, os.path.getsize(name) - lost)
    return name


class Files(Case):
    answers = {}  # noqa: RUF012 (shared on purpose)

    def answer(self, name, options):
        out = self.solve(name, options)
        return [result["d_eff"] for result in out["results"]]

    def same(self, name, options="", volume=VOLUME, choice=CHOICE):
        """The file must give exactly what the plainest file of `volume` gives."""
        key = (volume.tobytes(), choice)
        if key not in self.answers:
            plain = tiff(volume.astype(np.uint8), "plain.tif", metadata=None, **GREY)
            self.answers[key] = self.answer(plain, choice)
        self.assertEqual(self.answer(name, f"{choice} {options}"), self.answers[key])

    def info(self, name, options=""):
        return json.loads(self.succeed("info", name, *options.split(), "--json").stdout)

    def refused(self, name, options, *words):
        done = run("tortuosity", name, "--phase", "1", *options.split(), "--backend", "cpu")
        self.assert_fails(done, 2, *words)


class EveryReader(Files):
    """One file for each way of sharing the work among ranks."""

    def test_raw(self):
        Path("a.RAW").write_bytes(b"odd header!" + VOLUME.astype(">u2").tobytes())
        self.same("a.RAW", "--shape 12,19,37 --dtype uint16 --offset 11 --big-endian")

    def test_fortran_order(self):
        self.same(npy(np.asfortranarray(VOLUME.astype(">f4"))))

    def test_compressed_hdf5(self):
        self.same(hdf5(VOLUME.astype(">i2"), chunks=(5, 7, 9), compression="gzip", shuffle=True))

    def test_a_volume_in_deep_tiles(self):
        self.same(tiff(VOLUME, volumetric=True, tile=(5, 16, 16), compression="zlib"))

    def test_a_folder_with_strays(self):
        name = folder([f"Scan 2, slice_{z + 5}.{'TIF' if z % 2 else 'tiff'}" for z in range(12)])
        for stray in ("Thumbs.db", ".DS_Store", "._Scan 2, slice_5.tiff", "log 3.txt"):
            Path(name, stray).write_bytes(b"\0\5\x16\7")
        self.same(name + "/")
        tiff(VOLUME[4], f"{name}/Scan 2, slice_9.tiff", compression="zlib", tile=(16, 16))
        self.same(name)

    def test_damage_that_only_the_last_rank_meets(self):
        with h5py.File(hdf5(VOLUME, chunks=(1, 19, 37), fletcher32=True)) as file:
            at = file["entry/scan 1"].id.get_chunk_info(11).byte_offset
        with open("a.h5", "r+b") as file:
            file.seek(at)
            file.write(b"junk")
        self.refused("a.h5", "", "a.h5", "damaged")


@alone
@on_cpu
class Formats(Files):
    def test_raw_types(self):
        for ours, numpys in (("u8", "u1"), ("I32", "<i4"), ("f16", "<f2"), ("float64", "<f8")):
            VOLUME.astype(numpys).tofile("a.dat")
            self.same("a.dat", f"--shape 12,19,37 --dtype {ours}")

    def test_raw_mistakes(self):
        VOLUME.tofile("a.raw")
        self.refused("a.raw", "", "--shape", "8436")
        self.refused("a.raw", "--shape 12,19,37", "--dtype")
        self.refused("a.raw", "--shape 12,19,37 --dtype u2", "'u2'", "bits")
        self.refused("a.raw", "--shape 11,19,37 --dtype u8", "8436", "7733")
        self.refused("a.raw", "--shape 4194304,4194304,1048576 --dtype u8 --offset 8436", "8436")
        self.refused(npy(VOLUME), "--shape 12,19,37 --dtype u8", "NumPy")

    def test_numpy_types_and_axes(self):
        self.same(npy(VOLUME.astype(np.int64)))
        self.same(npy(VOLUME[None, ..., None].astype(">f8")))
        self.same(npy(VOLUME.transpose().copy().T > 0), volume=VOLUME > 0, choice="--phase 1")
        self.same(npy(np.asfortranarray(VOLUME[0])), volume=VOLUME[:1], choice="--phase 1..2")
        for axis, order in ((0, "C"), (3, "C"), (0, "F"), (1, "F")):
            both = np.array(np.stack([OTHER, VOLUME], axis), ">u2", order=order)
            self.same(npy(both), "--channel 1")
        with open("a.npy", "wb") as file:
            np.lib.format.write_array(file, VOLUME, version=(2, 0))
        self.same("a.npy")

    def test_numpy_mistakes(self):
        self.refused(cut(npy(VOLUME)), "", "cut short")
        self.refused(cut(npy(VOLUME), VOLUME.size + 70), "", "header")
        self.refused(npy(VOLUME.astype(complex)), "", "<c16")
        self.refused(npy(VOLUME.astype("u8") << 60), f"--phase {2**60}", "2^53")
        self.refused(npy(VOLUME.ravel()), "", "(8436)")
        self.refused(npy(VOLUME[:0]), "", "0 x 19 x 37")
        self.refused(npy(np.stack([VOLUME, OTHER])), "", "--channel")
        self.refused(npy(VOLUME), "--channel 1", "--channel 1")
        self.refused(npy(VOLUME), "--dataset a", "HDF5")
        np.savez("a.npz", VOLUME)
        self.refused("a.npz", "", ".npz")

    def test_hdf5_types_and_axes(self):
        self.same(hdf5(VOLUME.astype("f2"), userblock_size=512))
        self.same(hdf5(VOLUME > 0, compression="gzip"), volume=VOLUME > 0, choice="--phase 1")
        self.same(hdf5(np.stack([OTHER, VOLUME], -1)[None]), "--channel 1")
        self.same(hdf5(OTHER), "--dataset entry/flat", VOLUME[:1], "--phase 1..2")

    def test_hdf5_mistakes(self):
        self.refused(cut(hdf5(VOLUME)), "", "cut short")
        self.refused(hdf5(VOLUME, compression="lzf"), "", "lzf", "gzip")
        self.refused(hdf5(VOLUME[0]), "", "no volume", "/entry/flat")
        self.refused(hdf5(VOLUME), "--dataset /entry", "/entry/scan 1 (12 x 19 x 37)")
        with h5py.File(hdf5(VOLUME), "a") as file:
            file.create_dataset("half", VOLUME.shape, "u1", chunks=(6, 19, 37))[:6] = VOLUME[:6]
            file.create_dataset("meant", VOLUME.shape, "u1", chunks=(6, 19, 37), fillvalue=1)
            file.create_dataset("huge", (60000,) * 3, "u1", chunks=(8, 8, 8), fillvalue=1)
            layout = h5py.VirtualLayout(VOLUME.shape, "u1")
            layout[:] = h5py.VirtualSource("lost.h5", "scan", VOLUME.shape)
            file.create_virtual_dataset("virtual", layout, fillvalue=1)
        self.refused("a.h5", "", "--dataset", "/half", "/entry/scan 1")
        self.refused("a.h5", "--dataset half", "never written")
        self.refused("a.h5", "--dataset huge", "nearly all empty")
        self.refused("a.h5", "--dataset virtual", "other files")
        self.assertEqual(self.info("a.h5", "--dataset meant")["mean"], 1)

    def test_pages_that_are_each_coded_in_their_own_way(self):
        ways = [{"compression": "zlib"}, {"compression": "zlib", "predictor": True}, {}]
        ways += [ways[0] | {"rowsperstrip": rows} for rows in (1, 4)] + [{"tile": (16, 16)}]
        with tifffile.TiffWriter("a.tif", byteorder=">") as file:
            for z, pixels in enumerate(VOLUME.astype("u2")):
                file.write(pixels, **ways[z // 2])
        self.same("a.tif")
        name = folder([])
        for z, pixels in enumerate(VOLUME.astype("u2")):
            tiff(pixels, f"{name}/{z}.tif", byteorder="<>"[z % 4 // 3], **ways[z // 2])
        self.same(name)

    def test_a_volume_in_one_page(self):
        deflate = {"compression": "zlib", "predictor": True}
        for options in (
            {},
            {"rowsperstrip": 4, "bigtiff": True, "byteorder": ">", **deflate},
            {"tile": (1, 16, 32), "metadata": None},
            {"tile": (16, 16, 16), "byteorder": ">", **deflate},
        ):
            self.same(tiff(VOLUME.astype("u2"), volumetric=True, **options))
            self.refused(cut("a.tif"), "--crop :1,:,:", "cut short")
        corner = "--phase 1..2 --crop 6:,17:,17:"
        self.same(tiff(VOLUME, volumetric=True, tile=(4, 16, 16)), choice=corner)
        self.same(tiff(np.stack([VOLUME] * 3, -1), volumetric=True, tile=(4, 16, 16)))
        planar = {"volumetric": True, "photometric": "rgb", "planarconfig": "separate"}
        self.same(tiff(np.stack([OTHER, OTHER, VOLUME]), **planar), "--channel 2")
        self.same(tiff(np.stack([VOLUME] * 3), tile=(4, 16, 16), **planar))
        self.refused(tiff(np.stack([VOLUME, OTHER]), volumetric=True), "", "one volume")
        self.refused(tiff(np.stack([VOLUME, OTHER]), volumetric=True, truncate=True), "", "not one")
        self.refused(folder(["0.tif", "1.tif"], [VOLUME, OTHER], volumetric=True), "", "a stack")

    def test_hyperstacks(self):
        inner, outer = np.stack([OTHER, VOLUME], 1), np.stack([OTHER, VOLUME])
        for array, options in (
            (inner, {"imagej": True, "compression": "zlib"}),
            (inner.astype("u2"), {"imagej": True, "truncate": True, "byteorder": ">"}),
            (inner, {"ome": True, "metadata": {"axes": "ZCYX"}}),
            (outer, {"ome": True, "metadata": {"axes": "CZYX"}}),
            (inner, {}),
            (outer, {"metadata": {"axes": "CZYX"}}),
        ):
            self.same(tiff(array, **options), "--channel 1")
        self.refused("a.tif", "", "2 channels", "--channel")
        self.refused(tiff(outer, imagej=True, metadata={"axes": "TZYX"}), "", "time points")
        self.refused(tiff(outer, metadata={"axes": "TZYX"}), "--channel 0", "time points")
        self.refused(cut(tiff(VOLUME, imagej=True, truncate=True)), "", "cut short")

    def test_a_stack_that_follows_a_flat_image(self):
        for truncate in (False, True):
            with tifffile.TiffWriter("a.tif") as file:
                file.write(VOLUME.max(0))
                file.write(VOLUME, truncate=truncate)
            self.refused("a.tif", "", "another begins at page 1")

    def test_colours(self):
        grey, mixed = np.stack([VOLUME] * 3 + [OTHER], -1), np.stack([OTHER, OTHER, VOLUME], -1)
        planar = {"photometric": "rgb", "planarconfig": "separate"}
        self.same(tiff(grey))
        self.same(tiff(grey[..., :3].astype("u2"), tile=(16, 16), compression="zlib"))
        self.same(tiff(np.moveaxis(grey, -1, 1), rowsperstrip=5, **planar))
        self.same(folder([f"{z}.tif" for z in range(12)], grey[..., :3]))
        for array, options in ((mixed, {}), (np.moveaxis(mixed, -1, 1), planar)):
            self.same(tiff(array, **options), "--channel 2")
            self.refused("a.tif", "", "differ", "--channel")

    def test_a_thin_stack_that_tifffile_takes_for_colours(self):
        for depth in (3, 4):
            name = tiff(VOLUME[:depth], photometric="rgb", planarconfig="separate")
            self.same(name, volume=VOLUME[:depth])

    def test_folders(self):
        for pattern in ("{0:04d}.tif", "rec 0.5um z{1} d{0}.tif", "t1-{1}_c1.TIFF"):
            self.same(folder([pattern.format(z + 3, 10 * z) for z in range(12)], byteorder=">"))
        self.assertIn("steps of 10", self.info("slices")["remark"])

    def test_folder_mistakes(self):
        names = [f"s{z}.tif" for z in range(12)]
        self.refused(folder(names[:4] + names[5:]), "", "between s3.tif and s5.tif")
        self.refused(folder(names[::2][:2]), "", "between s0.tif and s2.tif")
        self.refused(folder([*names[:5], "s03.tif"]), "", "s03.tif and s3.tif")
        self.refused(folder([*names[:5], "s4 copy.tif"]), "", "s4 copy.tif")
        self.refused(folder([f"z{i // 2}_c{i % 2}.tif" for i in range(12)]), "", "several numbers")
        self.refused(folder([f"z_{z - 20}.tif" for z in range(12)]), "", "may be negative")
        self.refused(folder([]), "", "no .tif")
        self.refused(folder(names, [VOLUME] * 2), "", "s0.tif is a stack")
        self.refused(folder(names, [*VOLUME[:5], VOLUME[5].T]), "", "s5.tif is 37 x 19")
        cut(f"{folder(names)}/s11.tif")
        self.refused("slices", "--crop :2,:,:", "s11.tif", "cut short")


@alone
@on_cpu
class Sizes(Files):
    def test_every_spelling_of_a_voxel(self):
        def along_z(voxel):
            options = [*CHOICE.split(), "--axis", "z", "--voxel", voxel, "--json"]
            done = self.succeed("tortuosity", "a.tif", *options, "--backend", BACKEND)
            return json.loads(done.stdout)["results"][0]["d_eff"]

        metadata = {"axes": "ZYX", "spacing": 1.5, "unit": "um"}
        tiff(VOLUME, imagej=True, resolution=(4, 2), metadata=metadata)
        want = along_z("6,2,1")
        self.assertGreater(want, 1.1 * along_z("2um"))
        for voxel in (
            "file",
            "1.5,0.5,0.25um",
            "1.5\N{MICRO SIGN}m,5e-4mm,250 nm",
            "1.5 \N{GREEK SMALL LETTER MU}m, 5e-7m, .25Microns",
            "1500nanometres,0.5micron,2500\N{ANGSTROM SIGN}",
        ):
            self.assert_close(along_z(voxel), want)

    def test_voxels_that_could_mean_something_else(self):
        for voxel in ("2", "1,5um", "0um", "-1um", "2px", "1um,1,1um", "1um,1um,1", "um", "nanm"):
            self.refused("layers.tif", f"--voxel {voxel}", "--voxel", f"'{voxel}'")

    def test_refining_is_repeating_each_voxel(self):
        fine = VOLUME[:5, :6, :7].repeat(3, 0).repeat(3, 1).repeat(3, 2)
        got = self.answer(npy(VOLUME), "--phase 1..2 --crop :5,:6,:7 --refine 3")
        for d_eff, want in zip(got, self.answer(npy(fine), "--phase 1..2")):
            self.assert_close(d_eff, want)


@on_cpu
class Info(Files):
    def test_labels_and_their_components(self):
        volume = np.zeros((6, 7, 8), np.int16)
        volume[:, 1, 1] = volume[3, 4, 2:5] = volume[5, 6, 7] = -7
        out = self.info(npy(volume), "--preview p.png")
        self.assertEqual((out["shape"], out["dtype"], out["format"]), ([6, 7, 8], "i16", "npy"))
        self.assertAlmostEqual(out["mean"], volume.mean())
        rare, common = out["labels"]
        self.assertEqual((rare["value"], rare["count"], rare["fraction"]), (-7, 10, 10 / 336))
        self.assertEqual((rare["spans"], rare["largest"]), (["z"], [6, 3, 1]))
        self.assertEqual((common["spans"], common["components"]), (["z", "y", "x"], 1))

        reader = vtkPNGReader()
        reader.SetFileName("p.png")
        reader.Update()
        black = (vtk_to_numpy(reader.GetOutput().GetPointData().GetScalars()) == 0).all(1).sum()
        self.assertEqual(black // 64**2, 4 + 0 + 1)  # voxels in the three slices, 64 pixels wide

    @alone
    def test_the_text_names_axes_and_the_cost_of_a_large_solve(self):
        options = ["--mirror", "100", "--phase", "1..2"]
        text = self.succeed("info", npy(VOLUME), *options).stdout
        self.assertIn("z 12, y 19, x 37", text)
        self.assertRegex(text, rf"1\.\.2 +{np.count_nonzero(VOLUME)}000000 .* GB, \d+ GPUs")
        self.assert_fails(run("info", "--preview", "layers.tif", "a.npy"), 2, ".png")

    @alone
    def test_grey_values_and_nan(self):
        volume = np.random.default_rng(2).random((5, 9, 11))
        volume[4, 3, 2] = np.nan
        out = self.info(npy(volume))
        self.assertEqual((out["labels"], out["not_finite"]), ([], 1))
        self.assertAlmostEqual(out["mean"], np.nanmean(volume))
        self.assertEqual(out["max"], np.nanmax(volume))
        (phase,) = self.info("a.npy", "--phase 0..0.4 --crop :4,:,:")["phases"]
        self.assertEqual(phase["count"], (volume[:4] <= 0.4).sum())

    @alone
    def test_a_sparse_file_past_four_gigabytes(self):
        with open("a.raw", "wb") as file:
            file.seek(1100 * 2000 * 2000 - 3)
            file.write(b"\7\7\7")
        out = self.info("a.raw", "--shape 1100,2000,2000 --dtype u8 --crop 1098:,1000:,:")
        self.assertEqual([label["count"] for label in out["labels"]], [3999997, 3])

    @alone
    def test_calibrations(self):
        def edges(name):
            found = self.info(name)["calibration"]
            return found and found["voxel_m"]

        def imagej(pixels, **metadata):
            metadata["axes"] = "ZYX"
            return tiff(VOLUME, imagej=True, resolution=pixels, metadata=metadata)

        cut_off = (187090, 1000000)  # as ImageJ itself writes 1 / 5.345
        cubes = imagej((cut_off, cut_off), spacing=5.345, unit="micron")
        self.assertEqual(edges(cubes), [5.345e-6] * 3)
        self.assertEqual(edges(imagej((4, 2), spacing=3, unit="\\u00B5m")), [3e-6, 5e-7, 2.5e-7])
        self.assertEqual(edges(imagej((1, 1), unit="nm")), [1e-9] * 3)
        self.assertEqual(edges(imagej((4, 4), unit="mm")), [None, 2.5e-4, 2.5e-4])
        self.refused("a.tif", "--voxel file", "between its slices", "--voxel")
        self.assertIsNone(edges(imagej((1, 1), spacing=2, unit="pixel")))
        self.assertIsNone(edges(tiff(VOLUME, resolution=(72, 72))))
        self.refused("a.tif", "--voxel file", "size of its voxels")
        sizes = {"PhysicalSizeX": 0.3, "PhysicalSizeY": 0.4, "PhysicalSizeZ": 900}
        sizes |= {"PhysicalSizeZUnit": "nm", "axes": "ZYX"}
        self.assertEqual(edges(tiff(VOLUME, ome=True, metadata=sizes)), [9e-7, 4e-7, 3e-7])
        attributes = {"element_size_um": np.float32([2, 0.3, 0.1])}
        self.assertEqual(edges(hdf5(VOLUME, attributes)), [2e-6, 3e-7, 1e-7])


if __name__ == "__main__":
    if not has_backend():
        sys.exit(77)
    unittest.main(argv=sys.argv[:1])
