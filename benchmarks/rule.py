"""One `Dep.step` beside one step of deprl 0.5.0: float32, no delayed copies, one thread.

The two average differently: deprl sums a window anew in each step, and `Dep` keeps a running mean.
docs/performance.md says how to install deprl.
"""

import os
import sys
import time
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from types import SimpleNamespace

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

from dep_controller import Dep

MUSCLES, BATCHES = (9, 52, 120, 700), (1, 64)
ROUNDS, ROUND_TIME = 5, 0.1  # Each side's turns, and about how many s each lasts.


def step_time(step, inputs, steps):
    """CPU seconds per step."""
    started = time.process_time()
    for x in islice(cycle(inputs), steps):
        step(x)
    return (time.process_time() - started) / steps


def measure(batch, muscles, peer):
    inputs = list(np.random.default_rng(0).normal(0, 0.3, (8, batch, muscles)).astype(np.float32))
    sides = peer, Dep(muscles, dtype=np.float32, delay=0).step
    # deprl gets slower until its window has filled.
    steps = [max(1, round(ROUND_TIME / step_time(side, inputs, 30))) for side in sides]
    rounds = [
        [step_time(side, inputs, count) for side, count in zip(sides, steps, strict=True)]
        for _ in range(ROUNDS)
    ]
    theirs, ours = 1e6 * np.median(rounds, 0)
    print(
        f"batch {batch:2}, {muscles:3} muscles: {theirs / ours:4.0f} times as fast "
        f"({ours:.1f} against {theirs:.0f} us)",
        flush=True,
    )


def main():
    if not find_spec("deprl"):
        sys.exit("deprl is not installed; see docs/performance.md")
    from gymnasium.spaces import Box

    sys.path.append(str(Path(__file__).parents[1] / "examples"))
    from myosuite_coverage import deprl

    for batch in BATCHES:
        for muscles in MUSCLES:
            envs = SimpleNamespace(single_action_space=Box(-1, 1, (muscles,)))
            measure(batch, muscles, deprl(envs))


if __name__ == "__main__":
    main()
