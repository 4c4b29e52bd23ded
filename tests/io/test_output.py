"""Reads what write_fields.c writes. Usage: test_output.py BACKEND RANKS [LAUNCHER...] PROGRAM"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import h5py
import numpy as np
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from readers import read_cells

RANKS, COMMAND = int(sys.argv[2]), [*sys.argv[3:], sys.argv[1]]
# The first voxel and the end of the active part, and the shape and origin of the stack.
GRIDS = {
    "box": ((1, 0, 0), (11, 17, 24), (11, 17, 24), (0, 0, 0)),
    "open": ((-11, -3, 13), (2, 6, 18), (13, 9, 5), (-11, -3, 13)),
    "speck": ((1, 2, 2), (2, 3, 3), (2, 3, 4), (0, 0, 0)),
    "empty": ((0, 0, 0), (0, 0, 0), (2, 3, 4), (0, 0, 0)),
    "wide": ((0, 0, 69990), (1, 19, 70001), (1, 19, 70001), (0, 0, 0)),
    "array": ((0, 0, 0), (9, 8, 17), (9, 8, 17), (0, 0, 0)),
    "many": ((0, 0, 0), (50, 55, 66), (50, 55, 66), (0, 0, 0)),
}
SPACING = {"box": (3e-6, 0.5e-6, 0.7e-6)}


def active(stem):
    begin, end, _, _ = GRIDS[stem]
    places = np.indices(np.subtract(end, begin)).reshape(3, -1).T + begin
    z, y, x = places.T
    return places[(z * 7 + y * 3 + x * x) % 5 != 0]


def code(places):
    return 0.25 + places @ [10000, 100, 1]


class Output(unittest.TestCase):
    def test_vtk_finds_each_value_in_its_cell(self):
        for stem in GRIDS:
            with self.subTest(stem):
                places, arrays, _ = read_cells(f"{stem}.hdf", SPACING.get(stem, 1))
                assert_array_equal(places[np.lexsort(places.T[::-1])], active(stem))
                first = arrays["f"][:, 0] if stem == "array" else arrays.get("code", [])
                assert_array_equal(first, code(places))

    def test_an_array_keeps_its_parts_together_and_in_order(self):
        _, arrays, _ = read_cells("array.hdf")
        self.assertEqual(list(arrays), ["f"])
        self.assertTrue((arrays["f"][:, 1:] == np.arange(1, 19)).all())
        with tifffile.TiffFile("array.tif") as file:
            self.assertEqual(file.imagej_metadata["Labels"][:19], [f"f[{k}]" for k in range(19)])
        with tifffile.TiffFile("faces.tif") as file:
            self.assertEqual(file.imagej_metadata["Labels"][2:5], ["u y-", "u y+", "u x-"])
            assert_array_equal(np.nanmax(file.asarray(), axis=(0, 2, 3)), [0, 0, 0, 7, 0, 0])

    def test_vtk_finds_every_type_and_vectors_from_x_to_z(self):
        places, arrays, _ = read_cells("box.hdf", SPACING["box"])
        assert_array_equal(arrays["place"], places[:, ::-1])
        assert_array_equal(arrays["sum é"], 200 + places.sum(axis=1))
        assert_array_equal(arrays["signed"], -5 - places[:, 2])
        types = {name: array.dtype.str[1:] for name, array in arrays.items()}
        self.assertEqual(types, {"code": "f8", "place": "f4", "sum é": "u1", "signed": "i4"})

    def test_each_rank_is_a_partition_whose_cells_share_their_corners(self):
        with h5py.File("open.hdf") as file:
            root = file["VTKHDF"]
            # ParaView 5.11 opens no other kind of string.
            self.assertEqual(root.attrs.get_id("Type").dtype, "S16")
            self.assertEqual(len(root["NumberOfCells"]), RANKS)
            for points in np.split(root["Points"][:], np.cumsum(root["NumberOfPoints"])[:-1]):
                self.assertEqual(len(np.unique(points, axis=0)), len(points))
            corners = active("open")[:, None] + list(np.ndindex(2, 2, 2))
            assert_array_equal(
                *(
                    np.unique(p, axis=0)
                    for p in (root["Points"][:][:, ::-1], corners.reshape(-1, 3))
                )
            )

    def test_a_stack_has_nan_where_no_voxel_is_active(self):
        for stem, (_, _, shape, origin) in GRIDS.items():
            with self.subTest(stem), tifffile.TiffFile(f"{stem}.tif") as file:
                want = np.full(shape, np.nan, np.float32)
                want[tuple((active(stem) - origin).T)] = code(active(stem))
                by_page = np.array([page.asarray() for page in file.pages])
                assert_array_equal(file.asarray().ravel(), by_page.ravel())
                assert_array_equal(by_page.reshape(shape[0], -1, *shape[1:])[:, 0], want)
                shift = [-file.imagej_metadata.get(f"{axis}origin", 0) for axis in "zyx"]
                assert_array_equal(shift, origin)

    def test_a_stack_has_labelled_channels_and_a_calibration(self):
        with tifffile.TiffFile("box.tif") as file:
            stack, facts, tags = file.asarray(), file.imagej_metadata, file.pages[0].tags
            self.assertEqual((file.series[0].axes, stack.shape), ("ZCYX", (11, 6, 17, 24)))
        z, y, x = active("box").T
        assert_array_equal(stack[z, 1:, y, x].T, [z, y, x, 200 + z + y + x, -5 - x])
        labels = ["code", "place z", "place y", "place x", "sum ??", "signed"]
        self.assertEqual(facts["Labels"], labels * 11)
        self.assertEqual(facts["Ranges"][2:6], (1, 10, 0, 16))
        edges = [np.divide(*tags[f"{axis}Resolution"].value[::-1]) for axis in "YX"]
        self.assertEqual((facts["unit"], facts["min"]), ("micron", facts["Ranges"][0]))
        assert_allclose([facts["spacing"], *edges], [3, 0.5, 0.7], rtol=1e-9)

    def test_a_series_lists_the_frames_that_count_and_keeps_no_others(self):
        frames = json.loads(Path("resumed.hdf.series").read_text())["files"]
        assert_allclose([frame["time"] for frame in frames], [0, 0.1, 0.3, 0.4])
        values = [read_cells(frame["name"])[1]["u"][0] for frame in frames]
        self.assertEqual(values, [0, 1, 303, 304])
        self.assertEqual(np.nanmax(tifffile.imread("replaced_0000.tif")), 505)
        others = {name for name in os.listdir() if Path(name).stem not in (*GRIDS, "faces")}
        series = {"resumed.hdf.series", "replaced.tif.series", "replaced_0000.tif"}
        self.assertEqual(others, series | {frame["name"] for frame in frames})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if status := subprocess.run(COMMAND, check=False, timeout=500).returncode:
            sys.exit(status)
        unittest.main(argv=sys.argv[:1])
