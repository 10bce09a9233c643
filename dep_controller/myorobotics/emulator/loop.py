"""The control loop of a board, rounded to float32 wherever the processor rounds."""

import math
from ctypes import c_float

from dep_controller.myorobotics.emulator.config import Config, wrapped

FULL_DUTY = 4000


def _single(value: float) -> float:
    return c_float(value).value


_TURN = 2 * _single(3.141593)  # The firmware's pi is one float32 step above the true one.


def _scaled(counts: float, per_turn: int) -> float:
    return _single(_single(_TURN * counts) / per_turn) if per_turn else counts * math.inf


class Loop:
    """What a board keeps from cycle to cycle. The timing and the clamp are fixed at its start."""

    def __init__(self, config: Config) -> None:
        self._dt = _single(_single(config.cycle * _single(0.1008)) * _single(0.001))
        self._rate = _single(1 / self._dt)
        self._patience = int(_single(_single(0.8) / self._dt))
        shares = (config.positive_saturation, config.negative_saturation)
        if not all(0 <= share <= 100 for share in shares):
            shares = (100, 100)
        self._most, self._least = (
            sign * int(_single(_single(FULL_DUTY * share) / 100))
            for sign, share in zip((1, -1), shares, strict=True)
        )
        self._count = 0
        self._error = self._sum = 0.0
        self.silent_cycles = 0

    def cycle(self, config: Config, reference: float, count: int) -> tuple[float, int]:
        """The value that the board reports, and its duty."""
        mode = config.mode
        if mode in (0, 2):
            counts = _single(wrapped(count - self._count, 32) * self._rate)
        else:
            counts = _single(count)
        self._count = count
        value = _scaled(counts, config.counts_per_turn)

        error = _single(reference - value)
        total, limit = _single(self._sum + _single(error * self._dt)), config.integrator_saturation
        if total > limit:  # NaN passes both tests, and so stays until a reboot.
            total = limit
        if total < -limit:
            total = -limit
        change = _single(_single(error - self._error) * self._rate)
        self._error, self._sum = error, total
        output = _single(_single(config.p * error) + _single(config.d * change))
        output = _single(output + _single(config.i * total))

        self.silent_cycles += 1
        if mode == 0:
            output = reference
        elif mode in (2, 3) and self.silent_cycles >= self._patience:
            output = 0.0
        if math.isnan(output):  # It passes the clamp. C leaves the duty undefined: take the worst.
            return value, FULL_DUTY
        return value, int(min(max(output, self._least), self._most))
