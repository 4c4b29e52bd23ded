"""Checking the keywords that several calls share."""

import math
import numbers
import reprlib
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

import numpy as np

from ._native import InputError

Axis: TypeAlias = Literal["z", "y", "x", 0, 1, 2]
Backend: TypeAlias = Literal["auto", "cpu", "cuda"]
Fields: TypeAlias = bool | str | Iterable[str]
Voxel: TypeAlias = float | Sequence[float] | None

AXES = ("z", "y", "x")


def finite(name: str, value: object) -> float:
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise InputError(f"{name} must be a finite number, not {reprlib.repr(value)}")
    return float(value)


def not_negative(name: str, value: object) -> float:
    if (number := finite(name, value)) < 0:
        raise InputError(f"{name} must not be negative, but is {value}")
    return number


def positive(name: str, value: object) -> float:
    if (number := finite(name, value)) <= 0:
        raise InputError(f"{name} must be positive, not {value}")
    return number


def parse_axes(axis: object) -> list[int]:
    if isinstance(axis, str) and axis in (*AXES, "all"):
        return [number for number, name in enumerate(AXES) if axis in (name, "all")]
    if isinstance(axis, numbers.Integral) and not isinstance(axis, bool) and 0 <= int(axis) < 3:
        return [int(axis)]
    raise InputError(f"axis takes 'z', 'y', 'x' or 'all', or 0, 1 or 2, not {axis!r}")


def parse_voxel(voxel: object) -> tuple[float, ...]:
    """All 0 for cubes with no unit."""
    if voxel is None:
        return (0, 0, 0)
    edges = np.array(voxel, object)
    if isinstance(voxel, str) or edges.shape not in ((), (3,)):
        raise InputError(f"voxel takes an edge in metres such as 2e-6, or three, not {voxel!r}")
    return tuple(positive("voxel", edge) for edge in np.broadcast_to(edges, 3))


def parse_fields(fields: Fields, scalar: str, vector: str) -> set[str]:
    if isinstance(fields, bool | np.bool_):
        return {scalar, vector} if fields else set()
    names = {fields} if isinstance(fields, str) or not isinstance(fields, Iterable) else set(fields)
    if not names <= {scalar, vector}:
        raise InputError(f"fields takes True, False, {scalar!r} or {vector!r}, not {fields!r}")
    return names
