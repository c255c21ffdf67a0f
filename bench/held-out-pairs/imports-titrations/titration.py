"""The end point of a titration, with its uncertainty from resampled noise."""

import sys

import numpy as np

if sys.argv[1] == "before":
    import pandas  # noqa: F401
    import scipy.signal
    import scipy.stats  # noqa: F401

READINGS, RESAMPLES = 2000, 5000


def end_point(volume: np.ndarray, ph: np.ndarray) -> float:
    smooth = np.convolve(ph, np.hanning(61), mode="valid")
    return float(volume[30 + np.gradient(smooth).argmax()])


def main() -> None:
    random = np.random.default_rng(int(sys.argv[2]))
    volume = np.linspace(0, 50, READINGS)
    ph = 7 + np.arcsinh(5 * (volume - random.uniform(20, 30)))
    points = [
        end_point(volume, ph + random.normal(0, 0.2, READINGS))
        for _ in range(RESAMPLES)
    ]
    print(f"end point {np.mean(points):.4f} +- {np.std(points):.4f} ml")


main()
