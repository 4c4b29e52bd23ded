"""One volume, saved in every format and variant that is read.

Each writer saves files in the working folder, with the format's usual library where it has one,
and yields what they must read as.
"""

import gzip
import importlib
import itertools
import json
import os
import struct
import unittest
import warnings
import zlib
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import h5py
import numpy as np
import tifffile

SHAPE = DEPTH, HEIGHT, WIDTH = 12, 19, 37
PAINTS = np.uint8([[0, 0, 0], [255, 0, 10], [3, 200, 77]])


def rock(shape, seed=1):
    """Three labels in smooth blobs, with no symmetry."""
    field = np.random.default_rng(seed).random(shape)
    for axis in [0, 1, 2] * 6:
        field += np.roll(field, 1, axis)
    return np.digitize(field, np.quantile(field, [0.3, 0.7])).astype(np.uint8)


VOLUME, OTHER = rock(SHAPE), rock(SHAPE, 2)
SIGNED = VOLUME.astype("i2") * 300 - 299  # both of its bytes matter, and so does its sign
PAINTED = PAINTS[VOLUME]
COLOURS = PAINTED.astype("u4") @ np.uint32([65536, 256, 1])


class Saved(NamedTuple):
    path: str
    values: Any = VOLUME
    options: Any = MappingProxyType({})
    voxel: Any = None  # in metres


def need(module):
    try:
        return importlib.import_module(module)
    except ImportError:
        raise unittest.SkipTest(f"{module} is not installed") from None


def write(name, *parts):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(b"".join(p.encode() if isinstance(p, str) else bytes(p) for p in parts))
    return name


def gz(data):
    return gzip.compress(bytes(data))


def as_text(values):
    return " ".join(map(str, values.ravel())) + "\n"


def raw_files():
    options = {"shape": SHAPE, "dtype": "8-bit"}
    yield Saved(write("a.raw.gz", gz(VOLUME)), options=options)
    yield Saved(write("b.gz", *map(gz, VOLUME)), options=options)
    options = {"shape": SHAPE, "dtype": "16-bit Signed", "offset": 3, "big_endian": True}
    yield Saved(write("c.gz", gz(b"abc" + SIGNED.astype(">i2").tobytes())), SIGNED, options)
    digits = VOLUME + ord("0")
    yield Saved(write("digits.raw", digits), digits, {"shape": SHAPE, "dtype": np.uint8})


def by_simpleitk():
    itk = need("SimpleITK")
    for ending, packs in itertools.product(("mha", "mhd", "nrrd", "nhdr"), (False, True)):
        for kind, values in enumerate((VOLUME, SIGNED)):
            name = f"itk {kind}{packs}{ending}.{ending}"
            itk.WriteImage(itk.GetImageFromArray(values), name, packs)
            yield Saved(name, values)
    for ending in "mha", "nrrd", "vtk", "mrc":
        itk.WriteImage(itk.GetImageFromArray(SIGNED.astype("f4")), f"itk.{ending}")
        yield Saved(f"itk.{ending}", SIGNED)
        itk.WriteImage(itk.GetImageFromArray(VOLUME * np.uint8(127)), f"bytes.{ending}")
        yield Saved(f"bytes.{ending}", VOLUME * np.uint8(127))
    for ending in "mha", "nrrd", "vtk":
        itk.WriteImage(itk.GetImageFromArray(PAINTED, isVector=True), f"vector.{ending}")
        yield Saved(f"vector.{ending}", PAINTED[..., 2], {"channel": 2})
        yield Saved(f"vector.{ending}", COLOURS, {"colours": True})
        itk.WriteImage(itk.GetImageFromArray(VOLUME[0]), f"flat.{ending}")
        yield Saved(f"flat.{ending}", VOLUME[:1])
    for dtype in "i1", "u2", "i4", "u4", "i8", "u8", "f8":
        values = SIGNED.astype(dtype)
        itk.WriteImage(itk.GetImageFromArray(values), f"{dtype}.mha")
        yield Saved(f"{dtype}.mha", values)


def metaimage(name, data, kind="UCHAR", more="", samples=b"", size=f"{WIDTH} {HEIGHT} {DEPTH}"):
    header = f"NDims = 3\nDimSize = {size}\nElementType = MET_{kind}\n{more}"
    return write(name, f"{header}ElementDataFile = {data}\n", samples)


def typed_metaimages():
    write("plain.raw", VOLUME)
    header = "\ufeff# typed\r\nObjectType =  Image\r\nNDims =\t3\r\nElementType = MET_UCHAR\r\n\r\n"
    header += f"DimSize =  {WIDTH}\t{HEIGHT}\t{DEPTH}\r\nElementDataFile = plain.raw\r\n"
    header += "ElementSize = 1 1 1\r\nDistanceUnits = um"
    yield Saved(write("typed.mhd", header), voxel=(1e-6,) * 3)
    write("sub/packed.raw.gz", gz(VOLUME))
    yield Saved(metaimage("sub/unsaid.mhd", "packed.raw.gz"))
    yield Saved(metaimage("sub/packed_since.mhd", "packed.raw"))
    yield Saved(metaimage("windows.mhd", r".\sub\packed.raw"))
    yield Saved(metaimage("absolute.mhd", os.path.abspath("plain.raw")))
    write("big.raw", "12345", SIGNED.astype(">i2"))
    for skip in 5, -1:
        more = f"ElementByteOrderMSB = True\nHeaderSize = {skip}\n"
        yield Saved(metaimage(f"skip{skip}.mhd", "big.raw", "SHORT", more), SIGNED)
    text = as_text(SIGNED)
    yield Saved(metaimage("text.mha", "LOCAL", "SHORT", "BinaryData = False\n", text), SIGNED)
    names = [write(f"parts/s {2 * z + 1:03}.raw", pixels) for z, pixels in enumerate(VOLUME)]
    yield Saved(metaimage("pattern.mhd", "parts/s %03d.raw 1 23 2"))
    yield Saved(metaimage("list.mhd", "LIST 2D\n" + "\n".join(names[::-1])), VOLUME[::-1])
    names = [write(f"slab{i}", zlib.compress(s)) for i, s in enumerate(np.split(VOLUME, 3))]
    yield Saved(metaimage("slabs.mhd", "\n".join(["LIST", *names]), more="CompressedData = True\n"))


def by_pynrrd():
    nrrd = need("nrrd")
    for encoding, ending in itertools.product(("raw", "gzip", "ascii"), ("nrrd", "nhdr")):
        for kind, values in enumerate((VOLUME, SIGNED.astype(">i2"), SIGNED.astype("f4") / 8)):
            name = f"{encoding}{kind}.{ending}"
            nrrd.write(name, values, {"encoding": encoding}, index_order="C")
            yield Saved(name, values)
    header = {"space": "RAS", "space units": ["um"] * 3, "kinds": ["list"] + ["domain"] * 3}
    header |= {"space directions": [[np.nan] * 3, [0, -1, 0], [1.2, 0, 1.6], [0, 0, 3]], "my": "a"}
    nrrd.write("layers.nrrd", np.stack([OTHER.T, VOLUME.T]), header)
    yield Saved("layers.nrrd", options={"channel": 1}, voxel=(3e-6, 2e-6, 1e-6))
    header = {"labels": ["z", "x", "y"], "spacings": [3, 1, 2], "units": ["mm", "mm", "um"]}
    nrrd.write("labels.nrrd", VOLUME.transpose(0, 2, 1), header)
    yield Saved("labels.nrrd", voxel=(3e-3, 2e-6, 1e-3))
    header = {"kinds": ["space"] * 3 + ["vector"]}
    nrrd.write("outer.nrrd", np.stack([OTHER.T, VOLUME.T], -1), header)
    yield Saved("outer.nrrd", options={"channel": 1})


def nrrd_header(name, more, samples=b"", size=f"{WIDTH} {HEIGHT} {DEPTH}"):
    return write(
        name, f"NRRD0005\ntype: unsigned char\ndimension: 3\nsizes: {size}\n{more}\n", samples
    )


def typed_nrrds():
    write("lines.gz", "one\ntwo\n", gz(b"abc" + VOLUME.tobytes()))
    yield Saved(
        nrrd_header("skips.nhdr", "encoding: gz\nline skip: 2\nbyteskip: 3\ndatafile: lines.gz")
    )
    yield Saved(
        nrrd_header("last.nrrd", "encoding: raw\nbyte skip: -1\n", b"abc" + VOLUME.tobytes())
    )
    names = [write(f"z{z}.gz", gz(pixels)) for z, pixels in enumerate(VOLUME)]
    yield Saved(
        nrrd_header("down.nhdr", "encoding: gzip\ndata file: z%d.gz 11 0 -1 2"), VOLUME[::-1]
    )
    yield Saved(nrrd_header("list.nhdr", "\n".join(["encoding: gzip", "data file: LIST", *names])))
    yield Saved(write("marked.nhdr", "\ufeff", Path("list.nhdr").read_bytes()))


def avizo_runs(data):
    """Runs of three or more are repeated, and the bytes between them listed."""
    out, listed = bytearray(), b""
    for value, run in itertools.groupby(data):
        length = len(list(run))
        if length < 3 and len(listed) < 120:
            listed += bytes([value] * length)
            continue
        out += bytes([128 + len(listed)]) + listed if listed else b""
        listed = b""
        for left in range(length, 0, -127):
            out += bytes([min(left, 127), value])
    return bytes(out + (bytes([128 + len(listed)]) + listed if listed else b""))


def avizo(name, storage, *sections, size=f"{WIDTH} {HEIGHT} {DEPTH}"):
    header = f"# Avizo {storage} 3.0\n\n\ndefine Lattice {size}\n\nParameters {{\n"
    header += "    Materials {\n        Pore {\n            Id 1\n        }\n    }\n"
    header += '    Units {\n        Coordinates "µm"\n    }\n'
    header += f"    BoundingBox 1 {WIDTH} 0 {2 * HEIGHT - 2} 0 {3 * DEPTH - 3},\n"
    header += '    CoordType "uniform"\n}\n\n'
    parts = []
    for number, (what, codec, data) in enumerate(sections, 1):
        header += f"Lattice {{ {what} }} @{number}" + (
            f"({codec},{len(data)})\n" if codec else "\n"
        )
        parts += [f"@{number}\n", data, "\n\n"]
    return write(name, header, "\n# Data section follows\n", *parts)


def avizo_files():
    little, voxel = "BINARY-LITTLE-ENDIAN", (3e-6, 2e-6, 1e-6)
    runs = "byte Labels", "HxByteRLE", avizo_runs(VOLUME.tobytes())
    packed = "short Data", "HxZip", zlib.compress(SIGNED)
    yield Saved(avizo("plain.am", little, ("byte Data", "", VOLUME.tobytes())), voxel=voxel)
    yield Saved(avizo("runs.am", little, runs), voxel=voxel)
    yield Saved(avizo("zip.am", little, packed), SIGNED, voxel=voxel)
    big = "float Data", "", SIGNED.astype(">f4").tobytes()
    yield Saved(avizo("big.am", "BINARY", big), SIGNED, voxel=voxel)
    text = ("byte First", "", as_text(OTHER)), ("short Data", "", as_text(SIGNED))
    yield Saved(avizo("text.am", "3D ASCII", *text), SIGNED, {"dataset": "Data"}, voxel)
    yield Saved(avizo("two.am", little, runs, packed), SIGNED, {"dataset": "Data"}, voxel)
    colour = "byte[3] Data", "", PAINTED.tobytes()
    yield Saved(avizo("rgb.am", little, colour), COLOURS, {"colours": True}, voxel)


def edited(name, old, new):
    data = Path(name).read_bytes()
    assert old.encode() in data
    return write(name, data.replace(old.encode(), new.encode(), 1))


def avizo_files_of_other_programs():
    box = f"BoundingBox 1 {WIDTH} 0 {2 * HEIGHT - 2} 0 {3 * DEPTH - 3},"
    for kind, (old, new, voxel) in enumerate(
        (
            ("\n@1\n", "\n@1 # labels\n", (3, 2, 1)),
            ("byte Data }", "byte } =", (3, 2, 1)),
            (box, f'{box}\nOriginalBoundingBox 0 1 0 1 0 1,\nNote "by\n@me"', (3, 2, 1)),
            (box, f"BoundingBox 0 {2 * WIDTH} 0 {2 * HEIGHT} 0 {2 * DEPTH}", (2, 2, 2)),
        )
    ):
        name = avizo(f"{kind}.am", "BINARY", ("byte Data", "", VOLUME.tobytes()))
        yield Saved(edited(name, old, new), voxel=[edge * 1e-6 for edge in voxel])
    yield Saved(avizo("long.am", "BINARY", ("long A", "", SIGNED.astype(">i8").tobytes())), SIGNED)


def save_vtk(name, is_text, of_cells, scalars, **others):
    convert = need("vtkmodules.util.numpy_support").numpy_to_vtk
    image = need("vtkmodules.vtkCommonDataModel").vtkImageData()
    image.SetDimensions(*(edge + of_cells for edge in SHAPE[::-1]))
    data = image.GetCellData() if of_cells else image.GetPointData()
    for key, values in ({"labels": scalars} | others).items():
        if values is not None:
            array = convert(values.reshape(VOLUME.size, -1), deep=True)
            array.SetName(key)
            array.GetRange(-1)  # which makes it write a METADATA block
            (data.SetScalars if key == "labels" else data.AddArray)(array)
    writer = need("vtkmodules.vtkIOLegacy").vtkStructuredPointsWriter()
    writer.SetFileName(name)
    writer.SetFileType(1 if is_text else 2)
    writer.SetInputData(image)
    writer.Write()
    return name


def by_vtk():
    for is_text, of_cells in itertools.product((False, True), repeat=2):
        how = f"{is_text}{of_cells}.vtk", is_text, of_cells
        for kind, values in enumerate(
            (VOLUME, SIGNED, SIGNED.astype("f8") / 4, SIGNED.astype("i8"))
        ):
            yield Saved(save_vtk(f"{kind}{how[0]}", *how[1:], values), values)
        yield Saved(save_vtk(f"field{how[0]}", *how[1:], None, rock=VOLUME))
        name = save_vtk(*how, OTHER, flow=PAINTED.astype("f4"), rock=SIGNED)
        yield Saved(name, SIGNED, {"dataset": "rock"})
        yield Saved(name, PAINTED[..., 1], {"dataset": "flow", "channel": 1})


def by_mrcfile():
    mrcfile = need("mrcfile")
    for kind, dtype in enumerate(("i1", "i2", ">i2", "u2", "f2", ">f4")):
        with mrcfile.new(f"{kind}.mrc", SIGNED.astype(dtype)) as file:
            file.voxel_size = 10, 20, 30
            file.set_extended_header(np.arange(kind, dtype="i4"))
        yield Saved(f"{kind}.mrc", SIGNED.astype(dtype), voxel=(3e-9, 2e-9, 1e-9))
    with mrcfile.new("turned.mrc", VOLUME.astype("i1").transpose(2, 0, 1).copy()) as file:
        file.header.maps, file.header.mapr, file.header.mapc = 1, 3, 2
    yield Saved("turned.mrc")
    with mrcfile.new("imod.mrc", (VOLUME * np.uint8(127)).view("i1")) as file:
        pass
    data = bytearray(Path("imod.mrc").read_bytes())
    data[152:156], data[208:216] = b"IMOD", bytes(8)  # unsigned, and too old for the mark
    yield Saved(write("imod.mrc", data), VOLUME * np.uint8(127))


def by_scipy():
    savemat = need("scipy.io").savemat
    for packs in False, True:
        others = {"size": 2.5, "note": "rock", "table": np.eye(3), "s": {"a": OTHER}}
        for kind, values in enumerate((VOLUME, SIGNED, SIGNED / 4, VOLUME > 0)):
            savemat(f"{kind}{packs}.mat", others | {"v": values.T, "z": 1}, do_compression=packs)
            yield Saved(f"{kind}{packs}.mat", values)
        savemat(f"{packs}.mat", {"first": OTHER.T, "the_second": VOLUME.T}, do_compression=packs)
        yield Saved(f"{packs}.mat", options={"dataset": "the_second"})


def matlab_doubles():
    """MATLAB itself stores small whole doubles as bytes. This is from a big-endian machine."""

    def element(kind, content):
        return struct.pack(">II", kind, len(content)) + content + bytes(-len(content) % 8)

    parts = element(6, struct.pack(">II", 6, 0)) + element(5, struct.pack(">3i", *SHAPE[::-1]))
    parts += element(1, b"rock") + element(3, SIGNED.astype(">i2").tobytes())
    yield Saved(
        write("a.mat", "MATLAB 5.0 MAT-file".ljust(124), b"\1\0MI", element(14, parts)), SIGNED
    )


def indexed(labels, paints=PAINTS):
    picture = need("PIL.Image").fromarray(labels)
    picture.putpalette(paints.tobytes())
    return picture


def pictures(name, ending, slices, **options):
    os.mkdir(name)
    for z, pixels in enumerate(slices):
        picture = need("PIL.Image").fromarray(pixels) if isinstance(pixels, np.ndarray) else pixels
        picture.save(f"{name}/slice{z}.{ending}", **options)
    return name


def shuffled_palettes():
    """As when each slice is quantised by itself."""
    return [indexed((s + z) % 3, np.roll(PAINTS, z, 0)) for z, s in enumerate(VOLUME)]


def by_pillow():
    colours = {"colours": True}
    for ending in "png", "BMP", "tif":
        yield Saved(pictures(f"grey_{ending}", ending, VOLUME))
        yield Saved(f"grey_{ending}/slice3.{ending}", VOLUME[3:4])
        yield Saved(pictures(f"bits_{ending}", ending, VOLUME > 0), VOLUME > 0)
        yield Saved(pictures(f"palette_{ending}", ending, map(indexed, VOLUME)))
        yield Saved(f"palette_{ending}", COLOURS, colours)
        yield Saved(pictures(f"shuffled_{ending}", ending, shuffled_palettes()), COLOURS, colours)
        yield Saved(pictures(f"rgba_{ending}", ending, np.stack([VOLUME] * 3 + [OTHER], -1)))
        yield Saved(pictures(f"painted_{ending}", ending, PAINTED), COLOURS, colours)
        yield Saved(f"painted_{ending}", PAINTED[..., 0], {"channel": 0})
    yield Saved(pictures("deep", "png", SIGNED.view("u2")), SIGNED.view("u2"))
    write("grey_tif/preview.png", Path("grey_png/slice0.png").read_bytes())
    yield Saved("grey_tif")


def png(name, height, width, rows, interlaced=0):
    def chunk(kind, content):
        return (
            struct.pack(">I", len(content))
            + kind
            + content
            + struct.pack(">I", zlib.crc32(kind + content))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, interlaced))
    return write(
        name, b"\x89PNG\r\n\x1a\n", header, chunk(b"IDAT", zlib.compress(rows)), chunk(b"IEND", b"")
    )


def bmp(name, height, width, rows, compression=0):
    greys = np.repeat(np.arange(256, dtype="u1"), 4)
    header = struct.pack("<2sI4xI", b"BM", 1078 + len(rows), 1078)
    return write(
        name,
        header,
        struct.pack("<IiiHHII16x", 40, width, height, 1, 8, compression, len(rows)),
        greys,
        rows,
    )


def pictures_that_pillow_only_reads():
    image, flat = need("PIL.Image"), VOLUME[0]
    passes = (
        (0, 0, 8, 8),
        (0, 4, 8, 8),
        (4, 0, 8, 4),
        (0, 2, 4, 4),
        (2, 0, 4, 2),
        (0, 1, 2, 2),
        (1, 0, 2, 1),
    )
    rows = b"".join(b"\0" + r.tobytes() for y, x, dy, dx in passes for r in flat[y::dy, x::dx])
    runs = b""
    for row in flat[::-1]:
        runs += b"\0\3" + row[:3].tobytes() + b"\0"
        runs += b"".join(bytes([len(list(r)), v]) for v, r in itertools.groupby(row[3:])) + b"\0\0"
    for name in (
        png("interlaced.png", HEIGHT, WIDTH, rows, 1),
        bmp("top_down.bmp", -HEIGHT, WIDTH, np.pad(flat, ((0, 0), (0, -WIDTH % 4))).tobytes()),
        bmp("runs.bmp", HEIGHT, WIDTH, runs + b"\0\1", 1),
    ):
        with image.open(name) as picture:
            np.testing.assert_array_equal(picture, flat)
        yield Saved(name, flat[None])


def described(name, pages, description):
    tifffile.imwrite(name, pages, description=description, metadata=None, photometric="minisblack")
    return name


def ome(order, inside, prefix="", channels=2):
    sizes = f"SizeX='{WIDTH}' SizeY='{HEIGHT}' SizeZ = '{DEPTH}' SizeC='{channels}' SizeT='1'"
    text = f"<@OME UUID='urn:uuid:1'><!-- SizeC=\"9\" --><@Image><@Pixels\n{sizes} "
    text += f"DimensionOrder='{order}'>{inside}</@Pixels></@Image></@OME>"
    return text.replace("@", prefix)


def appended(name, pieces, **options):
    for piece in pieces:
        with warnings.catch_warnings(action="ignore"):  # that three slices are saved as colours
            tifffile.imwrite(name, piece, append=True, **options)
    return name


def described_tiffs():
    second = {"channel": 1}
    inner = np.stack([OTHER, VOLUME], 1).reshape(-1, HEIGHT, WIDTH)
    yield Saved(described("prefix.tif", inner, ome("XYCZT", "<@TiffData/>", "o:")), options=second)
    places = np.random.default_rng(3).permutation(2 * DEPTH)
    inside = "".join(
        f"<TiffData IFD='{i}' FirstZ='{p // 2}' FirstC='{p % 2}'/>" for i, p in enumerate(places)
    )
    yield Saved(described("mapped.tif", inner[places], ome("XYZCT", inside)), options=second)
    inside = "".join(
        f"<TiffData FirstC='{c}' PlaneCount='{DEPTH}'><UUID>urn:uuid:{c}</UUID></TiffData>"
        for c in (0, 1)
    )
    yield Saved(described("one_of_two.tif", VOLUME, ome("XYZCT", inside)), options=second)
    text = f' {{"note":{{"shape":[1]}},"mean":NaN,\n"shape":[{DEPTH},2,{HEIGHT},{WIDTH}]}}'
    yield Saved(described("compact.tif", inner, text), options=second)
    text = f"shape=({DEPTH},2,{HEIGHT},{WIDTH})"
    yield Saved(described("old.tif", inner, text), options=second)
    text = ome("XYCZT", "<Channel Name='5 µm'/>").encode("latin-1")
    yield Saved(described("latin.tif", inner, text), options=second)
    for order in itertools.permutations(range(3)):
        axes = "".join("ZYX"[axis] for axis in order)
        tifffile.imwrite(f"{axes}.tif", VOLUME.transpose(order), metadata={"axes": axes})
        yield Saved(f"{axes}.tif")
    for cuts in [4, 8], [3, 6, 9], [5, 10], [6], [5, 9], [4, 7, 11], [1]:
        yield Saved(appended(f"pieces{len(cuts)}{cuts[-1]}.tif", np.split(VOLUME, cuts)))
    for kind, options in enumerate(({}, {"tile": (16, 16)}, {"imagej": True, "truncate": True})):
        tifffile.imwrite(f"painted{kind}.tif", PAINTED, **options)
        yield Saved(f"painted{kind}.tif", COLOURS, {"colours": True})
    tifffile.imwrite(
        "planes.tif", np.moveaxis(PAINTED, 3, 1), photometric="rgb", planarconfig="separate"
    )
    yield Saved("planes.tif", COLOURS, {"colours": True})


def hdf5(name, values, **attributes):
    with h5py.File(name, "w") as file:
        file.create_dataset("scan", data=values).attrs.update(attributes)
    return name


def imaris(name, times=1):
    def put(group, **values):
        group.attrs.update({k: np.frombuffer(str(v).encode(), "S1") for k, v in values.items()})

    with h5py.File(name, "w") as file:
        extents = {"ExtMax0": WIDTH, "ExtMax1": 2 * HEIGHT, "ExtMax2": 3 * DEPTH + 5, "Unit": "um"}
        put(file.create_group("DataSetInfo/Image"), ExtMin0=0, ExtMin1=0, ExtMin2=5, **extents)
        for level, time, channel in itertools.product((0, 1), range(times), (0, 1)):
            values = (OTHER, VOLUME)[channel][(slice(None, None, level + 1),) * 3]
            group = file.create_group(
                f"DataSet/ResolutionLevel {level}/TimePoint {time}/Channel {channel}"
            )
            put(group, **dict(zip(("ImageSizeZ", "ImageSizeY", "ImageSizeX"), values.shape)))
            data = group.create_dataset("Data", (32, 32, 64), "u1", chunks=(16, 16, 16))
            data[tuple(map(slice, values.shape))] = values
    return name


def named_hdf5():
    for keys, values in (
        ("txyzc", VOLUME.T[None, ..., None]),
        ("cyxz", VOLUME.transpose(1, 2, 0)[None]),
    ):
        tags = json.dumps({"axes": [{"key": key, "description": ""} for key in keys]}, indent=2)
        yield Saved(hdf5(f"{keys}.h5", values, axistags=tags))
    yield Saved(hdf5("nexus.h5", VOLUME.transpose(1, 0, 2), axes=np.bytes_("y:z:x")))
    yield Saved(hdf5("spaced.h5", VOLUME.T, axes="x y z"))
    with h5py.File("group.h5", "w") as file:
        file["entry/data/counts"] = VOLUME.T
        file["entry/data"].attrs.update(NX_class="NXdata", signal="counts", axes=["x", "y", "z"])
    yield Saved("group.h5")
    yield Saved(hdf5("theta.h5", VOLUME, axes="theta:y:x"))
    yield Saved(hdf5("painted.h5", PAINTED), COLOURS, {"colours": True})
    with h5py.File(hdf5("labels.h5", VOLUME.T), "a") as file:
        for dimension, label in zip(file["scan"].dims, "XYZ"):
            dimension.label = label
    yield Saved("labels.h5")
    yield Saved(imaris("a.ims"), options={"channel": 1}, voxel=(3e-6, 2e-6, 1e-6))


def netcdf(name, values, dimensions=("z", "y", "x"), written=..., form="NETCDF4", **options):
    with need("netCDF4").Dataset(name, "w", format=form) as file:
        for dimension, edge in zip(dimensions, values.shape):
            file.createDimension(dimension, edge)
        variable = file.createVariable("rock", values.dtype, dimensions, **options)
        variable[written] = values[written]
        if values.dtype == "i1":
            variable._Unsigned = "true"
    return name


def by_netcdf4():
    yield Saved(netcdf("xyz.nc", VOLUME.T, ("x", "y", "z"), zlib=True))
    yield Saved(
        netcdf("anu.nc", VOLUME.transpose(2, 0, 1), ("tomo_xdim", "tomo_zdim", "tomo_ydim"))
    )
    yield Saved(netcdf("time.nc", VOLUME.T[None], ("time", "X", "Y", "slice")))
    binary = np.uint8(255) * (VOLUME > 0)  # which is also the fill value
    yield Saved(netcdf("binary.nc", binary), binary)
    yield Saved(netcdf("unsigned.nc", binary.view("i1"), form="NETCDF4_CLASSIC"), binary)
    binary[-1] = 255
    yield Saved(netcdf("capped.nc", binary, chunksizes=(1, HEIGHT, WIDTH)), binary)
    yield Saved(netcdf("words.nc", VOLUME.T, ("NumX", "ySize", "zc")))


WRITERS = (
    raw_files,
    by_simpleitk,
    typed_metaimages,
    by_pynrrd,
    typed_nrrds,
    avizo_files,
    avizo_files_of_other_programs,
    by_vtk,
    by_mrcfile,
    by_scipy,
    matlab_doubles,
    by_pillow,
    pictures_that_pillow_only_reads,
    described_tiffs,
    named_hdf5,
    by_netcdf4,
)
