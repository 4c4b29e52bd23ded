"""Runs a fuzzer from its seeds. Usage: run.py PROGRAM [LIBFUZZER OPTION...]

An input that fails is saved beside the program. Give its path as an option to run it again.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from image_seeds import IMAGE_SEEDS


def command(number, line):
    """The first byte, modulo 7, chooses the command."""
    return bytes([number + 70]) + b"\n" + line.replace(" ", "\n").encode()


def npy(version, dtype, order, shape, samples):
    header = f"{{'descr': '{dtype}', 'fortran_order': {order}, 'shape': {shape}, }}\n".encode()
    return (
        bytes([version, 0]) + len(header).to_bytes(2 * min(version, 2), "little") + header + samples
    )


def stack(pages, description, samples=1, planar=0, channel=-1):
    return bytes([pages - 1, samples - 1, planar, channel + 1, 2]) + description.encode()


def market(kind, body):
    return f"%%MatrixMarket matrix {kind}\n{body}".encode()


OME = (
    '<OME><Pixels DimensionOrder="XYCZT" SizeC="2" SizeT="1" SizeZ="3" PhysicalSizeX="0.5" '
    'PhysicalSizeXUnit="nm" PhysicalSizeY="2" PhysicalSizeZ="3" PhysicalSizeZUnit="µm"/></OME>'
)
MAPPED = (
    '<o:OME UUID="a"><o:Pixels DimensionOrder="XYZCT" SizeC="2" SizeZ="2"><o:TiffData IFD="1" '
    'FirstC="1" PlaneCount="2"><UUID>a</UUID></o:TiffData><TiffData><UUID>b</UUID></TiffData>'
    "</o:Pixels></o:OME>"
)
SIZES = b"524\n623\n722\n"
SEEDS = IMAGE_SEEDS | {
    "attributes": [
        SIZES + b'00{"axes": [{"key": "x"}, {"key": "z"}, {"key": "y"}]}\n31true',
        SIZES + b"11y:tomo_xdim:time\n40a",
        SIZES + b"22xyz",
    ],
    "options": [
        command(0, "a.tif b.tif --phase 0..9=0.5 --phase 12 --crop 0:9,:,2: --mirror 2 --refine 3"),
        command(0, "a.tif --periodic --export-matrix A.mtx --repeat 2 --preview a.png --help"),
        command(1, "a.tif --axis z --tol 1e-4 --output {}.hdf --only pressure --report a.html"),
        command(1, "a.tif --voxel 1.5um,500nm,2mm --profile --profile-csv a.csv --csv b.csv"),
        command(2, "a.tif --sizes 8,32,16 --samples 9 --seed 1 --property tortuosity --plot a.svg"),
        command(3, "a.tif --phase 0 --face z-=1 --surface 3..9=0.1 --until 10 --dt 0.3 --decay 2"),
        command(3, "a --until 1e9 --dt 1 --checkpoint c --checkpoint-every 10m --max-time 1.5h"),
        command(3, "a --until 2 --dt 1 --initial -1 --max-steps 5 --output c --output-every 2"),
        command(4, "A.mtx --rhs ones --method gmres --restart 9 --max-iterations 9 --tol 1e-3"),
        command(4, "A.mtx --rhs b.mtx --preconditioner none --output x.mtx --backend cpu --json"),
        command(5, "a --shape 4,5,6 --dtype u8 --offset 8 --big-endian --dataset d --channel 1"),
        command(
            0, "a.png --phase 255,0,9=2 --outside 0,0,0 --axis Z,y --shape 4x5x4 --porosity ..3=1"
        ),
        command(6, "spheres a.tif --shape 4,5,6 --porosity 0.3 --radius 2.5 --seed 7"),
    ],
    "description": [
        stack(4, "ImageJ=1.11a\nimages=4\nslices=4\nunit=micron\nzunit=nm\nspacing=1.5\n"),
        stack(6, "ImageJ=1.5\nimages=6\nchannels=2\nslices=1\nframes=3\nyunit=mm\n", channel=1),
        stack(1, "SCIFIO=1\nimages=3\nunit=\\u00b5m\n"),
        stack(6, OME, channel=0),
        stack(3, MAPPED, channel=1),
        stack(4, '{"shape":[4,2,3],"axes":"XZY","name":"a","mean":NaN}'),
        stack(6, '{"shape": [3, 2, 2, 3], "axes": "ZCYX"}', channel=1),
        stack(1, '{"shape": [3, 2, 3], "truncated": true}', samples=3, planar=1),
        stack(2, '{"shape": [2, 2, 3, 3]}', samples=3),
    ],
    "npy": [
        npy(1, "|b1", False, (2, 1, 3), bytes(6)),
        npy(2, ">f4", True, (2, 2), bytes(range(16))),
        npy(3, "<i2", False, (1, 1, 2, 2, 1), bytes(range(8))),
        npy(1, "|u1", True, (9, 2, 9, 9), bytes(1458)),
    ],
    "market": [
        market("coordinate real general", "% note\n3 3 3\n1 1 2.5\n2 3 -1e3\n3 1 1d0\n"),
        market("coordinate real general", "2 1 2\n1 1 1e308\n1 1 1e30\n"),
        market("coordinate pattern symmetric", "3 3 2\r\n2 1\r\n3 3\r\n"),
        market("coordinate integer skew-symmetric", "2 2 1\n2 1 7\n"),
        market("array real symmetric", "2 2\n1\n.5\n3\n"),
        market("array double general", "3 1\n1\n2\n3"),
    ],
    "checkpoint": [bytes(1024)],
    "csv": [
        b"a,b\n1,2\n3,",
        b'a,b,"c\n1,2\n',
        b'\xef\xbb\xbfb,"c,d",a\r\n"x""y",,"1\n2"\r\n\r\n4,5,6',
        b'a;b\r\n1,5;"x;y"\r\n',
        b"b\ta\n2\t1,5E-3\n",
    ],
}


def main():
    program = Path(sys.argv[1]).resolve()
    options = [word if word[0] == "-" else Path(word).resolve() for word in sys.argv[2:]]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        if all(isinstance(option, str) for option in options):
            corpus = Path(folder, "corpus")
            corpus.mkdir()
            for number, seed in enumerate(SEEDS[program.name.removeprefix("fuzz_")]):
                (corpus / str(number)).write_bytes(seed)
            options += [corpus, "-close_fd_mask=3"]
        usual = [f"-artifact_prefix={program}-", "-timeout=60", "-malloc_limit_mb=1024"]
        return subprocess.call(
            [program, *usual, *options], cwd=folder, env=os.environ | {"OMP_NUM_THREADS": "1"}
        )


sys.exit(main())
