"""Tidal constituents at a gauge, by least squares that discount storm surges."""

import sys

import numpy as np
import pandas as pd  # noqa: F401
from scipy import interpolate, signal, stats  # noqa: F401

PERIODS = np.array([12.4206, 12.0, 12.6583, 23.9345, 25.8193, 24.0659])
HOURS = np.arange(0, 3 * 8766, 0.1)


def readings(gauge: int) -> np.ndarray:
    surge = 0.1 * np.random.default_rng(gauge).standard_t(3, HOURS.size)
    waves = np.cos(2 * np.pi * HOURS[:, None] / PERIODS + gauge)
    return waves @ (1.2 / np.arange(1, 7)) + surge


def amplitudes(level: np.ndarray) -> np.ndarray:
    angle = 2 * np.pi * HOURS[:, None] / PERIODS
    design = np.hstack([np.cos(angle), np.sin(angle)])
    weight = np.ones(HOURS.size)
    for _ in range(12):
        weighted = design.T * weight
        terms = np.linalg.solve(weighted @ design, weighted @ level)
        misfit = np.abs(level - design @ terms)
        weight = 1 / np.maximum(1, misfit / (2 * np.median(misfit)))
    return np.hypot(*terms.reshape(2, -1))


print("amplitudes", amplitudes(readings(int(sys.argv[1]))).round(5))
