"""DEP for a body that is moving: whatever is changed, the output never jumps."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.rule.dep import Dep, squashed
from dep_controller.rule.settings import MAX_TRANSITION, Settings

SETTING_TRANSITION = 1.0  # s over which a changed setting or a reset fades in.

# Acting weights by the delay, in steps, of the sensor copies that they read.
Mixture = dict[int, Array]


def ease(progress: float) -> float:
    """From 0 to 1, with no speed at either end."""
    return progress * progress * (3 - 2 * progress)


@dataclass
class _Fade:
    """What acted before a change, on its way out."""

    weights: Mixture
    beta: float
    amplitude: float
    steps: int
    done: int = 0

    @property
    def share(self) -> float:
        return 1 - ease(self.done / self.steps)


class Controller:
    """One `Dep` on muscles, with recall and live settings."""

    def __init__(self, muscles: int, settings: Settings) -> None:
        self.dep = Dep(muscles, **msgspec.structs.asdict(settings))
        # A snapshot's weights act as they were saved, until learning moves C.
        self._recalled: Array | None = None
        self._fade: _Fade | None = None

    @property
    def settings(self) -> Settings:
        """The settings that act once any transition is over."""
        return self.dep.settings

    @property
    def blending(self) -> bool:
        """Whether a transition is under way."""
        return self._fade is not None

    @property
    def recalled(self) -> bool:
        """Whether the matrix is still the one last recalled."""
        return self._recalled is not None

    @property
    def final_weights(self) -> Array:
        """The matrix that acts once any transition is over."""
        return self.dep.weights if self._recalled is None else self._recalled

    @property
    def weights(self) -> Array:
        """The matrix that acts now. In a transition, copies of any delay share their columns."""
        parts = self._mixture().values()
        total = np.zeros((self.dep.motors, max(part.shape[1] for part in parts)))
        for part in parts:
            total[:, : part.shape[1]] += part
        return total

    def step(
        self, lengths: Array, forces: Array, *, paused: bool = False, after_gap: bool = False
    ) -> Array:
        """Commands in [-1, 1] for normalised lengths l and forces f. `paused` freezes C."""
        dep = self.dep
        dep.observe(lengths + self._beta() * forces, after_gap=after_gap)
        learning = dep.settings.learning and not paused
        if learning:
            self._recalled = None
        if self._fade is not None:
            self._fade.done += 1
            if self._fade.done >= self._fade.steps:
                self._fade = None
        if self._fade is None and self._recalled is None:
            return squashed(dep.respond(learning), self._amplitude())
        if learning:
            dep.respond(learning)
        assert dep.history is not None
        drive = np.zeros(dep.motors)
        for delay, weights in self._mixture().items():
            drive += weights.dot(dep.history.with_delayed(delay))[:, 0]
        return squashed(drive, self._amplitude())

    def configure(self, **changes: Any) -> None:
        """Change settings. Refused ones change nothing."""
        old, new = self.settings, self.settings.changed(**changes)
        self._check_rate(new)
        if new == old:
            return
        seconds = SETTING_TRANSITION
        calming = new.kappa < old.kappa or new.amplitude < old.amplitude
        if self._fade is not None and not calming:  # Other changes do not hurry a slow recall.
            seconds = max(seconds, (self._fade.steps - self._fade.done) / new.rate)
        self._start_fade(seconds)
        self.dep.configure(**changes)
        if self._recalled is not None:
            same_form = (bool(new.delay), new.norm, new.regularization) == (
                bool(old.delay),
                old.norm,
                old.regularization,
            )
            scalable = same_form and old.kappa > 0
            self._recalled = self._recalled * (new.kappa / old.kappa) if scalable else None

    def recall(self, C: Array, weights: Array, settings: Settings, transition: float) -> None:
        """Blend over to a stored mode within `transition` seconds."""
        if not 0 <= transition <= MAX_TRANSITION:
            raise DepError(f"transition must be 0 to {MAX_TRANSITION:g} s, not {transition}")
        self._start_fade(transition)
        # Settings count in seconds, so a mode saved at another rate still means the same.
        rate = self.settings.rate
        self.dep.configure(
            **msgspec.structs.asdict(settings) | {"rate": rate, "tau": max(settings.tau, 1 / rate)}
        )
        self.dep.C, self._recalled = C.copy(), weights.copy()

    def reset(self) -> None:
        """Fade out to C = 0."""
        self._start_fade(SETTING_TRANSITION)
        self.dep.C[:], self._recalled = 0, None

    def _check_rate(self, settings: Settings) -> None:
        if settings.rate != self.settings.rate:
            raise DepError("rate: cannot be changed while the controller runs")

    def _start_fade(self, seconds: float) -> None:
        """Fade out whatever acts now, an unfinished transition included."""
        steps = round(seconds * self.settings.rate)
        running = steps and self.dep.history is not None
        fade = _Fade(self._mixture(), self._beta(), self._amplitude(), steps)
        self._fade = fade if running else None

    def _mixture(self) -> Mixture:
        delay = self.settings.delay_steps
        if self._fade is None:
            return {delay: self.final_weights}
        share = self._fade.share
        mixture = {old: share * weights for old, weights in self._fade.weights.items()}
        mixture[delay] = mixture.get(delay, 0.0) + (1 - share) * self.final_weights
        return mixture

    def _beta(self) -> float:
        beta = self.settings.beta
        return beta if self._fade is None else beta + self._fade.share * (self._fade.beta - beta)

    def _amplitude(self) -> float:
        new, fade = self.settings.amplitude, self._fade
        return new if fade is None else new + fade.share * (fade.amplitude - new)
