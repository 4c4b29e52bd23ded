"""What befalls the last rank ends the call on all of them, and the next call works."""

import contextlib
import ctypes
import linecache
import os
import signal
import unittest
from unittest import mock

import numpy as np
from support import BACKEND, COMM, ON, Case, assert_close, main, noise, slit

import sparvox

IS_LAST = not COMM or COMM.rank == COMM.size - 1
LARGE = noise((160 if BACKEND == "cuda" else 48,) * 3)


@contextlib.contextmanager
def ctrl_c(when):
    """Asks `when` about the running line at every chance that a signal has, until it says yes."""

    def tick(number, frame):
        if when(linecache.getline(frame.f_code.co_filename, frame.f_lineno or 0)):
            signal.raise_signal(signal.SIGINT)
        signal.setitimer(signal.ITIMER_REAL, 1e-3)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, 1e-3 if IS_LAST else 0)
    try:
        yield
    finally:
        signal.signal(signal.SIGALRM, signal.SIG_IGN)


def within(call):
    """A handler runs twice in one line only if the library lets it before it returns."""
    seen = []
    return lambda line: call in line and (seen.append(line) or len(seen) == 2)


def bytes_in_use():
    class Mallinfo(ctypes.Structure):
        _fields_ = (("counts", ctypes.c_size_t * 10),)

    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Mallinfo
    counts = mallinfo().counts
    return counts[4] + counts[7]  # mapped, and from the heap


class Failures(Case):
    def tearDown(self):
        assert_close(sparvox.tortuosity(slit(2), **ON).d_eff, 0.5)

    def interrupt_flow(self):
        with self.assertRaises(KeyboardInterrupt), ctrl_c(within("job.solve(")):
            sparvox.permeability(LARGE, tol=1e-10, **ON)

    def test_ctrl_c_ends_a_solve_and_leaks_nothing(self):
        self.interrupt_flow()
        before = bytes_in_use()
        for _ in range(3):
            self.interrupt_flow()
        self.assertLess(bytes_in_use() - before, 3 * LARGE.size)  # less than the labels alone

    def test_ctrl_c_ends_a_run_of_many_steps(self):
        with self.assertRaises(KeyboardInterrupt), ctrl_c(lambda line: "job.step" in line):
            sparvox.diffuse(slit(2), face={"z-": 1}, until=1e9, dt=1, **ON)

    def test_ctrl_c_ends_the_cubes_of_rev(self):
        cubes = {"sizes": len(LARGE), "samples": COMM.size if COMM else 10000, "axis": "z"}
        with self.assertRaises(KeyboardInterrupt), ctrl_c(within("job.run(")):
            sparvox.rev(LARGE, property="permeability", tol=1e-10, **cubes, **ON)

    def test_an_array_that_cannot_be_read(self):
        class Broken:
            shape = (24, 4, 3)

            def __getitem__(self, slices):
                along_z = slices[0] if isinstance(slices, tuple) else slices
                if IS_LAST and along_z.stop - along_z.start > 1:
                    raise OSError("the disk is gone")
                return slit(2).repeat(4, 0)[slices]

        for call, options in (
            (sparvox.tortuosity, ON),
            (sparvox.info, {"comm": COMM}),
            (sparvox.rev, ON | {"sizes": 3}),
        ):
            with self.assertRaisesRegex(OSError if IS_LAST else sparvox.Error, "the disk is gone"):
                call(Broken(), **options)

    def test_a_box_too_large_for_memory(self):
        with self.assertRaises(MemoryError):
            sparvox.tortuosity(np.broadcast_to(True, (2**20,) * 3), **ON)

    @mock.patch.dict(os.environ, SPARVOX_MEMORY_MB="1")
    def test_a_solve_that_cannot_fit_says_what_would_do(self):
        for call, options in (
            (sparvox.tortuosity, {}),
            (sparvox.permeability, {}),
            (sparvox.diffusion_tensor, {}),
            (sparvox.rev, {"sizes": len(LARGE), "samples": 1}),
            (sparvox.diffuse, {"until": 1, "dt": 1}),
        ):
            with self.assertRaisesRegex(MemoryError, r"\d+ such ranks would do"):
                call(LARGE, **options, **ON)

    @unittest.skipUnless(COMM, "needs several ranks")
    def test_ranks_that_disagree(self):
        call = sparvox.tortuosity
        self.refuses("not a rank's part", call, noise((12, 4, 4))[COMM.rank * 4 :][:4])
        self.refuses("differ in phase", call, slit(2), IS_LAST)
        self.refuses("differ in axis", call, slit(2), axis="all" if IS_LAST else "z")
        self.refuses("differ in backend", call, slit(2), backend="auto" if IS_LAST else BACKEND)
        self.refuses("their options", sparvox.diffuse, slit(2), until=1 + IS_LAST, dt=1)
        self.refuses("their arguments", sparvox.rev, slit(2), sizes=2, seed=int(IS_LAST))
        self.refuses("differ in axis", call, slit(2), preview="a.png" if IS_LAST else None)
        self.refuses("must be positive", call, slit(2), tol=-1 if IS_LAST else 1e-6)

    @unittest.skipUnless(COMM, "needs several ranks")
    def test_parts_of_the_job_solve_their_own_images(self):
        part, gap = COMM.Split(IS_LAST), 2 if IS_LAST else 6
        result = sparvox.tortuosity(slit(gap), backend=BACKEND, comm=part)
        assert_close((result.d_eff, result.ranks), (gap / (gap + 2), part.size))
        part.Free()
        self.refuses("not null", sparvox.tortuosity, slit(2), comm=part)


if __name__ == "__main__":
    main()
