"""Whole commands on a GPU, from start to exit."""

import functools
import json
import statistics
import time

from parts.runs import JOBS, Bench, BenchError, Json, checked, first_result, output_of, print_table

BEREA = JOBS["Berea 400^3"]
ALONG_EACH_AXIS = (BEREA.d_eff, 0.04165204195, 0.04320080594)
CUBES, EDGE = 100, 128
# The options, and the target in seconds on an H100.
COMMANDS = {"tortuosity": ("", 1.2), "rev": (f"--sizes {EDGE} --samples {CUBES}", 5.0)}
RUNS = 5


@functools.cache
def closer_cubes(bench: Bench) -> list[Json]:
    """The same cubes on the CPU. The last of each axis is checked against a crop solved alone."""
    closely = "--tol 1e-9 --backend cpu"
    output = output_of(bench.command("rev", BEREA, f"{COMMANDS['rev'][0]} {closely}"))
    axes: list[Json] = json.loads(output)["results"]
    for axis in axes:
        cube = axis["crops"][-1]
        crop = ",".join(f"{begin}:{begin + EDGE}" for begin in cube["origin"])
        alone = bench.command("tortuosity", BEREA, f"--crop {crop} --axis {axis['axis']} {closely}")
        checked(cube, first_result(output_of(alone))["d_eff"])
    return axes


def check_cubes(axis: Json, closer: Json) -> None:
    if len(axis["crops"]) != CUBES:
        raise BenchError("rev left out some cubes")
    for cube, reference in zip(axis["crops"], closer["crops"]):
        checked(cube, reference["d_eff"])


def time_once(bench: Bench, name: str) -> Json:
    command = bench.command(name, BEREA, f"{COMMANDS[name][0]} --backend cuda")
    began = time.perf_counter()
    output = output_of(command)
    wall = time.perf_counter() - began
    run: Json = json.loads(output)
    for k, d_eff in enumerate(ALONG_EACH_AXIS):
        if name == "tortuosity":
            checked(run["results"][k], d_eff)
        else:
            check_cubes(run["results"][k], closer_cubes(bench)[k])
    return {"wall": wall, "device": run["device"], "seconds": run.get("seconds")}


def measure(bench: Bench) -> Json:
    return {name: [time_once(bench, name) for _ in range(RUNS)] for name in COMMANDS}


def line(name: str, runs: list[Json]) -> list[object]:
    options, target = COMMANDS[name]
    walls = [run["wall"] for run in runs]
    spread = f"{min(walls):.2f} to {max(walls):.2f}"
    return [f"{name} {options}".strip(), f"{statistics.median(walls):.2f}", spread, target]


def missed(commands: Json) -> list[str]:
    return [
        name
        for name, runs in commands.items()
        if statistics.median(run["wall"] for run in runs) > COMMANDS[name][1]
    ]


def report(commands: Json) -> None:
    print_table(
        f"Berea 400^3, three axes, start to exit, on {commands['rev'][0]['device']}",
        ["Command", f"Median of {RUNS}, s", "Range", "Target, s"],
        (line(name, runs) for name, runs in commands.items()),
    )
