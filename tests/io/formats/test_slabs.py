"""Under MPI, the Python package reads each rank's slab of a file. Run it with a launcher."""

import os
import tempfile

import numpy as np
import writers
from mpi4py import MPI
from writers import SHAPE, VOLUME

import sparvox

comm = MPI.COMM_WORLD
options = {"phase": [0, 1], "fields": "concentration", "backend": "cpu", "comm": comm}
want = sparvox.tortuosity(VOLUME, **options)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(comm.bcast(folder))
    if comm.rank == 0:
        writers.hdf5("a.h5", VOLUME.T, axes="xyz")
        writers.write("a.gz", writers.gz(VOLUME))
    comm.barrier()
    for image in "a.h5", sparvox.open_image("a.gz", shape=SHAPE, dtype="u8", comm=comm):
        got = sparvox.tortuosity(image, **options)
        assert (got.d_eff, got.slab) == (want.d_eff, want.slab)
        np.testing.assert_array_equal(got.concentration, want.concentration)
    comm.barrier()
