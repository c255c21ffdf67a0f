"""The greenest value of each pixel over a season of satellite scenes."""

import numpy as np

SIDE, SCENES = 2200, 17


def reflectance(counts: np.ndarray, day: int) -> np.ndarray:
    sun = np.cos(0.9 - 0.01 * day)
    return (counts * 2e-5 - 0.002 * (day % 4)) / sun


def greenness(red: np.ndarray, infrared: np.ndarray) -> np.ndarray:
    index = 2.5 * (infrared - red) / (infrared + 2.4 * red + 1)
    return np.where(red < 0.2, index, 0)


def main() -> None:
    random = np.random.default_rng(2)
    best = np.zeros((SIDE, SIDE))
    for day in range(SCENES):
        red = random.integers(1000, 7000, best.shape, dtype=np.uint16)
        infrared = random.integers(5000, 20000, best.shape, dtype=np.uint16)
        scene = greenness(reflectance(red, day), reflectance(infrared, day))
        best = np.maximum(best, scene)
    print(f"mean greenness {best.mean():.6f}")


main()
