"""What a researcher does to an arm in a long day, drawn from a seed."""

import math
import random

from msgspec.structs import asdict

from dep_controller.rule.settings import PRESETS, Settings
from dep_controller.sim.guide import PATTERNS

GAP = 30.0  # s between two events, at the most
PUSH_STEP = 0.1  # s between the messages of a push
SNAPSHOTS = 12

RANGES = {
    "kappa": (0.0, 4.0),
    "tau": (0.3, 20.0),
    "delay": (0.1, 1.2),
    "lag": (0.0, 0.3),
    "delayed_model": (-2.0, 0.0),
    "saturation": (0.0, 30.0),
    "smoothing": (0.0, 0.3),
    "beta": (0.0, 3.0),
    "highpass": (0.0, 30.0),
    "amplitude": (0.2, 1.0),
}
SHARES = {
    "push": 5,
    "guide": 2,
    "save": 3,
    "recall": 4,
    "set": 5,
    "preset": 2,
    "stop": 1,
    "reset": 1,
}


def shove(arm, draw, peak, steps):
    """In any direction, swelling and fading as a person's push does. Returns its description."""
    direction = [draw.gauss(0, 1) for _ in range(3)]
    direction = [part / math.hypot(*direction) for part in direction]
    for step in range(steps):
        size = peak * math.sin(math.pi * (step + 0.5) / steps)
        arm.push([size * part for part in direction])
        arm.run(PUSH_STEP)
    arm.push([0.0, 0.0, 0.0])
    towards = ", ".join(f"{part:.2f}" for part in direction)
    return f"{peak:.0f} N for {steps * PUSH_STEP:.1f} s towards ({towards})"


class Researcher:
    """Acts on anything that has the methods of `InProcess`."""

    def __init__(self, arm, seed, force, gap=GAP):
        self.arm, self.force, self.gap = arm, force, gap
        self.draw = random.Random(seed)
        self.saved = []
        self._first = list(SHARES)  # Each kind comes once at the start.
        self._settings = arm.first_settings

    @property
    def warm(self):
        """Whether every kind of event has come once."""
        return not self._first

    def act(self):
        """Do one thing and wait a while. Returns its kind and its details."""
        draw, shares = self.draw, list(SHARES.values())
        kind = self._first.pop(0) if self._first else draw.choices(list(SHARES), shares)[0]
        details = getattr(self, f"_{kind}")()
        self.arm.run(round(draw.uniform(self.gap / 15, self.gap), 2))
        return kind, details

    def _push(self):
        draw = self.draw
        return shove(self.arm, draw, draw.uniform(0.1, 1) * self.force, draw.randint(3, 20))

    def _guide(self):
        pattern, seconds = self.draw.choice(list(PATTERNS)), self.draw.randint(5, 20)
        self.arm.guide(pattern, seconds)
        self.arm.run(seconds)
        return f"{pattern} for {seconds} s"

    def _save(self):
        name = f"mode-{self.draw.randrange(SNAPSHOTS)}"
        self.arm.save(name)
        self.saved += [name] * (name not in self.saved)
        return name

    def _recall(self):
        if not self.saved:
            return self._save()
        name, transition = self.draw.choice(self.saved), self.draw.choice((0.0, 1.0, 1.0, 5.0))
        keep_learning = self.draw.random() < 0.3
        self.arm.recall(name, transition, keep_learning)
        return f"{name} over {transition:g} s{', learning' * keep_learning}"

    def _set(self):
        draw = self.draw
        names = draw.sample(list(RANGES), draw.randint(1, 3))
        changes = {name: round(draw.uniform(*RANGES[name]), 2) for name in names}
        if draw.random() < 0.1:
            changes["norm"] = draw.choice(("row", "matrix"))
        if draw.random() < 0.5:
            changes["learning"] = draw.random() < 0.8
        self.arm.configure(changes)
        return " ".join(f"{name}={value}" for name, value in changes.items())

    def _preset(self):
        """Mostly back to the settings of the start."""
        name = self.draw.choice([None] * len(PRESETS) + list(PRESETS))
        settings = Settings.from_preset(name) if name else self._settings
        self.arm.configure({k: v for k, v in asdict(settings).items() if k != "rate"})
        return name or "as at the start"

    def _stop(self):
        seconds = self.draw.randint(1, 10)
        self.arm.trigger("arm/stop")
        self.arm.run(seconds)
        if not self.arm.fault:  # That is for the verdict to see.
            self.arm.enable()
        return f"for {seconds} s"

    def _reset(self):
        self.arm.trigger("dep/reset")
        return ""
