"""Warnings on their way to the user: each is in its result's list, and is issued too."""

import warnings
from collections.abc import Mapping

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
}


def respell(warning: str) -> str:
    """Puts keywords in place of the settings that the library names."""
    for setting, keyword in KEYWORDS.items():
        warning = warning.replace(setting, keyword)
    return warning


def issue(by_axis: Mapping[str, list[str]]) -> None:
    """Once each, from the user's line. One that only some axes have says which."""
    for warning in dict.fromkeys(w for found in by_axis.values() for w in found):
        axes = [axis for axis, found in by_axis.items() if warning in found]
        scope = f"along {' and '.join(axes)}, "
        is_clear = len(axes) == len(by_axis) or scope in warning
        warnings.warn(warning if is_clear else scope + warning, RuntimeWarning, stacklevel=3)
