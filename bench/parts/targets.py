"""Each job that has a target for its time or memory on a GPU, beside any --release."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from parts.runs import (
    BEREA_K,
    JOBS,
    Bench,
    BenchError,
    Json,
    bytes_each,
    checked,
    first_result,
    output_of,
    print_table,
    seconds,
)

ON_OTHER_CARDS = 1.25  # the seconds are an H200's
MEAN_AT_2000 = 0.0779255  # as the steps and the tolerance go to 0


def within(what: str, got: float, want: float, tolerance: float) -> None:
    if not abs(got / want - 1) <= tolerance:
        raise BenchError(f"Sparvox gives {what} {got:.10g}, not {want:.10g}")


def tortuosity(bench: Bench, job: str) -> Json:
    result = bench.solve(JOBS[job], "--backend cuda --repeat 2")
    return result | {"time": seconds(result)}


def permeability(bench: Bench, job: str) -> Json:
    command = bench.command("permeability", JOBS[job], "--axis z --backend cuda --repeat 2")
    result = first_result(output_of(command))
    within("k", result["k_voxel2"], BEREA_K["z"], 1e-4)
    return result | {"time": seconds(result)}


def diffuse(bench: Bench, job: str) -> Json:
    """Release 0.1 has no steps of its own. The time leaves out starting and reading."""
    options = "--face z-=1 --until 2000 --backend cuda" + " --dt 100" * bench.is_old
    result: Json = json.loads(output_of(bench.command("diffuse", JOBS[job], options)))
    within("the mean", result["mean"], MEAN_AT_2000, 1e-3)
    times = result["seconds"]
    return result | {"time": times["total"] - times["start"] - times["read"]}


def from_python(bench: Bench, job: str) -> Json:
    script = Path(__file__).resolve().parents[1] / "whole_call.py"
    command = [sys.executable, str(script), str(bench.images / JOBS[job].image)]
    command += [] if bench.is_old else ["voxel"]
    result = json.loads(output_of(command, PYTHONPATH=str(bench.build / "python")))
    return checked(result, JOBS[job].d_eff)


class Target(NamedTuple):
    run: Callable[[Bench, str], Json]
    job: str
    seconds: float | None
    bytes_each: float | None = None  # unknown


TARGETS = {
    "Ketton 256^3": Target(tortuosity, "Ketton 256^3", 0.007),
    "Berea 400^3": Target(tortuosity, "Berea 400^3", 0.015),
    "Berea 800^3": Target(tortuosity, "Berea 800^3", 0.068, 46),
    "Berea 1600^3": Target(tortuosity, "Berea 1600^3", 0.48),
    "Berea 2000^3": Target(tortuosity, "Berea 2000^3", None, 46.1),  # 72 GB
    "Electrode solids 256^3": Target(tortuosity, "Electrode solids 256^3", 0.026),
    "Permeability, Berea 400^3": Target(permeability, "Berea 400^3", 0.23, 240),
    "diffuse, Berea 400^3": Target(diffuse, "Berea 400^3", 1.0),
    "Python, Berea 800^3": Target(from_python, "Berea 800^3", 0.3),
}


def of_release(bench: Bench, target: Target) -> Json | None:
    """None if there is none, or if the job does not fit the card."""
    if not bench.release:
        return None
    try:
        return target.run(bench._replace(build=bench.release, is_old=True), target.job)
    except BenchError as error:
        if "memory" not in str(error) and "needs about" not in str(error):
            raise
        return None


def measure(bench: Bench) -> Json:
    return {
        name: {"now": target.run(bench, target.job), "release": of_release(bench, target)}
        for name, target in TARGETS.items()
    }


def limits(target: Target, result: Json) -> list[tuple[str, Callable[[Json], float], float]]:
    allowance = 1 if "H200" in result["device"] else ON_OTHER_CARDS
    of_time = [("s", lambda run: run["time"], allowance * target.seconds)] if target.seconds else []
    return [*of_time, *([("bytes", bytes_each, target.bytes_each)] if target.bytes_each else [])]


def rows(measured: Json) -> list[tuple[str, float | None, float, float]]:
    """Each quantity's name, its values for the release and for now, and its limit."""
    return [
        (f"{name}, {unit}", runs["release"] and value(runs["release"]), value(runs["now"]), most)
        for name, runs in measured.items()
        for unit, value, most in limits(TARGETS[name], runs["now"])
    ]


def missed(measured: Json) -> list[str]:
    return [name for name, _, now, most in rows(measured) if now > most]


def report(measured: Json) -> None:
    card = measured["Berea 400^3"]["now"]["device"]
    print_table(
        f"Warm seconds, and bytes for each unknown, on one {card}",
        ["Work", "Release", "Now", "Target"],
        ([name, *(f"{x:.3g}" if x else "" for x in values)] for name, *values in rows(measured)),
    )
