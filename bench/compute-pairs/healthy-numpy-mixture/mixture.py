"""Fits a mixture of normal distributions by expectation and maximisation."""

import numpy as np

POINTS, ROUNDS = 500_000, 290


def expect(powers: np.ndarray, model: np.ndarray, shares: np.ndarray) -> None:
    weight, mean, variance = model
    constant = np.log(weight / np.sqrt(variance)) - mean**2 / (2 * variance)
    terms = np.column_stack([constant, mean / variance, -0.5 / variance])
    np.matmul(terms, powers, out=shares)
    np.exp(shares, out=shares)
    shares /= shares.sum(axis=0)


def maximise(powers: np.ndarray, shares: np.ndarray) -> np.ndarray:
    count, first, second = powers @ shares.T
    mean = first / count
    return np.array([count / POINTS, mean, second / count - mean**2])


def main() -> None:
    rng = np.random.default_rng(1)
    data = rng.normal(rng.choice([-3.0, -1.0, 1.5, 4.0], POINTS), 0.8)
    powers = np.array([np.ones(POINTS), data, data**2])
    guesses = np.quantile(data, [0.2, 0.4, 0.6, 0.8])
    model = np.array([np.full(4, 0.25), guesses, np.ones(4)])
    shares = np.empty((4, POINTS))
    for _ in range(ROUNDS):
        expect(powers, model, shares)
        model = maximise(powers, shares)
    print("means", model[1].round(4))


main()
