"""The smallest sound files of each format that fuzz_image is run on."""

import gzip
import struct
import zlib

SAMPLES = bytes(range(24))
TEXT = " ".join(map(str, SAMPLES)).encode() + b"\n"


def metaimage(more, data, samples=b"", size="4 3 2"):
    header = f"NDims = 3\nDimSize = {size}\nElementType = MET_UCHAR\n{more}\n"
    return f"{header}ElementDataFile = {data}\n".encode() + samples


def nrrd(more, samples=b"", size="4 3 2"):
    header = f"NRRD0004\ntype: uchar\ndimension: {len(size.split())}\nsizes: {size}\n"
    return f"{header}{more}\n\n".encode() + samples


def avizo(storage, *sections):
    header = f"# Avizo {storage} 2.1\ndefine Lattice 4 3 2\nBoundingBox 0 3 0 2 0 1,\n"
    header += 'Coordinates "um"\nCoordType "uniform"\n'
    body = b""
    for number, (what, codec, data) in enumerate(sections, 1):
        header += f"Lattice {{ {what} }} @{number}" + (
            f"({codec},{len(data)})\n" if codec else "\n"
        )
        body += b"@%d\n%b\n" % (number, data)
    return header.encode() + body


def vtk(storage, *parts):
    header = f"# vtk DataFile Version 3.0\n\n{storage}\nDATASET STRUCTURED_POINTS\n"
    return f"{header}DIMENSIONS 4 3 2\nSPACING 1 2 3\n".encode() + b"".join(parts)


def mrc(order, mode, width):
    words = struct.pack(f"{order}10i6f3i", width, 3, 2, mode, 0, 0, 0, 4, 3, 2, *[90] * 6, 2, 1, 3)
    return (words.ljust(208, b"\0") + b"MAP ").ljust(1024, b"\0") + SAMPLES


def matlab(name, packs):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    parts = element(6, struct.pack("<II", 9, 0)) + element(5, struct.pack("<3i", 4, 3, 2))
    matrix = element(14, parts + struct.pack("<HH4s", 1, 1, name) + element(2, SAMPLES))
    packed = zlib.compress(matrix)
    return struct.pack("<II", 15, len(packed)) + packed if packs else matrix


def png(width, bits, kind, *chunks, interlaced=0, rows=b"\0\0\1\2" * 2):
    header = b"IHDR" + struct.pack(">IIBBBBB", width, 2, bits, kind, 0, 0, interlaced)
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (header, *chunks, b"IDAT" + zlib.compress(rows), b"IEND")
    )


def bmp(height, bits, compression, rows):
    header = struct.pack("<IiiHHII8xI4x", 40, 4, height, 1, bits, compression, len(rows), 2)
    return struct.pack("<2s8xI", b"BM", 62) + header + SAMPLES[:8] + rows


MATLAB = b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM"
NOISE = bytes(i * i % 251 for i in range(9 * 10 * 13))
IMAGE_SEEDS = {
    "raw": [NOISE, gzip.compress(NOISE, mtime=0), gzip.compress(NOISE[:585], mtime=0) * 2, TEXT],
    "metaimage": [
        metaimage("ElementSpacing = 1 2 3\nElementByteOrderMSB = True", "LOCAL", SAMPLES),
        metaimage("CompressedData = True", "LOCAL", zlib.compress(SAMPLES)),
        metaimage("BinaryData = False", "LOCAL", TEXT),
        metaimage("ElementNumberOfChannels = 3\nHeaderSize = -1", "input1", size="2 2 2"),
        metaimage("", "input%01d 1 2 1", size="4 6 2"),
        metaimage("", "LIST 2D\ninput3\ninput3.gz", size="4 6 2"),
    ],
    "nrrd": [
        nrrd('encoding: raw\nspacings: 1 2 3\nunits: "um" "mm" "m"\nlabels: "z" "x" "y"', SAMPLES),
        nrrd("encoding: gzip\nbyte skip: 2\nline skip: 1", b"a\n" + zlib.compress(b"ab" + SAMPLES)),
        nrrd("encoding: text\nkinds: RGB-color space space space", TEXT, "3 2 2 2"),
        nrrd("encoding: raw\nspace directions: none (1,0) (0,2)\ndata file: input2", size="2 4 3"),
        nrrd("encoding: raw\nendian: big\ndata file: input%d 2 1 -1 2", size="4 6 2"),
    ],
    "avizo": [
        avizo("BINARY", ("byte a", "", SAMPLES), ("short b", "HxZip", zlib.compress(SAMPLES * 2))),
        avizo("BINARY-LITTLE-ENDIAN", ("byte[3] a", "HxByteRLE", b"\x82ab\x46c")),
        avizo("ASCII", ("float a", "", TEXT), ("int b", "", TEXT)),
    ],
    "vtk": [
        vtk(
            "BINARY", b"POINT_DATA 24\nSCALARS a char\nLOOKUP_TABLE t\n", SAMPLES, b"\nMETADATA\n\n"
        ),
        vtk("BINARY", b"CELL_DATA 6\nCOLOR_SCALARS a 4\n", SAMPLES, b"\nLOOKUP_TABLE t 1\nabcd"),
        vtk("ASCII", b"POINT_DATA 24\nFIELD f 2\na 1 24 int\n", TEXT, b"b 1 24 double\n", TEXT),
    ],
    "mrc": [mrc("<", 0, 4), mrc(">", 6, 2), mrc("<", 2, 1)],
    "matlab": [MATLAB + matlab(b"a", False), MATLAB + matlab(b"a", True) + matlab(b"b", False)],
    "png": [
        png(3, 8, 0),
        png(1, 8, 2),
        png(6, 4, 3, b"PLTE" + SAMPLES),
        png(1, 8, 0, interlaced=1, rows=bytes(4)),
    ],
    "bmp": [
        bmp(2, 24, 0, SAMPLES),
        bmp(-6, 1, 0, SAMPLES),
        bmp(2, 8, 1, b"\4\1\0\0\0\3\0\1\0\0\1\1\0\1"),
    ],
}
