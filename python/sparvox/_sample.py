"""An image as a job's grid."""

import os
import threading
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from ._cylinder import Cylinder, CylinderOption, parse_cylinder
from ._job import require_same, use_backend
from ._native import InputError, Job
from ._options import Voxel, Walls, parse_voxel, parse_walls
from ._phases import Labeller, Phase, conductors, outsiders, solids, with_porosities
from ._volume import ARRAY_NAME, Volume
from ._warnings import respell

MOST_THREADS, LEAST_SHARED = 8, 1 << 22  # for labelling so many voxels or more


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

        library = self.image.library
        with library.active():
            self.labels, is_outside = self._label(labeller, outside, cylinder)
        self._require_found(labeller, outside)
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
        share = library.share if library.can_share(job) else lambda a: library.to_numpy(a).ravel()
        with library.active():
            labels = share(self.labels)
            job.make_grid(shape, spacing, self.is_unitless, periodic, slab, phases, labels)
            if is_outside is not None:
                job.set_outside(slab, share(is_outside))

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
    ) -> tuple[Any, Any]:
        """Each voxel's label; and which are outside, or None if none were named."""
        image, library = self.image, self.image.library
        xp, has_outside = library.xp, bool(outside.spans or cylinder)

        def label(batch: slice) -> list[Any]:
            block = image.own_block(batch)
            parts = [labeller.label(block, library)]
            if has_outside:
                parts.append(outside.label(block, library))
            if cylinder:
                first = image.slab.start + batch.start
                left_out = xp.asarray(cylinder.leaves_out(first, tuple(block.shape)))
                parts = [parts[0] * ~left_out, parts[1] | left_out]
                block = xp.where(left_out, xp.zeros_like(block), block)  # NaN does no harm there
            image.require_finite(batch, block, library)
            return parts

        if library.on_gpu:
            batches = map(label, image.batches(on_gpu=True))
            arrays = [xp.concatenate(parts) for parts in zip(*batches, strict=True)]
            return arrays[0], arrays[1] if has_outside else None

        shape = (image.slab.stop - image.slab.start, *image.shape[1:])
        arrays = [np.empty(shape, np.uint8) for _ in range(1 + has_outside)]

        def store(batch: slice) -> None:
            for array, part in zip(arrays, label(batch), strict=True):
                array[batch] = part

        # Other kinds of array may belong to the thread that opened them. And once the main thread
        # has ended, Python starts no pool.
        is_shared = image.ranks == 1 and isinstance(image.array, np.ndarray)
        if is_shared and image.array.size > LEAST_SHARED and threading.main_thread().is_alive():
            with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MOST_THREADS)) as pool:
                list(pool.map(store, image.batches()))
        else:
            list(map(store, image.batches()))
        return arrays[0], arrays[1] if has_outside else None

    def _require_found(self, labeller: Labeller, outside: Labeller) -> None:
        for kind, sought in ("phase", labeller), ("outside value", outside):
            for values, *found in zip(sought.values, *self.job.share(sought.found), strict=True):
                if not any(found):
                    held = self.image.values_in_words()
                    raise InputError(f"image has no voxel of the {kind} {values}; it holds {held}")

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
