"""Runs the command's own code in this process, with keywords spelled as its options."""

import json
import os
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ._cylinder import cylinder_parts
from ._image import Source, open_in, source_of
from ._job import require_same, warn_of_idle_gpu
from ._native import InputError, Job
from ._options import Voxel, finite, parse_backend, parse_voxel, parse_walls
from ._phases import conductors, ends_of, outsiders, require_integers, with_porosities
from ._sample import Choice
from ._volume import ARRAY_NAME, Volume
from ._warnings import issue, respell_options

PREFIX = "sparvox: "  # of each of the command's messages
FLAGS = {"big-endian", "json", "periodic", "profile", "solve"}  # the options that take no value


class Printed(NamedTuple):
    json: dict[str, Any]
    of_keywords: list[str]  # the warnings that the command cannot know of


class Spelled(NamedTuple):
    """An option's argument that begins with values of the image, as that of a phase does."""

    values: object
    rest: str = ""


def spell_values(values: object, dtype: np.dtype[Any], as_colour: bool) -> str:
    low, high = ends_of(values)
    require_integers(values, dtype)
    if low == high and dtype == np.float16 and abs(low) <= float(np.finfo(dtype).max):
        low = high = float(np.float16(low))  # the command would round it to single precision only
    if as_colour:
        if low != high or not 0 <= low <= 0xFFFFFF or low != int(low):
            raise InputError(f"a phase of colours is one value such as 0xFF0000, not {values!r}")
        return ",".join(map(str, int(low).to_bytes(3, "big")))
    if any(isinstance(end, int) and 2**53 < abs(end) < 2**64 for end in (low, high)):
        raise InputError(f"this call cannot tell values as large as {values} apart; pass bools")
    spelled = ("" if abs(end) == float("inf") else repr(end) for end in (low, high))
    return repr(low) if low == high else "..".join(spelled)


def spell_voxel(voxel: Voxel) -> tuple[str | None, list[str]]:
    """And any warning. Text keeps its unit, in which reports then give lengths."""
    if voxel is None or (isinstance(voxel, str) and voxel.lower() == "file"):
        return voxel, []
    edges, warnings = parse_voxel(voxel)
    return voxel if isinstance(voxel, str) else ",".join(f"{e!r}m" for e in edges), warnings


def choice_options(choice: Choice, spell: Callable[[object], str]) -> list[tuple[str, object]]:
    options: list[tuple[str, object]] = []
    chosen = [] if choice.phase is None else conductors(choice.phase)
    for values, material in with_porosities(chosen, choice.porosity):
        name = spell(values)
        is_bare = material.diffusivity == 1
        options.append(("phase", name if is_bare else f"{name}={material.diffusivity!r}"))
        if material.porosity:
            options.append(("porosity", f"{name}={material.porosity!r}"))
    options += [("outside", spell(v)) for v, _ in outsiders(choice.outside)]
    if choice.cylinder is not None:
        axis, numbers = cylinder_parts(choice.cylinder)
        options.append(
            ("cylinder", ",".join((axis, *(repr(finite("cylinder", n)) for n in numbers))))
        )
    return [*options, ("walls", parse_walls(choice.walls))]


def source_options(source: Source) -> list[tuple[str, object]]:
    return [
        ("shape", ",".join(map(str, source.shape)) if any(source.shape) else None),
        ("dtype", source.dtype),
        ("offset", source.offset or None),
        ("big-endian", bool(source.big_endian)),
        ("dataset", source.dataset),
        ("channel", source.channel if source.channel >= 0 else None),
    ]


def spell_option(name: str, value: object) -> bytes:
    if name in FLAGS:
        return f"--{name}".encode()
    text = os.fsencode(value if isinstance(value, bytes | os.PathLike) else str(value))
    return f"--{name}=".encode() + text


def as_attributes(found: dict[str, Any]) -> dict[str, Any]:
    """Adapts each object of the JSON as it is parsed."""
    for name in found.keys() & {"shape", "file_shape", "voxel_size"}:
        found[name] = found[name] and tuple(found[name])
    if isinstance(found.get("warnings"), list):
        found["warnings"] = list(map(respell_options, found["warnings"]))
    return found


def run(
    job: Job,
    command: str,
    image: object,
    choice: Choice,
    backend: str,
    own_options: Mapping[str, object],
) -> Printed:
    """Collective. Of `own_options`, those that are False or None are left out. One that is a list
    of Spelled is repeated.
    """
    parse_backend(backend)
    source = source_of(image)
    array = None if source else Volume(job, "image", image)
    lists = {name: value for name, value in own_options.items() if isinstance(value, list)}
    single = {name: value for name, value in own_options.items() if name not in lists}
    has_default = command != "info" and "pore" not in lists
    if array and array.dtype.kind == "b" and choice.phase is None and has_default:
        choice = choice._replace(phase=True)
    voxel, warnings = spell_voxel(choice.voxel)
    # With nothing to spell, the file need not be an image.
    names_values = choice.phase is not None or choice.outside is not None or any(lists.values())
    require_same(job, "their arguments", (source, names_values))
    opened = open_in(job, source) if source and names_values else array
    dtype, as_colours = opened.dtype if opened else np.dtype(float), bool(source and source.colours)
    options = [
        *choice_options(choice, lambda values: spell_values(values, dtype, as_colours)),
        *(
            (name, spell_values(item.values, dtype, as_colours) + item.rest)
            for name, items in lists.items()
            for item in items
        ),
        *(source_options(source) if source else ()),
        *(single | {"voxel": voxel, "backend": backend, "json": True}).items(),
    ]
    given = (spell_option(k, v) for k, v in options if v is not None and v is not False)
    path = source.path if source else ARRAY_NAME.encode()
    words = [b"sparvox", command.encode(), *given, b"--", path]
    require_same(job, "their arguments", words)

    outcomes = job.share(job.run(words, array.as_image() if array else None))
    exception = next((exception for exception, _, _ in outcomes if exception), None)
    said = os.fsdecode(b"".join(b"\n" + err for _, _, err in outcomes))
    lines = [line.strip() for line in said.split(f"\n{PREFIX}") if line.strip()]
    output = outcomes[0][1]
    found = json.loads(output, object_hook=as_attributes) if output else {}
    if exception:
        errors = [line for line in lines if not line.startswith(("using ", "warning: "))]
        message = respell_options("; ".join(dict.fromkeys(errors)))
        # As in the command, a cube that fails does not cost the results of the others.
        if not (
            found.get("failures") and any(row.get("crops") for row in found.get("results", ()))
        ):
            raise exception(message)
        found["warnings"].append(message)
    if job.place()[0] == 0:
        tell_of_hardware(lines, found.get("warnings", []))
    del found["command"]
    return Printed(found, warnings)


def tell_of_hardware(lines: list[str], of_result: list[str]) -> None:
    """These warnings are of the run rather than of its result, so the JSON lacks them."""
    for line in map(respell_options, lines):
        kind, _, warning = line.partition(": ")
        if kind == "using the CPU":
            warn_of_idle_gpu(line)
        elif kind == "warning" and warning not in of_result:
            issue([warning])
