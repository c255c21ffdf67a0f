"""The spectrum of masses of muon pairs. The ranks share the runs."""

import math
import sys

import numpy as np
from mpi4py import MPI

RUNS, PAIRS = 64, 50000


def collide(run: int) -> np.ndarray:
    random = np.random.default_rng(run)
    pt, eta = random.gamma(4, 10, (2, PAIRS)), random.normal(0, 1.3, (2, PAIRS))
    return np.vstack([pt, eta, random.uniform(0, np.pi, PAIRS)])


def masses_by_pair(table: np.ndarray) -> np.ndarray:
    masses = []
    for pt1, pt2, eta1, eta2, angle in zip(*table, strict=True):
        if min(pt1, pt2) > 20 and max(abs(eta1), abs(eta2)) < 2.4:
            opening = math.cosh(eta1 - eta2) - math.cos(angle)
            masses.append(math.sqrt(2 * pt1 * pt2 * opening))
    return np.array(masses)


def masses_at_once(table: np.ndarray) -> np.ndarray:
    kept = (table[:2].min(axis=0) > 20) & (np.abs(table[2:4]).max(axis=0) < 2.4)
    pt1, pt2, eta1, eta2, angle = table[:, kept]
    return np.sqrt(2 * pt1 * pt2 * (np.cosh(eta1 - eta2) - np.cos(angle)))


def main() -> None:
    world = MPI.COMM_WORLD
    masses = masses_by_pair if sys.argv[1] == "before" else masses_at_once
    counts = np.zeros(100)
    for run in range(world.rank, RUNS, world.size):
        counts += np.histogram(masses(collide(run)), 100, (0, 200))[0]
    total = world.allreduce(counts)
    if world.rank == 0:
        print(f"pairs {total.sum():.0f}, fullest bin {total.argmax()}")


main()
