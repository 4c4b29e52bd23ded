"""Checks pages of the manual, as docs/contributing.md describes.

Usage: check.py BUILD PAGE...
"""

import os
import sys
import tempfile
from pathlib import Path

from blocks import failing_blocks, succeed
from page import ROOT, Page
from references import broken_links, unknown_names, unmatched_options

# The files that a reader is taken to have. Each is made if the page's blocks name it.
INPUTS = {
    "rock.tif": "sparvox generate spheres rock.tif --shape 48,48,48 --radius 5",
    "scans/": "mkdir scans; for seed in 1 2; do"
    " sparvox generate spheres scans/$seed.tif --shape 32,32,32 --radius 4 --seed $seed; done",
    "cathode.tif": "sparvox generate spheres cathode.tif --shape 48,40,40 --radius 6; python3 -c '"
    "import tifffile; from scipy.ndimage import distance_transform_edt as away;"
    'a = tifffile.imread("cathode.tif") > 0; binder = away(away(~a) < 2) >= 2;'
    """tifffile.imwrite("cathode.tif", (85 * a + 170 * (binder & ~a)).astype("u1"))'""",
    "core.tif": "sparvox generate spheres core.tif --shape 40,44,44 --radius 7 --seed 2;"
    " python3 -c '"
    'import numpy, tifffile; a = tifffile.imread("core.tif");'
    "noise = numpy.random.RandomState(1).normal(0, 12, a.shape);"
    """tifffile.imwrite("core.tif", (70 + 0.45 * a + noise).astype("u1"))'""",
    "scan.raw": "head -c $((512 + 2 * 40 * 50 * 60)) /dev/zero >scan.raw",
}


def furnish(folder, build):
    """Makes `folder` look like a checkout to a command, but for the means to build it again."""
    for name in ("bench", "examples", "jobs"):
        (folder / name).symlink_to(ROOT / name)
    (folder / "build").mkdir()
    for name in ("bench", "cmake_install.cmake", "examples", "sparvox"):
        (folder / "build" / name).symlink_to(build / name)
    (folder / ".exports").touch()
    tools = folder / ".tools"
    tools.mkdir()
    (tools / "sparvox").symlink_to(build / "sparvox")
    for name in ("python", "python3"):
        (tools / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
        (tools / name).chmod(0o755)
    path = f"{tools}{os.pathsep}{os.environ['PATH']}"
    os.environ.update(PATH=path, HOME=str(folder), MPLBACKEND="agg", PYTHONDONTWRITEBYTECODE="1")
    os.environ["PYTHONPATH"] = str(build / "python")


def faults_of(page, build):
    with tempfile.TemporaryDirectory() as folder:
        furnish(Path(folder), build)
        os.chdir(folder)
        for name, command in INPUTS.items():
            if any(name in block.text for block in page.blocks):
                succeed(["bash", "-ec", command])
        if "```" in page.prose:
            yield "a block is not closed"
        yield from broken_links(page)
        yield from unknown_names("\n".join([*page.code_spans(), *page.split_names()]))
        if page.path.name == "commands.md":
            yield from unmatched_options(page)
        yield from failing_blocks(page, build)


def main(build, *paths):
    build, pages, failed = Path(build).resolve(), [Page(path) for path in paths], False
    for page in pages:
        for fault in faults_of(page, build):
            print(f"{page.path.name}: {fault}", flush=True)
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
