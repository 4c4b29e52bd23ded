"""From an image's values to the labels of a grid."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping
from itertools import pairwise, product
from typing import Any, NamedTuple, NoReturn, TypeAlias

import numpy as np

from ._libraries import Library
from ._native import MAX_PHASES, InputError
from ._options import finite, not_negative, positive

Values: TypeAlias = float | np.integer[Any] | np.floating[Any] | range | str
Phase: TypeAlias = Values | Iterable[Values] | Mapping[Any, float] | None

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
RANGE = re.compile(rf" *({NUMBER})? *\.\. *({NUMBER})? *", re.ASCII)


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
    between = f'"{low}..{high}"'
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


def ends_of(values: object) -> tuple[float, float]:
    """Both are included, and an open one is infinite. Integers stay int, which is exact."""
    if isinstance(values, range):
        if values.step != 1 or not values:
            raise InputError(f"the phase {values} needs a step of 1 and some values")
        return values[0], values[-1]
    if isinstance(values, numbers.Integral | np.bool_):
        return int(values), int(values)
    if not isinstance(values, str) or ".." not in values:
        return (number := finite("a phase", values)), number
    match = RANGE.fullmatch(values)
    if match and any(match.groups()) and "..." not in values:  # 1...5 could be read in two ways
        low, high = (
            default if not text else int(text) if text.lstrip("+-").isdigit() else float(text)
            for text, default in zip(match.groups(), (-math.inf, math.inf), strict=True)
        )
        if low <= high and low < math.inf and high > -math.inf:
            return low, high
    raise InputError(
        f'a range of values is like "0.2..0.5", "..0.5" or "0.5..", with the lower end first, '
        f"not {values!r}"
    )


def require_integers(values: object, dtype: np.dtype[Any]) -> None:
    """range(5) leaves open whether 4.5 belongs to it."""
    if isinstance(values, range) and dtype.kind == "f":
        raise InputError(
            f"the phase {values} needs an image of integers; for reals, give both ends as text "
            f'such as "{values.start}..{values.stop}"'
        )


def real_span(low: float, high: float, dtype: np.dtype[Any]) -> Span:
    """As in the command, the ends for single or lower precision are first rounded to single."""
    with np.errstate(over="ignore"):
        if low == high or dtype.itemsize > 2:
            return Span(dtype.type(low), dtype.type(high))
        low, high = float(np.float32(low)), float(np.float32(high))
        first, last, infinity = dtype.type(low), dtype.type(high), dtype.type(math.inf)
        return Span(
            first if float(first) >= low else np.nextafter(first, infinity),
            last if float(last) <= high else np.nextafter(last, -infinity),
        )


def span_of(values: object, dtype: np.dtype[Any]) -> Span | None:
    """None if the type holds none of them."""
    low, high = ends_of(values)
    require_integers(values, dtype)
    if dtype.kind == "f":
        span = real_span(low, high, dtype)
        return span if span.low <= span.high else None
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    low, high = math.ceil(max(low, least)), math.floor(min(high, most))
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

    def label(self, block: Any, library: Library) -> Any:
        """Gives a uint8 for each voxel. Several threads may call it at once."""
        labels = None
        for i, span in enumerate(self.spans):
            if not span:
                continue
            low, high = (end.item() if library.on_gpu else end for end in span)
            inside = block == low if low == high else (low <= block) & (block <= high)
            if not self.found[i] and inside.any():
                self.found[i] = True
            part = library.cast(inside, "uint8")
            part = part if self.labels[i] == 1 else part * self.labels[i]
            labels = part if labels is None else labels + part
        return library.xp.zeros(block.shape, dtype=library.xp.uint8) if labels is None else labels
