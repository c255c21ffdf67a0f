"""kernels.py loops|algebra: prints the name and the seconds of each piece of work.

Each of the loops has two times: as it is written, and with NumPy."""

import math
import sys
import timeit
from collections.abc import Callable

import numpy as np

x = np.random.default_rng(1).random(200_000)
listed = x.tolist()
square = x[:160_000].reshape(400, 400)
positive = square @ square.T + 400 * np.eye(400)
rows = x.reshape(-1, 10)


def count() -> list[int]:
    bins = [0] * 100
    for value in listed:
        bins[int(100 * value)] += 1
    return bins


LOOPS = {
    "squares": (lambda: sum(v * v for v in listed), lambda: (x * x).sum()),
    "elements": (
        lambda: [x[i] - x[i - 1] for i in range(1, len(x))],
        lambda: np.diff(x),
    ),
    "functions": (
        lambda: [math.exp(-v) * math.cos(v) for v in listed],
        lambda: np.exp(-x) * np.cos(x),
    ),
    "choices": (
        lambda: [v if v > 0.5 else -v for v in listed],
        lambda: np.where(x > 0.5, x, -x),
    ),
    "rows": (
        lambda: [row.dot(row) ** 0.5 for row in rows],
        lambda: np.linalg.norm(rows, axis=1),
    ),
    "bins": (count, lambda: np.bincount((100 * x).astype(int))),
}
ALGEBRA = {
    "product": (lambda: square @ positive,),
    "small-product": (
        lambda: [square[:48, :48] @ positive[:48, :48] for _ in range(100)],
    ),
    "solve": (lambda: np.linalg.solve(positive, square),),
    "cholesky": (lambda: np.linalg.cholesky(positive),),
    "qr": (lambda: np.linalg.qr(square),),
    "vector-product": (lambda: [square @ x[:400] for _ in range(100)],),
    "vector-dot": (lambda: [x[:20_000] @ x[-20_000:] for _ in range(1000)],),
}


def seconds(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=2, repeat=5))


for name, forms in (LOOPS if sys.argv[1] == "loops" else ALGEBRA).items():
    print(name, *map(seconds, forms))
