"""Where a call runs. Each is a block `with TURN, job_on(comm) as job`."""

import os
import sys
import threading
from typing import TYPE_CHECKING, TypeAlias

from . import _native
from ._native import Error, InputError, Job
from ._options import parse_backend
from ._warnings import issue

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


def warn_of_idle_gpu(warning: str) -> None:
    """A machine with no GPU at all is no news."""
    if os.path.exists("/dev/nvidiactl"):
        issue([warning])


def use_backend(job: Job, backend: str) -> None:
    """Rank 0 tells of hardware that goes unused."""
    number = parse_backend(backend)
    require_same(job, "backend", backend)
    why_no_gpu, idle_cores = job.use(number)
    if why_no_gpu and job.place()[0] == 0:
        warn_of_idle_gpu(f"using the CPU ({why_no_gpu})")
    if idle_cores and job.place()[0] == 0:
        issue([idle_cores])
