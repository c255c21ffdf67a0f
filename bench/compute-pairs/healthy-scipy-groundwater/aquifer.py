"""Drawdown around a well in an uneven aquifer, by implicit steps."""

import numpy as np
from scipy import fft, sparse
from scipy.sparse.linalg import splu

SIDE, STEPS = 300, 180


def conductivity() -> np.ndarray:
    noise = np.random.default_rng(6).standard_normal((SIDE, SIDE))
    k2 = fft.fftfreq(SIDE)[:, None] ** 2 + fft.rfftfreq(SIDE) ** 2
    field = fft.irfft2(fft.rfft2(noise) * np.exp(-500 * k2))
    return np.exp(field / field.std()).ravel()


def flow_matrix(cells: np.ndarray) -> sparse.csc_matrix:
    step = sparse.diags([-1, 1], [0, 1], (SIDE - 1, SIDE))
    same = sparse.identity(SIDE)
    gradient = sparse.vstack([sparse.kron(same, step), sparse.kron(step, same)])
    faces = 2 / (abs(gradient) @ (1 / cells))
    return (gradient.T @ sparse.diags(faces) @ gradient).tocsc()


def main() -> None:
    system = sparse.identity(SIDE**2, format="csc") + 20 * flow_matrix(conductivity())
    factors = splu(system, permc_spec="MMD_AT_PLUS_A")
    head = np.full(SIDE**2, 50.0)
    well = SIDE * (SIDE // 2) + SIDE // 3
    for _ in range(STEPS):
        head[well] -= 100
        head = factors.solve(head)
    print(f"head at the well {head[well]:.5f}")


main()
