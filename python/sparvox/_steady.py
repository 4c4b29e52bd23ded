"""The steady problems."""

import time
from collections.abc import Callable, Mapping
from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np

from ._cylinder import CylinderOption
from ._image import ImageLike
from ._job import TURN, Comm, job_on, require_same
from ._native import DIFFUSION, PERMEABILITY, TENSOR, InputError
from ._options import AXES, Axis, Backend, Fields, Voxel, Walls, parse_axes, parse_fields, positive
from ._phases import Phase
from ._results import DiffusionTensor, Permeability, Tortuosity
from ._sample import SCALAR, Choice, Sample
from ._warnings import issue


class Options(TypedDict, total=False):
    tol: float
    voxel: Voxel
    outside: Phase
    cylinder: CylinderOption
    fields: Fields
    profile: bool
    backend: Backend
    comm: Comm


class DiffusionOptions(Options, total=False):
    porosity: Mapping[Any, float] | None
    walls: Walls


class Plan:
    """What is to be found along which axes."""

    def __init__(
        self, axis: object, tol: float, fields: Fields, names: tuple[str, str], profile: bool
    ) -> None:
        self.axes, self.tol, self.profile = parse_axes(axis), positive("tol", tol), bool(profile)
        self.names, self.fields = names, parse_fields(fields, *names)

    def prepare(self, sample: Sample, kind: int) -> None:
        """Makes the fields, if there is room for them and for the solve."""
        job, (scalar, vector) = sample.job, (name in self.fields for name in self.names)
        require_same(job, "axis, tol, fields or profile", vars(self))
        sound = [axis for axis in self.axes if job.sample_axes() >> axis & 1]
        self.axes = sound or self.axes  # with no sound axis, the solver says why
        parts = [SCALAR] * scalar + list(AXES) * vector
        axes = sum(1 << axis for axis in self.axes)
        job.require_room(kind, axes, sample.diffusivity, len(parts), "flux" in self.fields)
        for part in parts:
            job.add_field(part)

    def carry_out(
        self, sample: Sample, solve: Callable[[int, float, bool], dict[str, Any]]
    ) -> list[dict[str, Any]]:
        shared_seconds = time.perf_counter() - sample.began
        results = []
        for axis in self.axes:
            found = solve(axis, self.tol, self.profile)
            found["seconds"]["read"] = sample.read_seconds
            found["seconds"]["setup"] += shared_seconds if axis == self.axes[0] else 0
            for table in filter(None, (found["history"], found["profile"])):
                table.update({name: np.array(column) for name, column in table.items()})
            fields = sample.read_wanted(self.fields, *self.names)
            results.append(
                {"axis": AXES[axis]} | found | fields | sample.describe(found["warnings"])
            )
        return results


@overload
def tortuosity(
    image: ImageLike, phase: Phase = None, *, axis: Axis = "z", **options: Unpack[DiffusionOptions]
) -> Tortuosity: ...
@overload
def tortuosity(
    image: ImageLike,
    phase: Phase = None,
    *,
    axis: Literal["all"],
    **options: Unpack[DiffusionOptions],
) -> dict[str, Tortuosity]: ...
def tortuosity(
    image: ImageLike,
    phase: Phase = None,
    *,
    axis: Axis | Literal["all"] = "z",
    tol: float = 1e-6,
    voxel: Voxel = None,
    outside: Phase = None,
    cylinder: CylinderOption = None,
    porosity: Mapping[Any, float] | None = None,
    walls: Walls = None,
    fields: Fields = False,
    profile: bool = False,
    backend: Backend = "auto",
    comm: Comm = None,
) -> Tortuosity | dict[str, Tortuosity]:
    """Solves for steady diffusion between two opposite faces of an image.

    Args:
        image: Any array with the axes z, y and x; or a file, as its path or from open_image.
        phase: The values that conduct: 0, [0, 2], range(96), or with their diffusivities
            {170: 1, 85: 1e-4}. Only a bool array has a default, True.
        axis: "z", "y" or "x"; or "all", for a dict of results by axis, less any across a plug.
        tol: The relative error allowed in d_eff, and in any fields.
        voxel: A voxel's edge, such as "5um" or in metres 5e-6; or its three edges.
        outside: The values that are no part of the sample, such as the air around a core plug.
        cylinder: The sample is a round plug: "z", or ("z", radius) in voxels, or with the two
            coordinates of its centre, ("z", radius, y, x).
        porosity: The share of pore in phases that are themselves porous, such as {85: 0.5}.
        walls: "voxel" counts a surface as bare voxel faces, not as the smooth wall they stand for.
        fields: "concentration", "flux", or True for both. They take two to three times as long.
        profile: Also find the porosity and the mean concentration of each layer.
        backend: "cpu", "cuda", or "auto" for a GPU if there is one.
        comm: An mpi4py communicator whose ranks all pass the same arguments, and share the work.
    """
    with TURN, job_on(comm) as job:
        plan = Plan(axis, tol, fields, ("concentration", "flux"), profile)
        choice = Choice(phase, voxel, outside, cylinder, porosity, walls)
        sample = Sample(job, image, choice, backend)
        plan.prepare(sample, DIFFUSION)
        job.begin_diffusion(sample.diffusivity, sample.porosity, sample.bare_walls)
        results = [Tortuosity(**found) for found in plan.carry_out(sample, job.solve_diffusion)]
    issue({result.axis: result.warnings for result in results})
    return {result.axis: result for result in results} if axis == "all" else results[0]


@overload
def permeability(
    image: ImageLike, phase: Phase = None, *, axis: Axis = "z", **options: Unpack[Options]
) -> Permeability: ...
@overload
def permeability(
    image: ImageLike, phase: Phase = None, *, axis: Literal["all"], **options: Unpack[Options]
) -> dict[str, Permeability]: ...
def permeability(
    image: ImageLike,
    phase: Phase = None,
    *,
    axis: Axis | Literal["all"] = "z",
    tol: float = 1e-4,
    voxel: Voxel = None,
    outside: Phase = None,
    cylinder: CylinderOption = None,
    fields: Fields = False,
    profile: bool = False,
    backend: Backend = "auto",
    comm: Comm = None,
) -> Permeability | dict[str, Permeability]:
    """Solves for slow viscous flow between two opposite faces of an image.

    The arguments are those of tortuosity, but phases take no diffusivity or porosity, and the
    fields are "pressure" and "velocity".
    """
    with TURN, job_on(comm) as job:
        plan = Plan(axis, tol, fields, ("pressure", "velocity"), profile)
        if isinstance(phase, Mapping):
            raise InputError("every phase is the same fluid, so give a list of values, not a dict")
        sample = Sample(job, image, Choice(phase, voxel, outside, cylinder), backend)
        plan.prepare(sample, PERMEABILITY)
        job.begin_flow()
        results = [with_units(found) for found in plan.carry_out(sample, job.solve_flow)]
    issue({result.axis: result.warnings for result in results})
    return {result.axis: result for result in results} if axis == "all" else results[0]


def with_units(found: dict[str, Any]) -> Permeability:
    k, millidarcy, edges = found.pop("k"), found.pop("k_millidarcy"), found["voxel_size"]
    has_unit = found["length_unit"] == "m"
    area = min(edges) ** 2 if edges else 1
    found["history"]["k_voxel2"] = found["history"].pop("k") / area
    return Permeability(
        k_voxel2=k / area,
        k_m2=k if has_unit else None,
        k_millidarcy=millidarcy if has_unit else None,
        **found,
    )


def diffusion_tensor(
    image: ImageLike,
    phase: Phase = None,
    *,
    tol: float = 1e-6,
    voxel: Voxel = None,
    porosity: Mapping[Any, float] | None = None,
    backend: Backend = "auto",
    comm: Comm = None,
) -> DiffusionTensor:
    """Finds the 3 x 3 effective diffusivity of an image that repeats along every axis.

    The arguments are those of tortuosity.
    """
    with TURN, job_on(comm) as job:
        require_same(job, "tol", positive("tol", tol))
        sample = Sample(job, image, Choice(phase, voxel, porosity=porosity), backend, periodic=True)
        job.require_room(TENSOR, 0, sample.diffusivity, 0, False)
        job.begin_diffusion(sample.diffusivity, sample.porosity, sample.bare_walls)
        shared_seconds = time.perf_counter() - sample.began
        found = job.solve_tensor(tol)
        found["seconds"]["read"] = sample.read_seconds
        found["seconds"]["setup"] += shared_seconds
        for name in ("tensor", "principal_values", "principal_axes"):
            found[name] = np.array(found[name])
        result = DiffusionTensor(**found | sample.describe(found["warnings"]))
    issue({"all": result.warnings})
    return result
