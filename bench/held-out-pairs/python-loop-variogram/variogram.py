"""The variogram of rough surfaces, along a transect of each."""

import sys

import numpy as np

SIDE, LAGS, SURFACES = 768, 400, 30


def surface(seed: int) -> np.ndarray:
    noise = np.random.default_rng(seed).normal(size=(SIDE, SIDE))
    k = np.hypot(np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE))
    return np.fft.irfft2(np.fft.rfft2(noise) / (k + 0.01) ** 1.5)


def variogram_by_point(line: np.ndarray) -> list[float]:
    values = []
    for lag in range(1, LAGS):
        total = 0.0
        for i in range(SIDE - lag):
            total += (line[i + lag] - line[i]) ** 2
        values.append(total / (2 * (SIDE - lag)))
    return values


def variogram_at_once(line: np.ndarray) -> list[float]:
    return [np.mean((line[lag:] - line[:-lag]) ** 2) / 2 for lag in range(1, LAGS)]


def main() -> None:
    variogram = variogram_by_point if sys.argv[1] == "before" else variogram_at_once
    curves = [variogram(surface(seed)[SIDE // 2]) for seed in range(SURFACES)]
    print(f"sill {np.mean(curves, axis=0)[-50:].mean():.4f}")


main()
