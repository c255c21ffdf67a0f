"""arrays.py SCENE: uses of NumPy and mpi4py. A comment marks each line that a test looks for."""

import sys
import time

import numpy as np

field = np.random.default_rng(1).random((500, 500))


def elements():
    total = 0.0
    for i in range(20_000):
        total += field[i % 500, i // 500] * 2  # elements


def whole():
    np.sin(field, out=field)  # whole


def product():
    return field @ field


def temporaries():
    return (field + 1) * (field - 1)  # temporaries


def ring():
    from mpi4py import MPI

    whole()
    MPI.COMM_WORLD.Barrier()  # first
    MPI.COMM_WORLD.Barrier()  # second


end = time.process_time() + 1
for _ in (
    range(50)
    if sys.argv[1] == "ring"
    else iter(lambda: time.process_time() < end, False)
):
    globals()[sys.argv[1]]()
