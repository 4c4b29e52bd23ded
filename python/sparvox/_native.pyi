from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

_T = TypeVar("_T")

VERSION: str
MAX_PHASES: int
MAX_EDGE: int
AUTO: int
CPU: int
CUDA: int

class Error(Exception): ...
class InputError(Error, ValueError): ...
class ConvergenceError(Error): ...
class DeviceError(Error): ...

def mpi_version() -> str: ...
def properties() -> list[dict[str, Any]]:
    """The members of each svx_property. A Job knows one by its place in this list."""

def metres_in(unit: str, /) -> float:
    """0 if it is no unit of length."""

class Job:
    """If one rank raises inside the `with` block, the others do in their next collective method.

    All are collective but place, sample_axes, points, read, read_image, suggest_step, state and
    warnings. Arrays must be in C order.
    """

    def __new__(cls, comm: object, /) -> Self: ...
    def __enter__(self) -> Self: ...
    def __exit__(self, *exception: object) -> None: ...
    def share(self, offer: _T, /) -> list[_T]:
        """Every rank's."""
    def use(self, backend: int, /) -> tuple[str | None, str | None]:
        """Why "auto" has found no GPU, and why cores stay idle."""
    def run(
        self,
        words: list[bytes],
        array: tuple[tuple[int, ...], str, Callable[..., NDArray[Any]]] | None,
        /,
    ) -> tuple[type[BaseException] | None, bytes, bytes]:
        """Runs the command, in place of `use`. Gives this rank's failure, output and messages."""
    def gpu(self) -> int:
        """The one that the job runs on, or -1."""
    def place(self) -> tuple[int, int]:
        """This rank, and how many there are."""
    def describe(self) -> dict[str, Any]: ...
    def open_image(
        self,
        path: bytes,
        shape: tuple[int, ...],
        dtype: str | None,
        offset: int,
        big_endian: bool,
        dataset: str | None,
        channel: int,
        colours: bool,
        /,
    ) -> dict[str, Any]:
        """A `channel` below 0 is none."""
    def read_image(self, slab: tuple[int, int], values: NDArray[Any], /) -> None:
        """`values` must have the slab's shape and the image's widened type."""
    def make_grid(
        self,
        shape: tuple[int, ...],
        spacing: tuple[float, ...],
        is_unitless: bool,
        periodic: bool,
        slab: tuple[int, int],
        phases: int,
        labels: object,
        /,
    ) -> None: ...
    def set_outside(self, slab: tuple[int, int], is_outside: object, /) -> None: ...
    def sample_axes(self) -> int:
        """A bit for each."""
    def load_checkpoint(self, path: bytes, /) -> dict[str, Any]: ...
    def add_field(self, name: str, /) -> None:
        """Of float64, with a background of NaN."""
    def owned(self) -> int:
        """How many voxels this rank has."""
    def points(self, out: object, /) -> None:
        """Where they lie. Here and for labels, an array is a buffer or a DLPack capsule."""
    def read(self, name: str, out: object, /) -> None:
        """The values of those voxels."""
    def write(self, name: str, values: object, /) -> None: ...
    def get(self, name: str, points: NDArray[np.int32], values: NDArray[np.float64], /) -> None: ...
    def set(self, name: str, points: NDArray[np.int32], values: NDArray[np.float64], /) -> None: ...
    def checksum(self, name: str, /) -> int: ...
    def check_memory(
        self,
        of: int | None,
        axes: int,
        diffusivity: list[float],
        fields: int,
        has_vector: bool,
        walls: str | None,
        /,
    ) -> None:
        """MemoryError if that property cannot fit, or for None a transient run.

        `axes` has a bit for each; 0 is all.
        """
    def begin(
        self,
        of: int,
        diffusivity: list[float],
        porosity: list[float],
        walls: str | None,
        in_metres: bool,
        /,
    ) -> None: ...
    def solve(self, axis: int, tol: float, profile: bool, /) -> dict[str, Any]:
        """Its "values" are in the order of the property's columns."""
    def begin_transient(
        self,
        diffusivity: list[float],
        porosity: list[float],
        walls: str | None,
        surface_rate: list[float],
        faces: list[float | None],
        decay: float,
        tol: float,
        initial: float | None,
        /,
    ) -> None:
        """With no `initial`, it starts from what the field holds."""
    def suggest_step(self) -> tuple[float, float]:
        """The length and the end of the next."""
    def step(self, dt: float, end: float, /) -> None: ...
    def state(self) -> dict[str, Any]: ...
    def warnings(self) -> list[str]: ...
    def find_flux(self) -> None: ...
