"""NumPy, CuPy, PyTorch and JAX behind one interface. Each computes where its arrays lie."""

import importlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import InputError, Job

DLPACK_CUDA = (2, 13)  # device memory, and managed memory
# The library's own stream waits for the work on this one, CUDA's default.
LEGACY_STREAM = 1


class Library:
    """NumPy. The subclasses say where the others differ, on the device of a given `array`."""

    module = "numpy"

    def __init__(self, array: Any = None) -> None:
        self.xp, self.array, self.on_gpu = (
            importlib.import_module(self.module),
            array,
            on_gpu(array),
        )

    def active(self) -> AbstractContextManager[Any]:
        """Within this, new arrays lie on the same device."""
        return nullcontext()

    def cast(self, array: Any, dtype: str) -> Any:
        return array.astype(dtype)

    def widened(self, array: Any) -> Any:
        """The same values, in a type that NumPy has."""
        return self.cast(array, "float32") if str(array.dtype).endswith("bfloat16") else array

    def comparable(self, array: Any) -> Any:
        """Likewise in one that the library can compare."""
        return self.widened(array)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array)

    def put(self, array: Any, places: Any, values: Any) -> Any:
        array[places] = values
        return array

    def can_share(self, job: Job) -> bool:
        """Whether its arrays lie on the job's own GPU. On another, no stream would order them."""
        return self.on_gpu and int(self.array.__dlpack_device__()[1]) == job.gpu()

    def share(self, array: Any) -> object:
        """Its memory, for the native module. One that will be written to must be flat."""
        flat = array if array.ndim == 1 else array.reshape(-1)
        return flat.__dlpack__(stream=LEGACY_STREAM) if self.on_gpu else flat


class CuPy(Library):
    module = "cupy"

    def active(self) -> AbstractContextManager[Any]:
        device: AbstractContextManager[Any] = self.array.device
        return device

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.get())


class PyTorch(Library):
    module = "torch"

    @contextmanager
    def active(self) -> Iterator[None]:
        device = self.array.device
        with device, self.xp.cuda.device(device if self.on_gpu else -1), self.xp.no_grad():
            yield

    def cast(self, array: Any, dtype: str) -> Any:
        return array.to(getattr(self.xp, dtype))

    def comparable(self, array: Any) -> Any:
        if array.dtype == getattr(self.xp, "uint64", None):
            raise InputError("PyTorch cannot compare values of uint64; pass int64 or bools")
        is_unsigned = str(array.dtype) in ("torch.uint16", "torch.uint32")
        return self.cast(array, "int64") if is_unsigned else self.widened(array)

    def to_numpy(self, array: Any) -> NDArray[Any]:
        return np.asarray(array.detach().cpu())


class Jax(Library):
    module = "jax.numpy"

    @contextmanager
    def active(self) -> Iterator[None]:
        jax = importlib.import_module("jax")
        # Older releases have this switch in jax.experimental.
        home = jax if hasattr(jax, "enable_x64") else importlib.import_module("jax.experimental")
        with jax.default_device(self.array.device), home.enable_x64(True):
            yield

    def put(self, array: Any, places: Any, values: Any) -> Any:
        return array.at[places].set(values)


LIBRARIES = {"numpy": Library, "cupy": CuPy, "torch": PyTorch, "jax": Jax, "jaxlib": Jax}


def on_gpu(array: Any) -> bool:
    with suppress(AttributeError, BufferError):  # the latter if it is spread over several
        return array.__dlpack_device__()[0] in DLPACK_CUDA
    return False


def library_of(array: Any) -> Library | None:
    packages = (base.__module__.partition(".")[0] for base in type(array).__mro__)
    return next((LIBRARIES[name](array) for name in packages if name in LIBRARIES), None)


def parse_like(like: object) -> Library:
    library = Library() if like is None else library_of(like)
    if not library:
        raise InputError(
            f"like takes an array of NumPy, CuPy, PyTorch or JAX, not a {type(like).__name__}"
        )
    return library
