"""The half-life of a sample, with its error from resampled counts."""

import sys

import matplotlib.pyplot as plt  # noqa: F401
import numpy as np
import pandas as pd  # noqa: F401
from scipy import integrate, interpolate, optimize, signal, stats  # noqa: F401


def half_life(times: np.ndarray, counts: np.ndarray) -> float:
    slope, _ = np.polyfit(times, np.log(counts), 1, w=np.sqrt(counts))
    return -np.log(2) / slope


def main() -> None:
    rng = np.random.default_rng(int(sys.argv[1]))
    times = np.linspace(0, 60, 400)
    counts = rng.poisson(5000 * np.exp(-times / 20))
    trials = [half_life(times, rng.poisson(counts)) for _ in range(2000)]
    print(f"half-life {half_life(times, counts):.4f} +- {np.std(trials):.4f}")


main()
