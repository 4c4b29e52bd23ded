"""Berea on 1 to 16 CPU ranks and on 64, and from those counts a model of 8 to 1024 GPUs."""

from parts.runs import JOBS, Bench, BenchError, Json, checked, first_result, print_table, seconds
from parts.scaling_model import PARTS, Counts, alone, predict

BEREA = JOBS["Berea 400^3"]
MANY_RANKS = 64
# For each number of ranks, a crop with 4 million voxels to a rank.
WEAK_CROPS = {
    1: "0:100,0:200,0:200",
    2: "0:200,0:200,0:200",
    4: "0:200,0:200,0:400",
    8: "0:200,0:400,0:400",
    16: "0:400,0:400,0:400",
}
KINDS = ("strong", "weak")
GPUS = [2**power for power in range(3, 11)]
WEAK_UNKNOWNS, STRONG_UNKNOWNS = 100e6, 6.4e9  # on each GPU; in all, as Berea mirrored 8 times


def solve(bench: Bench, ranks: int, options: str) -> Json:
    command = bench.command("tortuosity", BEREA, f"--axis z --backend cpu {options}")
    return first_result(bench.on_ranks(ranks, command))


def measure(bench: Bench) -> Json:
    counts = [ranks for ranks in WEAK_CROPS if ranks <= bench.cores]
    runs: Json = {
        "strong": [solve(bench, n, "--repeat 2") for n in counts],
        "weak": [solve(bench, n, f"--repeat 2 --crop {WEAK_CROPS[n]}") for n in counts],
        "many": solve(bench, MANY_RANKS, "--timings"),
    }
    for run in (*runs["strong"], runs["many"]):
        checked(run, BEREA.d_eff, f"{run['ranks']} ranks: it")
    for run in runs["weak"]:
        close = solve(bench, 1, f"--tol 1e-9 --crop {WEAK_CROPS[run['ranks']]}")
        checked(run, close["d_eff"], f"{run['ranks']} ranks, on a crop: it")
    one, many = runs["strong"][0]["iterations"], runs["many"]["iterations"]
    if abs(one - many) > 1:
        raise BenchError(f"{MANY_RANKS} ranks take {many} iterations, and one takes {one}")
    return runs


def efficiencies(runs: list[Json]) -> list[float]:
    """Unknowns a second on each rank, against one rank alone."""
    rates = [run["unknowns"] / run["ranks"] / seconds(run) for run in runs]
    return [rate / rates[0] for rate in rates]


def modelled(runs: Json, kind: str) -> list[tuple[dict[str, float], float]]:
    """Seconds for each of PARTS, and the efficiency, on each of GPUS."""
    counts, lines = Counts(runs["many"]), []
    for gpus in GPUS:
        unknowns = WEAK_UNKNOWNS * gpus if kind == "weak" else STRONG_UNKNOWNS
        ideal = alone(counts, WEAK_UNKNOWNS) if kind == "weak" else alone(counts, unknowns) / gpus
        parts = predict(counts, unknowns, gpus)
        lines.append((parts, ideal / sum(parts.values())))
    return lines


def report(runs: Json) -> None:
    for kind in KINDS:
        print_table(
            f"Measured, {kind} scaling on ranks of one thread: {runs[kind][0]['device']}",
            ["Ranks", "Unknowns", "Seconds", "Iterations", "Efficiency", "Bytes"],
            (
                [
                    run["ranks"],
                    run["unknowns"],
                    f"{seconds(run):.3f}",
                    run["iterations"],
                    f"{efficiency:.0%}",
                    f"{run['peak_bytes'] * run['ranks'] / run['unknowns']:.0f}",
                ]
                for run, efficiency in zip(runs[kind], efficiencies(runs[kind]))
            ),
        )
    many = runs["many"]
    print(f"{MANY_RANKS} ranks: {many['iterations']} iterations, D_eff {many['d_eff']:.10g}\n")
    for kind in KINDS:
        print_table(
            f"A MODEL, not a measurement: {kind} scaling on H200s in seconds",
            ["GPUs", "efficiency", "total", *PARTS],
            (
                [
                    gpus,
                    f"{share:.0%}",
                    *(f"{s:.3f}" for s in (sum(parts.values()), *parts.values())),
                ]
                for gpus, (parts, share) in zip(GPUS, modelled(runs, kind))
            ),
        )
