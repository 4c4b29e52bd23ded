"""A MODEL of Sparvox on many GPUs. Nothing here has run on more than one.

It gives a cost to each exchange, message, byte and collective. The costs are fitted to ranks that
share one card, whose counts `--timings` gives. For many cards, the counts are extrapolated from a
run of `sparvox tortuosity` on many CPU ranks.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

from parts.runs import Json

# Seconds on one H200, fitted to Berea 800^3 and 1600^3 on one rank.
UNKNOWN_SET_UP = 0.167e-9
UNKNOWN_ITERATION = 0.027e-9
ROW_STEP = 0.062e-9  # for each row of a coarse level, in each step that is taken on it
SMALL_STEP = 12e-6  # for the kernels of one such step, however few its rows
LEAST_SET_UP = 2e-3

# Seconds, fitted to 2 and 8 ranks on that card with a CUDA-aware MPI.
WAIT = 22e-6
MESSAGE = 1.5e-6
SHARING = 8e-6  # more in each wait, for each other rank on the same card
PLANNING = 60e-6  # more in each wait of the set-up, and for each byte that it sends:
PLANNED_BYTE = 0.14e-9


class Network(NamedTuple):
    byte: float
    hop: float  # an exchange takes one, and a collective one for each doubling of the ranks


# Assumed: nodes of 8 GPUs on NVLink, a 200 Gbit/s port for each GPU, and ranks that never lag.
NODE_GPUS = 8
WITHIN_NODE, BETWEEN_NODES = Network(1 / 200e9, 0), Network(1 / 25e9, 3e-6)

# As in mpi/startup/transport.c and src/solvers/multigrid.
OVERLAPPED_BYTES, GATHERED_ROWS, SMALLEST_GROUP, DIRECT_ROWS = 8 * 8192, 200_000, 32, 2560
MIGRATED_BYTES = 0.45  # for each unknown of Berea

# A rank's part of Berea's pores falls into about this many pieces, times its unknowns to the power
# of 2/3: 17 in a cube of edge 100, and 43 at 200. Gathering joins them, and so does aggregation
# across ranks, which halves a level.
PIECES = 0.004
STAR_SHRINKAGE = 2
PARTS = ("set-up", "arithmetic", "waits on spread levels", "gathering", "small levels' kernels")


class Traffic(NamedTuple):
    """What the busiest rank does for some work."""

    exchanges: float
    messages: float
    bytes: float
    collectives: float

    @staticmethod
    def of(line: Json) -> "Traffic":
        return Traffic(*(line[name] for name in Traffic._fields))

    def times(self, factor: float, surface: float = 1) -> "Traffic":
        """`factor` times as often, with borders `surface` times as large."""
        scaled = Traffic(*(factor * count for count in self))
        return scaled._replace(bytes=surface * scaled.bytes)


class Machine(NamedTuple):
    ranks: int
    ranks_on_card: int = 1

    @property
    def network(self) -> Network:
        return WITHIN_NODE if self.ranks <= NODE_GPUS else BETWEEN_NODES

    def waiting(self, traffic: Traffic, more_each: float = 0) -> float:
        each = WAIT + SHARING * (self.ranks_on_card - 1) + more_each
        hops = traffic.exchanges + traffic.collectives * math.log2(self.ranks)
        waits = traffic.exchanges + traffic.collectives
        return waits * each + hops * self.network.hop + traffic.messages * MESSAGE

    def setting_up(self, traffic: Traffic) -> float:
        return self.waiting(traffic, PLANNING) + traffic.bytes * (PLANNED_BYTE + self.network.byte)

    def solving(self, traffic: Traffic) -> float:
        """Long messages travel while the interior is computed."""
        is_hidden = traffic.bytes >= OVERLAPPED_BYTES * traffic.exchanges
        return self.waiting(traffic) + (0 if is_hidden else traffic.bytes * self.network.byte)

    def gathering(self, traffic: Traffic) -> float:
        """There and back, with nothing to hide it."""
        return 2 * (self.waiting(traffic) + traffic.bytes * self.network.byte)


def added_on_one_card(run: Json) -> float:
    """The seconds that its ranks add to one rank's, from the counts in a run's timings."""
    machine, lines = Machine(run["ranks"], run["ranks"]), run["timings"]
    levels = [Traffic.of(t) for t in lines if t["phase"] == "solve" and t["exchanges"] > 0]
    set_up = (Traffic.of(t) for t in lines if t["phase"] in ("grid", "components", "setup"))
    return (
        sum(map(machine.setting_up, set_up))
        + sum(map(machine.solving, levels[:-1]))
        + machine.gathering(levels[-1])
    )


class Counts:
    """From one run along one axis, on so many ranks that some have neighbours on all sides."""

    def __init__(self, run: Json) -> None:
        line = {(entry["phase"], entry["level"]): entry for entry in run["timings"]}
        self.iterations: int = run["iterations"]
        self.own: float = run["unknowns"] / run["ranks"]
        self.voxels = Traffic.of(line["solve", 0])
        grid, *others = (Traffic.of(line[phase, 0]) for phase in ("grid", "components", "setup"))
        self.set_up = [grid._replace(bytes=grid.bytes - MIGRATED_BYTES * self.own), *others]
        self.level_set_up = Traffic.of(line["setup", 1])
        first = line["solve", 1]
        self.rows: float = first["rows"]
        self.exchange = Traffic.of(first).times(1 / first["exchanges"])._replace(collectives=0)
        self.shrinkage: float = self.rows / line["solve", 2]["rows"]


class Level(NamedTuple):
    depth: int
    rows: float
    holders: int  # the ranks that have any
    givers: int  # those of the level above
    stalls: bool  # its aggregates cross ranks

    @property
    def steps(self) -> int:
        """In each visit."""
        return 2 if self.depth <= 4 or self.depth % 2 == 0 else 1

    def waits(self, coarser: "Level") -> tuple[int, int]:
        """The exchanges and collectives of one visit, as in src/solvers/multigrid/cycle.c."""
        is_linear = self.depth > 2 and (self.steps > 1 or coarser.holders == 1)
        each_step = (4 if self.depth == 1 else 1 if is_linear else 2) + 3 * self.stalls
        return self.steps * each_step, 0 if is_linear else 1


def hierarchy(counts: Counts, unknowns: float, gpus: int) -> Iterator[Level]:
    def pieces_on(ranks: int) -> float:
        return PIECES * math.pow(unknowns / ranks, 2 / 3) * ranks if ranks > 1 else 0

    holders, depth, pieces = gpus, 1, pieces_on(gpus)
    rows = unknowns * counts.rows / counts.own + pieces
    while rows > DIRECT_ROWS:
        givers, groups = holders, math.ceil(rows / GATHERED_ROWS)
        if groups == 1 or groups * SMALLEST_GROUP <= holders:
            holders, pieces = groups, min(pieces, pieces_on(groups))
        coarser = (rows - pieces) / counts.shrinkage + pieces
        stalls = coarser > 0.9 * rows
        yield Level(depth, rows, holders, givers, stalls)
        if stalls:
            coarser = pieces = rows / STAR_SHRINKAGE
        rows, depth = coarser, depth + 1


def predict(counts: Counts, unknowns: float, gpus: int) -> dict[str, float]:
    """Seconds for each of PARTS, supposing that the iterations stay as they were counted, and that
    each GPU has all the memory that it needs."""
    machine, own = Machine(gpus), unknowns / gpus
    seconds: dict[str, float] = dict.fromkeys(PARTS, 0.0)
    seconds["set-up"] = LEAST_SET_UP + own * UNKNOWN_SET_UP
    seconds["arithmetic"] = counts.iterations * own * UNKNOWN_ITERATION
    if gpus > 1:
        surface = math.pow(own / counts.own, 2 / 3)
        set_up = [part.times(1, surface) for part in counts.set_up]
        set_up.append(Traffic(0, 0, MIGRATED_BYTES * own, 0))
        seconds["set-up"] += sum(map(machine.setting_up, set_up))
        seconds["waits on spread levels"] = machine.solving(counts.voxels.times(1, surface))

    levels, visits = list(hierarchy(counts, unknowns, gpus)), counts.iterations
    for level, coarser in zip(levels, [*levels[1:], levels[-1]]):
        rows = level.rows / level.holders
        surface = math.pow(rows / counts.rows, 2 / 3)
        if level.holders < level.givers:
            way = Traffic(1, level.givers / level.holders - 1, 8 * rows, 0)
            seconds["gathering"] += machine.gathering(way.times(visits))
            seconds["set-up"] += machine.setting_up(way.times(10, 0.5))
        if level.holders > 1:
            exchanges, collectives = level.waits(coarser)
            visit = counts.exchange.times(exchanges, surface)._replace(collectives=collectives)
            seconds["waits on spread levels"] += machine.solving(visit.times(visits))
            seconds["set-up"] += machine.setting_up(counts.level_set_up.times(1, surface))
        visits *= level.steps
        seconds["arithmetic"] += visits * rows * ROW_STEP
        seconds["small levels' kernels"] += visits * SMALL_STEP
    return seconds


def alone(counts: Counts, unknowns: float) -> float:
    return sum(predict(counts, unknowns, 1).values())
