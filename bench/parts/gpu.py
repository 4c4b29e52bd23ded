"""One axis of each job on a GPU, cold and warm, beside the recorded times of AmgX and hypre."""

from parts.runs import JOBS, Bench, Json, bytes_each, print_table, seconds

# Warm seconds on an H200, from a separate run. docs/performance.md has the settings.
PEERS = {
    "AmgX": {"Berea 400^3": 0.185, "Berea 800^3": 1.02},
    "hypre": {"Ketton 256^3": 0.099, "Berea 400^3": 0.277, "Berea 800^3": 1.66},
}


def measure(bench: Bench) -> Json:
    return {
        name: {
            "cold": bench.solve(job, "--backend cuda"),
            "warm": bench.solve(job, "--backend cuda --repeat 2"),
        }
        for name, job in JOBS.items()
    }


def line(name: str, cold: Json, warm: Json) -> list[object]:
    return [
        name,
        f"{warm['unknowns'] / 1e6:.1f} M",
        f"{seconds(cold):.3g}",
        f"{seconds(warm):.3g}",
        f"{warm['seconds']['setup'] / seconds(warm):.0%}",
        warm["iterations"],
        f"{bytes_each(cold):.1f}",
        *(
            f"{times[name]} ({times[name] / seconds(warm):.1f}x)" if name in times else ""
            for times in PEERS.values()
        ),
    ]


def report(jobs: Json) -> None:
    card = jobs["Berea 400^3"]["warm"]["device"]
    print_table(
        f"Seconds for one axis on {card}. Warm is with --repeat 2. "
        "The peers were recorded in a separate run on an H200.",
        ["Image", "Unknowns", "Cold", "Warm", "Set-up", "Iterations", "Bytes", *PEERS],
        (line(name, **runs) for name, runs in jobs.items()),
    )
