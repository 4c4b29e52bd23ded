"""A function for each property that the library describes, such as tortuosity()."""

import inspect
import time
from collections.abc import Callable, Mapping
from typing import Any, Literal, Protocol, TypedDict, Unpack, overload

from ._command import Printed, run
from ._cylinder import CylinderOption
from ._fields import SCALAR, read_wanted
from ._help import SHARED_ARGUMENTS, public, section
from ._image import ImageLike, Path
from ._job import TURN, Comm, job_on, require_same
from ._libraries import parse_like
from ._native import InputError, Job
from ._options import AXES, Axis, Backend, Fields, Voxel, Walls, parse_axes, parse_fields, positive
from ._phases import Phase
from ._properties import Property
from ._results import OF_A_SOLVE, ByAxis, Result
from ._sample import Choice, Sample
from ._volume import slab_of
from ._warnings import gather, issue


class Options(TypedDict, total=False):
    tol: float
    voxel: Voxel
    outside: Phase
    cylinder: CylinderOption
    porosity: Mapping[Any, float] | None
    walls: Walls
    fields: Fields
    like: object
    profile: bool
    report: Path | None
    preview: Path | None
    backend: Backend
    comm: Comm


class Solver(Protocol):
    """What type checkers take these functions for."""

    @overload
    def __call__(
        self, image: ImageLike, phase: Phase = None, *, axis: Axis = "z", **options: Unpack[Options]
    ) -> Result: ...
    @overload
    def __call__(
        self,
        image: ImageLike,
        phase: Phase = None,
        *,
        axis: Literal["all"],
        **options: Unpack[Options],
    ) -> ByAxis: ...


class Request:
    """One call of such a function. Keywords that its property does not take are absent."""

    def __init__(self, of: Property, given: Mapping[str, Any]) -> None:
        self.property, self.image, self.backend = of, given["image"], given["backend"]
        self.axis = given.get("axis", "all")
        self.axes, self.tol = parse_axes(self.axis), positive("tol", given["tol"])
        self.fields = parse_fields(given["fields"], *of.fields) if of.fields else set()
        self.library, self.profile = parse_like(given.get("like")), bool(given.get("profile"))
        self.files = {name: given[name] for name in ("report", "preview") if given.get(name)}
        self.choice = Choice(*map(given.get, Choice._fields))
        if isinstance(self.choice.phase, Mapping) and not of.takes_materials:
            raise InputError(f"all phases are alike in {of.name}, so give a list, not a dict")

    def run_command(self, job: Job) -> Printed:
        options = self.files | {"tol": self.tol, "profile": self.profile}
        options["axis"] = "all" if self.axis == "all" else AXES[self.axes[0]]
        options["periodic"] = self.property.is_tensor
        return run(job, self.property.command, self.image, self.choice, self.backend, options)

    def take_rows(self, job: Job, printed: Printed) -> list[dict[str, Any]] | None:
        """None if the JSON lacks something: the fields, or whether a null is inf or nan."""
        shared = {name: printed.json[name] for name in OF_A_SOLVE.keys() & printed.json.keys()}
        rows = printed.json["results"]
        keys = [column.key for column in self.property.columns if not column.needs_unit]
        if self.fields or any(row.get(key, 0) is None for row in rows for key in keys):
            return None
        for row in rows:
            row["seconds"]["read"] = shared["seconds"]["read"]
            row["warnings"] = printed.of_keywords + row["warnings"]
        shared["walls"] = self.choice.walls
        shared["slab"] = slab_of(job, shared["shape"][0])
        return [shared | row for row in rows]

    def solve(self, job: Job) -> list[dict[str, Any]]:
        of = self.property
        sample = Sample(job, self.image, self.choice, self.backend, periodic=of.is_tensor)
        axes = [axis for axis in self.axes if job.sample_axes() >> axis & 1]
        axes = axes or self.axes  # if all run across a plug, the solver says so
        scalar, vector = (name in self.fields for name in of.fields or ("", ""))
        parts = [SCALAR] * scalar + list(AXES) * vector
        bits = sum(1 << axis for axis in axes)
        fields = len(parts) or self.profile
        job.check_memory(of.number, bits, sample.diffusivity, fields, vector, sample.walls)
        for part in parts:
            job.add_field(part)
        job.begin(of.number, sample.diffusivity, sample.porosity, sample.walls, sample.has_unit)
        shared_seconds = time.perf_counter() - sample.began
        rows = []
        for axis in axes:
            found = job.solve(axis, self.tol, self.profile)
            found["seconds"]["read"] = sample.read_seconds
            found["seconds"]["setup"] += shared_seconds if axis == axes[0] else 0
            row = of.name_values(found, sample.has_unit, solved_twice=sample.walls is None)
            row["axis"], row["walls"] = AXES[axis], sample.walls
            if of.fields:
                row |= read_wanted(sample, self.fields, self.library, *of.fields)
            rows.append(row | sample.describe(self.tol, row["warnings"]))
        return rows


def compute(of: Property, given: Mapping[str, Any]) -> Result | ByAxis:
    with TURN, job_on(given["comm"]) as job:
        request = Request(of, given)
        plan = (request.axes, request.tol, request.fields, request.profile, list(request.files))
        require_same(job, "axis, tol, fields, profile, report or preview", plan)
        # Only the command makes reports and previews. Its numbers save a second solve.
        rows = (
            request.take_rows(job, request.run_command(job))
            if request.files
            else request.solve(job)
        )
    if rows is None:
        with TURN, job_on(given["comm"]) as job:
            rows = request.solve(job)
    results = [of.result(**attributes) for attributes in of.attributes(rows)]
    by_axis = ByAxis({row["axis"]: result for row, result in zip(rows, results, strict=False)})
    issue(gather({axis: result.warnings for axis, result in by_axis.items()}))
    return by_axis if request.axis == "all" and not of.is_tensor else results[0]


def keywords_of(of: Property) -> dict[str, object]:
    """Each with its default."""
    has_faces, has_fields = not of.is_tensor, bool(of.fields)
    keywords = (
        ("axis", "z", has_faces),
        ("tol", of.tolerance, True),
        ("voxel", None, True),
        ("outside", None, has_faces),
        ("cylinder", None, has_faces),
        ("porosity", None, of.takes_materials),
        ("walls", None, of.has_smooth or of.takes_materials),
        ("fields", False, has_fields),
        ("like", None, has_fields),
        ("profile", False, has_fields),
        ("report", None, has_faces),
        ("preview", None, True),
        ("backend", "auto", True),
        ("comm", None, True),
    )
    return {name: default for name, default, is_taken in keywords if is_taken}


def docstring_of(of: Property) -> str:
    arguments = {
        "axis": '"z", "y" or "x"; or "all", for a dict of results by axis, less any across a plug.',
        "tol": f"The relative error allowed in the result{' and the fields' * bool(of.fields)}.",
    }
    if of.takes_materials:
        materials = " A dict gives each its diffusivity, as in {170: 1, 85: 1e-4}."
        arguments["phase"] = SHARED_ARGUMENTS["phase"] + materials
    if of.fields:
        scalar, vector = of.fields
        arguments["fields"] = f'"{scalar}", "{vector}", or True for both. They take longer.'
        arguments["profile"] = f"Also find the porosity and the mean {scalar} of each layer."
    returns = f"help(sparvox.{of.result.__name__}) lists the attributes of the result."
    return "\n\n".join((*of.texts, returns, section("Args", arguments)))


def function_of(of: Property) -> Callable[..., Result | ByAxis]:
    parameter = inspect.Parameter
    signature = inspect.Signature(
        [
            parameter("image", parameter.POSITIONAL_OR_KEYWORD),
            parameter("phase", parameter.POSITIONAL_OR_KEYWORD, default=None),
            *(parameter(k, parameter.KEYWORD_ONLY, default=v) for k, v in keywords_of(of).items()),
        ]
    )

    def function(*arguments: object, **keywords: object) -> Result | ByAxis:
        try:
            given = signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{of.name}(): {error}") from None
        given.apply_defaults()
        return compute(of, given.arguments)

    function.__name__ = function.__qualname__ = of.name
    function.__doc__ = docstring_of(of)
    vars(function)["__signature__"] = signature
    return public(function)
