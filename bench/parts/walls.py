"""The default, with its second solve for smooth walls, against --walls voxel, on a GPU."""

from parts.runs import JOBS, Bench, Json, checked, first_result, output_of, print_table, seconds

WORK = {
    "Tortuosity, Berea 400^3": ("tortuosity", "Berea 400^3", "--axis z"),
    "Tortuosity, Berea 800^3": ("tortuosity", "Berea 800^3", "--axis z"),
    "Tortuosity, electrode pores": ("tortuosity", "Electrode pores 256^3", "--axis z"),
    "Tortuosity, electrode solids": ("tortuosity", "Electrode solids 256^3", "--axis z"),
    "Tensor, Berea 800^3": ("tortuosity", "Berea 800^3", "--periodic"),
    "Permeability, Berea 400^3": ("permeability", "Berea 400^3", "--axis z"),
}
MOST_TIME, MOST_MEMORY = 1.6, 1.2


def measure(bench: Bench) -> Json:
    measured: Json = {}
    for name, (command, job, options) in WORK.items():
        words = f"{options} --backend cuda --repeat 3"
        measured[name] = [
            first_result(output_of(bench.command(command, JOBS[job], words, walls)))
            for walls in ("voxel", None)
        ]
        for run in measured[name]:
            if "d_eff" in run:
                checked(run, JOBS[job].d_eff)
    return measured


def ratios(voxel: Json, both: Json) -> tuple[float, float]:
    """Of the time and of the memory."""
    total = seconds(both) + seconds(both["smooth"])
    return total / seconds(voxel), both["peak_bytes"] / voxel["peak_bytes"]


def compare(voxel: Json, both: Json) -> list[str]:
    time, memory = ratios(voxel, both)
    return [
        f"{seconds(voxel):.3f}",
        f"{time * seconds(voxel):.3f}",
        f"{both['iterations']} + {both['smooth']['iterations']}",
        f"{time:.2f}",
        f"{memory:.2f}",
    ]


def missed(measured: Json) -> list[str]:
    found = {name: ratios(*runs) for name, runs in measured.items()}
    return [
        name for name, (time, memory) in found.items() if time > MOST_TIME or memory > MOST_MEMORY
    ]


def report(measured: Json) -> None:
    card = next(iter(measured.values()))[0]["device"]
    print_table(
        f"Warm seconds on one {card}. The ratios' targets are {MOST_TIME} and {MOST_MEMORY}.",
        ["Work", "Voxel walls", "Default", "Iterations", "Time ratio", "Memory ratio"],
        ([name, *compare(*runs)] for name, runs in measured.items()),
    )
