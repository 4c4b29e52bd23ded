"""A Markdown page, taken apart into its prose and its fenced blocks."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
FENCE = re.compile(
    r"^(?: *<!-- (?P<marker>[^\n]*?) -->\n+)? *(?P<fence>```+|~~~+)(?P<language>[^\n]*)\n"
    r"(?P<text>.*?)^ *(?P=fence)$",
    re.DOTALL | re.MULTILINE,
)


class Fault(Exception):
    """Something that the page says is not so."""


class Block(NamedTuple):
    line: int
    marker: str
    language: str
    text: str


class Page:
    def __init__(self, path):
        self.path = Path(path).resolve()
        self.text = self.path.read_text(encoding="utf-8")
        self.prose = FENCE.sub("", self.text)
        self.blocks = [
            Block(
                self.text.count("\n", 0, found.start("fence")) + 1,
                found["marker"] or "",
                found["language"].strip(),
                textwrap.dedent(found["text"]),
            )
            for found in FENCE.finditer(self.text)
        ]

    def code_spans(self):
        return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", self.prose)]

    def split_names(self):
        """The names in a table's first column, joined to the prefix that heads it."""
        for prefix, rows in re.findall(
            r"^\| `(svx_\w+_)` \|.*\n((?:\|.*\n)+)", self.prose, re.MULTILINE
        ):
            for row in rows.splitlines():
                yield from (prefix + rest for rest in re.findall(r"`(\w+)`", row.split("|")[1]))

    def links(self):
        return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", self.prose))

    def anchors(self):
        """As GitHub names them."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
