"""Subspace iteration on a matrix whose rows are spread over the ranks."""

import numpy as np
from mpi4py import MPI

world = MPI.COMM_WORLD
rows = np.random.default_rng(world.rank).standard_normal((1000, 1500))
basis = np.eye(1500, 200)
for _ in range(55):
    image = rows.T @ (rows @ basis)
    world.Allreduce(MPI.IN_PLACE, image)
    basis, _ = np.linalg.qr(image)
