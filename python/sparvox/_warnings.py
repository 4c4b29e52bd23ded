"""Warnings on their way to the user: each is in its result's list, and is issued too."""

import inspect
import re
import warnings
from collections.abc import Iterable, Mapping

KEYWORDS = {
    "`cylinder`": 'cylinder=("z", radius)',
    "`outside`": "outside=",
    "`periodic`": "diffusion_tensor",
    "`spacing`": "voxel=",
    "`axis`": "axis",
    "describe them with `shape`": "describe them to open_image with shape=",
    "`shape`": "shape=",
    "`dtype`": "dtype=",
    "`offset`": "offset=",
    "`big_endian`": "big_endian=",
    "`dataset`": "open_image(dataset=...)",
    "`channel`": "open_image(channel=...)",
    "give the phases as colours R,G,B": "use open_image(colours=True)",
    "`dt`": "dt",
    "`tolerance`": "tol",
    "`tol`": "tol",
}
# Where the command's messages show a value too, or advise what Python does in another way.
PHRASES = {
    "--phase V or --phase LO..HI": "phase=",
    "--voxel 2um or --voxel Z,Y,X": "voxel=",
    "--voxel file": 'voxel="file"',
    "--backend cpu": 'backend="cpu"',
    "describe them with": "describe them to open_image with",
    "every --phase is": "every phase is",
    "leave out the =D": "give a list, not a dict",
}
# An option in one of the command's messages, with any placeholder such as AXIS[,RADIUS] after it.
OPTION = re.compile(
    r"(?<![^\s(])--(phase|outside|cylinder|voxel|porosity|walls|periodic|axis|tol|sizes|samples|seed"
    r"|property|report|preview|plot|backend|shape|dtype|offset|big-endian|dataset|channel)"
    r"(?: [A-Z][][A-Z,.]*)?(?![^\s,;:)])"
)


def respell(warning: str) -> str:
    """Puts keywords in place of the settings that the library names."""
    for setting, keyword in KEYWORDS.items():
        warning = warning.replace(setting, keyword)
    return re.sub(r"`(voxel|porosity|walls)`", r"\1=", warning)


def respell_options(message: str) -> str:
    """Likewise for the options that the command names."""

    def keyword(option: re.Match[str]) -> str:
        name = option[1].replace("-", "_")
        return KEYWORDS.get(f"`{name}`", f"{name}=")

    for phrase, ours in PHRASES.items():
        message = message.replace(phrase, ours)
    return respell(OPTION.sub(keyword, message))


def gather(by_axis: Mapping[str, list[str]]) -> list[str]:
    """Each once. One that only some axes have says which."""
    gathered = []
    for warning in dict.fromkeys(w for found in by_axis.values() for w in found):
        axes = [axis for axis, found in by_axis.items() if warning in found]
        scope = f"along {' and '.join(axes)}, "
        is_clear = len(axes) == len(by_axis) or scope in warning
        gathered.append(warning if is_clear else scope + warning)
    return gathered


def issue(texts: Iterable[str]) -> None:
    """From the user's line, which is the innermost that is not in this package."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for text in texts:
        warnings.warn(text, RuntimeWarning, stacklevel=level)
