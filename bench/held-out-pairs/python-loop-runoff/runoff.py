"""Floods in many catchments, by a bucket model of the soil."""

import sys

import numpy as np

DAYS, CATCHMENTS = 3650, 1050


def flow_by_catchment(rain: np.ndarray, capacity: np.ndarray) -> np.ndarray:
    flow = np.empty_like(rain)
    for c in range(CATCHMENTS):
        store = 0.0
        for day in range(DAYS):
            store += rain[day, c]
            flow[day, c] = max(store - capacity[c], 0.0) + 0.02 * store
            store = 0.97 * (store - flow[day, c])
    return flow


def flow_at_once(rain: np.ndarray, capacity: np.ndarray) -> np.ndarray:
    flow, store = np.empty_like(rain), np.zeros(CATCHMENTS)
    for day in range(DAYS):
        store += rain[day]
        flow[day] = np.maximum(store - capacity, 0.0) + 0.02 * store
        store = 0.97 * (store - flow[day])
    return flow


def main() -> None:
    random = np.random.default_rng(1)
    rain = random.gamma(0.3, 12, (DAYS, CATCHMENTS))
    route = flow_by_catchment if sys.argv[1] == "before" else flow_at_once
    flow = route(rain, random.uniform(60, 200, CATCHMENTS))
    print(f"mean flood {np.quantile(flow, 0.99, axis=0).mean():.6f}")


main()
