"""Tests genetic markers for association with a trait, less the main ancestry axis."""

import sys

import numpy as np

PEOPLE, MARKERS = 1200, 9600


def cohort() -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(9)
    frequency = random.uniform(0.1, 0.5, (MARKERS, 1))
    genotypes = random.binomial(2, frequency, (MARKERS, PEOPLE)).astype(float)
    genotypes[random.random(genotypes.shape) < 0.02] = -1
    return genotypes, 0.3 * genotypes[17] + random.normal(size=PEOPLE)


def without_ancestry(genotypes: np.ndarray, trait: np.ndarray) -> np.ndarray:
    centred = genotypes - genotypes.mean(axis=1, keepdims=True)
    axis = np.linspace(-1, 1, PEOPLE)
    for _ in range(30):
        axis = centred.T @ (centred @ axis)
        axis /= np.linalg.norm(axis)
    return trait - axis * (axis @ trait)


def effect_by_person(calls: np.ndarray, trait: np.ndarray) -> float:
    n = sx = sy = sxx = sxy = 0.0
    for x, y in zip(calls.tolist(), trait.tolist(), strict=True):
        if x >= 0:
            n += 1
            sx += x
            sy += y
            sxx += x * x
            sxy += x * y
    return (n * sxy - sx * sy) / (n * sxx - sx * sx)


def effect_at_once(calls: np.ndarray, trait: np.ndarray) -> float:
    known = calls >= 0
    x = calls[known] - calls[known].mean()
    return float(x @ trait[known] / (x @ x))


effect = effect_by_person if sys.argv[1] == "before" else effect_at_once
markers, measured = cohort()
adjusted = without_ancestry(markers, measured)
effects = np.abs([effect(calls, adjusted) for calls in markers])
print(f"largest effect {effects.max():.6f} at marker {effects.argmax()}")
