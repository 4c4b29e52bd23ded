"""The price of further ranks: their time on one GPU over one rank's. Run it under NVIDIA's MPS."""

from typing import NamedTuple

from parts.runs import JOBS, Bench, BenchError, Json, checked, first_result, print_table, seconds


class Work(NamedTuple):
    command: str
    job: str
    targets: dict[int, float]  # the largest ratio, by the number of ranks


WORK = {
    "Tortuosity, Berea 1600^3": Work("tortuosity", "Berea 1600^3", {2: 1.08, 8: 1.12}),
    "Tortuosity, Berea 800^3": Work("tortuosity", "Berea 800^3", {2: 1.2, 8: 1.4}),
    "Permeability, Berea 400^3": Work("permeability", "Berea 400^3", {8: 1.5}),
}


def solve(bench: Bench, work: Work, ranks: int) -> Json:
    options = "--axis z --walls voxel --backend cuda --repeat 2"
    return first_result(bench.on_ranks(ranks, bench.command(work.command, JOBS[work.job], options)))


def measure(bench: Bench) -> Json:
    measured = {}
    for name, work in WORK.items():
        runs = measured[name] = [solve(bench, work, ranks) for ranks in (1, *work.targets)]
        for run in runs:
            if work.command == "tortuosity":
                checked(run, JOBS[work.job].d_eff, f"{run['ranks']} ranks: it")
            elif abs(run["k_voxel2"] / runs[0]["k_voxel2"] - 1) > 2e-4:
                raise BenchError(f"{run['ranks']} ranks give another permeability than one")
    return measured


def report(measured: Json) -> None:
    card = next(iter(measured.values()))[0]["device"]
    print_table(
        f"Warm seconds, with all ranks on one {card}",
        ["Work", "Ranks", "Set-up", "Solve", "Iterations", "Ratio", "Target"],
        (
            [
                name,
                run["ranks"],
                f"{run['seconds']['setup']:.3f}",
                f"{run['seconds']['solve']:.3f}",
                run["iterations"],
                f"{seconds(run) / seconds(runs[0]):.2f}",
                WORK[name].targets.get(run["ranks"], ""),
            ]
            for name, runs in measured.items()
            for run in runs
        ),
    )
