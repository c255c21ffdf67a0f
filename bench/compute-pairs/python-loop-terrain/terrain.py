"""The distribution of slopes in a fractal landscape."""

import math
import sys

import numpy as np

SIDE, SPACING = 1600, 30.0


def landscape() -> np.ndarray:
    noise = np.random.default_rng(4).normal(size=(SIDE, SIDE))
    k = np.hypot(np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE)) + 1e-3
    return np.fft.irfft2(np.fft.rfft2(noise) * k**-1.8)


def slopes_by_cell(height: np.ndarray) -> np.ndarray:
    slope = np.zeros((SIDE - 2, SIDE - 2))
    for i in range(1, SIDE - 1):
        for j in range(1, SIDE - 1):
            east = (height[i, j + 1] - height[i, j - 1]) / (2 * SPACING)
            north = (height[i + 1, j] - height[i - 1, j]) / (2 * SPACING)
            slope[i - 1, j - 1] = math.degrees(math.atan(math.hypot(east, north)))
    return slope


def slopes_at_once(height: np.ndarray) -> np.ndarray:
    east = (height[1:-1, 2:] - height[1:-1, :-2]) / (2 * SPACING)
    north = (height[2:, 1:-1] - height[:-2, 1:-1]) / (2 * SPACING)
    return np.degrees(np.arctan(np.hypot(east, north)))


slopes = slopes_by_cell if sys.argv[1] == "before" else slopes_at_once
print("quartiles of slope", np.percentile(slopes(landscape()), [25, 50, 75]).round(5))
