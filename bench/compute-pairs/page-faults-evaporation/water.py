"""Daily water balance of the soil on a fine map. Each rank takes one tile."""

import numpy as np
from mpi4py import MPI

CELLS, DAYS = 4_500_000, 12


def demand(temperature: np.ndarray) -> np.ndarray:
    vapour = 0.611 * np.exp(17.27 * temperature / (temperature + 237.3))
    return 650 * vapour / (temperature + 273.15)


def advance(water: np.ndarray, height: np.ndarray, day: int) -> np.ndarray:
    temperature = 22 + 3 * np.sin(day) - 0.0065 * height
    rain = np.maximum(0.004 * height + 5 * np.cos(day), 0)
    loss = demand(temperature) * np.minimum(water / 80, 1)
    return np.clip(water + rain - loss, 0, 150)


def main() -> None:
    world = MPI.COMM_WORLD
    height = np.random.default_rng(world.rank).gamma(3, 200, CELLS)
    water = np.full(CELLS, 70.0)
    for day in range(DAYS):
        water = advance(water, height, day)
        mean = world.allreduce(water.mean()) / world.size
    if world.rank == 0:
        print(f"mean soil water {mean:.6f}")


main()
