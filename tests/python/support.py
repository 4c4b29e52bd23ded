"""What the tests of the package share. Usage: test_x.py cpu|cuda [mpi]"""

import contextlib
import sys
import tempfile
import unittest
import warnings

import numpy as np

import sparvox

BACKEND, COMM = sys.argv[1], None
if sys.argv[2:] == ["mpi"]:
    from mpi4py.MPI import COMM_WORLD as COMM
ON = {"backend": BACKEND, "comm": COMM}


def noise(shape, fill=0.7):
    return np.random.default_rng(1).random(shape) < fill


def slit(gap):
    """Two walls across y, with room for a flow along z."""
    pore = np.zeros((6, gap + 2, 3), bool)
    pore[:, 1:-1] = True
    return pore


def assert_close(got, want, tolerance=1e-6):
    np.testing.assert_allclose(
        got, want, rtol=0, atol=tolerance * np.nanmax(np.abs(want), initial=0)
    )


class Case(unittest.TestCase):
    def setUp(self):
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("error")

    def enter_folder(self):
        """A new one, which all ranks share."""
        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.enterContext(contextlib.chdir(COMM.bcast(folder) if COMM else folder))
        if COMM:
            self.addCleanup(COMM.barrier)

    def refuses(self, words, call, *arguments, **options):
        with self.assertRaises(sparvox.InputError, msg=words) as caught:
            call(*arguments, **ON | options)
        self.assertIn(words, str(caught.exception))


def main():
    try:
        sparvox.tortuosity(slit(1), **ON)
    except sparvox.DeviceError:
        sys.exit(77)
    unittest.main(argv=sys.argv[:1])
