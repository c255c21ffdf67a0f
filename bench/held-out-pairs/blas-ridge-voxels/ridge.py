"""Responses of voxels are predicted from a stimulus by ridge regression."""

import numpy as np

SCANS, FEATURES, VOXELS, SUBJECTS = 1500, 300, 400, 14


def standardise(table: np.ndarray) -> np.ndarray:
    centred = table - np.median(table, axis=0)
    return centred / centred.std(axis=0)


def measure(subject: int) -> tuple[np.ndarray, np.ndarray]:
    random = np.random.default_rng(subject)
    stimulus = random.normal(size=(SCANS, FEATURES))
    tuning = random.integers(FEATURES, size=VOXELS)
    response = stimulus[:, tuning] + random.normal(size=(SCANS, VOXELS))
    return standardise(stimulus), standardise(response)


def error(x: np.ndarray, y: np.ndarray, penalty: float) -> float:
    cut = SCANS * 4 // 5
    gram = x[:cut].T @ x[:cut] + penalty * np.eye(FEATURES)
    weights = np.linalg.solve(gram, x[:cut].T @ y[:cut])
    return float(((x[cut:] @ weights - y[cut:]) ** 2).mean())


errors = [error(*measure(subject), 200.0) for subject in range(SUBJECTS)]
print(f"mean error {np.mean(errors):.6f}")
