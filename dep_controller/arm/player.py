"""Playing a sequence of modes, counted in control steps, with switches at a phase of the motion."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dep_controller.arm.policy import Policy
from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.snapshots.sequence import Phase, Score

MEMORY = 12.0  # s of the motion in which to find its period
PATIENCE = 30.0  # s to wait for a phase
MIN_STROKE = 0.02  # of the travel; a muscle that moves less has no phase.
MAX_UNEVENNESS = 0.2  # between two periods


class Event(NamedTuple):
    """Something that the player did."""

    action: str  # recall, finish or abandon
    name: str
    message: str


def cycle_of(lengths: Array, min_stroke: float) -> tuple[float, int] | None:
    """The period of a steady rhythm and the age of its latest cycle, both in steps."""
    if len(lengths) < 3:
        return None
    # The later half sets the levels, since an earlier mode may have had another stroke.
    recent = lengths[len(lengths) // 2 :]
    middle, stroke = (recent.max() + recent.min()) / 2, np.ptp(recent)
    # A start counts only after a visit well below the middle, so ripples do not count.
    clear = np.flatnonzero((lengths >= middle) | (lengths < middle - stroke / 4))
    starts = clear[1:][np.diff((lengths[clear] >= middle).astype(int)) > 0][-3:]
    if stroke < min_stroke or len(starts) < 3:
        return None
    earlier, later = np.diff(starts)
    age = len(lengths) - 1 - int(starts[-1])
    steady = abs(later - earlier) <= MAX_UNEVENNESS * later and age <= (1 + MAX_UNEVENNESS) * later
    return (float(earlier + later) / 2, age) if steady else None


class Player:
    """Recalls modes on a policy, each when it is due, until somebody else takes charge."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._rate = policy.controller.settings.rate
        self._lengths: deque[Array] = deque(maxlen=round(MEMORY * self._rate))
        self._playing: Iterator[Event | None] | None = None
        self._settings = policy.controller.settings  # As the player left them.

    def start(self, score: Score) -> None:
        """Replace whatever is being played. A refused score changes nothing."""
        muscles = self._policy.arm.muscles
        for step, mode in zip(score.sequence.steps, score.modes, strict=True):
            step.check_muscle(muscles)
            mode.for_muscles(muscles)
        self._playing, self._settings = self._play(score), self._policy.controller.settings

    def stop(self) -> bool:
        """Stay in the present mode. Returns whether anything was being played."""
        playing, self._playing = self._playing, None
        return playing is not None

    def step(self, lengths: Array) -> Event | None:
        """Call it after each step of the policy, with the same lengths."""
        if not self._policy.arm_enabled:
            was_moving = bool(self._lengths)  # A sequence asked for during a hold may wait.
            self._lengths.clear()
            return self._abandon("the arm was stopped") if was_moving else None
        self._lengths.append(lengths)
        if self._playing and self._policy.controller.settings != self._settings:
            return self._abandon("a setting was changed")  # The next step would undo that.
        event = None if self._playing is None else next(self._playing)
        if event and event.action != "recall":
            self._playing = None
        return event

    def _abandon(self, cause: str) -> Event | None:
        return Event("abandon", "", f"the sequence has ended: {cause}") if self.stop() else None

    def _play(self, score: Score) -> Iterator[Event | None]:
        """Each `yield` lets one control step pass."""
        for _ in range(score.sequence.repeat):
            for step, mode in zip(score.sequence.steps, score.modes, strict=True):
                try:
                    if step.at:
                        yield from self._wait_for(step.at)
                    notes = self._policy.recall(mode, step.transition)
                    self._settings = self._policy.controller.settings
                except DepError as error:
                    yield Event("abandon", step.name, f"gave up before {step.name!r}: {error}")
                    return
                yield Event("recall", step.name, "; ".join([f"playing {step.name!r}", *notes]))
                for _ in range(round((step.seconds or 0) * self._rate) - 1):
                    yield None
        yield Event("finish", step.name, f"nothing follows, so {step.name!r} goes on")

    def _wait_for(self, at: Phase) -> Iterator[None]:
        arm = self._policy.arm
        muscle = arm.muscles.index(at.muscle)
        seen = deque((float(lengths[muscle]) for lengths in self._lengths), self._lengths.maxlen)
        for _ in range(round(PATIENCE * self._rate)):
            if cycle := cycle_of(np.array(seen), MIN_STROKE * arm.scaling.travel):
                period, age = cycle
                if (wait := round((at.phase * period - age) % period)) == 0:
                    return
                if wait <= 2:  # Go by this estimate; the next could put the moment in the past.
                    yield from [None] * wait
                    return
            yield None
            seen.append(float(self._lengths[-1][muscle]))
        raise DepError(f"{at.muscle} showed no steady rhythm within {PATIENCE:g} s")
