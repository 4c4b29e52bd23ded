"""Reading the caller's arrays a few slices at a time, each rank its own slab of them."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._image import open_in, read_slab, source_of, widened
from ._job import require_same
from ._libraries import Library, library_of
from ._native import MAX_EDGE, InputError, Job

BLOCK_VOXELS, GPU_BLOCK_VOXELS = 1 << 21, 1 << 26
LEAST_SLICES = 8  # with fewer, a transposed array would waste most of each cache line
MOST_LISTED = 12
ARRAY_NAME = "array"  # in results and reports, where a file has its path


def slab_of(job: Job, slices: int) -> slice:
    """This rank's share of so many slices."""
    rank, ranks = job.place()
    return slice(slices * rank // ranks, slices * (rank + 1) // ranks)


class Volume:
    """Whatever has a shape and can be sliced, as an HDF5 dataset can, is never loaded whole.

    Its `library` is NumPy, unless it lies on a GPU. Its blocks then stay there.
    """

    def __init__(self, job: Job, name: str, array: Any) -> None:
        self.job, self.name = job, name
        if name != "image" and isinstance(array, str | bytes):
            raise InputError(f"{name} takes an array, or a file from open_image, not {array!r}")
        source = source_of(array)
        self.file = open_in(job, source) if source else None
        is_sliceable = hasattr(array, "shape") and hasattr(array, "__getitem__")
        self.array: Any = self.file or (array if is_sliceable else np.ma.asanyarray(array))
        own = library_of(self.array)
        self.library = own if own and own.on_gpu else Library()
        self.shape = tuple(int(edge) for edge in self.array.shape)
        self._check_shape()
        self.ranks, self.slab = job.place()[1], slab_of(job, self.shape[0])
        if self.file:
            self.array, self.dtype = read_slab(job, self.file, self.slab), self.file.dtype
            return
        self.dtype = self._read(
            (slice(0, 1),) * 3 if self.library.on_gpu else slice(0, 1)
        ).dtype.newbyteorder("=")
        if self.dtype.kind not in "biuf":
            raise InputError(f"{name} must hold bools, integers or reals, not {self.dtype}")
        if self.ranks > 1:
            what = f"{name}, which is the whole array and not a rank's part"
            require_same(job, what, (self.shape, self.dtype.str, self._sample()))

    def _check_shape(self) -> None:
        advice = {2: f"; for one slice, pass {self.name}[None]", 4: "; choose a channel or a frame"}
        if self.name == "image":
            advice[2] += ', and axis="y" or "x" if the call takes an axis'
        if len(self.shape) != 3:
            raise InputError(
                f"{self.name} needs three axes, z, y and x, but has the shape {self.shape}"
                + advice.get(len(self.shape), "")
            )
        if not all(0 < edge <= MAX_EDGE for edge in self.shape):
            raise InputError(
                f"{self.name} has the shape {self.shape}; an edge has 1 to {MAX_EDGE} voxels"
            )

    def _read(self, slices: slice | tuple[slice, ...]) -> NDArray[Any]:
        """Into host memory."""
        if self.library.on_gpu:
            with self.library.active():
                return self.library.to_numpy(self.library.widened(self.array[slices]))
        block = self.array[slices]
        if np.ma.is_masked(block):
            raise InputError(
                f"{self.name} has masked voxels, which have no value; give them one with .filled()"
            )
        return np.asarray(block)

    def as_image(self) -> tuple[tuple[int, ...], str, Callable[..., NDArray[Any]]]:
        """For the library's image reader: the shape, the type, and a function that reads a box."""
        kind, size = self.dtype.kind.replace("b", "u"), min(self.dtype.itemsize, 8)
        name = f"{kind}{8 * size}"

        def read(*ranges: tuple[int, int]) -> NDArray[Any]:
            box = tuple(slice(*ends) for ends in ranges)
            return np.ascontiguousarray(self._read(box), widened(name))

        return self.shape, name, read

    def _sample(self) -> bytes:
        """A hash of some rows of three slices."""
        digest, stride = hashlib.sha256(), 1 + self.shape[1] * self.shape[2] // BLOCK_VOXELS
        for z in (0, self.shape[0] // 2, self.shape[0] - 1):
            digest.update(self._read(slice(z, z + 1))[0, ::stride].astype(float).tobytes())
        return digest.digest()

    def batches(self, on_gpu: bool = False) -> Iterator[slice]:
        """Of slices within the slab. All ranks have equally many, so some may be empty."""
        voxels = GPU_BLOCK_VOXELS if on_gpu else BLOCK_VOXELS
        step = max(voxels // (self.shape[1] * self.shape[2]), LEAST_SLICES)
        depth, deepest = self.slab.stop - self.slab.start, -(-self.shape[0] // self.ranks)
        return (slice(min(z, depth), min(z + step, depth)) for z in range(0, deepest, step))

    def _slices(self, batch: slice) -> slice:
        first = 0 if self.file else self.slab.start  # of a file, only the slab is held
        return slice(first + batch.start, first + batch.stop)

    def block(self, batch: slice) -> NDArray[Any]:
        return self._read(self._slices(batch))

    def own_block(self, batch: slice) -> Any:
        """As an array of its library."""
        if not self.library.on_gpu:
            return self.block(batch)
        return self.library.comparable(self.array[self._slices(batch)])

    def require_finite(self, batch: slice, block: Any, library: Library) -> None:
        if self.dtype.kind != "f" or library.xp.isfinite(block).all():
            return
        block = library.to_numpy(block)
        z, y, x = np.unravel_index(np.isfinite(block).argmin(), block.shape)
        raise InputError(
            f"{self.name} holds {'NaN' if np.isnan(block[z, y, x]) else 'infinity'} at "
            f"z, y, x = {self.slab.start + batch.start + z}, {y}, {x}; replace such values"
        )

    def values_in_words(self) -> str:
        """Collective."""

        def ends(values: list[Any]) -> list[Any]:
            distinct = sorted(set(values))
            return distinct[:MOST_LISTED] + distinct[MOST_LISTED:][-1:]

        mine: list[Any] = []
        for batch in self.batches():
            distinct = np.unique(self.block(batch))
            mine = ends(mine + distinct[:MOST_LISTED].tolist() + distinct[-1:].tolist())
        values = ends([value for theirs in self.job.share(mine) for value in theirs])
        if len(values) > MOST_LISTED:
            return f"many values from {values[0]} to {values[-1]}"
        return f"the value{'s' * (len(values) > 1)} {', '.join(map(str, values))}"
