"""Transport through 3D images, on GPUs or CPUs, alone or under MPI.

Axes 0, 1 and 2 of an array are z, y and x. Keywords are the options of the command `sparvox`, and
results have the names of its JSON.
"""

from . import _native
from ._checkpoint import Checkpoint, read_checkpoint
from ._image import Image, open_image
from ._native import ConvergenceError, DeviceError, Error, InputError
from ._results import DiffusionTensor, Permeability, Tortuosity, Transient
from ._steady import diffusion_tensor, permeability, tortuosity
from ._transient import diffuse

__version__ = _native.VERSION

__all__ = [
    "Checkpoint",
    "ConvergenceError",
    "DeviceError",
    "DiffusionTensor",
    "Error",
    "Image",
    "InputError",
    "Permeability",
    "Tortuosity",
    "Transient",
    "diffuse",
    "diffusion_tensor",
    "open_image",
    "permeability",
    "read_checkpoint",
    "tortuosity",
]
