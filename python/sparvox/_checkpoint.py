"""Reading checkpoints."""

import os
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._help import public
from ._job import TURN, Comm, job_on
from ._native import InputError
from ._record import Record

MEANINGS = {
    "shape": "The voxels along z, y and x; 0 along an open axis, which has no box.",
    "periodic": "Whether each axis wraps round.",
    "spacing": "A voxel's edges; all 0 for cubes of edge 1.",
    "unitless": "Those edges are bare numbers, and not metres.",
    "voxels": "How many are active.",
    "attributes": "By name. Each is a string, a number or an array.",
    "format_version": "Of the file.",
    "saved_by": "The run that wrote it.",
    "points": "A row of z, y and x for each active voxel; with a communicator, for this rank's.",
    "fields": "By name. Each has a value for each point.",
    "backgrounds": "What each field reads as in an absent voxel.",
}


@public
class Checkpoint(Record):
    """Fields are lists of values, since a grid may be too sparse for its box to fit in memory."""

    if TYPE_CHECKING:
        shape: tuple[int, int, int]
        periodic: tuple[bool, bool, bool]
        spacing: tuple[float, float, float]
        unitless: bool
        voxels: int
        attributes: dict[str, Any]
        format_version: int
        saved_by: dict[str, Any]
        points: NDArray[np.int32]
        fields: dict[str, NDArray[Any]]
        backgrounds: dict[str, float]

    _meanings = MEANINGS
    _brief = tuple(name for name in MEANINGS if name not in ("points", "fields"))

    @property
    def origin(self) -> tuple[int, ...]:
        """Where a dense array begins: at 0, but along an open axis at the first active voxel."""
        pairs = zip(self.shape, self.points.T, strict=True)
        return tuple(0 if edge or not len(at) else int(at.min()) for edge, at in pairs)

    def dense(self, name: str) -> NDArray[Any]:
        """A field in the whole box, or along an open axis as far as the voxels reach."""
        if len(self.points) < self.voxels:
            raise InputError("this rank has only a share of the voxels; read the file without comm")
        values, places = self.fields[name], (self.points - self.origin).T
        pairs = zip(self.shape, places, strict=True)
        shape = [edge or at.max(initial=-1) + 1 for edge, at in pairs]
        array = np.full(shape, self.backgrounds[name], values.dtype)
        array[tuple(places)] = values
        return array


def attribute(dtype: str | None, content: bytes) -> Any:
    if dtype is None:
        return os.fsdecode(content)
    values = np.frombuffer(content, dtype)
    return values.item() if len(values) == 1 else values.copy()


@public
def read_checkpoint(path: str | bytes | os.PathLike[str], *, comm: Comm = None) -> Checkpoint:
    """Loads what the command or a program saved, and verifies all its checksums.

    Args:
        path: The file.
        comm: An mpi4py communicator, whose ranks each get their share of the voxels.
    """
    with TURN, job_on(comm) as job:
        found = job.load_checkpoint(os.fsencode(path))
        fields, attributes = found.pop("fields"), found.pop("attributes")
        points = np.empty((job.owned(), 3), np.int32)
        job.points(points)
        values = {name: np.empty(len(points), dtype) for name, dtype, _ in fields}
        for name, array in values.items():
            job.read(name, array)
        return Checkpoint(
            points=points,
            fields=values,
            backgrounds={name: background for name, _, background in fields},
            attributes={name: attribute(dtype, content) for name, dtype, content in attributes},
            **found,
        )
