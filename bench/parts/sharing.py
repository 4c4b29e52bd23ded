"""The price of further ranks: their time on one GPU over one rank's. Run it under NVIDIA's MPS."""

from typing import NamedTuple

from parts.runs import JOBS, Bench, BenchError, Json, checked, first_result, print_table, seconds
from parts.scaling_model import added_on_one_card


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


def row(name: str, run: Json, alone: float) -> list[object]:
    times = [f"{run['seconds'][part]:.3f}" for part in ("setup", "solve")]
    cells = [name, run["ranks"], *times, run["iterations"]]
    if run["ranks"] == 1:
        return [*cells, "", "", "", ""]
    ratio, staged = seconds(run) / alone, seconds(run["staged"]) / alone
    modelled = 1 + added_on_one_card(run) / alone
    target = WORK[name].targets[run["ranks"]]
    return [*cells, f"{ratio:.2f}", target, f"{staged:.2f}", f"{modelled:.2f}"]


def missed(measured: Json) -> list[str]:
    return [
        f"{name}, {run['ranks']} ranks"
        for name, (alone, *runs) in measured.items()
        for run in runs
        if seconds(run) / seconds(alone) > WORK[name].targets[run["ranks"]]
    ]


def report(measured: Json) -> None:
    card = next(iter(measured.values()))[0]["device"]
    print_table(
        f"Warm seconds with all ranks on one {card}, and their ratio to one rank's. It is given "
        "as measured by default, as measured without CUDA-aware MPI, and by the scaling model.",
        ["Work", "Ranks", "Set-up", "Solve", "Iterations", "Ratio", "Target", "Staged", "Model"],
        (row(name, run, seconds(runs[0])) for name, runs in measured.items() for run in runs),
    )
