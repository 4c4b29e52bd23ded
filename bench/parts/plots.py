"""The pictures of docs/performance.md and docs/scaling.md."""

from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

from parts import gpu, scaling
from parts.runs import Json, bytes_each, seconds

rcParams.update({"font.size": 9, "axes.spines.top": False, "axes.spines.right": False})


def draw_gpu(jobs: Json) -> Figure:
    figure = Figure(figsize=(9, 2.9), layout="tight")
    against, time, memory = figure.subplots(1, 3, width_ratios=(3, 2, 2))
    names = list(gpu.PEERS["AmgX"])
    ours = {"Sparvox": {name: seconds(jobs[name]["warm"]) for name in names}}
    for row, (label, times) in enumerate((ours | gpu.PEERS).items()):
        places = [y + 0.28 * (row - 1) for y in range(len(names))]
        lengths, colour = [times[name] for name in names], ("C0", "0.5", "0.75")[row]
        bars = against.barh(places, lengths, 0.28, label=label, color=colour)
        against.bar_label(bars, fmt="%.3g", padding=2)
    against.set_yticks(range(len(names)), [name.replace("^3", "³") for name in names])
    against.set(xlabel="seconds for one axis", xlim=(0, 2))
    against.invert_yaxis()
    against.legend(frameon=False)

    berea = [runs for name, runs in jobs.items() if name.startswith("Berea")]
    millions = [runs["warm"]["unknowns"] / 1e6 for runs in berea]
    time.plot(millions, [1e9 * seconds(r["warm"]) / r["warm"]["unknowns"] for r in berea], "o-")
    memory.plot(millions, [bytes_each(runs["cold"]) for runs in berea], "o-")
    for plot, unit in ((time, "nanoseconds"), (memory, "bytes")):
        plot.set(xscale="log", xlabel="million unknowns of Berea", ylabel=f"{unit} for each")
        plot.set_xticks([10, 100, 1000], ["10", "100", "1000"])
        plot.set_ylim(0, 1.15 * plot.get_ylim()[1])
        plot.minorticks_off()
    return figure


def draw_scaling(runs: Json) -> Figure:
    figure = Figure(figsize=(9, 2.9), layout="tight")
    measured, model = figure.subplots(1, 2)
    ranks = [run["ranks"] for run in runs["strong"]]
    for kind in scaling.KINDS:
        measured.plot(ranks, scaling.efficiencies(runs[kind]), "o-", label=kind)
        shares = [share for _, share in scaling.modelled(runs, kind)]
        model.plot(scaling.GPUS, shares, "--", label=kind)
    measured.set(title="Measured on the CPU", xlabel="ranks", ylabel="efficiency")
    model.set(title="MODEL", xlabel="H200 GPUs", ylabel="efficiency")
    for plot, ticks in zip(figure.axes, (ranks, scaling.GPUS)):
        plot.set_xscale("log", base=2)
        plot.set_xticks(ticks, [str(tick) for tick in ticks])
        plot.set_ylim(bottom=0)
        plot.legend(frameon=False)
    return figure


def draw(measured: dict[str, Json], folder: Path) -> None:
    for part, drawing in (("gpu", draw_gpu), ("scaling", draw_scaling)):
        if part in measured:
            drawing(measured[part]).savefig(folder / f"{part}.png", dpi=100)
