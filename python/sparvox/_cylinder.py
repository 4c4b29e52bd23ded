"""A round sample along an axis, as svx_cylinder describes it for a file."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._native import InputError
from ._options import AXES, Axis, finite, positive

CylinderOption: TypeAlias = Axis | Sequence[Axis | float] | None


class Cylinder(NamedTuple):
    centre: list[float]
    edges: list[float]
    """Of a voxel, in the unit of the radius; 0 along the cylinder."""
    radius: float

    def leaves_out(self, first_slice: int, shape: tuple[int, ...]) -> NDArray[np.bool_]:
        """Of the slices of that shape, from `first_slice` on."""
        z, y, x = np.ogrid[first_slice : first_slice + shape[0], : shape[1], : shape[2]]
        offsets = zip((z, y, x), self.centre, self.edges, strict=True)
        squares = sum(((place - centre) * edge) ** 2 for place, centre, edge in offsets)
        return np.asarray(squares > self.radius**2)


def cylinder_parts(cylinder: CylinderOption) -> tuple[str, list[object]]:
    """The name of its axis, and then any radius and centre."""
    parts = list(cylinder) if isinstance(cylinder, tuple | list) else [cylinder]
    if (
        len(parts) not in (1, 2, 4)
        or isinstance(parts[0], bool)
        or parts[0] not in (*AXES, 0, 1, 2)
    ):
        raise InputError(
            "cylinder takes an axis, then a radius in voxels, then both coordinates of a centre, "
            f"such as 'z' or ('z', 190) or ('z', 190, 201.5, 198), not {cylinder!r}"
        )
    return next(name for k, name in enumerate(AXES) if parts[0] in (k, name)), [*parts[1:]]


def parse_cylinder(
    cylinder: CylinderOption, shape: tuple[int, ...], spacing: tuple[float, ...]
) -> Cylinder | None:
    if cylinder is None:
        return None
    along, numbers = cylinder_parts(cylinder)
    across = [axis for axis in range(3) if AXES[axis] != along]
    centre, edges = [(length - 1) / 2 for length in shape], [0.0, 0.0, 0.0]
    for axis, given in zip(across, numbers[1:], strict=False):
        centre[axis] = finite("the centre of cylinder", given)
        if not -0.5 <= centre[axis] <= shape[axis] - 0.5:
            raise InputError(
                f"the centre of cylinder is at {AXES[axis]} = {given}, but the voxels of image run "
                f"from 0 to {shape[axis] - 1} there"
            )
    for axis in across:
        edges[axis] = spacing[axis] / min(spacing[k] for k in across) if spacing[axis] else 1
    if numbers:
        return Cylinder(centre, edges, positive("the radius of cylinder", numbers[0]))
    return Cylinder(centre, edges, min(edges[axis] * shape[axis] / 2 for axis in across))
