"""A user's D3Q19 kernel against a copy, on a small grid, and on 8 ranks under NVIDIA's MPS."""

import json
from collections.abc import Callable
from typing import NamedTuple

from parts.runs import Bench, BenchError, Json, print_table


class Case(NamedTuple):
    real: str
    mirror: int
    edge: int  # of a crop, or 0
    ranks: int
    steps: int
    target: str
    is_met: Callable[[Json, Json], bool] = lambda run, alone: True


def share_of_copy(run: Json, alone: Json) -> float:
    return float(run["bytes"] * run["voxels"] / run["seconds"] / alone["copy"])


ALONE, SHARED = "400^3, double", "400^3, double, 8 ranks"
CASES = {
    "800^3, double": Case(
        "double", 2, 0, 1, 10, "70% of a copy", lambda r, a: share_of_copy(r, a) >= 0.7
    ),
    "800^3, float": Case(
        "float", 2, 0, 1, 10, "60% of a copy", lambda r, a: share_of_copy(r, a) >= 0.6
    ),
    "85^3, double": Case("double", 1, 85, 1, 2000, "15 µs", lambda r, _: r["seconds"] <= 15e-6),
    "85^3, float": Case("float", 1, 85, 1, 2000, "15 µs", lambda r, _: r["seconds"] <= 15e-6),
    ALONE: Case("double", 1, 0, 1, 100, ""),
    SHARED: Case(
        "double",
        1,
        0,
        8,
        100,
        "1.3 times one rank",
        lambda r, a: r["seconds"] <= 1.3 * a["seconds"],
    ),
}


def run(bench: Bench, case: Case) -> Json:
    program = bench.build / "bench" / f"bench_lattice_{case.real}"
    command = [program, "cuda", bench.images / "berea_400.tif", case.mirror, case.edge, case.steps]
    result: Json = json.loads(bench.on_ranks(case.ranks, command))
    return result


def measure(bench: Bench) -> Json:
    measured = {name: run(bench, case) for name, case in CASES.items()}
    if measured[SHARED]["checksum"] != measured[ALONE]["checksum"]:
        raise BenchError("8 ranks give other populations than one")
    return measured


def missed(measured: Json) -> list[str]:
    return [name for name, one in measured.items() if not CASES[name].is_met(one, measured[ALONE])]


def report(measured: Json) -> None:
    alone = measured[ALONE]
    print_table(
        f"D3Q19 on Berea, on one {alone['device']}. A copy moves {alone['copy'] / 1e9:.0f} GB/s. "
        f"8 ranks take {measured[SHARED]['seconds'] / alone['seconds']:.2f} times as long as one.",
        ["Case", "Voxels", "Step, µs", "M updates a second", "Populations over a copy", "Target"],
        (
            [
                name,
                one["voxels"],
                f"{1e6 * one['seconds']:.1f}",
                f"{1e-6 * one['voxels'] / one['seconds']:.0f}",
                f"{share_of_copy(one, alone):.0%}",
                CASES[name].target,
            ]
            for name, one in measured.items()
        ),
    )
