"""Transport through 3D images, on GPUs or CPUs, alone or under MPI.

Axes 0, 1 and 2 of an array are z, y and x. Keywords are the options of the command `sparvox`, and
results have the names of its JSON. Begin with info(image), and then tortuosity(image, phase).
"""

import typing as _typing

from . import _native, _properties, _steady
from ._checkpoint import Checkpoint, read_checkpoint
from ._image import Image, open_image
from ._info import Info, info
from ._native import ConvergenceError, DeviceError, Error, InputError
from ._results import ByAxis, Result
from ._rev import Rev, rev
from ._structure import electrode, intrude, measure
from ._transient import Transient, diffuse

__version__ = _native.VERSION

__all__ = [
    "ByAxis",
    "Checkpoint",
    "ConvergenceError",
    "DeviceError",
    "Error",
    "Image",
    "Info",
    "InputError",
    "Result",
    "Rev",
    "Transient",
    "diffuse",
    "electrode",
    "info",
    "intrude",
    "measure",
    "open_image",
    "read_checkpoint",
    "rev",
]

# Each property that the library describes gets a class of results, and a function unless it has
# one above.
for _property in _properties.PROPERTIES:
    _items: list[_typing.Any] = [_property.result]
    if not _property.has_one_result:
        _items.append(_steady.function_of(_property))
    for _item in _items:
        globals()[_item.__name__] = _item
        __all__ += [_item.__name__]

if _typing.TYPE_CHECKING:
    # Type checkers cannot run that loop. A property that is not named here works, but is untyped.
    tortuosity: _steady.Solver
    permeability: _steady.Solver
    diffusion_tensor: _steady.Solver
    Tortuosity = Result
    Permeability = Result
    DiffusionTensor = Result
    Measure = Result
    Intrude = Result
    Electrode = Result

    def __getattr__(name: str) -> _typing.Any: ...
