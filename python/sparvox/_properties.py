"""The library's descriptions of its properties, and the class of result that each one makes."""

from typing import Any, NamedTuple, cast

import numpy as np

from . import _native
from ._help import paragraph, public
from ._results import OF_A_SOLVE, SLAB, Result, Smooth
from ._warnings import respell

WALLS = {"walls": "As it was given."}
OF_A_TENSOR = ("tensor", "principal_values", "principal_axes")


class Column(NamedTuple):
    """As svx_column."""

    key: str
    meaning: str
    is_count: bool
    needs_unit: bool
    is_main: bool
    is_smooth: bool

    @property
    def name(self) -> str:
        """Its key in a row of the JSON or, if it is of the second solve, in that row's `smooth`."""
        return self.key.removeprefix("smooth_") if self.is_smooth else self.key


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
        self.has_smooth = any(column.is_smooth for column in self.columns)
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
        columns = [c for c in self.columns[3 * self.is_tensor :] if not c.is_smooth]
        meanings = {c.key: respell(c.meaning) + "." for c in columns}
        if self.has_smooth:
            meanings["smooth"] = (
                "The quantities that change with smooth walls, from a second solve. Use these for "
                "the material, and the others to compare with voxel codes. None if walls is given."
            )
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
            "_meanings": own | arrays | ({} if self.has_one_result else WALLS | SLAB) | OF_A_SOLVE,
            "_brief": (*own, "shape", "voxel_size", "length_unit", "warnings"),
            "_not_in_json": (*self.fields, *SLAB),
        }
        return public(cast(type[Result], type(self.name.title().replace("_", ""), (Result,), body)))

    def name_values(
        self, found: dict[str, Any], has_unit: bool, *, solved_twice: bool
    ) -> dict[str, Any]:
        """Turns what Job.solve has found into one of the `results` of the command's JSON."""
        row: dict[str, Any] = {}
        smooth = found.pop("smooth")
        for column, value in zip(self.columns, found.pop("values"), strict=True):
            if solved_twice or not (column.is_smooth or column.key == "resolution_error"):
                is_absent = column.needs_unit and not has_unit
                number = None if is_absent else int(value) if column.is_count else value
                (smooth if column.is_smooth else row)[column.name] = number
        return row | found | ({"smooth": smooth} if solved_twice and self.has_smooth else {})

    def _join_tensor(self, rows: list[dict[str, Any]]) -> dict[str, Any]:
        tensor = [[row[column.key] for column in self.columns[:3]] for row in rows]
        joined = rows[0] | {"tensor": tensor}
        return joined | {name: np.array(joined[name], float) for name in OF_A_TENSOR}

    def _smooth_of(self, found: dict[str, Any]) -> Smooth:
        names = [column.name for column in self.columns if column.is_smooth]
        names = [*OF_A_TENSOR, *names[3:]] if self.is_tensor else names
        return Smooth(**{name: found[name] for name in (*names, "seconds")})

    def attributes(self, rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Those of each result, from such rows. A tensor's three rows make one result."""
        if self.is_tensor:
            smooth = [row["smooth"] for row in rows if "smooth" in row]
            rows = [self._join_tensor(rows) | {"smooth": smooth and self._join_tensor(smooth)}]
        # Whatever is not given, such as a field that was not asked for, is None.
        results: list[dict[str, Any]] = [
            {name: row.get(name) for name in self.result._meanings} for row in rows
        ]
        for result in results:
            if self.has_smooth:
                result["smooth"] = self._smooth_of(result["smooth"]) if result["smooth"] else None
            for name in filter(result.get, ("history", "profile")):
                result[name] = {key: np.array(v, float) for key, v in result[name].items()}
        return results


PROPERTIES = [Property(number, found) for number, found in enumerate(_native.properties())]
