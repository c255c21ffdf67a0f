"""Firing of noisy, leaky integrate-and-fire neurons that inhibit one another."""

import sys

import numpy as np

NEURONS, STEPS = 400, 16_000
LEAK, THRESHOLD = 0.02, 1.0


def step_by_loop(voltage: np.ndarray, current: np.ndarray) -> int:
    spikes = 0
    for i in range(NEURONS):
        voltage[i] += LEAK * (current[i] - voltage[i])
        if voltage[i] > THRESHOLD:
            voltage[i] = 0
            spikes += 1
    return spikes


def step_by_array(voltage: np.ndarray, current: np.ndarray) -> int:
    voltage += LEAK * (current - voltage)
    fired = voltage > THRESHOLD
    voltage[fired] = 0
    return np.count_nonzero(fired)


def rhythm(activity: np.ndarray) -> int:
    return int(np.abs(np.fft.rfft(activity - activity.mean())).argmax())


def main() -> None:
    step = step_by_loop if sys.argv[1] == "before" else step_by_array
    rng = np.random.default_rng(9)
    voltage = rng.random(NEURONS)
    drive = rng.uniform(1.1, 1.8, NEURONS)
    activity = np.zeros(STEPS)
    for t in range(1, STEPS):
        current = drive - 0.05 * activity[t - 1] + rng.normal(0, 0.5, NEURONS)
        activity[t] = step(voltage, current)
    print(f"{activity.sum():.0f} spikes, strongest mode {rhythm(activity)}")


main()
