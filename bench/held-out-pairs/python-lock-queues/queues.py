"""Waiting times in a clinic with several doctors, simulated for many loads."""

import heapq
import random
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

DOCTORS, PATIENTS, LOADS = 6, 200000, 12


def waits(load: float, seed: int) -> list[float]:
    draw = random.Random(seed)
    free, now, waited = [0.0] * DOCTORS, 0.0, []
    for _ in range(PATIENTS):
        now += draw.expovariate(load * DOCTORS)
        start = max(now, free[0])
        heapq.heapreplace(free, start + draw.gammavariate(2, 0.5))
        waited.append(start - now)
    return waited


def long_wait(case: int) -> float:
    return statistics.quantiles(waits(0.6 + 0.3 * case / LOADS, case), n=20)[-1]


def main() -> None:
    executor = ThreadPoolExecutor if sys.argv[1] == "before" else ProcessPoolExecutor
    with executor(2) as pool:
        print(f"long wait {statistics.fmean(pool.map(long_wait, range(LOADS))):.6f}")


if __name__ == "__main__":
    main()
