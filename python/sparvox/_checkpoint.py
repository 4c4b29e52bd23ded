"""Reading checkpoints."""

import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._job import TURN, Comm, job_on
from ._native import InputError


@dataclass(frozen=True, eq=False, kw_only=True)
class Checkpoint:
    """Fields are lists of values, since a grid may be too sparse for its box to fit in memory."""

    shape: tuple[int, int, int]
    """0 along an open axis, which has no box."""
    periodic: tuple[bool, bool, bool]
    spacing: tuple[float, float, float]
    """A voxel's edges; all 0 for cubes of edge 1."""
    unitless: bool
    """Those edges are bare numbers, and not metres."""
    voxels: int
    attributes: dict[str, Any]
    """Each is a string, a number or an array."""
    format_version: int
    saved_by: dict[str, Any]
    points: NDArray[np.int32] = field(repr=False)
    """A row of z, y and x for each active voxel; with a communicator, for this rank's."""
    fields: dict[str, NDArray[Any]] = field(repr=False)
    """A value for each point."""
    backgrounds: dict[str, float]
    """What each field reads as in an absent voxel."""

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


def read_checkpoint(path: str | bytes | os.PathLike[str], *, comm: Comm = None) -> Checkpoint:
    """Loads what `sparvox diffuse --checkpoint` or a program saved, and verifies all its checksums.

    With an mpi4py communicator, each rank gets its share of the voxels.
    """
    with TURN, job_on(comm) as job:
        found = job.load_checkpoint(os.fsencode(path))
        fields, attributes = found.pop("fields"), found.pop("attributes")
        return Checkpoint(
            points=np.frombuffer(job.points(), np.int32).reshape(-1, 3),
            fields={name: np.frombuffer(job.read(name), dtype) for name, dtype, _ in fields},
            backgrounds={name: background for name, _, background in fields},
            attributes={name: attribute(dtype, content) for name, dtype, content in attributes},
            **found,
        )
