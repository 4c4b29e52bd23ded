"""Arrays of CuPy, PyTorch and JAX on a GPU give the same answers and fields as NumPy's."""

import importlib
import os
import unittest.mock

import numpy as np
from support import BACKEND, COMM, ON, Case, assert_close, main, noise

from sparvox import _libraries, diffuse, measure, permeability, tortuosity

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
PORE = noise((11, 6, 9))
IMAGE = np.where(PORE, 3, 100)


class Checks:
    """`put` moves a NumPy array to the library, and `get` back."""

    def assert_same_field(self, got, want):
        self.assertIsInstance(got, type(self.put(PORE)))
        self.assertTrue(_libraries.on_gpu(got))
        assert_close(self.get(got), want, 1e-12)

    def test_types_and_layouts(self):
        want = tortuosity(PORE, **ON).d_eff
        self.assertEqual(tortuosity(self.put(PORE), **ON).d_eff, want)
        for dtype in ("u1", "u2", "i2", "u4", "f2", "f4"):
            for phase in (3, "..99.5"):
                with self.subTest(dtype=dtype, phase=phase):
                    image = self.put(IMAGE.astype(dtype))
                    self.assertEqual(tortuosity(image, phase, **ON).d_eff, want)
        turned = self.put(np.swapaxes(IMAGE, 0, 2).astype("u1")).swapaxes(0, 2)
        self.assertEqual(tortuosity(turned, 3, **ON).d_eff, want)

    def test_phases_and_outside(self):
        image = (IMAGE + (np.arange(9) == 0)).astype("u1")
        options = ON | {"phase": {3: 1, 100: 0.01}, "outside": [4, 101], "cylinder": ("z", 4)}
        got, want = tortuosity(self.put(image), **options), tortuosity(image, **options)
        self.assertEqual((got.d_eff, got.volume_fraction), (want.d_eff, want.volume_fraction))

    def test_fields_come_back_like_the_image(self):
        image = self.put(PORE)
        want = tortuosity(PORE, fields=True, **ON)
        got = tortuosity(image, fields=True, like=image, **ON)
        self.assert_same_field(got.concentration, want.concentration)
        self.assert_same_field(got.flux, want.flux)
        self.assertIs(type(tortuosity(image, fields="flux", **ON).flux), np.ndarray)

    def test_initial_values(self):
        initial = np.where(PORE, noise(PORE.shape, 0.5), np.nan).astype("f4")
        options = ON | {"until": 2, "dt": 1, "surface": {False: 0.1}}
        want = diffuse(PORE, initial=initial, **options)
        on_gpu = self.put(initial)
        got = diffuse(self.put(PORE), initial=on_gpu, like=on_gpu, **options)
        self.assert_same_field(got.concentration, want.concentration)
        initial[PORE] = np.nan
        self.refuses("NaN", diffuse, PORE, initial=self.put(initial), until=1)

    def test_nothing_passes_through_the_host(self):
        if COMM:
            self.skipTest("the ranks' messages need the host")
        image, copied = self.put(PORE), []
        kind = type(_libraries.library_of(image))

        def count(library, array, to_numpy=kind.to_numpy):
            copied.append(np.prod(array.shape))
            return to_numpy(library, array)

        with unittest.mock.patch.object(kind, "to_numpy", count):
            tortuosity(image, fields=True, like=image, **ON)
        self.assertEqual(copied, [1])  # the voxel that tells the type

    def test_the_cpu_and_the_other_calls_take_them_too(self):
        image, on_cpu = self.put(PORE), ON | {"backend": "cpu"}
        got = tortuosity(image, fields="flux", like=image, **on_cpu)
        self.assert_same_field(got.flux, tortuosity(PORE, fields="flux", **on_cpu).flux)
        sizes = [measure(array, **ON).to_dict()["phases"] for array in (image, PORE)]
        self.assertEqual(*sizes)

    def test_refusals(self):
        grey = IMAGE.astype("f4")
        self.refuses("it holds the values 3.0, 100.0", tortuosity, self.put(grey), 1)
        grey[7, 2, 5] = np.nan
        self.refuses("NaN at z, y, x = 7, 2, 5", permeability, self.put(grey), 3)
        self.refuses("like takes an array", tortuosity, PORE, like="cupy")


class Pretend(np.ndarray):
    """It claims to lie on a GPU, so that machines without one run the same Python code."""

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        return np.asarray(self).__dlpack__()


class PretendLibrary(_libraries.Library):
    class xp:
        def __getattr__(self, name):
            item = getattr(np, name)
            return item if isinstance(item, type) else lambda *a, **k: item(*a, **k).view(Pretend)

    def __init__(self, array):
        super().__init__(array)
        self.xp = PretendLibrary.xp()

    def can_share(self, job):
        return True


class Pretended(Checks, Case):
    put, get = staticmethod(lambda array: array.view(Pretend)), staticmethod(np.asarray)

    def setUp(self):
        super().setUp()
        self.enterContext(unittest.mock.patch.dict(_libraries.LIBRARIES, __main__=PretendLibrary))


def on_a_gpu(name):
    try:
        return importlib.import_module(name) if BACKEND == "cuda" else None
    except ImportError:
        return None


cupy, torch, jax = map(on_a_gpu, ("cupy", "torch", "jax"))


@unittest.skipUnless(cupy, "needs CuPy and a GPU")
class CuPy(Checks, Case):
    put, get = staticmethod(lambda array: cupy.asarray(array)), staticmethod(lambda a: a.get())


@unittest.skipUnless(torch, "needs PyTorch and a GPU")
class PyTorch(Checks, Case):
    put = staticmethod(lambda array: torch.as_tensor(array, device="cuda"))
    get = staticmethod(lambda array: array.cpu().numpy())


@unittest.skipUnless(jax, "needs JAX and a GPU")
class Jax(Checks, Case):
    put, get = staticmethod(lambda array: jax.numpy.asarray(array)), staticmethod(np.asarray)


if __name__ == "__main__":
    main()
