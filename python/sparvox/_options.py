"""Checking the keywords that several calls share."""

import math
import numbers
import re
import reprlib
from collections.abc import Iterable, Sequence
from typing import Literal, TypeAlias

import numpy as np

from ._native import AUTO, CPU, CUDA, InputError, metres_in

Axis: TypeAlias = Literal["z", "y", "x", 0, 1, 2]
Backend: TypeAlias = Literal["auto", "cpu", "cuda"]
Fields: TypeAlias = bool | str | Iterable[str]
Voxel: TypeAlias = float | str | Sequence[float | str] | None
Walls: TypeAlias = Literal["voxel", "smooth"] | None

AXES = ("z", "y", "x")
LENGTH = re.compile(r" *((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) *([^\s\0]*) *", re.ASCII)
LEAST_ODD_EDGE = 0.1  # metres; a number this large was probably meant in another unit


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


def parse_backend(backend: object) -> int:
    backends = {"auto": AUTO, "cpu": CPU, "cuda": CUDA}
    if not isinstance(backend, str) or backend not in backends:
        raise InputError(f"backend takes 'auto', 'cpu' or 'cuda', not {backend!r}")
    return backends[backend]


def parse_axes(axis: object) -> list[int]:
    if isinstance(axis, str) and axis in (*AXES, "all"):
        return [number for number, name in enumerate(AXES) if axis in (name, "all")]
    if isinstance(axis, numbers.Integral) and not isinstance(axis, bool) and 0 <= int(axis) < 3:
        return [int(axis)]
    raise InputError(f"axis takes 'z', 'y', 'x' or 'all', or 0, 1 or 2, not {axis!r}")


def in_metres(lengths: list[str]) -> list[float] | None:
    """As for --voxel, a unit after the last alone serves all three."""
    found = [match for text in lengths if (match := LENGTH.fullmatch(text))]
    units = [match[2] for match in found]
    if units and not any(units[:-1]):
        units = units[-1:] * len(units)
    if len(found) < len(lengths) or not all(map(metres_in, units)):
        return None
    return [float(match[1]) * metres_in(unit) for match, unit in zip(found, units, strict=True)]


def parse_voxel(voxel: object) -> tuple[tuple[float, ...], list[str]]:
    """The edges in metres, or all 0 for cubes with no unit; and any warning."""
    if voxel is None:
        return (0, 0, 0), []
    given = np.array(voxel.split(",") if isinstance(voxel, str) else voxel, object)
    items = given.ravel().tolist()
    has_units = all(isinstance(item, str) for item in items)
    lengths = in_metres(items) if has_units else items
    if not lengths or given.shape not in ((1,) if isinstance(voxel, str) else (), (3,)):
        raise InputError(
            f"voxel takes an edge such as '2um', or in metres such as 2e-6, or three, not {voxel!r}"
        )
    edges = tuple(positive("voxel", edge) for edge in lengths * (3 // len(lengths)))
    if has_units or max(edges) < LEAST_ODD_EDGE:
        return edges, []
    return edges, [
        f"voxel is in metres, so a voxel is {max(edges):g} m long; for another unit, pass text "
        f'such as "{max(edges):g}um"'
    ]


def parse_walls(walls: object) -> str | None:
    if walls is None or (isinstance(walls, str) and walls in ("voxel", "smooth")):
        return walls
    raise InputError(f"walls takes 'voxel', 'smooth' or None, not {walls!r}")


def parse_fields(fields: Fields, scalar: str, vector: str) -> set[str]:
    if isinstance(fields, bool | np.bool_):
        return {scalar, vector} if fields else set()
    names = {fields} if isinstance(fields, str) or not isinstance(fields, Iterable) else set(fields)
    if not names <= {scalar, vector}:
        raise InputError(f"fields takes True, False, {scalar!r} or {vector!r}, not {fields!r}")
    return names
