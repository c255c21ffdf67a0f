"""Outbreaks of an infection, by Gillespie's method."""

import random
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

PEOPLE, OUTBREAKS = 20_000, 250


def outbreak(seed: int) -> tuple[int, float]:
    rng = random.Random(seed)
    susceptible, infected, time = PEOPLE - 5, 5, 0.0
    while infected:
        infection = 0.5 * susceptible * infected / PEOPLE
        total = infection + 0.2 * infected
        time += rng.expovariate(total)
        if rng.random() * total < infection:
            susceptible -= 1
            infected += 1
        else:
            infected -= 1
    return PEOPLE - susceptible, time


def error_of_median(values: list[float]) -> float:
    rng = random.Random(0)
    draws = (rng.choices(values, k=len(values)) for _ in range(5000))
    medians = [statistics.median(draw) for draw in draws]
    return statistics.stdev(medians)


def main() -> None:
    executor = ThreadPoolExecutor if sys.argv[1] == "before" else ProcessPoolExecutor
    with executor(2) as pool:
        results = list(pool.map(outbreak, range(OUTBREAKS)))
    days = [time for cases, time in results if cases > PEOPLE // 10]
    print(f"duration {statistics.median(days):.3f} +- {error_of_median(days):.3f} days")


if __name__ == "__main__":
    main()
