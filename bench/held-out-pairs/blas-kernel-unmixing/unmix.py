"""Spectra are unmixed by non-negative factorisation. The ranks share the pixels."""

import numpy as np
from mpi4py import MPI

PIXELS, BANDS, MINERALS, ROUNDS = 2000, 400, 48, 55


def observe(rank: int) -> np.ndarray:
    pure = np.random.default_rng(99).gamma(0.5, size=(MINERALS, BANDS))
    shares = np.random.default_rng(rank).dirichlet(np.full(MINERALS, 0.2), PIXELS)
    return shares @ pure


def improve(image: np.ndarray, shares: np.ndarray, pure: np.ndarray) -> None:
    world = MPI.COMM_WORLD
    shares *= (image @ pure.T) / (shares @ (pure @ pure.T) + 1e-12)
    gram = world.allreduce(shares.T @ shares)
    pure *= world.allreduce(shares.T @ image) / (gram @ pure + 1e-12)


def main() -> None:
    world = MPI.COMM_WORLD
    image = observe(world.rank)
    random = np.random.default_rng(5)
    shares, pure = random.random((PIXELS, MINERALS)), random.random((MINERALS, BANDS))
    for _ in range(ROUNDS):
        improve(image, shares, pure)
    misfit = world.allreduce(np.abs(image - shares @ pure).mean())
    if world.rank == 0:
        print(f"misfit {misfit / world.size:.6f}")


main()
