"""The representative elementary volume, as `sparvox rev` finds it."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from . import _html
from ._command import run
from ._cylinder import CylinderOption
from ._help import public
from ._image import ImageLike, Path
from ._job import TURN, Comm, job_on
from ._options import AXES, Axis, Backend, Voxel, Walls, parse_axes, positive
from ._phases import Phase
from ._properties import PROPERTIES
from ._results import OF_A_SOLVE, Result
from ._sample import Choice
from ._structure import spell_settings
from ._warnings import issue

MEANINGS = {
    "property": "The one that was solved for.",
    "samples": "Cubes of each size.",
    "seed": "Of their places.",
    "results": "A dict for each size and axis: how many cubes are blocked; the mean, spread, min "
    "and max of each of the property's quantities; and in `crops`, each cube's origin and numbers.",
    "walls": "As it was given.",
    "failures": "The message of each cube that failed, and so is left out.",
}


@public
class Rev(Result):
    """What rev() returns. Where the command's JSON has null, it has None."""

    _title = "Random cubes"
    _meanings = MEANINGS | OF_A_SOLVE
    _brief = ("property", "shape", "samples", "seed", "warnings")

    def _tables(self) -> list[str]:
        of = next(p for p in PROPERTIES if p.command == self.property)
        has_unit = self.length_unit == "m"
        columns = [c for c in of.columns if c.is_main or (c.needs_unit and has_unit)]
        if self.walls:
            columns = [c for c in columns if not c.is_smooth and c.key in self.results[0]]
        keys = [c.key for c in columns]
        counts = ("size", "axis", "samples", "blocked")
        rows = (
            [row[name] for name in counts]
            + [
                (row["smooth"] if c.is_smooth else row)[c.name][statistic]
                for c in columns
                for statistic in ("mean", "spread")
            ]
            for row in self.results
        )
        return [_html.table((*counts, *(h for key in keys for h in (key, "spread"))), rows)]


@public
def rev(
    image: ImageLike,
    phase: Phase = None,
    *,
    sizes: int | Iterable[int],
    samples: int = 20,
    seed: int = 1,
    property: str = PROPERTIES[0].command,
    settings: Mapping[str, Any] | None = None,
    axis: Axis | Literal["all"] = "all",
    tol: float | None = None,
    voxel: Voxel = None,
    outside: Phase = None,
    cylinder: CylinderOption = None,
    porosity: Mapping[Any, float] | None = None,
    walls: Walls = None,
    report: Path | None = None,
    plot: Path | None = None,
    backend: Backend = "auto",
    comm: Comm = None,
) -> Rev:
    """Solves cubes at random places in an image, to show at what size a property settles.

    help(sparvox.Rev) lists the attributes of the result.

    Args:
        sizes: The edges of the cubes in voxels, such as [32, 64, 128].
        samples: Cubes of each size.
        seed: The same seed gives the same cubes, on any number of ranks.
        property: The one to solve for, by the name of its command, such as "permeability".
        settings: The keywords of intrude() or electrode() that this call lacks, such as
            {"face": "z-"}.
        axis: "z", "y", "x" or "all".
        tol: The relative error allowed in each solve; by default, as in that function.
        plot: An .svg file to write: the property against the size.
    """
    with TURN, job_on(comm) as job:
        axes = parse_axes(axis)
        edges = sizes if isinstance(sizes, Iterable) and not isinstance(sizes, str) else [sizes]
        options: dict[str, object] = {
            "sizes": ",".join(map(str, edges)),
            "samples": str(samples),
            "seed": str(seed),
            "property": property,
            "axis": AXES[axes[0]] if len(axes) == 1 else None,
            "tol": None if tol is None else positive("tol", tol),
            "report": report,
            "plot": plot,
        }
        if property == "electrode":  # its porosities go with its own phases
            settings, porosity = {**(settings or {}), "porosity": porosity}, None
        options |= spell_settings(settings or {})
        choice = Choice(phase, voxel, outside, cylinder, porosity, walls)
        found, warnings = run(job, "rev", image, choice, backend, options)
    found["warnings"] = warnings + found["warnings"]
    issue(found["warnings"])
    return Rev(**dict.fromkeys(Rev._meanings) | found)
