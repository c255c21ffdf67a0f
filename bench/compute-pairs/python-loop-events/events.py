"""The mass spectrum of simulated pairs of muons. Each rank makes its own events."""

import math
import sys

import numpy as np
from mpi4py import MPI

BATCHES, EVENTS, BINS = 14, 200_000, 200


def generate(rng: np.random.Generator) -> np.ndarray:
    momenta = rng.gamma(6, 7, (2, EVENTS))
    rapidities = rng.normal(0, 1.4, (2, EVENTS))
    return np.vstack([momenta, rapidities, rng.vonmises(np.pi, 2, EVENTS)])


def bin_by_loop(events: np.ndarray) -> np.ndarray:
    counts = [0] * BINS
    for pt1, pt2, eta1, eta2, angle in zip(*events.tolist(), strict=True):
        if min(pt1, pt2) < 20 or max(abs(eta1), abs(eta2)) > 2.4:
            continue
        mass = math.sqrt(2 * pt1 * pt2 * (math.cosh(eta1 - eta2) - math.cos(angle)))
        if mass < BINS:
            counts[int(mass)] += 1
    return np.array(counts)


def bin_by_array(events: np.ndarray) -> np.ndarray:
    chosen = (events[:2].min(axis=0) >= 20) & (np.abs(events[2:4]).max(axis=0) <= 2.4)
    pt1, pt2, eta1, eta2, angle = events[:, chosen]
    mass = np.sqrt(2 * pt1 * pt2 * (np.cosh(eta1 - eta2) - np.cos(angle)))
    return np.bincount(mass[mass < BINS].astype(int), minlength=BINS)


def main() -> None:
    world = MPI.COMM_WORLD
    histogram = bin_by_loop if sys.argv[1] == "before" else bin_by_array
    rng = np.random.default_rng(world.rank)
    counts = world.allreduce(sum(histogram(generate(rng)) for _ in range(BATCHES)))
    if world.rank == 0:
        print(f"{counts.sum()} events, peak at {counts.argmax()} GeV")


main()
