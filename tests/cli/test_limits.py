"""Input past a limit, or not finite, is refused at once. Usage: test_limits.py SPARVOX"""

import gzip
import os
import re
import resource
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
import zlib
from pathlib import Path

import h5py
import numpy as np

SPARVOX = sys.argv[1]
SAVED = Path(__file__).resolve().parents[1] / "io/checkpoint_v1.h5"
EDGE = 2**22
IMAGE = "a.npy --phase 0"
LINES = {
    "tortuosity": IMAGE,
    "permeability": IMAGE,
    "measure": "a.npy",
    "intrude": f"{IMAGE} --face z-",
    "electrode": "a.npy --pore 0 --active 1 --separator z-",
    "rev": f"{IMAGE} --sizes 2",
    "diffuse": f"{IMAGE} --until 1 --dt 1",
    "info": "a.npy",
    "solve": "a.mtx --rhs ones",
    "generate": "spheres out.tif",
}


def confine():
    """The second is of processor time, so a busy machine does not fail the test."""
    resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
    resource.setrlimit(resource.RLIMIT_CPU, (1, 1))


def run(line):
    return subprocess.run(
        [SPARVOX, *line.split()],
        capture_output=True,
        errors="replace",
        preexec_fn=confine,
        env=os.environ | {"OMP_NUM_THREADS": "2", "CUDA_VISIBLE_DEVICES": ""},
        timeout=120,
        check=False,
    )


def write_tiff(name, height, width, description="", more=()):
    """One page that claims whatever it is told to, and has 16 bytes of pixels."""
    text = description.encode().ljust(5, b"\0") + b"\0"
    tags = {256: width, 257: height, 258: 8, 259: 8, 262: 1, 270: 24, 273: 8, 279: 16} | dict(more)
    data = struct.pack("<2sHI16x", b"II", 42, 24 + len(text)) + text + struct.pack("<H", len(tags))
    for tag, value in sorted(tags.items()):
        data += struct.pack("<HHII", tag, *((2, len(text)) if tag == 270 else (4, 1)), value)
    Path(name).write_bytes(data + bytes(4))


def png(edge, packed):
    header = b"IHDR" + struct.pack(">IIB4x", edge, edge, 8)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (header, b"IDAT" + packed, b"IEND")
    )


def matlab(edge, length, samples=b""):
    """One deflated cube of bytes."""
    words = 14, 2**32 - 8, 6, 8, 9, 0, 5, 12, edge, edge, edge, 0, 0x10001, ord("v"), 2, length
    packed = zlib.compress(struct.pack("<16I", *words) + samples)
    return b"MATLAB".ljust(124) + b"\0\1IM" + struct.pack("<II", 15, len(packed)) + packed


def write_matrix(name, kind, body):
    Path(name).write_text(f"%%MatrixMarket matrix {kind}\n{body}\n")


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)
        np.save("a.npy", (np.arange(512) % 7 == 0).reshape(8, 8, 8))
        np.load("a.npy").tofile("a.raw")
        write_matrix("a.mtx", "coordinate real general", "1 1 1\n1 1 2")

    def assert_refused(self, line, *words, status=2):
        with self.subTest(line):
            done = run(line)
            self.assertEqual((done.returncode, done.stdout), (status, ""), done.stderr)
            for word in words:
                self.assertIn(word, done.stderr)

    def assert_no_image(self, name, *words):
        self.assert_refused(f"info {name}", name, *words)
        self.assert_refused(f"tortuosity {name} --phase 0", name, *words)


class HugeClaims(Case):
    def test_honest_jobs_fit_within_the_same_bounds(self):
        for command, line in LINES.items():
            done = run(f"{command} {line}" + " --shape 8,8,8" * (command == "generate"))
            self.assertEqual(done.returncode, 0, done.stderr)

    def test_tiff(self):
        plain = {259: 1}
        for name, claim in {
            "edge": (2**32 - 1, 2**32 - 1),
            "strip": (60000, 60000),
            "ratio": (40000, 40000),
            "strips": (EDGE, 1000, "", {278: 1}),
            "all_strips": (2**32 - 1, 1, "", {278: 1}),
            "bare": (30000, 30000, "", plain),
            "harmless": (32000, 32000),
            "tiles": (16, 16, "", {322: 2**20, 323: 2**20}),
            "depth": (4, 4, "", {32997: 2**31}),
            "samples": (200, 200, "", {277: 65535}),
            "imagej": (4, 4, "ImageJ=1\nimages=1e18\n", plain),
            "imagej_edge": (4, 4, f"ImageJ=1\nimages={EDGE}\n", plain),
            "ome": (4, 4, '<OME> <Pixels SizeZ="4000000" SizeC="2000000000"/></OME>', plain),
            "shaped": (4, 4, '{"shape": [4000000, 4, 4], "truncated": true}', plain),
        }.items():
            write_tiff(f"{name}.tif", *claim)
            self.assert_no_image(f"{name}.tif")

    def test_a_folder_of_slices(self):
        os.mkdir("slices")
        for z in range(3):
            write_tiff(f"slices/{z}.tif", 30000, 30000)
        self.assert_no_image("slices", "cannot hold")

    def test_npy(self):
        for shape in (2000, 2000, 2000), (10**30, 1, 1), (2**32, 2**32, 0):
            with open("big.npy", "wb") as file:
                header = {"descr": "|u1", "fortran_order": False, "shape": shape}
                np.lib.format.write_array_header_1_0(file, header)
            self.assert_no_image("big.npy")
        Path("header.npy").write_bytes(b"\x93NUMPY\2\0\xff\xff\xff\xff{}")
        self.assert_no_image("header.npy")

    def test_raw(self):
        Path("a.raw").write_bytes(bytes(8))
        for options in "2000,2000,2000", f"{2**62},{2**62},8", f"2,2,2 --offset {2**63 - 1}":
            self.assert_refused(f"info a.raw --dtype u8 --shape {options}", "a.raw", "8 bytes")

    def test_headers_that_claim_too_much(self):
        Path("small.gz").write_bytes(gzip.compress(bytes(8)))
        for edge in 2000, 2**32, 10**30:
            size, packed = f"{edge} {edge} {edge}", zlib.compress(bytes(8))
            meta = f"NDims = 3\nDimSize = {size}\nElementType = MET_UCHAR\n"
            nrrd = f"NRRD0004\ntype: uchar\ndimension: 3\nsizes: {size}\nencoding: "
            avizo = f"# Avizo BINARY 2.1\ndefine Lattice {size}\nLattice {{ byte Data }} @1"
            vtk = f"# vtk DataFile Version 3.0\n\nASCII\nDIMENSIONS {size}\nPOINT_DATA {edge**3}\n"
            word = min(edge, 2**31 - 1)
            for name, header, samples in (
                ("a.mha", meta + "CompressedData = True\nElementDataFile = LOCAL\n", packed),
                ("a.mhd", meta + "ElementDataFile = small.gz\n", b""),
                ("b.mhd", meta + f"ElementDataFile = s%d.raw 1 {edge} 1\n", b""),
                ("a.nrrd", nrrd + "raw\n\n", bytes(8)),
                ("b.nrrd", nrrd + "text\n\n", b"1 2 3"),
                ("a.am", avizo + "(HxByteRLE,2)\n@1\n", b"\x7f\0"),
                ("b.am", avizo + f"(HxZip,{len(packed)})\n@1\n", packed),
                ("a.vtk", vtk + "SCALARS a int\n", b"1 2 3"),
                ("a.mrc", "", (struct.pack("<3i196x", *[word] * 3) + b"MAP ").ljust(1100, b"\0")),
                ("a.png", "", png(min(20 * edge, word), packed)),
                (
                    "a.bmp",
                    "BM",
                    struct.pack("<8xIIiiHHII", 54, 40, word, word, 1, 8, 1, 2) + bytes(99),
                ),
                ("a.mat", "", matlab(word, word**3 % 2**32)),
            ):
                Path(name).write_bytes(header.encode() + samples)
                self.assert_refused(f"info {name}", name)

    def test_small_files_that_unpack_to_gigabytes(self):
        packer = zlib.compressobj()
        first, again = (
            packer.compress(bytes(2**24)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12"
        )
        bomb = first + again * 255  # 4 GiB, with no end
        Path("a.gz").write_bytes(gzip.compress(bytes(2**24)) * 256)
        for size in "16 16 16", "2048 2048 1024":
            header = f"NRRD0004\ntype: uchar\ndimension: 3\nsizes: {size}\nencoding: gzip\n\n"
            Path("a.nrrd").write_bytes(header.encode() + bomb)
            self.assert_no_image("a.nrrd")
            self.assert_refused(f"info a.gz --dtype u8 --shape {size.replace(' ', ',')}", "a.gz")
        Path("a.png").write_bytes(png(65535, bomb))
        self.assert_no_image("a.png", "unpack")
        Path("a.mat").write_bytes(matlab(1600, 1600**3, bytes(2**20)))
        self.assert_no_image("a.mat", "unpack")

    def test_hdf5(self):
        for name, shape, chunks in (
            ("unwritten", (2000, 2000, 2000), None),
            ("edge", (2**40, 8, 8), (1, 8, 8)),
            ("ratio", (EDGE, 2**16, 2**16), (1, 8, 8)),
            ("chunks", (1024, 1024, 1024), (1, 1, 1)),
            ("chunk", (4, 4, 4), (1500, 1500, 1500)),
        ):
            with h5py.File(f"{name}.h5", "w") as file:
                most = (None,) * 3 if chunks else None
                file.create_dataset("volume", shape, "u1", chunks=chunks, maxshape=most)
            self.assert_no_image(f"{name}.h5")
        for edge, chunk, words in (1000, 100, "cannot hold"), (400, 1, "64000000 chunks"):
            with h5py.File("filled.h5", "w") as file:
                file.create_dataset("volume", (edge,) * 3, "u1", chunks=(chunk,) * 3, fillvalue=0)
            self.assert_no_image("filled.h5", words)

    def test_matrix_market(self):
        for kind, body in (
            ("coordinate real general", f"{10**12} {10**12} 1\n1 1 1"),
            ("coordinate real general", f"1 1 {10**12}\n1 1 1"),
            ("coordinate pattern symmetric", f"{10**30} {10**30} 1\n1 1"),
            ("array real general", "100000 100000\n1"),
            ("array real general", f"{2**62} 0"),
        ):
            write_matrix("big.mtx", kind, body)
            for line in "info big.mtx", "solve big.mtx --rhs ones", "solve a.mtx --rhs big.mtx":
                self.assert_refused(line, "big.mtx, line 2")

    def test_checkpoints(self):
        for name, shape in ("keys", [2**40]), ("masks", [2**40, 8]), ("cuts", [2**40]):
            with h5py.File(shutil.copyfile(SAVED, "run.h5"), "r+") as file:
                del file[name]
                file.create_dataset(name, shape, "u8")
            self.assert_refused("info run.h5", "run.h5", "more than the file holds")
        for name in "voxels", "phases", "shape":
            with h5py.File(shutil.copyfile(SAVED, "run.h5"), "r+") as file:
                file.attrs.modify(name, np.full_like(file.attrs[name], 2**60))
            self.assert_refused(f"diffuse {LINES['diffuse']} --checkpoint run.h5", "damaged")

    def test_tilings_that_do_not_fit(self):
        np.save("wide.npy", np.zeros((1, 250, 250), bool))
        for image in IMAGE, "wide.npy --phase 0":
            line = f"tortuosity {image} --mirror 256 --refine 64"
            self.assert_refused(line, "such ranks would do", status=1)

    def test_options(self):
        for line, word in {
            f"tortuosity {IMAGE} --mirror 257": "--mirror",
            f"tortuosity {IMAGE} --refine 65": "--refine",
            f"tortuosity {IMAGE} --repeat {10**7}": "--repeat",
            f"tortuosity {IMAGE} --crop 0:{2**62},:,:": "crop",
            f"info a.npy --channel {2**31}": "--channel",
            f"rev {IMAGE} --sizes 2 --samples 10001": "--samples",
            f"rev {IMAGE} --sizes {EDGE}": "--sizes",
            f"diffuse {IMAGE} --until 1e13 --dt 1": "steps",
            f"diffuse {IMAGE} --until 1e308 --dt 1e-300": "steps",
            f"diffuse {LINES['diffuse']} --max-steps {2**63}": "--max-steps",
            f"solve {LINES['solve']} --restart {2**31}": "--restart",
            f"generate spheres out.tif --shape {EDGE + 1},1,1": "edge",
            f"generate spheres out.tif --shape 1,{EDGE},{EDGE}": "slice",
            "generate spheres out.tif --shape 60000,60000,60000": "limit",
            f"generate spheres out.tif --shape {EDGE},65536,65536 --radius {EDGE}": "limit",
        }.items():
            self.assert_refused(line, word)


# Where a number can stand in an option's argument, by the name that the help gives to that.
FORMS = {
    "V[=D]": ["{}", "0..{}", "0={}"],
    "V=K": ["{}=1", "1={}"],
    "SIDE=C": ["z-={}"],
    "SIZE": ["{}um", "1,{},1"],
    "TIME": ["{}s"],
    "Z,Y,X": ["1,1,{}"],
    "Z0:Z1,Y0:Y1,X0:X1": ["0:{},:,:"],
}
NAMES = ("FILE", "PATH", ".mtx")


class NotFinite(Case):
    def test_every_option_of_every_command(self):
        commands = re.findall(r"^  (\w+)  ", run("--help").stdout, re.MULTILINE)
        self.assertCountEqual(commands, LINES)
        seen = set()
        for command in commands:
            options = re.findall(r"^ +(--[\w-]+)=(\S+)", run(f"{command} --help").stdout, re.M)
            self.assertGreater(len(options), 3)
            for option, form in options:
                if any(name in form for name in NAMES):
                    continue
                # Commands share many options, which need all the values only once.
                values = ["nan"] if (option, form) in seen else ["nan", "inf", "1e999"]
                seen.add((option, form))
                for place in FORMS.get(form, ["{}"]):
                    for value in values:
                        argument = place.format(value)
                        line = f"{command} {LINES[command]} {option}={argument}"
                        if option == "--dtype":
                            line = line.replace("a.npy", "a.raw --shape 8,8,8")
                        self.assert_refused(line, option, argument)

    def test_images_and_matrices(self):
        for value, word in (np.nan, "NaN"), (-np.inf, "infinity"):
            image = np.load("a.npy").astype("f4")
            image[1, 2, 3] = value
            np.save("a.npy", image)
            for command in "tortuosity", "permeability", "diffuse":
                self.assert_refused(f"{command} {LINES[command]}", f"{word} at z, y, x = 1, 2, 3")
            write_matrix("b.mtx", "array real general", f"1 1\n{value}")
            self.assert_refused("solve b.mtx --rhs ones", "b.mtx, line 3")
            self.assert_refused("solve a.mtx --rhs b.mtx", "b.mtx, line 3")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
