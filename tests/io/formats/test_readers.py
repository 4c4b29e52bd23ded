"""Every format gives its exact values through the Python package, or is refused for its cause."""

import bz2
import lzma
import os
import shutil
import struct
import tempfile
import unittest
from pathlib import Path

import numpy as np
import tifffile
import writers
from writers import OTHER, SHAPE, VOLUME, gz, need, rock, write

import sparvox

RAW = {"shape": SHAPE, "dtype": "u8"}


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def refused(self, path, *words, **options):
        with self.subTest(path):
            with self.assertRaises(sparvox.InputError) as caught:
                sparvox.open_image(path, **options).read()
            for word in (path, *words):
                self.assertIn(word, str(caught.exception))
            self.assertNotIn("`", str(caught.exception))


class Values(Case):
    def check(self, saved):
        image = sparvox.open_image(saved.path, **saved.options)
        np.testing.assert_array_equal(image, saved.values)
        np.testing.assert_array_equal(image.read(slice(5, 7)), saved.values[5:7])
        if saved.voxel:
            np.testing.assert_allclose(image.voxel_size, saved.voxel, rtol=1e-6)

    def check_when_cut_short(self, saved):
        """It is refused, unless all that it has lost is padding or a last line's end."""
        data = Path(saved.path).read_bytes()
        for length in 9, 40, len(data) // 3, len(data) - 60:
            write(saved.path, data[:length])
            try:
                values = sparvox.open_image(saved.path, **saved.options).read()
            except sparvox.InputError:
                continue
            np.testing.assert_array_equal(values, saved.values, f"cut to {length}")
        write(saved.path, data)

    def test_every_writer(self):
        for writer in writers.WRITERS:
            self.setUp()
            with self.subTest(writer.__name__):
                for saved in writer():
                    with self.subTest(saved.path, **saved.options):
                        self.check(saved)
                        if not os.path.isdir(saved.path) and not saved.path.endswith("hdr"):
                            self.check_when_cut_short(saved)


class Solves(Case):
    def test_a_path_gives_what_its_array_gives(self):
        name = writers.hdf5("a.h5", VOLUME.T, axes="xyz")
        want = sparvox.tortuosity(VOLUME, [0, 1], backend="cpu")
        for image in name, Path(name), sparvox.open_image(name):
            got = sparvox.tortuosity(image, [0, 1], backend="cpu")
            self.assertEqual((got.d_eff, got.shape), (want.d_eff, SHAPE))
            self.assertIn("stored as x, y, z", got.axes)
        self.assertIsNone(want.axes)

    def test_unequal_edges_with_no_unit_are_proportions(self):
        name = writers.metaimage("a.mha", "LOCAL", more="ElementSpacing = 2 2 6\n", samples=VOLUME)
        with self.assertWarnsRegex(RuntimeWarning, "unequal edges"):
            got = sparvox.tortuosity(name, [0, 1], backend="cpu")
        want = sparvox.tortuosity(VOLUME, [0, 1], voxel="3,1,1um", backend="cpu")
        self.assertAlmostEqual(got.d_eff, want.d_eff, 6)
        self.assertEqual((got.voxel_size, got.length_unit), ((3, 1, 1), "voxel"))
        with self.assertRaisesRegex(sparvox.InputError, "unit"):
            sparvox.tortuosity(name, 0, voxel="file")
        with self.assertWarnsRegex(RuntimeWarning, "unequal edges"):
            flow = sparvox.permeability(name, [0, 1], backend="cpu")
            sparvox.diffuse(name, 0, until=1, backend="cpu")
        self.assertEqual((flow.k_m2, flow.k_millidarcy), (None, None))

    def test_two_unequal_edges_of_three_are_warned_of(self):
        about = {"axes": "ZYX", "unit": "um"}
        tifffile.imwrite("a.tif", VOLUME, imagej=True, resolution=(1, 2), metadata=about)
        with self.assertWarnsRegex(RuntimeWarning, "taken as cubes; give voxel="):
            self.assertIsNone(sparvox.tortuosity("a.tif", [0, 1], backend="cpu").voxel_size)

    def test_exact_values_of_a_lossy_file(self):
        name = writers.pictures("lossy", "tif", VOLUME * np.uint8(127), compression="jpeg")
        with self.assertWarnsRegex(RuntimeWarning, "JPEG"):
            sparvox.tortuosity(name, 0, backend="cpu")
        self.assertEqual(sparvox.tortuosity(name, range(190), backend="cpu").warnings, [])


class RawFiles(Case):
    def test_a_reversed_shape_is_named(self):
        for shape in (
            (20, 30, 40),
            (40, 30, 20),
            (96, 48, 48),
            (33, 50, 47),
            (1, 60, 90),
            (9, 40, 200),
        ):
            volume = rock(shape)
            grey = (volume * 9000.0 + np.random.default_rng(4).normal(2e4, 500, shape)).astype(
                ">u2"
            )
            for name, values in (write("a.raw", volume), volume), (write("b.gz", gz(grey)), grey):
                right = ",".join(map(str, shape))
                self.refused(name, right, shape=shape[::-1], dtype=values.dtype)
                image = sparvox.open_image(name, shape=shape, dtype=values.dtype)
                np.testing.assert_array_equal(image, values)

    def test_a_right_shape_passes_whatever_is_drawn(self):
        for shape in (20, 30, 40), (40, 30, 20), (16, 16, 64), (64, 16, 16):
            z, y, x = np.indices(shape)
            cell = rock((min(shape),) * 3)
            for values in (
                *(
                    axis // period % 2
                    for axis in (z, y, x, x + y, x + y + z)
                    for period in (1, 2, 5, 8)
                ),
                cell[z % len(cell), y % len(cell), x % len(cell)],
                *(
                    rock(shape)[at]
                    for at in ((z // 9, y, x), (z, y // 9, x), (z, y, x // 9), (z, y, 0))
                ),
                np.random.default_rng(5).integers(0, 2, shape),
                (z - 8) ** 2 + (y - 8) ** 2 < 20,
            ):
                sparvox.open_image(write("a.raw", values.astype("u1")), shape=shape, dtype="u8")

    def test_an_offset_passes_over_a_header_and_nothing_else(self):
        def offset_of(name):
            return RAW | {"offset": os.path.getsize(name) - VOLUME.size}

        tifffile.imwrite("a.tif", VOLUME)
        np.save("a.npy", VOLUME)
        writers.metaimage("a.mha", "LOCAL", samples=VOLUME)
        write("a.vti", '<VTKFile type="ImageData">_', VOLUME, "</VTKFile>")
        np.savez("a.npz", VOLUME)
        names = {
            "a.tif": "TIFF",
            "a.npy": "NumPy",
            "a.mha": "MetaImage",
            "a.vti": "VTK",
            "a.npz": "zip",
        }
        for name, word in names.items():
            self.refused(name, word, **offset_of(name))
        nifti = struct.pack("<i340x4s4x", 348, b"n+1")
        classic = writers.netcdf("a.nc", VOLUME.view("i1"), form="NETCDF3_CLASSIC")
        for name in write("a.nii", nifti, VOLUME), write("a.vol", "a header\n", VOLUME), classic:
            np.testing.assert_array_equal(sparvox.open_image(name, **offset_of(name)), VOLUME)
        dicom = bytes(128) + b"DICM\xe0\x7f\x10\0" + struct.pack("<I", VOLUME.size)
        sparvox.open_image(write("a.dcm", dicom, VOLUME), **offset_of("a.dcm"))
        for header, word in (nifti, "NIfTI"), (dicom, "DICOM"):
            self.refused(write("padded", header, VOLUME, bytes(16)), word, **offset_of("padded"))
        with need("netCDF4").Dataset(classic, "a") as file:
            file.createVariable("x", "f4", "x")[:] = 1
        self.refused(classic, "NetCDF", **offset_of(classic))

    def test_text_is_not_raw_even_if_its_length_fits(self):
        np.savetxt("a.dat", VOLUME.ravel(), "%d")
        for dtype in "u8", "u16":
            self.refused("a.dat", "text", "loadtxt", shape=SHAPE, dtype=dtype)

    def test_gzip(self):
        packed = gz(VOLUME)
        self.refused(write("a.gz", packed), "gzip", "shape")
        self.refused("a.gz", "8436", "16872", shape=SHAPE, dtype="u16")
        self.refused("a.gz", "more than 7733", shape=(11, 19, 37), dtype="u8")
        self.refused(write("sum.gz", packed[:-8], b"\0" * 4, packed[-4:]), "damaged", **RAW)
        self.refused(write("end.gz", packed[:-1]), "cut short", **RAW)


class Refusals(Case):
    def test_other_formats_by_name_with_a_way_out(self):
        nifti = struct.pack("<i340x4s4x", 348, b"n+1") + VOLUME.tobytes()
        write("scans/0.dcm", bytes(128), "DICM", VOLUME[0])
        write("store/.zarray", "{}")
        write("data/0.raw", VOLUME)
        np.save("a.npy", VOLUME)
        for name, *words in (
            (write("a.nii", nifti), "NIfTI", "nibabel"),
            (write("a.nii.gz", gz(nifti)), "NIfTI", "nibabel"),
            (write("a.hdr", nifti[:344], bytes(4)), "Analyze", "nibabel"),
            ("scans/0.dcm", "DICOM", "Fiji"),
            ("scans", "DICOM", "Fiji"),
            (write("old.ima", b"\x08\0\x16\0UI\x1a\0", "1.2.840.10008.5.1", VOLUME), "DICOM"),
            (write("b.hdr", struct.pack("<i4s532x", 540, b"ni2")), "NIfTI-2", "nibabel"),
            (writers.pictures("netpbm", "pgm", VOLUME[:2]), "PGM", "Fiji"),
            (write("a.tif", "<!DOCTYPE html>\n<HTML>Please sign in"), "web page", "download"),
            ("store", "Zarr", "zarr.open"),
            (write("a.vti", '<?xml version="1.0"?>\n<VTKFile>'), "XML VTK", "ParaView"),
            (write("a.npy.gz", gz(Path("a.npy").read_bytes())), "NumPy", "gunzip"),
            (write("a.bz2", bz2.compress(VOLUME)), "bzip2", "bunzip2"),
            (write("a.xz", lzma.compress(VOLUME)), "xz", "unxz"),
            (os.path.basename(shutil.make_archive("a", "tar", "data")), "tar archive", "tar xf"),
            (os.path.basename(shutil.make_archive("a", "gztar", "data")), "tar archive", "tar xf"),
            (write("a.csv", "x,y,z,label\n0,0,0,1\n"), "text", "loadtxt"),
            (write("a.txt", "0\t1\r\n1\t0\r\n".encode("utf-16")), "UTF-16", "loadtxt"),
            (writers.pictures("photos", "jpg", VOLUME[:2]), "JPEG", "Fiji"),
            (writers.netcdf("a.nc", VOLUME.view("i1"), form="NETCDF3_64BIT"), "NetCDF-3", "xarray"),
        ):
            self.refused(name, *words)

    def test_what_a_header_has_that_is_not_read(self):
        write("a.raw", VOLUME)
        tifffile.imwrite("a.tif", VOLUME)
        data = "byte Data", "", VOLUME.tobytes()
        vtk = "# vtk DataFile Version 2.0\n\nASCII\nDATASET "
        for name, *words in (
            (writers.metaimage("lost.mhd", "lost.raw"), "lost.raw", "No such file"),
            (writers.metaimage("type.mhd", "a.raw", "USHORT"), "8436", "16872"),
            (writers.metaimage("long.mhd", "a.raw", size="37 19 11"), "8436", "7733"),
            (writers.metaimage("tiff.mhd", "a.tif"), "TIFF", "itself"),
            (writers.metaimage("text.mhd", "a.raw", more="BinaryData = False\n"), "in text"),
            (
                write("cells.vtk", vtk, "STRUCTURED_POINTS\nDIMENSIONS 3 3 3\nCELL_DATA 27"),
                "make 8",
            ),
            (writers.metaimage("string.mhd", "a.raw", "STRING"), "MET_STRING"),
            (writers.metaimage("few.mhd", "LIST" + "\na.raw" * 5), "5 data files"),
            (writers.metaimage("format.mhd", "%s%n.raw 1 12 1"), "No such file"),
            (
                writers.metaimage("range.mha", "LOCAL", "UCHAR", "BinaryData = False\n", "256"),
                "fit",
            ),
            (writers.nrrd_header("a.nrrd", "encoding: bzip2\n"), "bzip2", "nrrd.write"),
            (writers.avizo("a.am", "BINARY", ("complex Data", "", b"")), "complex"),
            (writers.avizo("b.am", "BINARY", ("byte Data", "HxJpeg", b"1")), "HxJpeg"),
            (writers.avizo("c.am", "BINARY", data, data), "2 images", "dataset"),
            (write("a.vtk", vtk, "POLYDATA\n"), "POLYDATA", "ParaView"),
            (writers.save_vtk("b.vtk", False, True, VOLUME, rock=OTHER), "labels", "rock"),
        ):
            self.refused(name, *words)

    def test_decimal_commas_in_the_size_of_a_voxel(self):
        data = "byte Data", "", VOLUME.tobytes()
        for name in (
            writers.metaimage("a.mha", "LOCAL", "UCHAR", "ElementSpacing = 2,5 2,5 2,5\n", VOLUME),
            writers.metaimage("b.mha", "LOCAL", "UCHAR", "ElementSize = 1 1 2,5\n", VOLUME),
            writers.nrrd_header("a.nrrd", "encoding: raw\nspacings: 1 1 2,5\n", VOLUME),
            writers.nrrd_header(
                "b.nrrd", "encoding: raw\nspace directions: (2,5,0,0) (0,2,0) (0,0,2)\n", VOLUME
            ),
            writers.edited(writers.avizo("a.am", "BINARY", data), "Box 1 ", "Box 0,5 "),
            writers.edited(writers.save_vtk("a.vtk", True, False, VOLUME), "ING 1", "ING 1,5"),
        ):
            self.refused(name, "decimal commas")

    def test_runs_that_are_not_as_many_as_the_lattice(self):
        data = VOLUME.tobytes()
        for name, values in ("long.am", data + bytes(12 * 19)), ("short.am", data[:-5]):
            runs = "byte Labels", "HxByteRLE", writers.avizo_runs(values)
            self.refused(writers.avizo(name, "BINARY", runs), "8436", "12 x 19 x 37 of u8")

    def test_data_files_that_are_named_many_times(self):
        names = [write(f"{i}.gz", gz(rock((1, 64, 64), i).tobytes().ljust(2**20))) for i in (1, 2)]
        listed = "\n".join(["LIST", *names * 30000])
        self.refused(writers.metaimage("a.mhd", listed, size="1024 1024 60000"), "unpack")

    def test_mrc_and_matlab(self):
        mrcfile, savemat = need("mrcfile"), need("scipy.io").savemat
        mrcfile.write("complex.mrc", VOLUME.astype("c8"))
        self.refused("complex.mrc", "mode 4")
        mrcfile.write("stack.mrc", np.stack([VOLUME, OTHER]))
        self.refused("stack.mrc", "several volumes")
        savemat("two.mat", {"a": VOLUME, "b": OTHER})
        self.refused("two.mat", "a (12 x 19 x 37), b", "dataset")
        savemat("none.mat", {"s": {"a": VOLUME}, "c": VOLUME * 1j})
        self.refused("none.mat", "struct")

    def test_pictures(self):
        for ending in "png", "bmp", "tif":
            name = writers.pictures(f"shuffled_{ending}", ending, writers.shuffled_palettes())
            self.refused(name, "slice1", "palette", "colours=True")
            self.refused(
                writers.pictures(ending, ending, writers.PAINTED), "differ", "colours=True"
            )
            last = Path(writers.pictures(f"cut_{ending}", ending, VOLUME), f"slice11.{ending}")
            os.truncate(last, last.stat().st_size - 1)
            self.refused(f"cut_{ending}", "slice11", "cut short")
        first, *rest = writers.shuffled_palettes()
        first.save("all.tif", save_all=True, append_images=rest)
        self.refused("all.tif", "slice 1", "palette")
        first.convert("L").save("all.png", save_all=True, append_images=[rest[0].convert("L")])
        self.refused("all.png", "animated")
        data = bytearray(Path("png/slice0.png").read_bytes())
        data[-30] ^= 1
        self.refused(write("flipped.png", data), "damaged", channel=0)

    def test_slices_that_differ_in_what_zero_means(self):
        os.mkdir("slices")
        for z, pixels in enumerate(VOLUME):
            meaning = "miniswhite" if z == 7 else "minisblack"
            tifffile.imwrite(f"slices/{z}.tif", pixels, photometric=meaning)
            tifffile.imwrite("a.tif", pixels, photometric=meaning, append=True)
        self.refused("slices", "7.tif", "photometric")
        self.refused("a.tif", "slice 7", "photometric")

    def test_several_series(self):
        for kind, pieces in enumerate(
            ([VOLUME, OTHER], [VOLUME, VOLUME[:, 1:]], [VOLUME, VOLUME[0]])
        ):
            self.refused(writers.appended(f"{kind}.tif", pieces), "series", "page 12")
            with tifffile.TiffWriter(f"{kind}.ome.tif") as file:
                for piece in pieces:
                    file.write(piece)
            self.refused(f"{kind}.ome.tif", "series", "page 12")
        writers.appended("added.tif", [VOLUME])
        self.refused(
            writers.appended("added.tif", [VOLUME], metadata=None), "pages have been added"
        )

    def test_descriptions(self):
        elsewhere = "<TiffData IFD='0' PlaneCount='11'/>"
        elsewhere += "<TiffData FirstZ='11' IFD='0'><UUID>2</UUID></TiffData>"
        for kind, (text, word) in enumerate(
            (
                (writers.ome("XYZCT", elsewhere, channels=1), "another file"),
                (writers.ome("XYZCT", "<TiffData IFD='5' PlaneCount='12'/>", channels=1), "lacks"),
                (writers.ome("XYZCT", "<TiffData>", channels=1), "mismatched tag"),
                ("<!DOCTYPE OME [<!ENTITY a 'b'>]><OME/>", "DOCTYPE"),
                ("<OME><BinaryOnly MetadataFile='a.companion.ome'/></OME>", "another file"),
                ('{"shape": [6, 2, 19, 37', "JSON"),
                ('{"shape": [12, 19, 37], "axes": "XYX"}', "two of its axes"),
            )
        ):
            self.refused(writers.described(f"{kind}.tif", VOLUME, text), word)

    def test_hdf5_conventions(self):
        self.refused(writers.hdf5("a.h5", np.stack([VOLUME, OTHER]), axes="tzyx"), "time points")
        self.refused(writers.hdf5("b.h5", VOLUME, axistags='{"axes": []}'), "axistags")
        self.refused(writers.imaris("a.ims"), "2 channels")
        self.refused(writers.imaris("b.ims", times=2), "time points", channel=0)

    def test_netcdf_slices_that_were_never_written(self):
        for kind, options in enumerate(({}, {"chunksizes": (1, 19, 37)}, {"chunksizes": SHAPE})):
            self.refused(
                writers.netcdf(f"{kind}.nc", VOLUME, written=np.s_[:9], **options), "never written"
            )
        name = writers.netcdf("xyz.nc", VOLUME.T.astype("f4"), ("x", "y", "z"), np.s_[..., 1:])
        self.refused(name, "slice 0 along z", "never written")
        name = writers.netcdf("slowest.nc", VOLUME.T, ("x", "y", "z"), np.s_[:30])
        self.refused(name, "slice 30 along x", "never written")
        with need("netCDF4").Dataset("records.nc", "w") as file:
            for dimension, edge in zip("zyx", (None, 19, 37)):
                file.createDimension(dimension, edge)
            file.createVariable("z", "f4", "z")[:] = range(12)
            file.createVariable("rock", "u1", tuple("zyx"))[:9] = VOLUME[:9]
        self.refused("records.nc", "9 of the 12", "never written")


if __name__ == "__main__":
    unittest.main()
