#!/usr/bin/env python3
"""Prints our k beside 81 published values, for 27 cubes of Berea sandstone along each axis.

TABLE is a CSV file with each cube's corner z0, y0 and x0, and its kz_m2, ky_m2 and kx_m2.
"""

import argparse
import csv
import json
import statistics
import sys
from pathlib import Path

from parts.runs import BenchError, Json, output_of, print_table

EDGE = 128
VOXEL = "2um"  # what the published values assume


def solve_cube(args: argparse.Namespace, cube: dict[str, str]) -> list[Json]:
    corner = [int(cube[f"{axis}0"]) for axis in "zyx"]
    crop = ",".join(f"{first}:{first + EDGE}" for first in corner)
    options = f"--phase 0 --crop {crop} --voxel {VOXEL} --tol 1e-3 --backend {args.backend} --json"
    command = [str(args.build.absolute() / "sparvox"), "permeability", str(args.image)]
    results: list[Json] = json.loads(output_of([*command, *options.split()]))["results"]
    return [result | {"published": float(cube[f"k{result['axis']}_m2"])} for result in results]


def summarise(name: str, gaps: list[float]) -> list[str]:
    low, median, high = statistics.quantiles(gaps, n=4, method="inclusive")
    return [name, *(f"{gap:+.1%}" for gap in (min(gaps), low, median, high, max(gaps)))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", metavar="IMAGE", type=Path, help="berea_400.tif")
    parser.add_argument("table", metavar="TABLE", type=Path)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--backend", default="auto")
    args = parser.parse_args()
    try:
        with args.table.open() as file:
            results = [found for cube in csv.DictReader(file) for found in solve_cube(args, cube)]
    except (BenchError, OSError) as error:
        print(f"FAILED: {error}")
        return 1
    print_table(
        f"Our k over the published one, less 1, in {len(results)} solves",
        ["Walls", "Least", "Lower quartile", "Median", "Upper quartile", "Most"],
        [
            summarise("Voxel", [r["k_m2"] / r["published"] - 1 for r in results]),
            summarise("Smooth", [r["smooth"]["k_m2"] / r["published"] - 1 for r in results]),
        ],
    )
    return 0


if __name__ == "__main__":
    sys.exit(main())
