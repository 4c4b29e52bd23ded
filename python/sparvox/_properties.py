"""The library's descriptions of its properties, and the class of result that each one makes."""

from typing import Any, NamedTuple, cast

import numpy as np

from . import _native
from ._help import paragraph, public
from ._results import OF_A_SOLVE, SLAB, Result
from ._warnings import respell


class Column(NamedTuple):
    """As svx_column."""

    key: str
    meaning: str
    is_count: bool
    needs_unit: bool
    is_main: bool


class Property:
    """As svx_property. `number` is what the native module knows it by."""

    def __init__(self, number: int, described: dict[str, Any]) -> None:
        self.number = number
        self.command: str = described["name"]
        self.title: str = described["title"]
        self.is_tensor: bool = described["is_tensor"]
        self.has_one_result: bool = described["has_one_result"]
        self.has_face: bool = described["has_face"]
        self.tables: dict[str, str] = dict(described["tables"])
        self.takes_materials: bool = described["takes_materials"]
        self.tolerance: float = described["tolerance"]
        self.columns = [Column(*column) for column in described["columns"]]
        self.history_key = self.columns[described["history_column"]].key
        self.fields: tuple[str, ...] = tuple(
            filter(None, (described["scalar"], described["vector"]))
        )
        self.texts = [
            paragraph(respell(text).removesuffix(".") + ".")
            for text in (described["summary"], described["method"], described["caveat"])
            if text
        ]
        # A tensor has no command of its own, so its title names its function.
        words = self.title.lower() if self.is_tensor else self.command
        self.name = words.replace(" ", "_").replace("-", "_")
        self.result = self._result_class()

    def _own_meanings(self) -> dict[str, str]:
        meanings = {c.key: respell(c.meaning) + "." for c in self.columns[3 * self.is_tensor :]}
        if self.has_one_result:
            return ({"axis": "That of the face."} if self.has_face else {}) | meanings
        if not self.is_tensor:
            return {"axis": "The one that was solved along."} | meanings
        return {
            "tensor": "With rows and columns in the order z, y, x.",
            "principal_values": "The largest first.",
            "principal_axes": "A row for each value.",
        } | meanings

    def _result_class(self) -> type[Result]:
        own, arrays = self._own_meanings(), {key: f"{text}." for key, text in self.tables.items()}
        if not self.is_tensor and not self.has_one_result:
            arrays["history"] = f"{self.history_key} and its error after each iteration."
        if self.fields:
            scalar, vector = self.fields
            arrays |= {
                "profile": f"The share of each layer that is chosen and that percolates, and its "
                f"mean {scalar}; None unless it was asked for.",
                scalar: "From 1 on the low face to 0 on the high one, and NaN in solids and closed "
                "pores; None unless it was asked for.",
                vector: f"Likewise. Its parts along z, y and x are {vector}[0], [1] and [2].",
            }
        null = (
            "None, or nan in an array."
            if self.has_one_result
            else "inf or nan; one that lacks its unit is None."
        )
        body = {
            "__doc__": f"What {self.name}() returns. Where the command's JSON has null, a number "
            f"here is\n{null}",
            "_title": self.title,
            "_meanings": own | arrays | ({} if self.has_one_result else SLAB) | OF_A_SOLVE,
            "_brief": (*own, "shape", "voxel_size", "length_unit", "warnings"),
            "_not_in_json": (*self.fields, *SLAB),
        }
        return public(cast(type[Result], type(self.name.title().replace("_", ""), (Result,), body)))

    def name_values(self, found: dict[str, Any], has_unit: bool) -> dict[str, Any]:
        """Turns what Job.solve has found into one of the `results` of the command's JSON."""
        row: dict[str, Any] = {}
        for column, value in zip(self.columns, found.pop("values"), strict=True):
            is_absent = column.needs_unit and not has_unit
            row[column.key] = None if is_absent else int(value) if column.is_count else value
        return row | found

    def attributes(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Those of each result, from such rows. A tensor's three rows make one result."""
        if self.is_tensor:
            tensor = [[row[column.key] for column in self.columns[:3]] for row in rows]
            rows = [rows[0] | {"tensor": tensor}]
        # Whatever is not given, such as a field that was not asked for, is None.
        results: list[dict[str, Any]] = [
            {name: row.get(name) for name in self.result._meanings} for row in rows
        ]
        for result in results:
            for name in {"tensor", "principal_values", "principal_axes"} & result.keys():
                result[name] = np.array(result[name], float)
            for name in filter(result.get, ("history", "profile")):
                result[name] = {key: np.array(v, float) for key, v in result[name].items()}
        return results


PROPERTIES = [Property(number, found) for number, found in enumerate(_native.properties())]
