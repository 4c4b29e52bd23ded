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


def solve(bench: Bench, work: Work, ranks: int, options: str, **environment: str) -> Json:
    options = f"--axis z --backend cuda {options}"
    command = bench.command(work.command, JOBS[work.job], options)
    return first_result(bench.on_ranks(ranks, command, **environment))


def fastest(bench: Bench, work: Work, ranks: int, **environment: str) -> Json:
    runs = (solve(bench, work, ranks, "--repeat 2", **environment) for _ in range(bench.runs))
    return min(runs, key=seconds)


def measure(bench: Bench) -> Json:
    """Each run on several ranks is repeated with CUDA-aware MPI off, and for the model's counts."""
    measured = {}
    for name, work in WORK.items():
        runs = measured[name] = [fastest(bench, work, ranks) for ranks in (1, *work.targets)]
        for run in runs[1:]:
            run["staged"] = fastest(bench, work, run["ranks"], SPARVOX_CUDA_AWARE_MPI="0")
            run["timings"] = solve(bench, work, run["ranks"], "--timings")["timings"]
        for run in (*runs, *(run["staged"] for run in runs[1:])):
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
