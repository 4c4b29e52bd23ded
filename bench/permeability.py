#!/usr/bin/env python3
"""Times `sparvox permeability` along each axis of Berea sandstone, and checks every k.

IMAGES holds berea_400.tif. Times are set-up plus solve, from a cold start.
"""

import argparse
import json
import sys
from pathlib import Path

from parts.runs import BEREA_K, BenchError, output_of, seconds

TOLERANCE = 1e-4


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", type=Path)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--backend", default="cuda")
    parser.add_argument("--mirror", type=int, default=1, help="tile the scan, which leaves k alone")
    args = parser.parse_args()
    command = [args.build.absolute() / "sparvox", "permeability", args.images / "berea_400.tif"]
    command += (
        f"--phase 0 --walls voxel --json --backend {args.backend} --mirror {args.mirror}".split()
    )
    try:
        run = json.loads(output_of([str(word) for word in command]))
    except BenchError as error:
        print(f"FAILED: {error}")
        return 1

    print(f"{'axis':4} {'seconds':>8} {'set-up':>8} {'iterations':>11} {'error':>8}")
    errors = [abs(result["k_voxel2"] / BEREA_K[result["axis"]] - 1) for result in run["results"]]
    for result, found in zip(run["results"], errors, strict=True):
        print(
            f"{result['axis']:4} {seconds(result):8.3f} {result['seconds']['setup']:8.3f}",
            f"{result['iterations']:11} {found:8.0e}{'' if found <= TOLERANCE else ' FAILED'}",
        )
    pores = run["results"][0]["volume_fraction"] * (400 * args.mirror) ** 3
    print(f"{run['peak_bytes'] / pores:.0f} bytes a pore voxel, on {run['device']}")
    return 0 if max(errors) <= TOLERANCE else 1


if __name__ == "__main__":
    sys.exit(main())
