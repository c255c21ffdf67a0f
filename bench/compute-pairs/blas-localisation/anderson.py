"""How far the states of a disordered square lattice spread."""

import numpy as np

SIDE = 26
SAMPLES = 7


def hamiltonian(rng: np.random.Generator, disorder: float) -> np.ndarray:
    matrix = np.diag(rng.uniform(-disorder / 2, disorder / 2, SIDE * SIDE))
    for row in range(SIDE):
        for column in range(SIDE):
            site = row * SIDE + column
            right = row * SIDE + (column + 1) % SIDE
            for other in (right, (site + SIDE) % SIDE**2):
                matrix[site, other] = matrix[other, site] = -1
    return matrix


def participation(matrix: np.ndarray) -> float:
    energies, states = np.linalg.eigh(matrix)
    central = states[:, np.abs(energies) < 1]
    return float(np.mean(1 / np.sum(central**4, axis=0)))


def main() -> None:
    rng = np.random.default_rng(5)
    ratios = [participation(hamiltonian(rng, 6.0)) for _ in range(SAMPLES)]
    print(f"sites per state {np.mean(ratios):.4f}")


main()
