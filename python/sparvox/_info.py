"""What a file or an array holds, as `sparvox info` tells it."""

from . import _html
from ._command import run
from ._cylinder import CylinderOption
from ._help import public
from ._image import ImageLike, Path
from ._job import TURN, Comm, job_on
from ._options import Voxel
from ._phases import Phase
from ._results import OF_ANY_RUN, Result
from ._sample import Choice
from ._warnings import issue

MEANINGS = {
    "kind": '"image". A "matrix" or a "checkpoint" has the keys of its own JSON instead of these.',
    "format": 'Such as "tiff", or "array".',
    "dataset": "Which volume was read, in a format that names them; otherwise None.",
    "remark": "How something unusual was understood, or None.",
    "file_shape": "The voxels along z, y and x that are stored.",
    "dtype": 'Of the stored values, such as "u8" or "f32".',
    "channels": "How many the file has.",
    "calibration": "The file's own voxel edges and where they come from, or None.",
    "min": "The least finite value.",
    "max": "The greatest finite value.",
    "mean": "Of the finite values.",
    "not_finite": "How many voxels hold NaN or infinity.",
    "outside": "How many voxels are no part of the sample.",
    "histogram": "Of a grey image: its `counts`, in bins of one `width` from `first` on; or None.",
    "threshold": "Of a grey image: Otsu's, which is only a suggestion; or None.",
    "labels": "A dict for each distinct value, unless they are many: its count and fraction. If "
    "they are few and no phase is given, also the axes that it spans and its components.",
    "phases": "A dict like that for each phase that is given.",
    "solve": "The memory that a solve of those phases will need, or None.",
}


@public
class Info(Result):
    """What info() returns. Where the command's JSON has null, it has None."""

    _title = "Contents"
    _meanings = MEANINGS | OF_ANY_RUN
    _brief = ("kind", "format", "shape", "dtype", "min", "max", "mean", "warnings")

    def _repr_html_(self) -> str:
        facts, tables = [], []
        for name, value in self.to_dict().items():
            if value and isinstance(value, list) and isinstance(value[0], dict):
                tables.append(_html.table(list(value[0]), (list(row.values()) for row in value)))
            elif value not in (None, []) and (name == "shape" or name not in OF_ANY_RUN):
                facts.append((name, value))
        tables.insert(0, _html.table(("", "value"), facts))
        return _html.display(f"{self._title}: {self.input}", tables, vars(self).get("warnings", []))


@public
def info(
    image: ImageLike,
    phase: Phase = None,
    *,
    voxel: Voxel = None,
    outside: Phase = None,
    cylinder: CylinderOption = None,
    preview: Path | None = None,
    comm: Comm = None,
) -> Info:
    """Describes an image: its values, how each connects, and the memory that a solve will need.

    It needs no GPU. It also takes the path of a Matrix Market file or of a checkpoint.
    help(sparvox.Info) lists the attributes of the result.

    Args:
        phase: Values or ranges to describe, such as [0, 2] or "..0.5". By default, each value of an
            image that has few.
    """
    with TURN, job_on(comm) as job:
        choice = Choice(phase, voxel, outside, cylinder)
        found, warnings = run(job, "info", image, choice, "auto", {"preview": preview})
    if found["kind"] == "image":
        found = dict.fromkeys(Info._meanings) | found | {"warnings": warnings + found["warnings"]}
    issue(found.get("warnings", []))
    return Info(**found)
