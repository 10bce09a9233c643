"""The repeller sweep on a body, with nothing to go by but the body's own sensors."""

import numpy as np

from dep_controller.arrays import Array
from dep_controller.rule.dep import Dep
from dep_controller.rule.repellers import Growth, Repellers, distance, unit
from dep_controller.rule.rhythm import Rhythm

GROWTH = Growth(
    height=0.15,
    max_height=1.0,
    width=0.3,
    max_width=0.5,
    widening=0.3,
    inheritance=1.0,
    reach=1.5,
    pull=0.5,
    rise=0.3,
    haste=0.0,
    jitter=0.05,
)
SAMPLES = 64  # in a window
TOLERANCE = 0.08  # C / |C| has stopped when its mean moves less from window to window.
PATIENCE = 4  # windows after which it counts as stopped anyway
TRIAL = 4  # windows in which a frozen C must show a steady rhythm
STEADY = 0.05  # between the rhythms of two windows
NEW = 0.3  # between a new rhythm of the muscles and each known one
MIN_SIZE = 0.05  # RMS of a muscle's normalised length, below which the body rests
MAX_RHYTHMS = 200


class Explorer:
    """Repels a `Dep` from wherever it stops, and tries each stop that moves in a new way.

    In a trial C is frozen, and so free of the repellers. The rhythm counts if it holds steady.
    An explorer fits the settings that it was made for; `known` may outlive it.
    """

    def __init__(self, dep: Dep, random: np.random.Generator, known: list[Rhythm]) -> None:
        s = self.settings = dep.settings
        self.known = known
        # About four periods, as one lasts two to three delays.
        self._stride = max(1, round(max(12 * s.delay, 5.0) * s.rate / SAMPLES))
        self._dep, self._random = dep, random
        self.repellers = Repellers(dep.C.size, [random], GROWTH, self._stride)
        self._lengths = np.empty((SAMPLES, dep.motors))
        self.interrupt()

    @property
    def trying(self) -> bool:
        """Whether C must be left as it is."""
        return self._trial is not None

    @property
    def window(self) -> int:
        """The steps over which a rhythm is measured."""
        return SAMPLES * self._stride

    def interrupt(self) -> None:
        """Forget what the body was just doing, since something else has moved or held it."""
        self._steps = self._windows = 0
        self._trial: Rhythm | None = None  # During a trial, the last window's rhythm.
        self._total: Array = np.zeros_like(self._dep.C)
        self._place: Array = np.zeros_like(self._dep.C)

    def watch(self, lengths: Array) -> bool:
        """Follow one step. True if the present C has just proved to give a new rhythm."""
        sample, between = divmod(self._steps, self._stride)
        self._steps += 1
        if not between:
            self._lengths[sample] = lengths
            self._total += self._dep.C
        if self._steps < self.window:
            return False
        rhythm, place = Rhythm.of(self._lengths), unit(self._total)
        self._steps, self._windows, self._total = 0, self._windows + 1, np.zeros_like(place)
        if self._trial is not None:
            return self._judge(rhythm, self._trial)
        stopped = distance(place, self._place) < TOLERANCE or self._windows >= PATIENCE
        self._place = place
        if stopped:
            self._windows = 0
            if self._is_new(rhythm):
                self._trial = rhythm
            else:
                self._move_on(rhythm)
        return False

    def _judge(self, rhythm: Rhythm, before: Rhythm) -> bool:
        new = self._is_new(rhythm)
        # The first window of a trial still holds the change from learning to frozen.
        steady = self._windows > 1 and rhythm.distance(before) < STEADY
        if new and not steady and self._windows < TRIAL:
            self._trial = rhythm
            return False
        if new and steady:
            self.known.append(rhythm)
        self._trial, self._windows = None, 0
        self._move_on(rhythm)
        return new and steady

    def _is_new(self, rhythm: Rhythm) -> bool:
        return (
            rhythm.beats(self._least_size)
            and len(self.known) < MAX_RHYTHMS
            and all(rhythm.distance(each) > NEW for each in self.known)
        )

    def _move_on(self, rhythm: Rhythm) -> None:
        if rhythm.size > self._least_size:
            self._repel()
        else:  # They have stalled the body, which starts again by itself once they let it.
            self.repellers.fade(0)

    def _repel(self) -> None:
        self.repellers.add(0, self._place)

    @property
    def _least_size(self) -> float:
        return MIN_SIZE * self.settings.amplitude * float(np.sqrt(self._dep.motors))
