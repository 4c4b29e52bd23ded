"""From an image's values to the labels of a grid."""

import numbers
from collections.abc import Iterable, Mapping
from itertools import pairwise, product
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._native import MAX_PHASES, InputError
from ._options import finite, not_negative, positive

Values: TypeAlias = float | np.integer[Any] | np.floating[Any] | range
Phase: TypeAlias = Values | Iterable[Values] | Mapping[Any, float] | None


class Material(NamedTuple):
    diffusivity: float
    surface_rate: float = 0
    porosity: float = 0
    """0 if none is given."""


class Span(NamedTuple):
    """Values in the image's type from `low` to `high`, both included."""

    low: Any
    high: Any


def refuse_pair(low: object, high: object) -> NoReturn:
    between = f"the bool array ({low} <= image) & (image <= {high})"
    if isinstance(low, numbers.Integral) and isinstance(high, numbers.Integral):
        between = f"range({low}, {int(high) + 1})"
    raise InputError(
        f"the phase ({low}, {high}) could be read in two ways; pass {between} for all values from "
        f"{low} to {high}, or [{low}, {high}] for just those two"
    )


def conductors(phase: Phase) -> list[tuple[object, Material]]:
    if isinstance(phase, tuple) and [isinstance(v, numbers.Real) for v in phase] == [True, True]:
        refuse_pair(*phase)
    if isinstance(phase, Mapping):
        return [(v, Material(positive(f"the diffusivity of {v}", d))) for v, d in phase.items()]
    if isinstance(phase, np.ndarray):
        phase = phase.tolist()
    if isinstance(phase, Iterable) and not isinstance(phase, range | str | bytes):
        return [(values, Material(1)) for values in phase]
    return [(phase, Material(1))]


def with_porosities(
    chosen: list[tuple[object, Material]], porosity: Mapping[Any, float] | None
) -> list[tuple[object, Material]]:
    if porosity is None:
        return chosen
    if not isinstance(porosity, Mapping):
        raise InputError(f"porosity takes phases and shares such as {{85: 0.5}}, not {porosity!r}")
    for values, share in porosity.items():
        if not any(values == named for named, _ in chosen):
            raise InputError(f"porosity names {values}, which is not one of the phases")
        if positive(f"the porosity of {values}", share) > 1:
            raise InputError(f"the porosity of {values} must be at most 1, not {share}")
    return [(v, m._replace(porosity=float(porosity.get(v, 0)))) for v, m in chosen]


def outsiders(outside: Phase) -> list[tuple[object, Material]]:
    if isinstance(outside, Mapping):
        raise InputError(f"outside takes values such as 2 or [2, 3], not {outside!r}")
    return [] if outside is None else conductors(outside)


def solids(surface: Mapping[Any, float] | None) -> list[tuple[object, Material]]:
    if surface is None:
        return []
    if not isinstance(surface, Mapping):
        raise InputError(f"surface takes values and rates such as {{255: 0.01}}, not {surface!r}")
    return [
        (v, Material(0, not_negative(f"the surface rate of {v}", k))) for v, k in surface.items()
    ]


def span_of(values: object, dtype: np.dtype[Any]) -> Span | None:
    """None if the type holds none of them. Integers never pass through floats, which round them."""
    if isinstance(values, range):
        if values.step != 1 or not values or dtype.kind == "f":
            raise InputError(
                f"the phase {values} needs a step of 1, some values and an image of integers; "
                "for a threshold, pass a bool array such as image < 0.5"
            )
        low, high = values[0], values[-1]
    elif dtype.kind == "f":
        with np.errstate(over="ignore"):
            rounded = dtype.type(finite("a phase", values))
        return Span(rounded, rounded)
    elif isinstance(values, numbers.Integral):
        low = high = int(values)
    elif (number := finite("a phase", values)).is_integer():
        low = high = int(number)
    else:
        return None
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    low, high = max(low, least), min(high, most)
    return Span(dtype.type(low), dtype.type(high)) if low <= high else None


class Labeller:
    """Values of the same material share a label, which counts from 1 in `materials`."""

    def __init__(self, chosen: list[tuple[object, Material]], dtype: np.dtype[Any]) -> None:
        self.values = [bool(v) if isinstance(v, np.bool_) else v for v, _ in chosen]
        self.spans = [span_of(values, dtype) for values in self.values]
        labels = {m: 1 + i for i, m in enumerate(dict.fromkeys(m for _, m in chosen))}
        self.materials = list(labels)
        self.labels = [labels[material] for _, material in chosen]
        # Either value of a bool array is meant as it stands, so one that is absent is no mistake.
        self.found = [dtype.kind == "b" and span is not None for span in self.spans]

        if len(labels) > MAX_PHASES:
            raise InputError(
                f"{len(labels)} different phases are too many; the limit is {MAX_PHASES}"
            )
        for before, after in pairwise(sorted(span for span in self.spans if span)):
            if before.high >= after.low:
                raise InputError(f"the value {after.low} is named twice; each has one phase")

    def refuse_overlap(self, outside: "Labeller") -> None:
        for ours, theirs in product(filter(None, self.spans), filter(None, outside.spans)):
            if ours.low <= theirs.high and theirs.low <= ours.high:
                raise InputError(
                    f"the value {max(ours.low, theirs.low)} is both in a phase and outside; if the "
                    "two store the same value, tell them apart with cylinder="
                )

    def label(self, block: NDArray[Any], out: NDArray[np.uint8]) -> None:
        """Adds to `out`, which is all 0."""
        for i, span in enumerate(self.spans):
            if span:
                low, high = span
                inside = block == low if low == high else (low <= block) & (block <= high)
                self.found[i] = self.found[i] or bool(inside.any())
                out += inside * np.uint8(self.labels[i])
