"""Reads what a simulation wrote, and draws a picture of it.

Usage: results.py PICTURE.png FIELD RESULT.hdf...  Several results are drawn into one space.
"""

import sys

import h5py
import numpy as np
from numpy.typing import NDArray


def read(path: str, field: str) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """The (z, y, x) of each active voxel, and its value."""
    with h5py.File(path, "r") as file:
        mesh = file["VTKHDF"]
        points, cells = mesh["NumberOfPoints"][:], mesh["NumberOfCells"][:]
        first_corners = mesh["Connectivity"][:][::8] + np.repeat(np.cumsum(points) - points, cells)
        corners = mesh["Points"][:][first_corners, ::-1].astype(np.int64)
        return corners, mesh["CellData"][field][:]


def draw(picture: str, field: str, paths: list[str]) -> None:
    """Each result's middle slice, across whichever axis it is thinnest or has moved least along."""
    import matplotlib.pyplot as plt

    results = [read(path, field) for path in paths]
    everywhere = np.concatenate([points for points, _ in results])
    low, extent = everywhere.min(axis=0), np.ptp(everywhere, axis=0) + 1
    across, up, along = np.argsort(extent, kind="stable")
    plane = np.full((extent[up], extent[along]), np.nan)
    for points, values in results:
        cut = points[:, across] == int(np.median(points[:, across]))
        plane[(points - low)[cut, up], (points - low)[cut, along]] = values[cut]

    figure, axes = plt.subplots(figsize=(7, 6 * extent[up] / extent[along] + 0.5), layout="tight")
    bounds = (low[along], low[along] + extent[along], low[up], low[up] + extent[up])
    colours = "RdBu" if np.nanmin(plane) < -np.nanmax(plane) / 4 else "viridis"
    image = axes.imshow(plane, colours, origin="lower", extent=bounds, interpolation="none")
    axes.set(xlabel="zyx"[along], ylabel="zyx"[up], facecolor="0.85")
    figure.colorbar(image, label=field, fraction=0.025)
    figure.savefig(picture, dpi=100)


if __name__ == "__main__":
    draw(sys.argv[1], sys.argv[2], sys.argv[3:])
