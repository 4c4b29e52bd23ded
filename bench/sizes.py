#!/usr/bin/env python3
"""Times the sizes and the intrusion curve of Berea sandstone. IMAGES holds berea_400.tif.

On a GPU, each may take 2 s and 40 bytes a pore voxel on the scan mirrored to 800^3. On the CPU,
each must be 10 times as fast as PoreSpy, which this Python must have, at the same radii and with
the same threads. Times leave out reading the file.
"""

import argparse
import importlib
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from parts.runs import BenchError, output_of, seconds

MOST_SECONDS, MOST_BYTES, LEAST_SPEEDUP = 2, 40, 10


def time_porespy(command: str, pores: Any, count: int) -> tuple[float, list[float]]:
    """Its seconds, and its share of the pores at each radius."""
    numpy, filters = (importlib.import_module(name) for name in ("numpy", "porespy.filters"))
    radii, inlets = numpy.arange(count, 0, -1), numpy.zeros_like(pores)
    inlets[0] = True
    began = time.perf_counter()
    if command == "measure":
        sizes = filters.local_thickness(pores, method="dt", sizes=radii)
    else:
        sizes = filters.porosimetry(pores, inlets=inlets, method="dt", sizes=radii)
    return time.perf_counter() - began, [(sizes >= r).sum() / pores.sum() for r in radii[::-1]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--edge", type=int, default=400, help="crop the scan to a cube")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = str(args.threads)
    scan, edge, on_gpu = args.images / "berea_400.tif", args.edge, args.backend == "cuda"
    if not on_gpu:
        importlib.import_module("porespy").settings.ncores = args.threads
        pores = importlib.import_module("tifffile").imread(scan)[:edge, :edge, :edge] == 0

    passed = True
    for command, face in ("measure", ""), ("intrude", "--face z-"):
        options = f"{face} --phase 0 --json --backend {args.backend} --mirror {1 + on_gpu}"
        words = [str(args.build.absolute() / "sparvox"), command, str(scan), *options.split()]
        try:
            run = json.loads(output_of([*words, f"--crop=:{edge},:{edge},:{edge}"]))
        except BenchError as error:
            print(f"FAILED: {error}")
            return 1
        shares = run["curve"]["saturation"] if face else run["phases"][0]["sizes"]["share"]
        each = run["peak_bytes"] / (run["volume_fraction"] * run["shape"][0] ** 3)
        line = f"{command}: {len(shares)} radii in {seconds(run):.3f} s, {each:.1f} bytes a pore"
        meets = seconds(run) <= MOST_SECONDS and each <= MOST_BYTES
        if not on_gpu:
            time_porespy(command, pores[:32, :32, :32].copy(), 2)  # it compiles on first use
            theirs, their_shares = time_porespy(command, pores, len(shares))
            gap = max(abs(a - b) for a, b in zip(shares, their_shares, strict=True))
            line += f"; PoreSpy {theirs:.1f} s, {theirs / seconds(run):.1f} times as long"
            line += f", with shares within {gap:.0e}"
            meets = theirs >= LEAST_SPEEDUP * seconds(run)
        print(f"{line}, on {run['device']}{'' if meets else ' FAILED'}", flush=True)
        passed &= meets
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
