"""Transient diffusion."""

import numbers
import sys
import time
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._cylinder import CylinderOption
from ._fields import SCALAR, read_wanted, write
from ._help import public
from ._image import ImageLike
from ._job import TURN, Comm, job_on, require_same
from ._libraries import parse_like
from ._native import InputError, Job
from ._options import (
    AXES,
    Backend,
    Fields,
    Voxel,
    Walls,
    finite,
    not_negative,
    parse_fields,
    positive,
)
from ._phases import Phase
from ._results import OF_A_SOLVE, SLAB, Result
from ._sample import Choice, Sample
from ._volume import Volume
from ._warnings import issue

SIDES = [axis + end for axis in AXES for end in "-+"]
MOST_STEPS = 1e12
COLUMNS = {
    "time": "At the end.",
    "mean": "The concentration, over the voxels that conduct.",
    "uptake": "The amount now, less the initial one.",
    "inflow": "The amount that has entered through the faces of the box.",
    "outflow": "The amount that has left through them.",
    "decayed": "The amount that has decayed.",
    "reacted": "The amount that surfaces have taken up.",
    "mass_balance_error": "The uptake that those four leave unexplained, over the largest amount.",
}
MEANINGS = {
    "steps": "How many were taken.",
    "iterations": "Of all their solves.",
    "checksum": "Of the concentration.",
    "history": "The numbers from time to mass_balance_error, at the start and after each step.",
    "concentration": "At the end, with NaN in solids; None if it was not asked for.",
    "flux": "Likewise. Its parts along z, y and x are flux[0], [1] and [2].",
    "walls": "As it was given.",
    "finished": "True, since only the command stops early, with a checkpoint.",
    "resumed_at_step": "0, since only the command resumes.",
}


@public
class Transient(Result):
    """What diffuse() returns. An amount is a concentration times a volume."""

    _title = "Transient diffusion"
    _meanings = COLUMNS | MEANINGS | SLAB | OF_A_SOLVE
    _brief = (*COLUMNS, "steps", "checksum", "shape", "voxel_size", "length_unit", "warnings")
    _not_in_json = ("history", "concentration", "flux", *SLAB)


def parse_faces(face: Mapping[str, float] | None) -> list[float | None]:
    face = {} if face is None else face
    if not isinstance(face, Mapping) or not set(face) <= set(SIDES):
        raise InputError(f"face takes concentrations for any of {', '.join(SIDES)}, not {face!r}")
    return [finite(f"the face {side}", face[side]) if side in face else None for side in SIDES]


def steps(until: float, dt: float) -> Iterator[tuple[float, float]]:
    """The length and the end of each, as the command takes them: three of 0.1 end at 0.3."""
    ratio = until / dt
    is_whole = (
        round(ratio) > 0 and abs(ratio - round(ratio)) <= 1e-9 + 4 * sys.float_info.epsilon * ratio
    )
    whole_steps = round(ratio) if is_whole else int(ratio)
    for step in range(1, whole_steps + 1):
        yield dt, float(f"{step * dt:.15g}")
    if not is_whole:
        yield until - whole_steps * dt, until


def suggested_steps(job: Job, until: float) -> Iterator[tuple[float, float]]:
    """Likewise for a run with no dt. Each must be taken before the next is asked for."""
    now = 0.0
    while now < until:
        length, end = job.suggest_step()
        yield (length, end) if end <= until else (until - now, until)
        now = end


@public
def diffuse(
    image: ImageLike,
    phase: Phase = None,
    *,
    until: float,
    dt: float | None = None,
    face: Mapping[str, float] | None = None,
    initial: ArrayLike = 0,
    decay: float = 0,
    surface: Mapping[Any, float] | None = None,
    tol: float = 1e-8,
    voxel: Voxel = None,
    outside: Phase = None,
    cylinder: CylinderOption = None,
    porosity: Mapping[Any, float] | None = None,
    walls: Walls = None,
    fields: Fields = "concentration",
    like: object = None,
    backend: Backend = "auto",
    comm: Comm = None,
) -> Transient:
    """Follows dc/dt = div(D grad c) - decay c through an image, from time 0.

    Lengths are in voxels; with `voxel`, everything is in metres and seconds, and each phase needs
    its diffusivity, as in {0: 2e-9}.
    help(sparvox.Transient) lists the attributes of the result.

    Args:
        until: The time at which to end.
        dt: The time between the entries of `history`; by default it grows as time goes on. The
            solver divides these steps as accuracy needs.
        face: Concentrations held on the box, such as {"z-": 1, "z+": 0}. Other faces are closed.
        initial: The concentration at the start: a number, or an array of the whole image's shape.
        decay: The rate of first-order decay.
        surface: Solids that take up the flux K c, such as {255: 0.01}.
        tol: The relative error allowed in each solve.
        porosity: The share of a phase's voxels that stores the concentration; by default 1.
        fields: "concentration", "flux", True for both, or False.
    """
    with TURN, job_on(comm) as job:
        until, tol = positive("until", until), positive("tol", tol)
        dt = None if dt is None else positive("dt", dt)
        if dt and until / dt > MOST_STEPS:
            raise InputError(f"until is more than {MOST_STEPS:g} steps of dt away")
        faces, decay = parse_faces(face), not_negative("decay", decay)
        wanted, library = parse_fields(fields, "concentration", "flux"), parse_like(like)
        constant = finite("initial", initial) if isinstance(initial, numbers.Real) else None
        require_same(job, "their options", (until, dt, tol, faces, decay, wanted, constant))

        choice = Choice(phase, voxel, outside, cylinder, porosity, walls, surface)
        sample = Sample(job, image, choice, backend)
        if sample.has_unit and not isinstance(phase, Mapping):
            raise InputError(
                "voxel has a unit, so each phase needs its diffusivity in m^2/s, such as "
                "phase={0: 2e-9}, or phase={True: 2e-9} for a bool array"
            )
        job.check_memory(
            None, 0, sample.diffusivity, 4 if "flux" in wanted else 1, False, sample.walls
        )
        job.add_field(SCALAR)
        if constant is None:
            write(sample, SCALAR, Volume(job, "initial", initial))
        storage = [share or 1 for share in sample.porosity]
        rates = [material.surface_rate for material in sample.materials]
        job.begin_transient(
            sample.diffusivity, storage, sample.walls, rates, faces, decay, tol, constant
        )

        began = time.perf_counter()
        states = [job.state()]
        for length, end in steps(until, dt) if dt else suggested_steps(job, until):
            job.step(length, end)
            states.append(job.state())
        setup, solve = began - sample.began, time.perf_counter() - began

        if "flux" in wanted:
            for part in AXES:
                job.add_field(part)
            job.find_flux()
        result = Transient(
            checksum=f"{job.checksum(SCALAR):016x}",
            walls=walls,
            finished=True,
            resumed_at_step=0,
            history={name: np.array([state[name] for state in states]) for name in COLUMNS},
            seconds={"read": sample.read_seconds, "setup": setup, "solve": solve},
            **states[-1],
            **read_wanted(sample, wanted, library, "concentration", "flux"),
            **sample.describe(tol, job.warnings()),
        )
    issue(result.warnings)
    return result
