"""Every way to hold or choose the same voxels gives the same answer, or is refused."""

import tempfile

import numpy as np
from support import ON, Case, assert_close, main, noise

from sparvox import diffuse, permeability, tortuosity

PORE = noise((11, 6, 9))
IMAGE = np.where(PORE, 3, 100)


class Lazy:
    """Like an HDF5 dataset, but it cannot be loaded whole."""

    shape = IMAGE.shape

    def __getitem__(self, slices):
        return IMAGE[slices]


class Arrays(Case):
    @classmethod
    def setUpClass(cls):
        cls.plain = tortuosity(PORE, fields="concentration", **ON)

    def is_same(self, image, phase=3):
        result = tortuosity(image, phase, fields="concentration", **ON)
        self.assertEqual(result.volume_fraction, PORE.mean())
        assert_close(result.concentration, self.plain.concentration, 1e-12)

    def test_types(self):
        for dtype in ("u1", "i1", ">u2", "i4", "i8", ">u8", "f2", ">f4", "f8", "g"):
            with self.subTest(dtype):
                self.is_same(IMAGE.astype(dtype))
        self.is_same((PORE * np.uint8(255)).view(bool), True)  # as Pillow reads a 1-bit image
        self.is_same(~PORE, np.False_)

    def test_layouts(self):
        unaligned = np.frombuffer(b"\0" + IMAGE.tobytes(), IMAGE.dtype, offset=1)
        for image in (
            IMAGE.T.copy().T,
            IMAGE[::-1, :, ::-1].copy()[::-1, :, ::-1],
            IMAGE.repeat(2, 0).repeat(3, 2)[1::2, :, ::3],
            unaligned.reshape(IMAGE.shape),
            np.ma.array(IMAGE, mask=False),
            IMAGE.tolist(),
            Lazy(),
        ):
            self.is_same(image)
        with tempfile.NamedTemporaryFile() as file:
            IMAGE.T.tofile(file.name)
            self.is_same(np.memmap(file.name, IMAGE.dtype, "r", shape=IMAGE.shape, order="F"))

    def test_a_transposed_array_has_other_axes(self):
        assert_close(tortuosity(PORE.T, axis=2, **ON).d_eff, self.plain.d_eff, 1e-5)

    def test_slices_past_the_first_batch(self):
        image = np.zeros((29, 520, 520), np.float16)
        image[:, 7, 500] = 1
        result = tortuosity(image, 1, fields="concentration", **ON)
        line = 1 - (np.arange(29) + 0.5) / 29
        assert_close(result.concentration[:, 7, 500], line[result.slab])
        self.assertEqual(np.isfinite(result.concentration).sum(), len(line[result.slab]))
        image[28, 2, 3] = np.nan
        self.refuses("NaN at z, y, x = 28, 2, 3", tortuosity, image, 1)

    def test_ways_to_name_phases(self):
        grey = np.where(PORE, np.arange(PORE.size).reshape(PORE.shape), -1)
        for phase in (range(10**30), np.unique(grey)[1:], [range(100), range(100, 1000)]):
            self.is_same(grey, phase)
        self.is_same(IMAGE, 3.0)
        self.is_same(np.where(PORE, 0.1, 0.2).astype("f2"), 0.1)
        self.is_same(np.where(PORE, 2**62 + 1, 2**62).astype("u8"), 2**62 + 1)

    def test_ranges_include_both_ends(self):
        grey = np.where(PORE, np.where(noise(PORE.shape, 0.3), 0.25, 0.5), 0.75)
        for dtype in ("f2", "f4", ">f8"):
            for phase in ("0.25..0.5", "..0.5", "-1e3..0.7", ["..0.3", "0.4..0.6"]):
                self.is_same(grey.astype(dtype), phase)
            self.is_same(-grey.astype(dtype), "-0.5..")
        self.is_same(np.where(PORE, 0.1, 0.2).astype("f4"), "..0.1")  # stored as 0.100000001
        self.is_same(IMAGE, "2.5..99.5")
        self.is_same(np.where(PORE, 2**62 + 1, 2**62).astype("u8"), f"{2**62 + 1}..")
        self.refuses("no voxel of the phase 0.26..0.49", tortuosity, grey, "0.26..0.49")
        self.refuses("0.5 is named twice", tortuosity, grey, {"..0.5": 1, "0.5..": 2})
        for bad in ("..", "2..1", "1...5", "a..b", "nan..1", "1..2..3", "1e999.."):
            self.refuses("a range of values is like", tortuosity, grey, bad)

    def test_phases_are_never_guessed(self):
        for phase in (None, []):
            self.refuses("chosen, and image holds the values 3, 100;", tortuosity, IMAGE, phase)
        self.refuses("no phase is chosen", tortuosity, PORE.astype("u1"))
        self.refuses("many values from 0 to 59", tortuosity, np.arange(60).reshape(3, 4, 5))
        for absent in (0, 3.5, 259, -253, range(4, 100)):
            self.refuses(f"no voxel of the phase {absent};", tortuosity, IMAGE.astype("u1"), absent)
        self.refuses("no voxel of the phase 255", tortuosity, PORE, 255)
        self.refuses("no voxel of the phase 0", tortuosity, IMAGE, [0, 100])
        self.refuses(
            "range(3, 101) for all values from 3 to 100, or [3, 100]", tortuosity, IMAGE, (3, 100)
        )
        self.refuses('pass "0.5..3" for all values', tortuosity, IMAGE * 1.0, (0.5, 3))
        self.refuses("3 is named twice", tortuosity, IMAGE, {3: 1, range(5): 2})
        self.refuses("an image of integers", tortuosity, IMAGE * 1.0, range(5))
        self.refuses("a step of 1", tortuosity, IMAGE, range(3, 101, 2))
        self.refuses("limit is 128", tortuosity, IMAGE, {v: 1 + v for v in range(129)})
        self.refuses("not a dict", permeability, IMAGE, {3: 2})

    def test_what_is_no_image(self):
        self.refuses('pass image[None], and axis="y" or "x"', tortuosity, PORE[0])
        self.refuses("choose a channel", tortuosity, PORE[..., None])
        self.refuses("the shape ()", tortuosity, None)
        self.refuses("an edge has 1 to", tortuosity, PORE[:, :0])
        self.refuses("an edge has 1 to", tortuosity, np.broadcast_to(True, (1, 1, 2**23)))
        self.refuses("rock.tif cannot be opened", tortuosity, "rock.tif", 0)
        for dtype in (complex, object, str, "M8[s]", [("a", "u1")]):
            self.refuses("must hold bools, integers or reals", tortuosity, IMAGE.astype(dtype), 3)
        masked = np.ma.masked_equal(IMAGE, 100)
        for image in (masked, list(masked)):
            self.refuses("masked voxels", tortuosity, image, 3)
        self.refuses("holds infinity at", tortuosity, IMAGE * -np.inf, 3)

    def test_options_are_refused_by_name(self):
        run = {"until": 1, "dt": 1}
        for bad in (np.nan, np.inf, "1"):
            for name in ("tol", "voxel", "until", "dt", "decay"):
                self.refuses(name, diffuse, PORE, **run | {name: bad})
            self.refuses("face z-", diffuse, PORE, face={"z-": bad}, **run)
            self.refuses("surface rate of 100", diffuse, IMAGE, 3, surface={100: bad}, **run)
            self.refuses("diffusivity of 3", tortuosity, IMAGE, {3: bad})
            self.refuses("a phase must be a finite number", tortuosity, IMAGE, bad)
            self.refuses("initial", diffuse, PORE, initial=bad, **run)
        for name, bad in {"axis": 3, "backend": "gpu", "fields": "pressure", "comm": 0}.items():
            self.refuses(f"{name} takes", tortuosity, PORE, **{name: bad})
        for bad in ("2 feet", "um", [1, 2], {1, 2, 3}):
            self.refuses("voxel", tortuosity, PORE, voxel=bad)
        self.refuses("face takes", diffuse, PORE, face={"z": 1}, **run)
        self.refuses("needs its diffusivity", diffuse, PORE, voxel=2e-6, **run)
        self.refuses("steps of dt", diffuse, PORE, until=1e300, dt=1e-300)
        self.refuses("initial holds NaN", diffuse, PORE, initial=PORE * np.nan, **run)
        self.refuses("initial has the shape", diffuse, PORE, initial=PORE.T, **run)
        self.refuses("tolerance", tortuosity, PORE, tol=1e-20)
        self.refuses("must hold some solid", permeability, PORE | True)


if __name__ == "__main__":
    main()
