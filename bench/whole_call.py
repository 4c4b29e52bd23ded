#!/usr/bin/env python3
"""Times sparvox.tortuosity on a GPU, for a scan that is mirrored to twice its edge in NumPy.

Usage: whole_call.py SCAN [WALLS]. It prints the result of the second call as JSON, with its time.
"""

import json
import sys
import time
from typing import Any

import numpy as np
import tifffile

import sparvox


def main() -> None:
    scan = tifffile.imread(sys.argv[1])
    image = np.pad(scan, [(0, edge) for edge in scan.shape], mode="symmetric")
    options: dict[str, Any] = {"walls": sys.argv[2]} if sys.argv[2:] else {}
    for _ in range(2):
        began = time.perf_counter()
        result = sparvox.tortuosity(image, 0, backend="cuda", **options)
        elapsed = time.perf_counter() - began
    found = {name: getattr(result, name) for name in ("d_eff", "device", "seconds")}
    print(json.dumps(found | {"time": elapsed}))


if __name__ == "__main__":
    main()
