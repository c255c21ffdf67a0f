"""Empirical orthogonal functions of monthly temperatures at many stations."""

import numpy as np

MONTHS, STATIONS, MEMBERS = 1800, 600, 5


def simulate(seed: int) -> np.ndarray:
    random = np.random.default_rng(seed)
    record = random.normal(size=(MONTHS, STATIONS))
    pattern = np.sin(np.linspace(0, 5, STATIONS))
    for month in range(1, MONTHS):
        record[month] += 0.6 * record[month - 1] + pattern * np.sin(month / 7)
    return record


def anomalies(record: np.ndarray) -> np.ndarray:
    years = record.reshape(-1, 12, STATIONS)
    return (years - np.median(years, axis=0)).reshape(MONTHS, STATIONS)


def residual(field: np.ndarray, kept: int) -> float:
    _, modes = np.linalg.eigh(field.T @ field / MONTHS)
    leading = modes[:, -kept:]
    return float(np.var(field - field @ leading @ leading.T) / np.var(field))


shares = [residual(anomalies(simulate(member)), 40) for member in range(MEMBERS)]
print(f"unexplained variance {np.mean(shares):.6f}")
