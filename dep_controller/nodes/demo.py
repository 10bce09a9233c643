"""The main job from end to end, as any client of the graph could do it."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.experiments.demo_figure import Lesson
from dep_controller.msg import ArmStatus
from dep_controller.nodes.simulation_client import SimulationClient
from dep_controller.snapshots.snapshot import Snapshot
from dep_controller.srv import RecallSnapshot, SaveSnapshot

PATTERNS = ("anticlockwise", "fore-aft")
REST, GUIDED, ALONE, RECALLED = 3.0, 8.0, 5.0, 12.0  # s
SECONDS = len(PATTERNS) * (REST + GUIDED + ALONE + RECALLED)


class Demo:
    """Teaches modes to the arm of a paused simulator, saves them and recalls them."""

    def __init__(
        self, simulation: SimulationClient, report: Callable[[str, float], None] = lambda *_: None
    ) -> None:
        """`report` is told what is going on, and how many simulated seconds have just passed."""
        self._simulation, self._client, self._report = simulation, simulation.client, report

    def run(self) -> list[Lesson]:
        """Teach every pattern, then recall each."""
        taught = [(pattern, *self.teach(pattern)) for pattern in PATTERNS]
        return [Lesson(*lesson, recalled=self.recall(lesson[0])) for lesson in taught]

    def teach(self, pattern: str) -> tuple[Array, Array, Array]:
        """Returns the guided path, the path after release, and the weights that were saved."""
        self._client.trigger("dep/reset")
        self._client.configure(learning=True)
        self._pass(REST, "Starting from C = 0")
        self._simulation.guide(pattern, GUIDED)
        guided = self._pass(GUIDED, f"Guiding the hand: {pattern}")
        alone = self._pass(ALONE, f"Letting go: {pattern}")
        saved = self._client.call(
            SaveSnapshot, "snapshots/save", name=pattern, note="From the demo"
        )
        return guided, alone, Snapshot.load(Path(saved.path)).weights

    def recall(self, name: str) -> Array:
        """Returns the path of the hand."""
        self._client.call(RecallSnapshot, "snapshots/recall", name=name)
        return self._pass(RECALLED, f"Recalling: {name}")

    def _pass(self, seconds: float, activity: str) -> Array:
        stretches, count = [], math.ceil(seconds)
        for _ in range(count):
            stretches.append(self._simulation.run(seconds / count))
            if self._simulation.status.state != ArmStatus.ENABLED:
                raise DepError(f"the arm stopped: {self._simulation.status.reason}")
            self._report(activity, seconds / count)
        return np.concatenate(stretches)
