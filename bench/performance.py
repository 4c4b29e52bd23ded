#!/usr/bin/env python3
"""Measures `sparvox tortuosity` against its targets and peers, and checks the answers.

IMAGES holds berea_400.tif, ketton_256.tif and nmc_electrode_256.tif. Each part leaves what it
measured in FOLDER, so parts may run on different machines. All that are there are then printed,
and drawn there with Matplotlib. Times are set-up plus solve along z, but for whole commands.
The exit status is 1 if an answer is wrong or a target is missed.
"""

import argparse
import json
import os
import sys
from pathlib import Path

from parts import commands, cpu, gpu, kernels, lattice, plots, scaling, sharing, targets, walls
from parts.runs import Bench, BenchError

PARTS = {
    "targets": targets,
    "gpu": gpu,
    "commands": commands,
    "kernels": kernels,
    "cpu": cpu,
    "scaling": scaling,
    "sharing": sharing,
    "lattice": lattice,
    "walls": walls,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name:9} {part.__doc__}" for name, part in PARTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("images", metavar="IMAGES", type=Path)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS, help="to measure")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--release", type=Path, help="a build of release 0.1, to compare with")
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=2, help="cpu and sharing keep the best")
    args = parser.parse_args()
    if min(args.cores, args.runs) < 1:
        parser.error("--cores and --runs must be at least 1")
    release = args.release and args.release.absolute()
    bench = Bench(args.build.absolute(), args.images, args.cores, args.runs, release)
    args.folder.mkdir(parents=True, exist_ok=True)

    status, measured = 0, {}
    for name, part in PARTS.items():
        record = args.folder / f"{name}.json"
        if name in args.parts:
            record.unlink(missing_ok=True)
            try:
                record.write_text(json.dumps(part.measure(bench)))
            except BenchError as error:
                print(f"{name}: FAILED: {error}\n", flush=True)
                status = 1
                continue
        if record.exists():
            measured[name] = json.loads(record.read_text())
            part.report(measured[name])
            for target in part.missed(measured[name]) if hasattr(part, "missed") else ():
                print(f"{name}: MISSED: {target}")
                status = 1
            sys.stdout.flush()
    plots.draw(measured, args.folder)
    return status


if __name__ == "__main__":
    sys.exit(main())
