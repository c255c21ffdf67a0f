"""The period of a variable star, from unevenly spaced observations."""

import math
import sys

import numpy as np


def observe(count: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(7)
    times = np.sort(rng.uniform(0, 300, count))
    flux = np.sin(2 * np.pi * times / 3.7) + rng.normal(0, 1, count) + 0.002 * times
    return times, flux - np.polyval(np.polyfit(times, flux, 2), times)


def power_by_loop(times: np.ndarray, flux: np.ndarray, omega: float) -> float:
    real = imaginary = 0.0
    for i in range(len(times)):
        phase = omega * times[i]
        real += flux[i] * math.cos(phase)
        imaginary += flux[i] * math.sin(phase)
    return (real**2 + imaginary**2) / len(times)


def power_by_array(times: np.ndarray, flux: np.ndarray, omega: float) -> float:
    phase = omega * times
    return ((flux @ np.cos(phase)) ** 2 + (flux @ np.sin(phase)) ** 2) / len(times)


def main() -> None:
    power = power_by_loop if sys.argv[1] == "before" else power_by_array
    times, flux = observe(2500)
    omegas = np.linspace(0.5, 4, 2000)
    powers = [power(times, flux, omega) for omega in omegas]
    period = 2 * np.pi / omegas[np.argmax(powers)]
    print(f"period {period:.4f}, power {max(powers):.3f}")


main()
