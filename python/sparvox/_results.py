"""What all results share: their common attributes, to_dict() and the display in a notebook."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from . import _html
from ._help import public
from ._record import Record
from ._warnings import gather

Array: TypeAlias = NDArray[np.float64]

OF_ANY_RUN = {
    "input": 'The path of the file, or "array".',
    "shape": "The voxels along z, y and x.",
    "axes": "How a file's z, y and x were found; None if they are an array's axes in their order.",
    "warnings": "Reasons to doubt the result. Each is issued as a RuntimeWarning too.",
    "backend": '"cpu" or "cuda".',
    "device": "The processor, in words.",
    "ranks": "How many shared the work.",
    "version": "Of Sparvox.",
}
OF_A_SOLVE = OF_ANY_RUN | {
    "voxel_size": "A voxel's three edges, or None.",
    "length_unit": '"m" with a voxel size in metres, and otherwise "voxel".',
    "tolerance": "The relative error that was allowed.",
    "seconds": "The time of each stage.",
    "peak_bytes": "Of back-end memory, on the rank that took most.",
}
SLAB = {"slab": "The slices along z that this rank's fields cover; alone, all of them."}

# Where these are None, the command leaves them out of its JSON.
OPTIONAL = {"axes", "voxel_size", "profile", "walls", "dataset", "remark", "solve"}
OPTIONAL |= {"histogram", "threshold", "smooth", "resolution_error"}


class Smooth(Record):
    """A result's `smooth`. Its attributes are named like the result's own."""

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            """The library's descriptions decide which there are."""

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in vars(self).items() if name != "seconds")
        return f"Smooth({', '.join(shown)})"


def plain(value: Any) -> Any:
    """A copy in the types of JSON, which has null for infinity and NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Smooth):
        value = vars(value)
    if isinstance(value, dict):
        return {name: plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@public
class Result(Record):
    """The base of all results. Their attributes have the names of the command's JSON."""

    if TYPE_CHECKING:
        _title: ClassVar[str]
        _not_in_json: ClassVar[tuple[str, ...]]
        input: str
        shape: tuple[int, int, int]
        warnings: list[str]

        def __getattr__(self, name: str) -> Any:
            """The library's descriptions decide which others there are."""

    _title = ""
    _not_in_json = ()

    def to_dict(self) -> dict[str, Any]:
        """The keys and values of the command's JSON, ready for json.dumps.

        It has None for infinity and NaN, and leaves out the fields.
        """
        return {
            name: plain(value)
            for name, value in vars(self).items()
            if name not in self._not_in_json and not (value is None and name in OPTIONAL)
        }

    def _tables(self) -> list[str]:
        return [side_by_side([self], ["value"])]

    def _repr_html_(self) -> str:
        return _html.display(f"{self._title}: {self.input}", self._tables(), self.warnings)


def side_by_side(results: Sequence[Result], headings: Sequence[str]) -> str:
    """A table with a row for each chief attribute, and a column for each result."""
    first = results[0]
    rows = (
        (name, *(vars(result)[name] for result in results), first._meanings.get(name, ""))
        for name in first._brief
        if name not in ("warnings", "smooth") and vars(first).get(name) is not None
    )
    smooth = vars(first).get("smooth")
    smooth_rows = (
        (f"smooth.{name}", *(vars(result.smooth)[name] for result in results), "With smooth walls.")
        for name, value in (vars(smooth) if smooth else {}).items()
        if name not in ("seconds", "error_estimate", "iterations") and value is not None
    )
    return _html.table(("", *headings, "meaning"), (*rows, *smooth_rows))


@public
class ByAxis(dict[str, Result]):
    """What axis="all" gives: a dict of results by the names of their axes."""

    def to_dict(self) -> dict[str, Any]:
        """As the command's JSON: what the axes share, and a list `results` of the rest."""
        rows = [result.to_dict() for result in self.values()]
        shared = {name: value for name, value in rows[0].items() if name in {*OF_A_SOLVE, "walls"}}
        left_out = shared.keys() - {"input", "shape", "axes", "warnings", "seconds"}
        return shared | {
            "results": [{k: v for k, v in row.items() if k not in left_out} for row in rows],
            "warnings": self._warnings(),
            "failures": [],  # a call that fails raises instead
            "seconds": {"read": shared["seconds"]["read"]},
            "peak_bytes": max(row["peak_bytes"] for row in rows),
        }

    def _warnings(self) -> list[str]:
        return gather({axis: result.warnings for axis, result in self.items()})

    def _repr_html_(self) -> str:
        results = list(self.values())
        title = f"{results[0]._title}: {results[0].input}"
        return _html.display(title, [side_by_side(results, list(self))], self._warnings())
