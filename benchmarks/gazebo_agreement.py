"""Do Gazebo and MuJoCo agree, on scripted motion and on each other's snapshots?

Needs Gazebo: DEP_GAZEBO=.gazebo python benchmarks/gazebo_agreement.py
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from dep_controller import Snapshot
from dep_controller.arm.arm_file import ArmFile
from dep_controller.experiments.arm.table import RECALL_TIME, SETTLING
from dep_controller.experiments.crosscheck import ENGINES, mismatch, open_arm, scripted_path
from dep_controller.experiments.loop import Loop
from dep_controller.experiments.metrics import Shape, spread
from dep_controller.rule.settings import Settings
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.guide import PATTERNS
from dep_controller.sim.scenes import SCENES

SCRIPTS = 3
SEEDS = 10


def paths():
    """The control is MuJoCo against itself with half the damping."""
    unlike = Anatomy(damping=Anatomy().damping / 2)
    print(f"{'scene':18} size, cm   mismatch: median  worst   control: median")
    for scene in SCENES:
        with open_arm("gazebo", scene, 0) as gazebo:
            bodies = open_arm("mujoco", scene, 0), gazebo, open_arm("mujoco", scene, 0, unlike)
            runs = [[scripted_path(body, script) for body in bodies] for script in range(SCRIPTS)]
        size, errors, controls = np.transpose(
            [(spread(own), mismatch(own, other), mismatch(own, odd)) for own, other, odd in runs]
        )
        print(
            f"{scene:18} {100 * size.mean():8.1f} {np.median(errors):18.1%} {errors.max():6.1%}"
            f" {np.median(controls):17.1%}"
        )


def fresh_loop(body):
    body.reset()
    return Loop(body, ArmFile(), Settings())


def learn(body, pattern):
    loop = fresh_loop(body)
    loop.teach(pattern)
    loop.run(SETTLING)
    return Snapshot.from_json(loop.policy.capture().to_json())


def recalled(body, snapshot):
    loop = fresh_loop(body)
    loop.policy.recall(snapshot)
    return Shape.of(loop.run(RECALL_TIME).hand[-300:]).pattern


def snapshots():
    """Teach on the table in one engine, and recall on an arm at rest in the other."""
    counts = Counter()
    for seed in range(SEEDS):
        random = np.random.default_rng(seed)
        with open_arm("gazebo", "table", seed) as gazebo:
            bodies = open_arm("mujoco", "table", seed), gazebo
            for teacher, home, away in zip(ENGINES, bodies, bodies[::-1], strict=True):
                learned = {pattern: learn(home, pattern) for pattern in PATTERNS}
                for pattern, snapshot in learned.items():
                    counts[teacher, pattern] += recalled(away, snapshot) == pattern
                pattern, snapshot = list(learned.items())[seed % len(learned)]
                shuffled = replace(snapshot, weights=random.permuted(snapshot.weights, axis=1))
                counts[teacher, "control: shuffled"] += recalled(away, shuffled) == pattern
        print(f"Seed {seed}: {counts.total()} matches so far", flush=True)
    print(f"Seeds out of {SEEDS} in which the other engine shows the pattern that was taught")
    for (teacher, pattern), count in counts.items():
        print(f"learned in {teacher}  {pattern:18} {count:2}")


if __name__ == "__main__":
    paths()
    snapshots()
