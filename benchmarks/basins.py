"""Steps per second of a 512 by 512 basin map, beside a plain NumPy loop over one start at a time.

Both run on one core and count CPU time. The map's time includes clustering and describing the
attractors; only the steps that its starts really took are counted.
"""

import os
import time

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from dep_controller.attractors import basins

KAPPA, TAU, REGULARIZATION = 1.8, 20, 1e-4
TARGET = 300


def plain_loop(x, steps):
    """The short circuit as one would write it down, with no test for convergence."""
    v = np.zeros(2)
    for _ in range(3):
        y = np.tanh(KAPPA * x / (np.sqrt(2) + REGULARIZATION))
        x, v, u = y, y - x, v
    C = np.zeros((2, 2))
    for _ in range(steps):
        C += (np.outer(v, u) - C) / TAU
        y = np.tanh(KAPPA / (np.linalg.norm(C) + REGULARIZATION) * (C @ x))
        x, v, u = y, y - x, v
    return x


def plain_rate(steps=5000):
    """The best of several starts, so that a busy moment does not flatter the map."""
    times = []
    for x in np.random.default_rng(0).uniform(-1, 1, (20, 2)):
        started = time.process_time()
        plain_loop(x, steps)
        times.append(time.process_time() - started)
    return steps / min(times)


def main():
    before = plain_rate()
    started = time.process_time()
    found = basins(size=512, kappa=KAPPA, tau=TAU, regularization=REGULARIZATION)
    seconds = time.process_time() - started
    rate, plain = found.steps.sum() / seconds, max(before, plain_rate())
    print(f"plain loop: {plain / 1e6:.3f} million steps/s")
    print(
        f"basin map:  {rate / 1e6:.1f} million steps/s; {seconds:.1f} s, "
        f"{len(found.attractors)} attractors, {found.unsettled} starts unsettled"
    )
    print(f"ratio:      {rate / plain:.0f} (target {TARGET})")


if __name__ == "__main__":
    main()
