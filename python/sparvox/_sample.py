"""An image as a job's grid, and the grid's fields as arrays of the image's shape."""

import os
import time
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._cylinder import Cylinder, CylinderOption, parse_cylinder
from ._job import require_same, use_backend
from ._native import InputError, Job
from ._options import AXES, Voxel, Walls, parse_voxel, parse_walls
from ._phases import Labeller, Phase, conductors, outsiders, solids, with_porosities
from ._results import Array
from ._volume import ARRAY_NAME, Volume
from ._warnings import respell

SCALAR = "scalar"  # the grid's name for it; those of a vector's parts are AXES


class Choice(NamedTuple):
    """The keywords that say what an image's voxels stand for."""

    phase: Phase
    voxel: Voxel
    outside: Phase = None
    cylinder: CylinderOption = None
    porosity: Mapping[Any, float] | None = None
    walls: Walls = None
    surface: Mapping[Any, float] | None = None


class Sample:
    def __init__(
        self, job: Job, image: object, choice: Choice, backend: str, periodic: bool = False
    ) -> None:
        began = time.perf_counter()
        self.job, self.image = job, Volume(job, "image", image)
        self._find_spacing(choice.voxel)
        self.has_unit = bool(self.spacing[0]) and not self.is_unitless
        self.walls = parse_walls(choice.walls)
        phase = True if choice.phase is None and self.image.dtype.kind == "b" else choice.phase
        chosen = [] if phase is None else with_porosities(conductors(phase), choice.porosity)
        labeller = Labeller(chosen + solids(choice.surface), self.image.dtype)
        outside = Labeller(outsiders(choice.outside), self.image.dtype)
        labeller.refuse_overlap(outside)
        cylinder = parse_cylinder(choice.cylinder, self.image.shape, self.spacing)
        is_exact = any(span.low == span.high for span in labeller.spans + outside.spans if span)
        if is_exact and self.image.file and self.image.file._loss:
            self.warnings.append(self.image.file._loss)
        self.materials = labeller.materials
        self.diffusivity = [material.diffusivity for material in self.materials]
        self.porosity = [material.porosity for material in self.materials]
        require_same(job, "phase", (len(chosen), labeller.spans, labeller.labels, self.materials))
        require_same(job, "outside, cylinder or walls", (outside.spans, cylinder, self.walls))

        is_outside = self._label(labeller, outside, cylinder)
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
        shape, spacing = self.image.shape, self.spacing
        job.make_grid(shape, spacing, self.is_unitless, periodic, slab, phases, self.labels)
        if is_outside is not None:
            job.set_outside(slab, is_outside)

    def _find_spacing(self, voxel: Voxel) -> None:
        """As in the command, a file's unequal edges count unless the caller gives others."""
        file = self.image.file
        if isinstance(voxel, str) and voxel.lower() == "file":
            if not (file and file.voxel_size):
                raise InputError('voxel="file" needs a file that gives all three edges and a unit')
            voxel = file.voxel_size
        self.spacing, self.warnings = parse_voxel(voxel)
        self.is_unitless = False
        if voxel is None and file:
            self.warnings += file._edge_warnings
            if any(file._proportions):
                self.spacing, self.is_unitless = file._proportions, True

    def _label(
        self, labeller: Labeller, outside: Labeller, cylinder: Cylinder | None
    ) -> NDArray[np.bool_] | None:
        """Sets `labels`, and tells which voxels are outside, if any were named."""
        image = self.image
        self.labels = np.zeros((image.slab.stop - image.slab.start, *image.shape[1:]), np.uint8)
        is_outside = np.zeros(self.labels.shape, bool) if outside.spans or cylinder else None
        for batch in image.batches():
            block = image.block(batch)
            labeller.label(block, self.labels[batch])
            if is_outside is not None:
                outside.label(block, is_outside[batch].view(np.uint8))
            if is_outside is not None and cylinder:
                left_out = cylinder.leaves_out(image.slab.start + batch.start, block.shape)
                is_outside[batch] |= left_out
                self.labels[batch][left_out] = 0
                block = np.where(left_out, block.dtype.type(0), block)  # NaN does no harm there
            image.require_finite(batch, block)
        for kind, sought in ("phase", labeller), ("outside value", outside):
            for values, *found in zip(sought.values, *self.job.share(sought.found), strict=True):
                if not any(found):
                    held = image.values_in_words()
                    raise InputError(f"image has no voxel of the {kind} {values}; it holds {held}")
        return is_outside

    def describe(self, tolerance: float, warnings: list[str]) -> dict[str, Any]:
        """What every result has. The `warnings` are the library's. Collective."""
        file = self.image.file
        return self.job.describe() | {
            "input": os.fsdecode(file._source.path) if file else ARRAY_NAME,
            "tolerance": tolerance,
            "shape": self.image.shape,
            "voxel_size": self.spacing if self.spacing[0] else None,
            "length_unit": "m" if self.has_unit else "voxel",
            "axes": file.axes if file else None,
            "slab": self.image.slab,
            "warnings": self.warnings + [respell(warning) for warning in warnings],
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
