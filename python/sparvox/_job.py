"""Where a call runs. Each is a block `with TURN, job_on(comm) as job`."""

import sys
import threading
from typing import TYPE_CHECKING, TypeAlias

from . import _native
from ._native import Error, InputError, Job

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm

Comm: TypeAlias = "Intracomm | None"

# MPI and HDF5 serve one thread at a time, and a solve takes all the cores anyway.
TURN = threading.RLock()


def job_on(comm: Comm) -> Job:
    """Refuses any communicator that MPI would abort on."""
    if comm is None:
        return Job(None)
    mpi = sys.modules.get("mpi4py.MPI")
    if not mpi or not isinstance(comm, mpi.Intracomm) or not comm:
        raise InputError(
            f"comm takes an intracommunicator of mpi4py that is not null, not {comm!r}"
        )
    ours, theirs = (v.strip("\0\n") for v in (_native.mpi_version(), mpi.Get_library_version()))
    if ours != theirs:
        raise Error(f"Sparvox runs on {ours!r} and mpi4py on {theirs!r}; build both for one MPI")
    if not mpi.Is_initialized():
        raise Error("comm needs MPI to be running: call MPI.Init() first")
    return Job(comm)


def require_same(job: Job, what: str, value: object) -> None:
    if any(other != value for other in job.share(value)):
        raise InputError(f"the ranks differ in {what}; all must pass the same")


def use_backend(job: Job, backend: str) -> None:
    backends = {"auto": _native.AUTO, "cpu": _native.CPU, "cuda": _native.CUDA}
    if not isinstance(backend, str) or backend not in backends:
        raise InputError(f"backend takes 'auto', 'cpu' or 'cuda', not {backend!r}")
    require_same(job, "backend", backend)
    job.use(backends[backend])
