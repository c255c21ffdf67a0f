"""python_phases.py ROUNDS: four kinds of work in turns. Prints the seconds of each."""

import json
import sys
import time

import numpy as np

field = np.random.default_rng(1).random((300, 300))


def phase_loop() -> None:
    total = 0
    for i in range(40_000):
        total += i % 7


def phase_arrays() -> None:
    np.exp(np.sin(field))


def phase_algebra() -> None:
    np.linalg.inv(field[:120, :120])


def phase_text() -> None:
    json.dumps(field[:10].tolist())


seconds = dict.fromkeys([phase_loop, phase_arrays, phase_algebra, phase_text], 0.0)
start = time.perf_counter()
for _ in range(int(sys.argv[1])):
    for phase in seconds:
        begin = time.thread_time()
        phase()
        seconds[phase] += time.thread_time() - begin
for phase, total in seconds.items():
    print(phase.__name__, total)
print("all", time.perf_counter() - start)
