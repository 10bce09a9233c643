"""One winch under watch: the faults that a board cannot notice, and the first aid for each."""

import math
from collections import deque

from dep_controller.arm.body import Fault
from dep_controller.arm.hardware import Hardware
from dep_controller.myorobotics import codec
from dep_controller.myorobotics.codec import Frame
from dep_controller.myorobotics.telemetry import SILENCE, Telemetry

LEAD = 0.003  # m; no target is further from the winch, so a dead host leaves it little to do.
RUNAWAY = 0.001  # m away from all recent targets
STALL_TIME = 0.3  # s of full duty without motion
STRAIN_TIME = 0.15  # s of too much current
CURRENT_MARGIN = 1.4  # On a force judged by the current; friction differs from gear to gear.
_RECENT = SILENCE  # s for which a target may still be the one that the board has
_BREAK = 0.15  # s without straying after which a winch starts with a clean record
_UNCOMMANDED = 3  # The margin on RUNAWAY before the first target.
REHOME = "; the zeros are lost, so stop and run `dep arm home`"


class Lasting:
    """Tells whether a condition has held for some time."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._since = seconds, math.inf

    def __call__(self, now: float, holds: bool) -> bool:
        """Call it on every cycle."""
        self._since = min(self._since, now) if holds else math.inf
        return now - self._since >= self._seconds


class Winch:
    """Works in encoder counts, so it serves before a homing as well as after."""

    def __init__(self, board: Telemetry, hardware: Hardware, now: float) -> None:
        self.board, self._hardware = board, hardware
        self.broken: Fault | None = None  # Lasts until the next start.
        self.target: float | None = None  # The last count that the board is taken to have got.
        self._counts_per_metre = 1 / hardware.metres_per_count
        # The error at which the board is at its duty limit.
        self._saturating = (
            codec.FULL_DUTY * hardware.duty / 100 / hardware.gain * abs(board.counts_per_rad)
        )
        # A verified board rests at its target. Another may be on its way to the 0 of a boot.
        self._expect(now, board.count if board.counts_per_rad else 0)
        self._count, self._jumps, self._booted_at = board.count, board.jumps, board.booted_at
        self._stalled, self._straining = Lasting(STALL_TIME), Lasting(STRAIN_TIME)
        self._stalled_at = self._easy_at = board.count
        self.limp = False  # Its gains are to be zero.
        self._booting = False
        self._pin: int | None = None

    @property
    def paying_out(self) -> int:
        """1 if the count grows as the winch pays out, otherwise -1."""
        signs = self.board.board
        return -(signs.winding or 1) * (signs.encoder or 1)

    def check(self, now: float, tension: float, most_pull: float) -> Fault | None:
        """Call after each poll. The current may not stay above the equal of `most_pull` N."""
        board = self.board
        if board.booted_at != self._booted_at:
            self._booted_at, self._booting, self._pin = board.booted_at, True, None
            self.give_up("the board rebooted" + REHOME)
        if now - board.count_at < SILENCE:
            self._follow_count(tension)
        if self.broken:
            return self.broken
        if not board.is_talking(now):
            return self._fault(self._silence(now))
        if board.pull < most_pull / 2:
            self._easy_at = board.count
        if self._straining(now, board.pull > most_pull):
            self.back_off(
                self._easy_at,
                f"the motor draws {board.amperes:.1f} A, enough for {board.pull:.0f} N, but the "
                f"spring reads {tension:.0f} N; is the winch jammed, or the spring sensor dead?",
            )
            return self.broken
        error = 0.0 if self.target is None else abs(self.target - board.count)
        moved = abs(board.count - self._stalled_at) > 0.0002 * self._counts_per_metre
        if moved:
            self._stalled_at = board.count
        far = error > min(self._saturating, 0.9 * LEAD * self._counts_per_metre)
        if self._stalled(now, far and not moved):
            cause = "the winch does not follow: jammed, no motor power, or a ganglion plugged in?"
            return Fault(cause, board.muscle)
        return None

    def aim(self, now: float, count: float) -> Frame:
        """The frame that sends a sound winch towards `count`."""
        here, lead = self.board.count, LEAD * self._counts_per_metre
        self.target = min(max(count, here - lead), here + lead)
        if self._recent[-1][0] < now - _RECENT:  # The board has had that one until now.
            self._recent.append((now, self._recent[-1][1]))
        self._recent.append((now, self.target))
        while self._recent[0][0] < now - _RECENT:
            self._recent.popleft()
        return self.board.reference(self.target)

    def give_up(self, cause: str) -> None:
        """Take no more targets. The first cause stays on show."""
        self.broken = self.broken or self._fault(cause)

    def back_off(self, count: int, cause: str) -> None:
        """Give up, and return to `count`: the guard cannot relieve a load that it does not see."""
        self._pin = count
        self._expect(self.board.count_at, count)
        self.give_up(cause)

    def first_aid(self, now: float) -> list[Frame]:
        """What a broken winch needs. It is sent on every cycle, because frames get lost."""
        board = self.board
        # Erasing the homing's mark makes the next start ask for a homing too.
        frames = [board.gain(codec.I_GAIN, 0)]
        if self.limp:
            frames = board.zero_gains()
        elif self._booting and now - board.booted_at > 3 * board.period:
            # It would obey a target from before the reboot. Mere silence does not earn this
            # frame: a board that is alive would drive to where it was at power-up.
            frames.append(board.reference(0))
        elif self._pin is not None:
            frames.append(board.reference(self._pin))
        return frames

    def _expect(self, now: float, count: int) -> None:
        """From now on, motion between here and `count` is in order."""
        self._recent: deque[tuple[float, float]] = deque([(now, count), (now, self.board.count)])
        self._astray, self._astray_cycles, self._astray_at = 0.0, 0, now

    def _follow_count(self, tension: float) -> None:
        board = self.board
        step, self._count = board.count - self._count, board.count
        if self._booting or board.jumps != self._jumps:
            # The board's own loop sees the jump too, and is about to undo it with the tendon.
            jump = board.last_jump / self._counts_per_metre
            self.give_up(f"the encoder jumped by {jump * 1000:.1f} mm" + REHOME)
            self._expect(board.count_at, 0 if self._booting else board.count)
            self._jumps, self._booting, self._pin = board.jumps, False, board.count
        elif step and self._runs_away(step, tension):
            self.limp = True
            self.give_up(
                "reversed feedback: the winch ran away from its target, so its gains are zeroed. "
                "Support the arm, check the wiring and the ganglions, then run `dep arm calibrate`"
            )

    def _runs_away(self, step: int, tension: float) -> bool:
        targets = [target for _, target in self._recent]
        beyond = self._count - max(targets) if step > 0 else min(targets) - self._count
        # A soft loop gives way under load until it reaches its duty limit. So a sound winch
        # that pays out slowly stays a little ahead of its target, however far that leads.
        load = max(tension, 0) / self._hardware.stall_force
        give = self._saturating * load
        dragged = step * self.paying_out > 0 and (beyond <= give or load > 0.5)
        # A moving target can overtake a reversed winch again and again, so a short break counts on.
        if self.board.count_at - self._astray_at > _BREAK:
            self._astray, self._astray_cycles = 0.0, 0
        if beyond <= 0 or dragged:
            return False
        self._astray_at = self.board.count_at
        self._astray += min(abs(step), beyond)
        self._astray_cycles += 1
        limit = RUNAWAY * self._counts_per_metre * (_UNCOMMANDED if self.target is None else 1)
        return self._astray > limit + give and self._astray_cycles >= 3

    def _silence(self, now: float) -> str:
        board = self.board
        if now - board.count_at < SILENCE / 2:
            return "its spring frames have stopped; check the CAN wiring"
        if now - board.spring_at < SILENCE / 2:
            return "its position frames have stopped; check the CAN wiring"
        return (
            "the board fell silent: it lost power, is rebooting, has hung or is off the bus. "
            "If its winch still turns, cut the motor power"
        )

    def _fault(self, cause: str) -> Fault:
        return Fault(cause, self.board.muscle, suspect=True)
