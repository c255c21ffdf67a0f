"""Patterns of the Gray-Scott reaction on a periodic grid."""

import numpy as np

SIDE = 600
STEPS = 350
FEED, KILL = 0.035, 0.06


def seed() -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(2)
    patches = np.kron(rng.random((SIDE // 10, SIDE // 10)) < 0.1, np.ones((10, 10)))
    return 1 - 0.5 * patches, 0.25 * patches + 0.001


def laplacian(a: np.ndarray) -> np.ndarray:
    p = np.pad(a, 1, mode="wrap")
    return p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * a


def advance(u: np.ndarray, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    reaction = u * v**2
    du = 0.16 * laplacian(u) - reaction + FEED * (1 - u)
    dv = 0.08 * laplacian(v) + reaction - (FEED + KILL) * v
    return u + du, v + dv


def main() -> None:
    u, v = seed()
    for _ in range(STEPS):
        u, v = advance(u, v)
    spectrum = np.abs(np.fft.rfft2(v - v.mean()))
    print(f"mean {v.mean():.6f}, strongest mode {spectrum.max():.3f}")


main()
