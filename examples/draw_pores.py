"""Draws a sample's pores in three dimensions, from red at a concentration of 1 to blue at 0.

Usage: draw_pores.py CONCENTRATION.tif PICTURE.png, where the first is the --output of a tortuosity
along one axis with --only concentration. It needs NumPy, tifffile and Matplotlib.
"""

import sys
from itertools import product
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import tifffile
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
MARGIN = 3  # Empty voxels around the box, so that every surface is closed.
RAYS_A_VOXEL = 6  # Each pixel is the mean of 2 x 2 rays.

# The camera's axes, as z, y, x. In the picture z runs to the right, and y up.
FORWARD = np.array([0.26, -0.3, 0.918])
RIGHT = np.cross([0, 1, 0], FORWARD) / np.hypot(FORWARD[0], FORWARD[2])
UP = np.cross(FORWARD, RIGHT)
LIGHT = -0.8 * FORWARD + 0.5 * UP - 0.33 * RIGHT


def blur(volume: Array, rounds: int) -> Array:
    for _, axis in product(range(rounds), range(3)):
        volume = (np.roll(volume, -1, axis) + volume + np.roll(volume, 1, axis)) / 3
    return volume


def sample(volume: Array, points: Array) -> Array:
    """Interpolates linearly."""
    points = np.clip(points, 0, np.array(volume.shape) - 1.001)
    corner = points.astype(int)
    weights = np.stack([1 - (points - corner), points - corner])
    values = np.zeros(len(points), np.float32)
    for z, y, x in product((0, 1), repeat=3):
        weight = weights[z, :, 0] * weights[y, :, 1] * weights[x, :, 2]
        values += weight * volume[tuple((corner + np.array([z, y, x])).T)]
    return values


def cast_rays(density: Array, starts: Array) -> Array:
    """Where each ray first meets a density of a half; NaN if it never does."""
    to_faces = (np.array([[0, 0, 0], density.shape])[:, None] - starts) / FORWARD
    depth, end = to_faces.min(axis=0).max(axis=1), to_faces.max(axis=0).min(axis=1)
    hits = np.full(starts.shape, np.nan, np.float32)
    rays = np.flatnonzero(depth < end)
    while len(rays):
        points = starts[rays] + depth[rays, None] * FORWARD
        gap = 0.5 - sample(density, points)
        hits[rays[gap < 0.01]] = points[gap < 0.01]
        depth[rays] += 2.4 * gap  # After a blur, the density rises by about a third a voxel.
        rays = rays[(gap >= 0.01) & (depth[rays] < end[rays])]
    return hits


def lighting(density: Array, points: Array) -> Array:
    """Brighter towards the light, and darker where other pores crowd around."""
    slopes = np.array(np.gradient(blur(density, 1)))
    normals = -np.stack([sample(slope, points) for slope in slopes], axis=1)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
    crowding = sample(blur(density, 24), points + 6 * normals)
    light: Array = (0.6 + 0.55 * np.maximum(normals @ LIGHT, 0)) * (1 - 0.9 * crowding)
    return light


def draw(concentration: Array) -> Array:
    """Red, green, blue and opacity."""
    density = blur(np.pad(np.isfinite(concentration), MARGIN).astype(np.float32), 1)
    amount = blur(np.pad(np.nan_to_num(concentration), MARGIN), 1)
    corners = np.array(list(product(*[(0, edge) for edge in density.shape])))
    rows, columns = (
        reach.min() + np.arange(int(np.ptp(reach)) * RAYS_A_VOXEL) / RAYS_A_VOXEL
        for reach in (corners @ UP, corners @ RIGHT)
    )
    hits = cast_rays(density, (rows[:, None, None] * UP + columns[:, None] * RIGHT).reshape(-1, 3))
    seen = np.isfinite(hits[:, 0])
    points = hits[seen]

    rays = np.zeros((len(hits), 4))
    rays[seen] = plt.get_cmap("coolwarm")(sample(amount, points) / sample(density, points))
    rays[seen, :3] *= lighting(density, points)[:, None]
    pixels: Array = rays.reshape(len(rows) // 2, 2, -1, 2, 4).mean(axis=(1, 3))
    pixels[..., :3] /= np.maximum(pixels[..., 3:], 0.25)
    return np.clip(pixels[::-1], 0, 1)


if __name__ == "__main__":
    plt.imsave(sys.argv[2], draw(tifffile.imread(sys.argv[1])))
