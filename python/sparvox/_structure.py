"""The properties that have one result for a sample: measure(), intrude() and electrode()."""

from collections.abc import Mapping
from typing import Any, Literal, TypeAlias

import numpy as np

from ._command import Spelled, run
from ._cylinder import CylinderOption
from ._help import public
from ._image import ImageLike, Path
from ._job import TURN, Comm, job_on
from ._native import InputError
from ._options import Backend, Voxel, Walls, finite, positive
from ._phases import Phase
from ._properties import PROPERTIES
from ._results import Result
from ._sample import Choice
from ._warnings import issue

Face: TypeAlias = Literal["z-", "z+", "y-", "y+", "x-", "x+"]


def with_arrays(value: Any) -> Any:
    """Each list of numbers becomes an array, with nan for the JSON's null."""
    if isinstance(value, dict):
        return {name: with_arrays(item) for name, item in value.items()}
    if not isinstance(value, list):
        return value
    if any(isinstance(item, dict) for item in value):
        return list(map(with_arrays, value))
    return np.array(value, float)


def spell_settings(settings: Mapping[str, Any]) -> dict[str, object]:
    """The command's options for the keywords that only these properties take."""
    options: dict[str, object] = {}
    for name, value in settings.items():
        if value is None:
            continue
        if name in ("pore", "active"):
            options[name] = [Spelled(value)]
        elif name in ("binder", "porosity"):
            if not isinstance(value, Mapping):
                raise InputError(f"{name} must be a dict such as {{170: 0.12}}, not {value!r}")
            options[name] = [Spelled(v, f"={positive(name, n)!r}") for v, n in value.items()]
        elif name in ("tension", "angle", "tol"):
            options[name] = finite(name, value)
        elif name in ("face", "separator", "solve"):
            options[name] = bool(value) if name == "solve" else str(value)
        else:
            raise InputError(f"there is no setting {name!r}")
    return options


def compute(
    name: str,
    image: ImageLike,
    choice: Choice,
    options: Mapping[str, object],
    backend: Backend,
    comm: Comm,
) -> Result:
    of = next(p for p in PROPERTIES if p.command == name)
    with TURN, job_on(comm) as job:
        found, warnings = run(job, name, image, choice, backend, options)
    found["warnings"] = warnings + found["warnings"]
    issue(found["warnings"])
    found |= {key: with_arrays(found[key]) for key in of.tables if found[key]}
    return of.result(**{key: found.get(key) for key in of.result._meanings})


@public
def measure(
    image: ImageLike,
    phase: Phase = None,
    *,
    names: Mapping[Any, str] | None = None,
    voxel: Voxel = None,
    outside: Phase = None,
    cylinder: CylinderOption = None,
    walls: Walls = None,
    report: Path | None = None,
    preview: Path | None = None,
    backend: Backend = "auto",
    comm: Comm = None,
) -> Result:
    """Measures the fraction, surface, sizes and profiles of each phase, and their interfaces.

    Sizes are radii by local thickness. help(sparvox.Measure) lists the attributes of the result.

    Args:
        phase: The values or ranges to measure, such as [0, 2] or "..0.5". By default, each value of
            an image that has few, or True in a bool array.
        names: What to call the phases, such as {0: "pore"}.
    """
    if not isinstance(names or {}, Mapping):
        raise InputError(f"names must be a dict such as {{0: 'pore'}}, not {names!r}")
    named = [Spelled(values, f"={text}") for values, text in (names or {}).items()]
    options = {"name": named, "report": report, "preview": preview}
    choice = Choice(phase, voxel, outside, cylinder, walls=walls)
    return compute("measure", image, choice, options, backend, comm)


@public
def intrude(
    image: ImageLike,
    phase: Phase = None,
    *,
    face: Face,
    tension: float | None = None,
    angle: float | None = None,
    solve: bool = False,
    tol: float | None = None,
    voxel: Voxel = None,
    outside: Phase = None,
    cylinder: CylinderOption = None,
    walls: Walls = None,
    report: Path | None = None,
    preview: Path | None = None,
    backend: Backend = "auto",
    comm: Comm = None,
) -> Result:
    """Pushes a fluid that does not wet the walls into the pores, as mercury intrusion does.

    This quasi-static picture has no trapping, wetting films or viscous forces.
    help(sparvox.Intrude) lists the attributes of the result.

    Args:
        face: The one that is intruded: "z-" for the first slice, "z+" for the last, and so on.
        tension: Between the two fluids, in N/m; by default 0.485, as for mercury.
        angle: Their contact angle in degrees; by default 140.
        solve: Also find both relative permeabilities and the resistivity index at each radius.
        tol: The relative error allowed in each of those solves.
    """
    settings = {"face": face, "tension": tension, "angle": angle, "solve": solve, "tol": tol}
    options = spell_settings(settings) | {"report": report, "preview": preview}
    choice = Choice(phase, voxel, outside, cylinder, walls=walls)
    return compute("intrude", image, choice, options, backend, comm)


@public
def electrode(
    image: ImageLike,
    *,
    pore: Phase,
    active: Phase,
    separator: Face,
    binder: Mapping[Any, float] | None = None,
    porosity: Mapping[Any, float] | None = None,
    tol: float | None = None,
    voxel: Voxel = None,
    outside: Phase = None,
    cylinder: CylinderOption = None,
    walls: Walls = None,
    bpx: Path | None = None,
    side: Literal["positive", "negative"] | None = None,
    report: Path | None = None,
    preview: Path | None = None,
    backend: Backend = "auto",
    comm: Comm = None,
) -> Result:
    """Finds what a cell model needs to know of an electrode's structure.

    help(sparvox.Electrode) lists the attributes of the result.

    Args:
        pore: The value or the range of the pores.
        active: That of the active material.
        separator: Its face: "z-" for the first slice, "z+" for the last, and so on.
        binder: That of a binder that lets ions through, with its share of the pores' diffusivity,
            such as {170: 0.12}.
        tol: The relative error allowed in each solve.
        bpx: A .json file of battery parameters to update, or to begin.
        side: Which electrode of that file this is: "positive" or "negative".
    """
    phases = {"pore": pore, "active": active, "binder": binder, "porosity": porosity}
    options = spell_settings(phases | {"separator": separator, "tol": tol})
    options |= {"bpx": bpx, "side": side, "report": report, "preview": preview}
    choice = Choice(None, voxel, outside, cylinder, walls=walls)
    return compute("electrode", image, choice, options, backend, comm)
