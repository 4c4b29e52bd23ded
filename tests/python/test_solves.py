"""The results, against closed forms."""

import itertools
import math
from pathlib import Path

import numpy as np
from support import BACKEND, COMM, ON, Case, assert_close, main, noise, slit

import sparvox

LAYERS = np.broadcast_to(np.array([1] * 9 + [2] * 3)[:, None, None], (12, 5, 7))
PHASES, SERIES, PARALLEL = {1: 2.0, 2: 0.5}, 12 / (9 / 2 + 3 / 0.5), (9 * 2 + 3 * 0.5) / 12


def centres(count):
    return np.arange(count) + 0.5


class Steady(Case):
    def test_layers_conduct_in_series_and_in_parallel(self):
        results = sparvox.tortuosity(LAYERS, PHASES, axis="all", fields=True, profile=True, **ON)
        assert_close([results[axis].d_eff for axis in "zyx"], [SERIES, PARALLEL, PARALLEL])
        z, x = results["z"], results["x"]
        self.assertEqual((z.backend, z.ranks), (BACKEND, COMM.size if COMM else 1))

        resistance = np.where(LAYERS == 1, 1 / 2, 1 / 0.5)
        falling = 1 - (resistance.cumsum(0) - resistance / 2) * SERIES / 12
        assert_close(z.concentration, falling[z.slab])
        assert_close(z.profile["concentration"], falling[:, 0, 0])
        assert_close(x.concentration, np.broadcast_to(1 - centres(7) / 7, LAYERS.shape)[x.slab])
        assert_close(
            x.flux, np.array([0 * LAYERS, 0 * LAYERS, 1 / resistance / 7])[:, x.slab], 1e-5
        )

    def test_the_tensor_of_layers(self):
        result = sparvox.diffusion_tensor(LAYERS, PHASES, **ON)
        assert_close(result.tensor, np.diag([SERIES, PARALLEL, PARALLEL]))
        assert_close(result.principal_axes[2], [1, 0, 0])

    def test_no_path_is_a_result(self):
        for pore in (slit(2), np.zeros((2, 3, 4), bool)):
            result = sparvox.tortuosity(pore, axis="y", fields=True, **ON)
            self.assertEqual((result.d_eff, result.tortuosity, result.unknowns), (0, math.inf, 0))
            self.assertTrue(np.isnan(result.concentration).all())
            self.assertEqual(sparvox.permeability(pore, axis="y", **ON).k_voxel2, 0)

    def test_flow_through_a_slit(self):
        """On the grid, the parabola is raised by an eighth of a voxel's square."""
        gap, edge = 8, 2e-6
        result = sparvox.permeability(slit(gap), voxel=edge, fields=True, tol=1e-6, **ON)
        speed = centres(gap) * (gap - centres(gap)) / 2 + 1 / 8
        assert_close(result.k_voxel2, speed.sum() / (gap + 2))
        assert_close(result.k_m2, result.k_voxel2 * edge**2)
        assert_close(result.k_millidarcy, result.k_m2 / 9.869233e-16)
        want = np.zeros((3, *result.shape))
        want[0, :, 1:-1] = speed[:, None] * edge / 6
        want[:, ~slit(gap)] = np.nan
        assert_close(result.velocity, want[:, result.slab], 1e-5)
        assert_close(result.pressure[:, 3, 1], (1 - centres(6) / 6)[result.slab], 1e-5)

    def test_a_solve_across_a_single_slice_brings_a_warning(self):
        flat = slit(8)[:1]
        for solve in sparvox.tortuosity, sparvox.permeability:
            with self.assertWarnsRegex(RuntimeWarning, "one voxel long along z.*axis") as caught:
                solve(flat, **ON)
            self.assertEqual(caught.filename, __file__)
            with self.assertWarnsRegex(RuntimeWarning, "infinitely deep") as caught:
                self.assertEqual(
                    solve(flat, axis="x", **ON).warnings, [str(caught.warnings[0].message)]
                )

    def test_narrow_throats_bring_a_warning(self):
        with self.assertWarnsRegex(RuntimeWarning, "one or two voxels wide"):
            result = sparvox.permeability(slit(1), **ON)
        self.assertEqual((result.k_m2, result.velocity, result.profile), (None, None, None))


class Transient(Case):
    def test_a_cosine_fades_at_its_own_rate(self):
        pore = slit(2)
        wave = np.where(pore, np.cos(np.pi * centres(6) / 6)[:, None, None], np.nan)
        run = {"initial": 1 + wave, "decay": 0.2, "until": 0.305, "dt": 0.01}
        result = sparvox.diffuse(pore, {True: 3}, **run, **ON)
        rate = 3 * (2 - 2 * np.cos(np.pi / 6))
        want = (1 + wave * np.exp(-rate * 0.305)) * np.exp(-0.2 * 0.305)
        assert_close(result.concentration, want[result.slab], 1e-5)
        self.assertEqual(result.history["time"].tolist(), [k / 100 for k in range(31)] + [0.305])

    def test_a_reacting_wall_takes_what_the_face_gives(self):
        image = np.zeros((7, 2, 2), "u1")
        image[-1] = 255
        run = {"face": {"z-": 2}, "surface": {255: 0.25}, "until": 400, "dt": 20}
        result = sparvox.diffuse(image, 0, fields=True, **run, **ON)
        flux = 2 / (6 + 1 / 0.25)
        line = np.append(2 - flux * centres(6), np.nan)
        assert_close(result.concentration[:, 0, 0], line[result.slab])
        assert_close(result.flux[0, :, 1, 1], (0 * line + flux)[result.slab])
        assert_close(np.diff(result.history["reacted"])[-1], flux * 4 * 20)
        assert_close(result.uptake, 4 * line[:-1].sum())

    def test_a_run_goes_on_from_its_own_result(self):
        run = {"face": {"x+": 1}, "dt": 1, "backend": BACKEND}
        half = sparvox.diffuse(noise((5, 6, 7)), until=2, **run)
        rest = sparvox.diffuse(noise((5, 6, 7)), until=2, initial=half.concentration, **run)
        self.assertEqual(rest.checksum, sparvox.diffuse(noise((5, 6, 7)), until=4, **run).checksum)


class Checkpoints(Case):
    path = Path(__file__).parents[1] / "io/checkpoint_v1.h5"  # whose values saved.c defines

    def test_a_grid_with_an_open_axis(self):
        saved = sparvox.read_checkpoint(self.path, comm=COMM)
        box = itertools.product(range(-3, 6), range(10), range(11))
        active = [[z, y, x] for z, y, x in box if (z + 2 * y + 3 * x) % 6 < 3]
        points = saved.points.tolist()
        self.assertEqual(sorted(COMM.allreduce(points) if COMM else points), active)
        self.assertEqual((saved.shape, saved.periodic), ((0, 10, 11), (False, True, False)))
        self.assertEqual(saved.fields["phase"].tolist(), [x % 3 for _, _, x in points])
        self.assertEqual(saved.fields["température, °C"].dtype, np.float32)
        self.assertEqual(saved.attributes.pop("rates").tolist(), [0.1, 2])
        self.assertEqual(saved.attributes, {"step": 40, "model": "Gray-Scott"})
        if COMM:
            self.assertRaisesRegex(sparvox.InputError, "only a share", saved.dense, "count")
            return
        want = np.full((9, 10, 11), -7)
        for (z, y, x), count in zip(points, saved.fields["count"], strict=True):
            want[z + 3, y, x] = count
        self.assertEqual((saved.origin, saved.dense("count").tolist()), ((-3, 0, 0), want.tolist()))

    def test_other_files_are_refused(self):
        for path in (__file__, "missing.h5"):
            with self.assertRaisesRegex(sparvox.InputError, Path(path).name):
                sparvox.read_checkpoint(path, comm=COMM)


if __name__ == "__main__":
    main()
