"""scenes.py SCENE: Python programs whose time and lines are known. A comment marks each such line."""

import multiprocessing
import os
import signal
import sys
import threading
import time


def spin(seconds):
    end = time.thread_time() + seconds
    total = 0
    while time.thread_time() < end:
        for i in range(5000): total += i * i  # spin  # fmt: skip
    return total


class Solver:
    def __init__(self):
        spin(0.6)  # init


def größe():
    yield spin(0.3)


def shares():
    Solver()
    list(größe())
    with open("written", "w") as file:  # open
        file.write("text")


def threads():
    workers = [threading.Thread(target=spin, args=(0.5,)) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()


def processes():
    for method in "fork", "spawn":
        child = multiprocessing.get_context(method).Process(target=spin, args=(0.3,))
        child.start()
        child.join()


def even(depth):
    return odd(depth - 1) if depth else spin(0.002)


def odd(depth):
    return even(depth - 1)


def use_files():
    while True:
        os.stat(".")


def churn():
    """Makes and frees code and frames as fast as it can, and exits while a thread goes on."""
    threading.Thread(target=use_files, daemon=True).start()
    count = 0
    while time.process_time() < 1.5:
        count += 1
        scope = {}
        exec(  # noqa: S102
            compile(
                f"def f{count}(x): return sorted(x, key=lambda v: -v)",
                f"made{count}",
                "exec",
            ),
            scope,
        )
        for _ in range(50):
            scope[f"f{count}"](range(20))
        if count % 100 == 0:
            even(900)
    print("done")


class Item:
    def __init__(self, value):
        self.value = value

    @staticmethod
    def twice(value):
        return 2.0 * value


def signals():
    """The interpreter's handler writes to a file, at any moment of a call from C to Python."""
    signal.set_wakeup_fd(os.open("woken", os.O_WRONLY | os.O_CREAT | os.O_NONBLOCK))
    signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 5e-5, 5e-5)
    while time.process_time() < 1.5:
        sum(i for i in range(100))
        sorted(map(Item, range(50)), key=lambda item: str(item.value))
        max(map(Item.twice, range(50)))
    signal.setitimer(signal.ITIMER_REAL, 0)


def builtins():
    numbers = [i * 2654435761 % 1000003 for i in range(200_000)]
    while time.process_time() < 1:
        sorted(numbers)


if __name__ == "__main__":
    globals()[sys.argv[1]]()  # main
