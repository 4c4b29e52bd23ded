"""What help() shows: plain signatures, and every argument and attribute in words."""

import inspect
import re
import textwrap
from collections.abc import Mapping
from typing import Any, TypeVar

T = TypeVar("T")

SHARED_ARGUMENTS = {
    "image": "Any array with the axes z, y and x, also on a GPU; or a file, as its path or from "
    "open_image.",
    "phase": "The values that are chosen: 0, [0, 2], range(96), or a range with both ends included "
    'such as "0.2..0.5", "..0.5" or "0.5..". Only a bool array has a default, True.',
    "voxel": 'A voxel\'s edge, such as "5um" or in metres 5e-6; or its three edges; or "file" for '
    "a file's own.",
    "outside": "The values that are no part of the sample, such as the air around a core plug.",
    "cylinder": 'The sample is a round plug: "z", or ("z", radius) in voxels, or with the two '
    'coordinates of its centre, ("z", radius, y, x).',
    "porosity": "The share of pore in phases that are themselves porous, such as {85: 0.5}.",
    "walls": '"voxel" for the staircase of the voxels\' faces, or "smooth" for the wall that they '
    "are a scan of. By default surfaces are smooth, and a steady result has both answers.",
    "like": "An array of CuPy, PyTorch or JAX. The fields are then arrays of its kind, on its "
    "device.",
    "report": "An .html file to write: one page with the results and plots.",
    "preview": "A .png file to write: the three central slices, with the chosen voxels in colour.",
    "backend": '"cpu", "cuda", or "auto" for a GPU if there is one.',
    "comm": "An mpi4py communicator whose ranks all pass the same arguments, and share the work.",
}


def paragraph(text: str) -> str:
    return textwrap.fill(text, 88)


def section(title: str, entries: Mapping[str, str]) -> str:
    lines = (
        textwrap.fill(f"{name}: {text}", 88, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, text in entries.items()
    )
    return "\n".join((f"{title}:", *lines))


def hide_annotations(function: Any) -> inspect.Signature:
    """They are for type checkers. Spelled out by help(), one signature would fill a screen."""
    signature = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    function.__signature__ = plain = inspect.Signature(bare)
    return plain


def public(item: T) -> T:
    """Makes a function or a class appear as the package's own, and completes its docstring.

    A function's docstring ends with the Args that are not shared. A class lists its attributes in
    `_meanings`.
    """
    target: Any = item
    target.__module__ = "sparvox"
    text, _, own = inspect.cleandoc(target.__doc__ or "").partition("\n\nArgs:\n")
    if isinstance(item, type):
        for member in filter(inspect.isfunction, vars(item).values()):
            hide_annotations(member)
        title, entries = "Attributes", getattr(item, "_meanings", {})
    else:
        _, *parts = re.split(r"^    (\w+): ", own, flags=re.MULTILINE)
        pairs = zip(parts[::2], parts[1::2], strict=True)
        known = SHARED_ARGUMENTS | {name: " ".join(words.split()) for name, words in pairs}
        # Under python -OO there are no docstrings.
        title, entries = "Args", {p: known.get(p, "") for p in hide_annotations(item).parameters}
    target.__doc__ = f"{text}\n\n{section(title, entries)}" if entries else text
    return item
