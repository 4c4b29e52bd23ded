"""The CPU back end beside hypre's BoomerAMG-PCG, on the same cores in the same run."""

import json
from collections.abc import Iterator

from parts.runs import JOBS, Bench, BenchError, Job, Json, agrees, checked, print_table, seconds

NAMES = ("Ketton 256^3", "Electrode pores 256^3")
TARGET = 11


def run_hypre(bench: Bench, job: Job, ours: Json) -> Iterator[Json]:
    """Each setting that is accurate enough: hypre need not know when to stop."""
    for levels in (0, 1):
        command = [bench.build / "bench" / "bench_hypre", bench.images / job.image, 0, levels]
        lines = bench.on_ranks(bench.cores, command).splitlines()
        results = [json.loads(line) | {"levels": levels} for line in lines]
        converged = checked(results[-1], ours["d_eff"], "hypre, checking Sparvox,")
        if converged["unknowns"] != ours["unknowns"]:
            raise BenchError(f"hypre has {converged['unknowns']} unknowns, not {ours['unknowns']}")
        yield from (r for r in results if agrees(r, converged["d_eff"]))


def compare(bench: Bench, job: Job) -> Json:
    ours, theirs = [], []
    for _ in range(bench.runs):
        ours.append(bench.solve(job, "--backend cpu --repeat 2", OMP_NUM_THREADS=str(bench.cores)))
        theirs += list(run_hypre(bench, job, ours[-1]))
    return {"Sparvox": min(ours, key=seconds), "hypre": min(theirs, key=seconds)}


def measure(bench: Bench) -> Json:
    return {name: compare(bench, JOBS[name]) for name in NAMES}


def cell(result: Json) -> str:
    times = result["seconds"]
    return f"{times['setup']:.3g} + {times['solve']:.3g} ({result['iterations']})"


def ratio(job: Json) -> float:
    return seconds(job["hypre"]) / seconds(job["Sparvox"])


def missed(jobs: Json) -> list[str]:
    return [name for name, job in jobs.items() if ratio(job) < TARGET]


def report(jobs: Json) -> None:
    print_table(
        f"Set-up + solve in seconds (iterations), on {jobs[NAMES[0]]['Sparvox']['device']}",
        ["Image", "Sparvox", "hypre", "Its aggressive levels", "Its residual", "Ratio", "Target"],
        (
            [
                name,
                cell(job["Sparvox"]),
                cell(job["hypre"]),
                job["hypre"]["levels"],
                f"{job['hypre']['residual']:g}",
                f"{ratio(job):.1f}",
                TARGET,
            ]
            for name, job in jobs.items()
        ),
    )
