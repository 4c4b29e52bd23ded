"""What the solves return. Where the command's JSON has null, a number here is inf or nan."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True, eq=False, kw_only=True)
class Result:
    shape: tuple[int, int, int]
    voxel_size: tuple[float, float, float] | None
    length_unit: str = field(repr=False)
    """It is "m" with a voxel size in metres, and otherwise "voxel"."""
    axes: str | None = field(default=None, repr=False)
    """How a file's z, y and x were found, unless they are an array's axes in their order."""
    iterations: int
    backend: str
    device: str = field(repr=False)
    ranks: int = field(repr=False)
    version: str = field(repr=False)
    seconds: dict[str, float] = field(repr=False)
    peak_bytes: int = field(repr=False)
    """Of back-end memory, on the rank that took most."""
    slab: slice = field(repr=False)
    """The slices along z that this rank's fields cover; alone, all of them."""
    warnings: list[str]
    """Reasons to doubt the result. Each is issued as a RuntimeWarning too."""


@dataclass(frozen=True, eq=False, kw_only=True)
class AlongAxis(Result):
    axis: str
    volume_fraction: float
    percolating_fraction: float
    """The share of the sample in clusters that join both faces."""
    unknowns: int
    """The voxels in those clusters."""
    error_estimate: float
    """Relative. It leaves out the scan's resolution."""
    history: dict[str, Array] = field(repr=False)
    """The answer and its error estimate after each iteration."""
    profile: dict[str, Array] | None = field(repr=False)
    """Both fractions and the mean of the scalar field, in each layer across the axis."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Tortuosity(AlongAxis):
    tortuosity: float
    """effective_fraction * D / d_eff; infinite if no cluster joins the two faces."""
    percolating_tortuosity: float
    d_eff: float
    formation_factor: float
    bruggeman_exponent: float
    effective_fraction: float
    """The volume fraction, with each phase weighed by its porosity."""
    effective_percolating_fraction: float
    specific_surface: float
    concentration: Array | None = field(repr=False)
    """From 1 on the low face to 0 on the high one; NaN in solids and closed pores."""
    flux: Array | None = field(repr=False)
    """Its parts along z, y and x are flux[0], flux[1] and flux[2]."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Permeability(AlongAxis):
    k_voxel2: float
    """In the square of the shortest voxel edge."""
    k_m2: float | None
    """Like the next, None without a voxel size."""
    k_millidarcy: float | None
    narrow_share: float
    """Of the pressure drop, spent in gaps of one or two voxels."""
    pressure: Array | None = field(repr=False)
    """From 1 on the low face to 0 on the high one; NaN in solids and closed pores."""
    velocity: Array | None = field(repr=False)
    """For a viscosity of 1. Its parts along z, y and x are velocity[0], [1] and [2]."""


@dataclass(frozen=True, eq=False, kw_only=True)
class DiffusionTensor(Result):
    tensor: Array
    """D_eff, with rows and columns in the order z, y, x."""
    principal_values: Array
    """The largest first."""
    principal_axes: Array
    """A row for each value."""
    volume_fraction: float
    effective_fraction: float
    error_estimate: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Transient(Result):
    """An amount is a concentration times a volume."""

    time: float
    steps: int
    mean: float
    """The concentration, over the voxels that conduct."""
    uptake: float
    """The amount now, less the initial one."""
    inflow: float
    outflow: float
    decayed: float
    reacted: float
    mass_balance_error: float
    """What those four amounts leave unexplained of the uptake, over the largest amount."""
    checksum: str
    history: dict[str, Array] = field(repr=False)
    """The numbers from time to mass_balance_error, at the start and after each step."""
    concentration: Array | None = field(repr=False)
    """At the end; NaN in solids."""
    flux: Array | None = field(repr=False)
