"""Each main kernel's share of a solve, and its traffic against a copy. Needs Nsight Compute."""

import csv
import re
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from parts.runs import JOBS, Bench, Json, checked, first_result, output_of, print_table

JOB = "Berea 800^3"
NANOSECONDS, BYTES = "gpu__time_duration.sum", "dram__bytes.sum"
LEAST_SHARE = 0.02


def short_name(kernel: str) -> str:
    """As in the source: a generated kernel is known by the type of its arguments."""
    found = re.search(r"svx_(\w+)_args", kernel) or re.search(r"(\w+(<[^>]*>)?)\(", kernel)
    return found[1] if found else kernel


def profile(bench: Bench) -> list[Json]:
    """One line for each metric of each launch. Clocks and caches stay as in a plain run."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "log.csv"
        ncu = ["ncu", "--csv", "--log-file", str(log), "--metrics", f"{NANOSECONDS},{BYTES}"]
        ncu += ["--print-units", "base", "--clock-control", "none", "--cache-control", "none"]
        solve = bench.command("tortuosity", JOBS[JOB], "--axis z --backend cuda")
        checked(first_result(output_of(ncu + solve)), JOBS[JOB].d_eff)
        return list(csv.DictReader(x for x in log.read_text().splitlines() if x.startswith('"')))


def measure(bench: Bench) -> Json:
    kernels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for entry in profile(bench):
        totals = kernels[short_name(entry["Kernel Name"])]
        totals[entry["Metric Name"]] += int(entry["Metric Value"].replace(",", ""))
        totals["launches"] += entry["Metric Name"] == BYTES
    copy = float(output_of([str(bench.build / "bench" / "bench_copy")]).split()[-1])
    return {"copy": copy, "kernels": kernels}


def report(measured: Json) -> None:
    kernels = {name: Counter(totals) for name, totals in measured["kernels"].items()}
    everything: Counter[str] = sum(kernels.values(), Counter())
    main = {
        name: totals
        for name, totals in sorted(kernels.items(), key=lambda item: -item[1][NANOSECONDS])
        if totals[NANOSECONDS] >= LEAST_SHARE * everything[NANOSECONDS]
    }
    rest = everything - sum(main.values(), Counter())
    print_table(
        f"The kernels of {JOB}: {everything[NANOSECONDS] / 1e9:.3f} s under the profiler. "
        f"A copy moves {measured['copy'] / 1e9:.0f} GB/s.",
        ["Kernel", "Launches", "Share of the time", "Of a copy's bandwidth"],
        (
            [
                name,
                totals["launches"],
                f"{totals[NANOSECONDS] / everything[NANOSECONDS]:.0%}",
                f"{1e9 * totals[BYTES] / totals[NANOSECONDS] / measured['copy']:.0%}",
            ]
            for name, totals in (main | {"The rest": rest, "All": everything}).items()
        ),
    )
