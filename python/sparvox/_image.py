"""Image files, through the readers of the command."""

import operator
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._help import public
from ._job import TURN, Comm, job_on, require_same
from ._native import InputError, Job
from ._record import Record
from ._warnings import respell

Path: TypeAlias = str | bytes | os.PathLike[str] | os.PathLike[bytes]
ImageLike: TypeAlias = "ArrayLike | Image | Path"


@dataclass(frozen=True)
class Source:
    """A file, and what it does not say itself."""

    path: bytes
    shape: tuple[int, ...] = (0, 0, 0)
    dtype: str | None = None
    offset: int = 0
    big_endian: bool = False
    dataset: str | None = None
    channel: int = -1
    colours: bool = False


MEANINGS = {
    "shape": "The voxels along z, y and x.",
    "dtype": "Of the values that read() gives.",
    "format": 'Such as "tiff" or "raw".',
    "channels": "How many the file has.",
    "dataset": "Which volume is read, in a format that names them; otherwise None.",
    "voxel_size": "The file's own, in metres, if it gives all three edges and their unit.",
    "axes": "How z, y and x were found; None if they are an array's axes in their order.",
    "remark": "How something unusual was understood, or None.",
}


@public
class Image(Record):
    """What open_image has found. It holds no voxels: read() and the solvers go to the file."""

    if TYPE_CHECKING:
        shape: tuple[int, int, int]
        dtype: np.dtype[Any]
        format: str
        channels: int
        dataset: str | None
        voxel_size: tuple[float, float, float] | None
        axes: str | None
        remark: str | None
        _source: Source
        _proportions: tuple[float, ...]  # all 0 unless the edges differ
        _edge_warnings: list[str]
        _loss: str

    _meanings = MEANINGS
    _brief = tuple(MEANINGS)

    def read(self, slices: slice = slice(None)) -> NDArray[Any]:
        """All values, or those of some neighbouring slices along z. Each process reads alone."""
        begin, end, step = slices.indices(self.shape[0])
        if step != 1:
            raise InputError(f"read takes slices that follow each other, not {slices}")
        with TURN, job_on(None) as job:
            return read_slab(job, open_in(job, self._source), slice(begin, max(begin, end)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.read(), dtype)


@contextmanager
def keywords_in_messages() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (respell(str(error)),)
        raise


def widened(name: str) -> np.dtype[Any]:
    """The type that the library gives samples such as "u1", "i12" or "f16" in."""
    if name == "rgb":
        return np.dtype(np.uint32)
    least = 4 if name[0] == "f" else 1
    size = next(size for size in (1, 2, 4, 8) if size >= least and 8 * size >= int(name[1:]))
    return np.dtype(f"{name[0]}{size}")


def source_of(image: object) -> Source | None:
    """None for an array."""
    if isinstance(image, Image):
        return image._source
    return Source(os.fsencode(image)) if isinstance(image, str | bytes | os.PathLike) else None


def open_in(job: Job, source: Source) -> Image:
    """Collective. The job keeps the file open for read_slab."""
    require_same(job, "the file or how to read it", source)
    with keywords_in_messages():
        found = job.open_image(*vars(source).values())
    return Image(
        shape=found["shape"],
        dtype=widened(found["dtype"]),
        format=found["format"],
        channels=found["channels"],
        dataset=found["dataset"] or None,
        voxel_size=found["spacing"] if all(found["spacing"]) else None,
        axes=found["axes"] or None,
        remark=found["remark"] or None,
        _source=source,
        _proportions=found["proportions"],
        _edge_warnings=[respell(warning) for warning in found["edge_warnings"]],
        _loss=found["loss"],
    )


def read_slab(job: Job, image: Image, slab: slice) -> NDArray[Any]:
    values = np.empty((slab.stop - slab.start, *image.shape[1:]), image.dtype)
    with keywords_in_messages():
        job.read_image((slab.start, slab.stop), values)
    return values


@public
def open_image(
    path: Path,
    *,
    shape: Sequence[int] | None = None,
    dtype: DTypeLike | None = None,
    offset: int = 0,
    big_endian: bool = False,
    dataset: str | None = None,
    channel: int | None = None,
    colours: bool = False,
    comm: Comm = None,
) -> Image:
    """Checks a file or a folder of slices, in any format that the command reads.

    The solvers take the result in place of an array, or just the path if it needs no keywords.
    Each rank then reads only its own slab.

    Args:
        path: The file or folder.
        shape: Of a raw file, as z, y, x.
        dtype: Of a raw file: a name such as "u16" or "uint16", or a type of NumPy.
        offset: The bytes of a raw file's header.
        big_endian: A raw file has the high byte first.
        dataset: Which volume to read, of a file that names several.
        channel: Which channel to read, counted from 0.
        colours: Read RGB pixels or a palette as values 0xRRGGBB, so that red is phase=0xFF0000.
        comm: An mpi4py communicator, whose ranks all make this call.
    """
    if shape is not None and len(shape) != 3:
        raise InputError(f"shape takes the voxels along z, y and x, not {shape!r}")
    if channel is not None and channel < 0:
        raise InputError(f"channel is counted from 0, so it cannot be {channel}")
    if dtype is not None and not isinstance(dtype, str):
        big_endian |= np.dtype(dtype).byteorder == ">"
        dtype = np.dtype(dtype).name
    source = Source(
        os.fsencode(os.path.abspath(path)),
        (0, 0, 0) if shape is None else tuple(map(operator.index, shape)),
        dtype,
        offset,
        big_endian,
        dataset,
        -1 if channel is None else channel,
        colours,
    )
    with TURN, job_on(comm) as job:
        return open_in(job, source)
