"""One axis of each job on a GPU, beside its target and hypre's recorded time."""

from parts.runs import JOBS, Bench, Json, print_table, seconds

# Seconds on an H100. hypre's are warm: version 3.1, PMIS, extended+i, l1-Jacobi.
HYPRE = {
    "Ketton 256^3": 0.078,
    "Electrode pores 256^3": 0.168,
    "Berea 400^3": 0.250,
    "Berea 800^3": 1.65,
}
TARGETS = {
    "Ketton 256^3": 0.015,
    "Electrode solids 256^3": 0.060,
    "Berea 400^3": 0.040,
    "Berea 800^3": 0.20,
    "Berea 1600^3": 2.0,
}
MOST_BYTES = 64


def measure(bench: Bench) -> Json:
    return {
        name: {
            "cold": bench.solve(job, "--backend cuda"),
            "warm": bench.solve(job, "--backend cuda --repeat 2"),
        }
        for name, job in JOBS.items()
    }


def bytes_each(result: Json) -> float:
    return float(result["peak_bytes"] / result["unknowns"])


def line(name: str, cold: Json, warm: Json) -> list[object]:
    return [
        name,
        f"{warm['unknowns'] / 1e6:.1f} M",
        f"{seconds(cold):.3g}",
        f"{seconds(warm):.3g}",
        f"{warm['seconds']['setup'] / seconds(warm):.0%}",
        warm["iterations"],
        f"{bytes_each(cold):.1f}",
        TARGETS.get(name, ""),
        f"{HYPRE[name]} ({HYPRE[name] / seconds(warm):.1f}x)" if name in HYPRE else "",
    ]


def report(jobs: Json) -> None:
    card = jobs["Berea 400^3"]["warm"]["device"]
    print_table(
        f"Seconds for one axis on {card}. Warm is with --repeat 2. "
        f"The target for the largest is {MOST_BYTES} bytes for each unknown.",
        ["Image", "Unknowns", "Cold", "Warm", "Set-up", "Iterations", "Bytes", "Target", "hypre"],
        (line(name, **runs) for name, runs in jobs.items()),
    )
