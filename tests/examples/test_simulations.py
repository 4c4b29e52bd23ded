"""Holds the simulations in examples/ against dense loops and closed forms, on several rank counts.

Usage: test_simulations.py cpu|cuda FOLDER_OF_PROGRAMS MPIEXEC RANKS_FLAG
"""

import math
import os
import re
import subprocess
import sys
import tempfile
import unittest

import numpy as np
from results import read

BACKEND, PROGRAMS, *LAUNCHER = sys.argv[1:]
MORE_RANKS = (2, 3, 7)


def simulate(name, ranks, steps, *checkpoint):
    environment = os.environ | ({"CUDA_VISIBLE_DEVICES": ""} if BACKEND == "cpu" else {})
    launcher = [*LAUNCHER, str(ranks)] if ranks > 1 else []
    command = [*launcher, f"{PROGRAMS}/{name}", str(steps), *checkpoint]
    return subprocess.check_output(command, env=environment, text=True, timeout=300)


def numbers(pattern, text):
    return np.array(re.findall(pattern, text), float)


def without_ranks(text):
    return re.sub(r"ranks: .*|, imbalance .*", "", text)


def dense(name, field, shape):
    points, values = read(f"{name}.hdf", field)
    box = np.full(shape, np.nan)
    box[tuple(points.T)] = values
    return box


def neighbours(box):
    """The sum over the six, in a box that wraps round."""
    return sum(sum(np.roll(box, -d, axis) for axis in (0, 1, 2)) for d in (-1, 1))


def closed_neighbours(box):
    return neighbours(np.pad(box, 1))[1:-1, 1:-1, 1:-1]


def solve(pores, shift, source):
    """Plain conjugate gradients for (pores' Laplacian + shift) u = source."""
    diagonal = pores * (closed_neighbours(1.0 * pores) + shift)
    u, residual = np.zeros(pores.shape), pores * source
    direction, size = residual, np.sum(residual**2)
    while size > 1e-22:
        product = diagonal * direction - pores * closed_neighbours(direction)
        length = size / np.sum(direction * product)
        u, residual = u + length * direction, residual - length * product
        last, size = size, np.sum(residual**2)
        direction = residual + size / last * direction
    return u


class Simulations(unittest.TestCase):
    def check_ranks_and_resuming(self, name, steps, alone):
        for ranks in MORE_RANKS:
            self.assertEqual(without_ranks(simulate(name, ranks, steps)), without_ranks(alone))
        simulate(name, 3, steps // 2, f"{name}.h5")
        resumed = simulate(name, 2, steps, f"{name}.h5")
        self.assertEqual(resumed.splitlines()[-1], alone.splitlines()[-1])

    def test_gray_scott_has_the_bits_of_a_dense_loop(self):
        steps, shape = 30, (44, 60, 120)
        z, y, x = np.indices(shape)
        seeds = (z % 24 < 7) & (y % 28 < 7) & (x % 20 < 7)
        z, y, x = 2 * np.pi * z / 44, 2 * np.pi * y / 60, 4 * np.pi * x / 120
        pores = np.sin(x) * np.cos(y) + np.sin(y) * np.cos(z) + np.sin(z) * np.cos(x) > -0.4
        u, v, links = pores * np.where(seeds, 0.5, 1), pores * 0.25 * seeds, neighbours(1.0 * pores)
        for _ in range(steps):
            eaten = u * v * v
            u = pores * (u + (0.14 * (neighbours(u) - links * u) - eaten + 0.04 * (1 - u)))
            v = pores * (v + (0.06 * (neighbours(v) - links * v) + eaten - (0.04 + 0.0635) * v))

        alone = simulate("gray_scott", 1, steps)
        got = dense("gray_scott", "feeder", shape)
        np.testing.assert_array_equal(got, np.where(pores, v, np.nan))
        np.testing.assert_allclose(numbers(r"feeder (\S+) in all", alone), [v.sum()], rtol=1e-13)
        self.check_ranks_and_resuming("gray_scott", steps, alone)

    def test_the_level_set_follows_its_sphere(self):
        text = simulate("level_set", 3, 240)
        line = r"step (\d+): centre (.+) (.+) (.+), radius (.+), (\d+) voxels, imbalance (.+)"
        for step, *centre, radius, voxels, imbalance in numbers(line, text).reshape(4, 7):
            exact = 18 - 0.05 * abs(step - 120)
            np.testing.assert_allclose(
                centre, [0.6 * step - 40, 0.2 * step, -0.1 * step], atol=0.02
            )
            self.assertAlmostEqual(radius, exact, delta=0.04)
            shell = 4 / 3 * np.pi * ((exact + 6) ** 3 - (exact - 6) ** 3)
            self.assertAlmostEqual(voxels / shell, 0.97, delta=0.05)
            self.assertLessEqual(imbalance, 1.2)
        points, phi = read("level_set.hdf", "phi")
        distance = np.linalg.norm(points - [-24, 48, 104], axis=1) - 12
        self.assertLess(np.abs(phi - distance)[np.abs(distance) < 2].max(), 0.03)
        self.check_ranks_and_resuming("level_set", 16, simulate("level_set", 1, 16))

    def test_lattice_boltzmann_finds_the_parabola_in_a_slit(self):
        scan = np.zeros((4, 5, 9), np.uint8)
        scan[:, 0] = 255  # with its mirror image, a slit of 8 voxels between walls
        np.save("slit.npy", scan)

        def flow(ranks, steps, checkpoint):
            return simulate("lattice_boltzmann", ranks, steps, checkpoint, "slit.npy")

        alone = flow(1, 1000, "alone.h5")
        y = np.arange(10) - 0.5
        parabola = np.where((y > 0) & (y < 8), y * (8 - y) / 2, np.nan)
        got = dense("lattice_boltzmann", "speed", (8, 10, 18))
        np.testing.assert_allclose(got, 6e-6 * parabola[:, None] + np.zeros(got.shape), rtol=1e-8)
        k = numbers(r"permeability (\S+)", alone)
        np.testing.assert_allclose(k, [np.nansum(parabola) / 10], rtol=1e-8)

        # Among obstacles, and with a restart on each other number of ranks.
        np.save("slit.npy", np.uint8(np.random.default_rng(1).random((9, 7, 10)) < 0.3))
        for ranks in MORE_RANKS:
            resumed = flow(ranks, 15 * ranks, "resumed.h5")
        self.assertEqual(without_ranks(resumed), without_ranks(flow(1, 105, "whole.h5")))

    def test_the_dissolving_rock_matches_dense_solves(self):
        steps, shape = 3, (56, 36, 36)
        z, y, x = np.indices(shape)
        waves = (
            np.sin(0.4 * (np.sin(2.4 * k) * x + np.cos(2.4 * k) * y + np.sin(1.3 * k) * z) + k * k)
            for k in range(1, 10)
        )
        pores, dose, inlet, outlet = (
            sum(waves) > 1.3,
            np.zeros(shape),
            2.0 * (z == 0),
            2.0 * (z == 55),
        )
        porosities = []
        for step in range(steps + 1):
            porosities.append(pores.mean())
            acid = solve(pores, inlet + 4e-4 * closed_neighbours(1.0 * ~pores), inlet)
            dose += 0.6 * acid
            if step < steps:
                pores = pores | (closed_neighbours(1.0 * (dose > 1)) > 0)
        flux = np.sum(outlet * solve(pores, inlet + outlet, inlet))
        tortuosity = pores.mean() / (flux * 56 / 36**2)
        self.assertGreater(porosities[-1], 1.1 * porosities[0])

        for ranks in (1, *MORE_RANKS):
            if ranks == 2:
                simulate("dissolving_rock", 3, 1, "rock.h5")
            text = simulate("dissolving_rock", ranks, steps, *["rock.h5"] * (ranks == 2))
            got = numbers(r"porosity (\S+), tortuosity (\S+)", text)
            np.testing.assert_allclose(got[:, 0], porosities[ranks == 2 :], atol=1e-6)
            self.assertAlmostEqual(got[-1, 1], tortuosity, delta=2e-6)
            got = dense("dissolving_rock", "acid", shape)
            np.testing.assert_allclose(got, np.where(pores, acid, np.nan), rtol=0, atol=2e-9)

    def test_cahn_hilliard_takes_the_steps_of_a_dense_solve(self):
        pores = np.random.default_rng(1).random((20, 5, 9)) < 0.8
        np.save("pores.npy", np.uint8(~pores))
        simulate("cahn_hilliard", 1, 0, "unused.h5", "pores.npy")
        c = dense("cahn_hilliard", "c", pores.shape)[pores]
        one = np.eye(c.size)
        points = np.argwhere(pores)
        joined = np.abs(points[:, None] - points).sum(axis=2) == 1
        laplacian = joined - one * joined.sum(axis=1)
        inverse = np.linalg.inv(one - 20 * laplacian @ (1.5 * one - 2 * laplacian))
        for _ in range(8):
            c = c + inverse @ (20 * laplacian @ (c**3 - c - 2 * laplacian @ c))

        simulate("cahn_hilliard", 3, 4, "mixture.h5", "pores.npy")
        text = simulate("cahn_hilliard", 2, 8, "mixture.h5")
        self.assertEqual(numbers(r"step (\d+)", text).tolist(), [4, 5, 6, 7])
        got = dense("cahn_hilliard", "c", pores.shape)[pores]
        np.testing.assert_allclose(got, c, rtol=0, atol=1e-5)

    def test_cahn_hilliard_settles_to_a_tanh_with_its_surface_tension(self):
        """Eight tubes, each so short that only one interface stays in it."""
        tubes = np.ones((14, 1, 15), np.uint8)
        tubes[:, :, ::2] = 0
        np.save("tubes.npy", tubes)
        text = simulate("cahn_hilliard", 1, 200, "tubes.h5", "tubes.npy")
        energy, mean = numbers(r"energy (\S+), mean (\S+),", text).T
        self.assertLessEqual(np.diff(energy).max(), 0)
        self.assertLess(np.ptp(mean), 2e-6)
        kappa, z = 2, np.arange(14)
        self.assertAlmostEqual(energy[-1] / 8 / (np.sqrt(8 * kappa) / 3), 1, delta=0.01)
        for c in dense("cahn_hilliard", "c", tubes.shape)[:, 0, ::2].T:
            rising = c * np.sign(c[-1])
            exact = np.tanh((z - np.interp(0, rising, z)) / np.sqrt(2 * kappa))
            np.testing.assert_allclose(rising, exact, atol=0.02)

    def test_the_tracer_breaks_through_a_slit_as_its_parabola_says(self):
        length, gap, steps = 40, 8, 30
        scan = np.zeros((length, gap + 2, 2), np.uint8)
        scan[:, [0, -1]] = 255
        np.save("gap.npy", scan)
        simulate("tracer", 3, steps // 2, "gap.h5", "gap.npy")
        got = numbers(r"(\S+) at the outlet", simulate("tracer", 2, steps, "gap.h5"))

        # On each streamline, upwind steps make a binomial walk at the discrete Poiseuille speed.
        y = np.arange(gap) + 0.5
        speed = y * (gap - y) + 0.25
        travel = 0.05 * length * speed / speed.mean()
        substeps = int(travel.max()) + 1
        chance = travel / substeps
        want = []
        for n in range(substeps * (steps // 2 + 1), substeps * steps + 1, substeps):
            short = sum(
                float(math.comb(n, k)) * chance**k * (1 - chance) ** (n - k) for k in range(length)
            )
            want.append(np.average(1 - short, weights=speed))
        np.testing.assert_allclose(got, want, atol=1e-4)

    def test_the_tracer_stays_within_its_bounds_in_a_rock(self):
        np.save("rock.npy", np.uint8(np.random.default_rng(2).random((16, 17, 9)) < 0.3))
        text = simulate("tracer", 1, 100, "rock_flow.h5", "rock.npy")
        outlet, least, excess = numbers(r"(\S+) at the outlet, all from (\S+) to 1(\S+)", text).T
        self.assertGreater(outlet[-1], 0.99)
        self.assertGreaterEqual(least.min(), 0)
        self.assertLess(excess.max(), 1e-13)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        if BACKEND == "cuda" and " thread" in simulate("level_set", 1, 0):
            sys.exit(77)
        unittest.main(argv=sys.argv[:1])
