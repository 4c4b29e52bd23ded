#!/usr/bin/env python3
"""Prints the tables of docs/validation.md: shapes with known answers, on finer and finer grids.

It makes its own images, and fails unless each result approaches its limit as the page says.
"""

import argparse
import itertools
import json
import math
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from parts.runs import BenchError, Json, output_of

FLUID = 0


class Image(NamedTuple):
    shape: tuple[int, int, int]
    voxels: bytes


class Solver(NamedTuple):
    program: Path
    backend: str
    walls: str = "voxel"

    def run(self, command: str, image: Image) -> Json:
        with tempfile.NamedTemporaryFile(suffix=".raw") as file:
            Path(file.name).write_bytes(image.voxels)
            options = f"--shape {','.join(map(str, image.shape))} --dtype u8 --phase {FLUID}"
            options += f" --tol 1e-7 --json --backend {self.backend} --walls {self.walls}"
            words = [str(self.program), *command.split(), file.name, *options.split()]
            result: Json = json.loads(output_of(words))
            return result

    def k(self, image: Image) -> float:
        return float(self.run("permeability --axis z", image)["results"][0]["k_voxel2"])


def channel(solver: Solver, width: int, *, is_duct: bool) -> float:
    """k / (porosity x width^2), between walls that are a voxel thick."""
    side = width + 2
    walls = (0, side - 1)
    layer = bytes(y in walls or (is_duct and x in walls) for y in range(side) for x in range(side))
    porosity = layer.count(FLUID) / len(layer)
    return solver.k(Image((2, side, side), 2 * layer)) / porosity / width**2


def pipe(solver: Solver, radius: int) -> float:
    """k / (porosity x r^2), for the radius r of a circle as large as the voxels' cross-section."""
    side = 2 * radius + 2
    places = [i - (side - 1) / 2 for i in range(side)]
    layer = bytes(math.hypot(y, x) > radius for y in places for x in places)
    area = layer.count(FLUID)
    return solver.k(Image((2, side, side), 2 * layer)) * len(layer) / area / (area / math.pi)


def octant(edge: int, solid: float) -> Image:
    """An eighth of the cell, with the voxelised sphere whose volume is nearest to that wanted."""
    half = edge // 2
    squares = [(2 * i + 1) ** 2 for i in range(half)]
    distances = [sum(parts) for parts in itertools.product(squares, repeat=3)]
    ranked = sorted(distances)
    wanted = solid * half**3
    last = ranked[int(wanted)]
    without = ranked.index(last)
    reach = last if without + ranked.count(last) - wanted < wanted - without else last - 1
    return Image((half, half, half), bytes(distance <= reach for distance in distances))


def flow_past_spheres(solver: Solver, edge: int, *, solid: float) -> float:
    """The box's faces are mirrors, so an eighth of the cell stands for the whole array."""
    return solver.k(octant(edge, solid)) / edge**2


def diffusion_past_spheres(solver: Solver, edge: int, *, solid: float) -> float:
    half, part = edge // 2, octant(edge, solid).voxels
    folded = [*reversed(range(half)), *range(half)]
    starts = [(z * half + y) * half for z in folded for y in folded]
    rows = [part[start : start + half] for start in starts]
    cell = Image((edge, edge, edge), b"".join(row[::-1] + row for row in rows))
    return float(solver.run("tortuosity --periodic", cell)["tensor"][0][0])


class Case(NamedTuple):
    name: str
    solve: Callable[[Solver, int], float]
    limit: float


CHANNELS = [
    Case("Slit", partial(channel, is_duct=False), 1 / 12),
    Case("Square duct", partial(channel, is_duct=True), 0.03514425),
]
SPHERES = [
    Case("k / L², c = 0.125", partial(flow_past_spheres, solid=0.125), 0.03985),
    Case("k / L², c = 0.343", partial(flow_past_spheres, solid=0.343), 0.007933),
    Case("D_eff, c = 0.2", partial(diffusion_past_spheres, solid=0.2), 0.726703),
    Case("D_eff, c = 0.3", partial(diffusion_past_spheres, solid=0.3), 0.605661),
]


def tabulate(solver: Solver, cases: list[Case], label: str, sizes: list[int]) -> list[list[float]]:
    """Gives each case's relative errors."""
    print(f"| {label} | {' | '.join(case.name for case in cases)} |\n|--:|{'--:|' * len(cases)}")
    errors: list[list[float]] = [[] for _ in cases]
    for size in sizes:
        cells = []
        for case, found in zip(cases, errors, strict=True):
            value = case.solve(solver, size)
            found.append(value / case.limit - 1)
            cells.append(f"{value:#.5g} ({100 * found[-1]:+#.3g}%)")
        print(f"| {size} | {' | '.join(cells)} |", flush=True)
    print(f"| Limit | {' | '.join(f'{case.limit:.7g}' for case in cases)} |")
    return errors


def validate(solver: Solver, finest: int) -> None:
    errors = tabulate(solver, CHANNELS, "h", [4, 8, 16, 32, 64])
    orders = [math.log2(found[-2] / found[-1]) for found in errors]
    print(f"| Order | {' | '.join(f'{order:.2f}' for order in orders)} |\n")
    if any(abs(order - 2) > 0.05 for order in orders):
        raise BenchError("a channel does not converge at second order")

    sizes = [size for size in (16, 32, 64, 128, 256, 512) if size <= finest]
    for case, found in zip(SPHERES, tabulate(solver, SPHERES, "L", sizes), strict=True):
        if abs(found[-1]) > min(abs(found[-2]) / 1.5, 4 / finest):
            raise BenchError(f"{case.name} does not approach its limit at first order")


def against_own_fraction(solver: Solver, edge: int, *, solid: float) -> float:
    """D_eff over Rayleigh's formula, for the fraction that the voxels really have."""
    voxels = octant(edge, solid).voxels
    c = 1 - voxels.count(FLUID) / len(voxels)
    exact = 1 - 3 * c / (2 + c - 0.97875 * math.pow(c, 10 / 3))
    return diffusion_past_spheres(solver, edge, solid=solid) / exact


def validate_smooth(solver: Solver, finest: int) -> None:
    smooth = solver._replace(walls="smooth")
    print("\nWith smooth walls:\n")
    for case, found in zip(CHANNELS, tabulate(smooth, CHANNELS, "h", [2, 4, 8, 16]), strict=True):
        if max(map(abs, found[1:])) > 0.01:
            raise BenchError(f"{case.name} is not within 1% from 4 voxels")
    print()
    sizes = [size for size in (16, 32, 64, 128, 256) if 2 * size <= finest]
    cases = [
        *SPHERES[:2],
        *(
            Case(f"D_eff / exact, c = {c}", partial(against_own_fraction, solid=c), 1)
            for c in (0.2, 0.3)
        ),
    ]
    for case, found in zip(cases, tabulate(smooth, cases, "L", sizes), strict=True):
        if max(map(abs, found[1:])) > (0.002 if case.name.startswith("D_eff") else 0.025):
            raise BenchError(f"{case.name} is too far from its limit with smooth walls")
    print()
    pipes = [
        Case("Voxel walls", pipe, 1 / 8),
        Case("Smooth walls", lambda _, radius: pipe(smooth, radius), 1 / 8),
    ]
    tabulate(solver, pipes, "Radius", [2, 3, 4, 8, 16])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--finest", type=int, default=128, choices=[128, 256, 512])
    args = parser.parse_args()
    try:
        solver = Solver(args.build.absolute() / "sparvox", args.backend)
        validate(solver, args.finest)
        validate_smooth(solver, args.finest)
    except BenchError as error:
        print(f"FAILED: {error}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
