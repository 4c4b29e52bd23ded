"""A MODEL of `sparvox tortuosity` on many GPUs. Nothing here has run on more than one.

It joins the counts that `--timings` gave on many CPU ranks to assumed costs for each of them.
"""

import math
from typing import NamedTuple

from parts.runs import Json

# Seconds on one H100, from its --timings on Berea mirrored to 800^3.
UNKNOWN_SET_UP = 0.30e-9
UNKNOWN_ITERATION = 0.075e-9
ROW_STEP = 0.13e-9  # for each row of a coarse level, in each step that is taken on it
REPLAYED_STEP = 25e-6  # for the kernels of one such step, however few its rows
SYNCHRONISE = 13e-6
TO_HOST = 1 / 55e9  # for each byte

# Assumed: a 200 Gbit/s port for each GPU, an MPI that is not CUDA-aware, and ranks that never lag.
TO_NETWORK = 1 / 25e9
MESSAGE = 1e-6
HOP = 3e-6  # an exchange takes one, and a collective one for each doubling of the ranks
ON_HOST = 1 / 2e9  # for each byte of ids that the set-up sends

# A rank's part of Berea's pores falls into about this many pieces, times its unknowns to the power
# of 2/3: 17 in a cube of edge 100, and 43 at 200. Only aggregation across ranks joins them, and
# that halves a level.
PIECES = 0.004
STAR_SHRINKAGE = 2
DIRECT_ROWS = 2560
PARTS = ("set-up", "arithmetic", "halo bytes", "waits on spread levels", "gathered levels")


def steps_at(depth: int) -> int:
    """In each visit to a level, as src/solvers/multigrid/multigrid.c chooses them."""
    return 2 if depth <= 4 or depth % 2 == 0 else 1


def gathered_rows(gpus: int) -> int:
    """As in src/solvers/multigrid/graph_gather.c."""
    return min(max(256 * gpus, 50_000), 400_000)


class Traffic(NamedTuple):
    """What the busiest rank does for one unit of work, on `rows` rows of its own."""

    rows: float
    exchanges: float
    messages: float
    bytes: float
    collectives: float

    def waiting(self, gpus: int) -> float:
        collective = SYNCHRONISE + HOP * math.log2(gpus)
        rounds = self.exchanges * (SYNCHRONISE + HOP) + self.collectives * collective
        return rounds + self.messages * MESSAGE

    def sending(self, rows: float, per_byte: float = 2 * TO_HOST + TO_NETWORK) -> float:
        """A halo grows as the surface of a rank's part."""
        return self.bytes * math.pow(rows / self.rows, 2 / 3) * per_byte


class Counts:
    """From one run along one axis, on so many ranks that some have neighbours on all sides."""

    def __init__(self, run: Json) -> None:
        self.iterations: int = run["iterations"]
        own = run["unknowns"] / run["ranks"]
        line = {(entry["phase"], entry["level"]): entry for entry in run["timings"]}

        def traffic(key: tuple[str, int], units: int = 1) -> Traffic:
            counts = (line[key][name] / units for name in Traffic._fields[1:])
            return Traffic(line[key]["rows"] or own, *counts)

        self.iteration = traffic(("solve", 0), self.iterations)
        # A step on the first level, on a level with dot products, and on one without them.
        self.steps = [traffic(("solve", d), line["solve", d + 1]["visits"]) for d in (1, 2, 3)]
        self.set_up = [traffic((phase, 0)) for phase in ("grid", "components", "setup")]
        self.level_set_up = traffic(("setup", 1))
        self.first_shrinkage = own / self.steps[0].rows
        self.shrinkage: float = self.steps[0].rows / line["solve", 2]["rows"]


def alone(counts: Counts, unknowns: float) -> float:
    """Seconds on one GPU, which is given all the memory that it needs."""
    cycle, rows, depth, visits = (
        unknowns * UNKNOWN_ITERATION,
        unknowns / counts.first_shrinkage,
        1,
        1,
    )
    while rows > DIRECT_ROWS:
        visits *= steps_at(depth)
        cycle += visits * (rows * ROW_STEP + REPLAYED_STEP * (rows <= gathered_rows(1)))
        rows, depth = rows / counts.shrinkage, depth + 1
    return unknowns * UNKNOWN_SET_UP + counts.iterations * cycle


def predict(counts: Counts, unknowns: float, gpus: int) -> dict[str, float]:
    """Seconds for each of PARTS, supposing that the iterations stay as they were counted."""
    own = unknowns / gpus
    set_up = own * UNKNOWN_SET_UP
    set_up += sum(part.waiting(gpus) + part.sending(own, ON_HOST) for part in counts.set_up)
    seconds: dict[str, float] = dict.fromkeys(PARTS, 0.0)
    seconds["arithmetic"] = own * UNKNOWN_ITERATION
    seconds["halo bytes"] = counts.iteration.sending(own)
    seconds["waits on spread levels"] = counts.iteration.waiting(gpus)

    pieces = PIECES * math.pow(own, 2 / 3) * gpus
    rows, depth, visits = unknowns / counts.first_shrinkage + pieces, 1, 1
    while gathered_rows(gpus) < rows:
        visits *= steps_at(depth)
        step = counts.steps[min(depth, 3 if steps_at(depth) == 2 else 2) - 1]
        seconds["arithmetic"] += visits * rows / gpus * ROW_STEP
        seconds["halo bytes"] += visits * step.sending(rows / gpus)
        seconds["waits on spread levels"] += visits * step.waiting(gpus)
        set_up += counts.level_set_up.waiting(gpus)
        set_up += counts.level_set_up.sending(rows / gpus, ON_HOST)
        coarser = (rows - pieces) / counts.shrinkage + pieces
        if coarser > 0.9 * rows:
            coarser = pieces = rows / STAR_SHRINKAGE
            seconds["waits on spread levels"] += visits * 3 * (SYNCHRONISE + HOP)
        rows, depth = coarser, depth + 1

    gathering = SYNCHRONISE + HOP * math.log2(gpus) + 8 * rows * (TO_NETWORK + TO_HOST)
    seconds["gathered levels"] = visits * gathering
    set_up += 64 * rows * ON_HOST
    while rows > DIRECT_ROWS:
        visits *= steps_at(depth)
        seconds["gathered levels"] += visits * (REPLAYED_STEP + rows * ROW_STEP)
        rows, depth = rows / counts.shrinkage, depth + 1
    return {part: counts.iterations * time for part, time in seconds.items()} | {"set-up": set_up}
