"""An image as a job's grid, and the grid's fields as arrays of the image's shape."""

import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._job import require_same, use_backend
from ._native import InputError, Job
from ._options import AXES, Voxel, parse_voxel
from ._phases import Labeller, Phase, conductors, solids
from ._results import Array
from ._volume import Volume

SCALAR = "scalar"  # the grid's name for it; those of a vector's parts are AXES


class Sample:
    def __init__(
        self,
        job: Job,
        image: object,
        phase: Phase,
        voxel: Voxel,
        backend: str,
        surface: Mapping[Any, float] | None = None,
        periodic: bool = False,
    ) -> None:
        self.job, self.image, self.spacing = job, Volume(job, "image", image), parse_voxel(voxel)
        if phase is None and self.image.dtype.kind == "b":
            phase = True
        chosen = [] if phase is None else conductors(phase)
        labeller = Labeller(chosen + solids(surface), self.image.dtype)
        self.materials = labeller.materials
        self.diffusivity = [material.diffusivity for material in self.materials]
        require_same(job, "phase", (len(chosen), labeller.spans, labeller.labels, self.materials))

        began = time.perf_counter()
        self._label(labeller)
        if not chosen:
            raise InputError(
                f"no phase is chosen, and image holds {self.image.values_in_words()}; say which "
                "conduct with phase=, or pass a bool array"
            )
        self.read_seconds = time.perf_counter() - began

        use_backend(job, backend)
        self.began = time.perf_counter()
        slab = (self.image.slab.start, self.image.slab.stop)
        phases = len(self.materials)
        job.make_grid(self.image.shape, self.spacing, periodic, slab, phases, self.labels)

    def _label(self, labeller: Labeller) -> None:
        image = self.image
        self.labels = np.zeros((image.slab.stop - image.slab.start, *image.shape[1:]), np.uint8)
        for batch in image.batches():
            block = image.block(batch)
            image.require_finite(batch, block)
            labeller.label(block, self.labels[batch])
        for values, *found in zip(labeller.values, *self.job.share(labeller.found), strict=True):
            if not any(found):
                raise InputError(
                    f"image has no voxel of the phase {values}; it holds {image.values_in_words()}"
                )

    def describe(self) -> dict[str, Any]:
        """What every result has. Collective."""
        size = self.spacing if self.spacing[0] else None
        return self.job.describe() | {
            "shape": self.image.shape,
            "voxel_size": size,
            "length_unit": "m" if size else "voxel",
            "slab": self.image.slab,
        }

    def _active(self) -> Iterator[tuple[slice, NDArray[np.bool_], NDArray[np.int32]]]:
        """Each batch of slices, which of its voxels are in the grid, and where those lie."""
        for batch in self.image.batches():
            is_active = self.labels[batch] != 0
            points = np.argwhere(is_active).astype(np.int32, order="C")
            points[:, 0] += self.image.slab.start + batch.start
            yield batch, is_active, points

    def write(self, field: str, source: Volume) -> None:
        """Only the voxels that conduct need a value."""
        if source.shape != self.image.shape:
            raise InputError(f"{source.name} has the shape {source.shape}, not {self.image.shape}")
        conducts = np.array([False] + [m.diffusivity > 0 for m in self.materials])
        for batch, is_active, points in self._active():
            block = np.where(conducts[self.labels[batch]], source.block(batch), 0).astype(float)
            source.require_finite(batch, block)
            self.job.set(field, points, block[is_active])

    def read(self, *fields: str) -> Array:
        """This rank's slab of each, along a new first axis."""
        arrays = np.full((len(fields), *self.labels.shape), np.nan)
        if self.image.ranks == 1:  # it owns every voxel, so none need be looked up
            z, y, x = np.frombuffer(self.job.points(), np.int32).reshape(-1, 3).T
            places = np.ravel_multi_index((z, y, x), self.labels.shape)
            for field, array in zip(fields, arrays, strict=True):
                array.reshape(-1)[places] = np.frombuffer(self.job.read(field))
            return arrays
        for batch, is_active, points in self._active():
            values = np.empty(len(points))
            for field, array in zip(fields, arrays, strict=True):
                self.job.get(field, points, values)
                array[batch][is_active] = values
        return arrays

    def read_wanted(self, wanted: set[str], scalar: str, vector: str) -> dict[str, Any]:
        return {
            scalar: self.read(SCALAR)[0] if scalar in wanted else None,
            vector: self.read(*AXES) if vector in wanted else None,
        }
