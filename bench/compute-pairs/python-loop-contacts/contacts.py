"""The map of contacts in an ensemble of coiled chains. The ranks share the frames."""

import sys

import numpy as np
from mpi4py import MPI

RESIDUES, FRAMES, CUTOFF = 220, 640, 8.0


def conformation(frame: int) -> np.ndarray:
    bonds = np.random.default_rng(frame).normal(size=(RESIDUES, 3))
    return np.cumsum(3.8 * bonds / np.linalg.norm(bonds, axis=1)[:, None], axis=0)


def add_by_pair(counts: np.ndarray, positions: np.ndarray) -> None:
    points = positions.tolist()
    for i, (x, y, z) in enumerate(points):
        for j in range(i + 3, RESIDUES):
            u, v, w = points[j]
            if (x - u) ** 2 + (y - v) ** 2 + (z - w) ** 2 < CUTOFF**2:
                counts[i, j] += 1


def add_at_once(counts: np.ndarray, positions: np.ndarray) -> None:
    squares = ((positions[:, None] - positions[None]) ** 2).sum(axis=2)
    counts += np.triu(squares < CUTOFF**2, 3)


def main() -> None:
    world = MPI.COMM_WORLD
    add = add_by_pair if sys.argv[1] == "before" else add_at_once
    counts = np.zeros((RESIDUES, RESIDUES))
    for frame in range(world.rank, FRAMES, world.size):
        add(counts, conformation(frame))
    total = world.allreduce(counts)
    if world.rank == 0:
        print(f"contacts in a frame {total.sum() / FRAMES:.4f}")


main()
