"""Plots the tortuosity of random media against their porosity, and the flux through the densest.

Usage: python plot_tortuosity.py [FIGURE]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import sparvox

# Noise, blurred over a few voxels. Each threshold of it is a porous medium.
edge = 48
waves = np.meshgrid(*[np.fft.fftfreq(edge)] * 3)
blur = np.exp(-60 * sum(wave**2 for wave in waves))
noise = np.fft.ifftn(np.fft.fftn(np.random.default_rng(1).normal(size=blur.shape)) * blur).real

porosities = np.linspace(0.9, 0.3, 7)
results = [sparvox.tortuosity(noise < np.quantile(noise, p)) for p in porosities]
print("porosity  tortuosity")
for result in results:
    print(f"{result.volume_fraction:8.2f}  {result.tortuosity:10.3f}")

flux = sparvox.tortuosity(noise < np.quantile(noise, porosities[-1]), fields="flux").flux
assert flux is not None

figure, (left, right) = plt.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
left.plot(porosities, [result.tortuosity for result in results], "o-", label="Sparvox")
left.plot(porosities, porosities**-0.5, "--", label="Bruggeman")
left.set(xlabel="porosity", ylabel="tortuosity along z")
left.legend()
picture = right.imshow(np.nansum(flux[0], axis=1), cmap="magma")
right.set(xlabel="x", ylabel="z", title=f"porosity {porosities[-1]:.1f}")
figure.colorbar(picture, label="flux along z, summed over y")
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "tortuosity.png")
