"""Results as HTML, for notebooks. All text passes through `escape` here."""

from collections.abc import Iterable, Sequence
from html import escape

import numpy as np


def words(value: object) -> str:
    """A value as plain text, with six digits for a real."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, dict):
        return ", ".join(f"{name} {words(item)}" for name, item in value.items())
    if isinstance(value, list | tuple):
        has_rows = any(isinstance(item, list | dict) for item in value)
        return ("\n" if has_rows else ", ").join(map(words, value))
    if value is None:
        return "-"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def text(value: object) -> str:
    """Bytes of a file's name that are not UTF-8 are spelled out, since a notebook is."""
    return escape(words(value).encode(errors="backslashreplace").decode())


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(tag: str, cells: Sequence[object]) -> str:
        begin = f"<{tag} style='text-align: left; white-space: pre-line'>"
        return "<tr>" + "".join(f"{begin}{text(cell)}</{tag}>" for cell in cells) + "</tr>"

    body = "".join(line("td", row) for row in rows)
    return f"<table>{line('th', headings)}{body}</table>" if body else ""


def display(title: str, tables: Iterable[str], warnings: Iterable[str]) -> str:
    notes = "".join(f"<p><b>Warning:</b> {text(warning)}.</p>" for warning in warnings)
    # These classes keep MathJax from reading the text between two $ as a formula.
    begin = "<div class='tex2jax_ignore mathjax_ignore'>"
    return f"{begin}<p><b>{text(title)}</b></p>{''.join(tables)}{notes}</div>"
