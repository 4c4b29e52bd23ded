"""Checks that the #include lines keep to the layers, and that no folder is crowded.

Usage: check_layers.py [ROOT]
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each may include its own headers and those of the layers before it.
LAYERS = (
    "include",
    "core",
    "kernels",
    "mpi",
    "src/containers",
    "src/grid",
    "src/solvers",
    "src/physics",
    "io",
)
# These may include only their own headers and the public ones. Python also runs the command.
CLIENTS = ("cli", "examples", "python")
MPI_HEADERS = ("mpi.h", "mpi/comm.h", "include/sparvox/mpi.h")
MPI_USERS = ("mpi", "io", "include/sparvox/mpi.h", "python")
UMBRELLA = "include/sparvox/sparvox.h"
MOST_FILES = 30
# Programs include the public headers by their paths, so those cannot move into folders.
UNLIMITED = ("include/sparvox", "__pycache__")

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


def within(path: str, places: tuple[str, ...]) -> str:
    """The one of `places` that `path` is or lies under, or ''."""
    return next((place for place in places if f"{path}/".startswith(f"{place}/")), "")


def includes(root: Path, source: str) -> Iterator[tuple[int, str]]:
    """Each line number and header; those of the project as paths from its root."""
    for number, line in enumerate((root / source).read_text("utf-8").splitlines(), 1):
        if match := INCLUDE.match(line):
            quote, name = match.groups()
            folders = [os.path.dirname(source)] if quote == '"' else []
            paths = (os.path.normpath(os.path.join(f, name)) for f in (*folders, "include", ""))
            yield number, next((path for path in paths if (root / path).is_file()), name)


def objection(source: str, header: str) -> str:
    own, other = within(source, LAYERS + CLIENTS), within(header, LAYERS + CLIENTS)
    if header in MPI_HEADERS and not within(source, MPI_USERS):
        return f"MPI is only for {', '.join(MPI_USERS)}"
    if within(header, ("tests", "bench")):
        return "the product does not use its tests or benchmarks"
    if own in CLIENTS:
        is_public = other in ("", own, "include") and "/detail/" not in header
        is_public |= (own, header) == ("python", "cli/run.h")
        return "" if is_public else f"{own} uses the public API alone"
    if other and other not in LAYERS[: LAYERS.index(own) + 1]:
        return f"{own} comes before {other}"
    return ""


def findings(root: Path) -> Iterator[str]:
    for folder in sorted({place.split("/")[0] for place in LAYERS + CLIENTS}):
        for file in sorted((root / folder).rglob("*")):
            source = file.relative_to(root).as_posix()
            if file.suffix not in (".c", ".h", ".cu", ".cuh"):
                continue
            if not within(source, LAYERS + CLIENTS):
                yield f"{source}: is in no layer"
                continue
            for number, header in includes(root, source):
                if reason := objection(source, header):
                    yield f"{source}:{number}: includes {header}, but {reason}"

    listed = {UMBRELLA, *MPI_HEADERS, *(header for _, header in includes(root, UMBRELLA))}
    for file in sorted((root / UMBRELLA).parent.glob("*.h")):
        if file.relative_to(root).as_posix() not in listed:
            yield f"{UMBRELLA}: lacks {file.name}"


def crowded_folders(root: Path) -> Iterator[str]:
    for place in sorted({place.split("/")[0] for place in LAYERS + CLIENTS}):
        for folder, _, files in os.walk(root / place):
            name = Path(folder).relative_to(root).as_posix()
            if len(files) > MOST_FILES and not name.endswith(UNLIMITED):
                yield f"{name}: holds {len(files)} files, and the limit is {MOST_FILES}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    found = [*findings(root), *crowded_folders(root)]
    print("\n".join(found) or "The layers are in order.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
