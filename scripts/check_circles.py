"""Checks that no source files call each other in a circle. Usage: check_circles.py OBJECT..."""

import graphlib
import subprocess
import sys


def calls(objects: list[str]) -> dict[str, dict[str, str]]:
    """For each object file, the others that it uses, each with one symbol that shows it."""
    command = ["nm", "--extern-only", "--portability", "--print-file-name", *objects]
    listing = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    homes, uses = {}, []
    for line in listing.splitlines():
        file, entry = line.rsplit(": ", 1)
        symbol, kind = entry.split()[:2]
        if kind == "U":
            uses.append((file, symbol))
        elif kind not in "VWuvw":  # any object may have its own copy of a weak symbol
            homes[symbol] = file
    graph: dict[str, dict[str, str]] = {file: {} for file in objects}
    for file, symbol in uses:
        if symbol in homes:
            graph[file][homes[symbol]] = symbol
    return graph


def main() -> int:
    graph = calls(sys.argv[1:])
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        circle = error.args[1][::-1]
        for caller, callee in zip(circle, circle[1:], strict=False):
            print(f"{caller} uses {graph[caller][callee]} of {callee}")
        return 1
    print(f"There is no circle among these {len(graph)} files.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
