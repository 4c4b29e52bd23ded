"""The fields of a sample's grid as arrays of the image's shape."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._libraries import Library
from ._native import InputError
from ._options import AXES
from ._sample import Sample
from ._volume import Volume

SCALAR = "scalar"  # the grid's name for it; those of a vector's parts are AXES


def is_direct(sample: Sample, library: Library) -> bool:
    """Whether one rank owns every voxel, and can copy their values straight to that library."""
    return sample.image.ranks == 1 and library.can_share(sample.job)


def owned_places(sample: Sample, library: Library) -> Any:
    """Where the rank's voxels lie in the flattened image."""
    points = library.xp.zeros(3 * sample.job.owned(), dtype=library.xp.int32)
    sample.job.points(library.share(points))
    _, height, width = sample.image.shape
    return (library.cast(points[0::3], "int64") * height + points[1::3]) * width + points[2::3]


def slab_voxels(sample: Sample) -> Iterator[tuple[slice, NDArray[np.uint8], NDArray[np.int32]]]:
    """Each batch of the rank's slices, its labels, and where those that are not 0 lie."""
    image = sample.image
    for batch in image.batches():
        labels = image.library.to_numpy(sample.labels[batch])
        points = np.argwhere(labels).astype(np.int32, order="C")
        points[:, 0] += image.slab.start + batch.start
        yield batch, labels, points


def write(sample: Sample, field: str, source: Volume) -> None:
    """Only the voxels that conduct need a value."""
    if source.shape != sample.image.shape:
        raise InputError(f"{source.name} has the shape {source.shape}, not {sample.image.shape}")
    library = source.library
    if is_direct(sample, library):
        with library.active():
            values = library.comparable(source.array).reshape(-1)[owned_places(sample, library)]
            sample.job.write(field, library.share(library.cast(values, "float64")))
        return
    conducts = np.array([False] + [m.diffusivity > 0 for m in sample.materials])
    for batch, labels, points in slab_voxels(sample):
        block = np.where(conducts[labels], source.block(batch), 0).astype(float)
        source.require_finite(batch, block, Library())
        sample.job.set(field, points, block[labels != 0])


def read_owned(sample: Sample, fields: list[str], library: Library) -> Any:
    xp, places, size = library.xp, owned_places(sample, library), int(np.prod(sample.image.shape))
    arrays = xp.full((len(fields) * size,), np.nan, dtype=xp.float64)
    for number, field in enumerate(fields):
        values = xp.zeros(len(places), dtype=xp.float64)
        sample.job.read(field, library.share(values))
        arrays = library.put(arrays, places + number * size, values)
    return arrays.reshape(len(fields), *sample.image.shape)


def read_slab(sample: Sample, fields: list[str]) -> NDArray[np.float64]:
    arrays = np.full((len(fields), *sample.labels.shape), np.nan)
    for batch, labels, points in slab_voxels(sample):
        values = np.empty(len(points))
        for field, array in zip(fields, arrays, strict=True):
            sample.job.get(field, points, values)
            array[batch][labels != 0] = values
    return arrays


def read(sample: Sample, fields: list[str], library: Library) -> Any:
    """This rank's slab of each, along a new first axis."""
    if is_direct(sample, library):
        return read_owned(sample, fields, library)
    is_alone = sample.image.ranks == 1
    on_host = read_owned(sample, fields, Library()) if is_alone else read_slab(sample, fields)
    return library.xp.asarray(on_host)


def read_wanted(
    sample: Sample, wanted: set[str], library: Library, scalar: str, vector: str
) -> dict[str, Any]:
    with library.active():
        return {
            scalar: read(sample, [SCALAR], library)[0] if scalar in wanted else None,
            vector: read(sample, list(AXES), library) if vector in wanted else None,
        }
