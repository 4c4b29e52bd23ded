"""What the Python benchmarks share: the jobs, running them, checking them, and printing tables."""

import json
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

TOLERANCE = 1e-6

Json = dict[str, Any]


class Job(NamedTuple):
    image: str
    options: str
    d_eff: float  # along z, from an independent solver; mirroring does not change it


JOBS = {
    "Ketton 256^3": Job("ketton_256.tif", "--phase 0", 0.02256779093),
    "Electrode pores 256^3": Job("nmc_electrode_256.tif", "--phase 0", 0.2165936351),
    "Electrode solids 256^3": Job(
        "nmc_electrode_256.tif", "--phase 85=1e-4 --phase 170", 0.0164838053
    ),
    **{
        f"Berea {400 * times}^3": Job("berea_400.tif", f"--phase 0 --mirror {times}", 0.03960905178)
        for times in (1, 2, 3, 4, 5)
    },
}
BEREA_K = {"z": 0.0500214651, "y": 0.0543793452, "x": 0.0563476607}  # likewise


class Bench(NamedTuple):
    build: Path
    images: Path
    cores: int
    runs: int
    release: Path | None = None  # a build of release 0.1
    is_old: bool = False  # `build` is that one, which knows only voxel walls

    def command(self, name: str, job: Job, options: str, walls: str | None = "voxel") -> list[str]:
        """By default with one solve, like the peers."""
        walls = None if self.is_old else walls
        words = f"{job.options} {options} {f'--walls {walls}' if walls else ''} --json".split()
        return [str(self.build / "sparvox"), name, str(self.images / job.image), *words]

    def on_ranks(self, ranks: int, command: Sequence[object], **environment: str) -> str:
        """The output of a command on so many ranks of one thread."""
        return output_of(
            ["mpiexec", "-n", str(ranks), *map(str, command)],
            OMP_NUM_THREADS="1",
            OMPI_ALLOW_RUN_AS_ROOT="1",
            OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
            OMPI_MCA_rmaps_base_oversubscribe="1",  # hardware threads count as cores
            OMPI_MCA_hwloc_base_binding_policy="none",  # stay on the cores that we were given
            OMPI_MCA_mpi_yield_when_idle=str(int(ranks > self.cores)),
            **environment,
        )

    def solve(self, job: Job, options: str, **environment: str) -> Json:
        command = self.command("tortuosity", job, f"--axis z {options}")
        return checked(first_result(output_of(command, **environment)), job.d_eff)


class BenchError(Exception):
    """A program failed or gave a wrong answer."""


def output_of(command: list[str], **environment: str) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    except OSError as error:
        raise BenchError(f"{error}; build with -DSPARVOX_BENCH=ON, or give --build") from error
    if done.returncode != 0:
        raise BenchError(done.stderr.strip() or f"{command[0]} ended with {done.returncode}")
    return done.stdout


def first_result(output: str) -> Json:
    """Together with the fields of the whole run."""
    run = json.loads(output)
    result: Json = run | run["results"][0]
    return result


def seconds(result: Json) -> float:
    return float(result["seconds"]["setup"] + result["seconds"]["solve"])


def bytes_each(result: Json) -> float:
    return float(result["peak_bytes"] / result["unknowns"])


def agrees(result: Json, d_eff: float) -> bool:
    """Without dividing, as a blocked cube's D_eff is 0."""
    return abs(float(result["d_eff"]) - d_eff) <= TOLERANCE * d_eff


def checked(result: Json, d_eff: float, who: str = "Sparvox") -> Json:
    if not agrees(result, d_eff):
        raise BenchError(f"{who} gives D_eff {result['d_eff']:.10g}, not {d_eff:.10g}")
    return result


def print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In Markdown, with the first column to the left."""
    lines = [[str(cell) for cell in line] for line in (headings, *rows)]
    first, *others = (max(3, *map(len, column)) for column in zip(*lines))
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in others)])
    print(f"{title}\n")
    for name, *cells in lines:
        print("|", " | ".join([name.ljust(first), *map(str.rjust, cells, others)]), "|")
    print()
