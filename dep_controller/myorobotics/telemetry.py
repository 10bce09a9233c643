"""What one board has reported."""

import math

from dep_controller.arm.hardware import SPEED_AT_FULL_DUTY, Board, Hardware
from dep_controller.myorobotics import codec

# A board reports every 5 ms, and a USB adapter may sit on its bytes for 16 ms.
SILENCE = 0.085  # s
AT_REST = 0.15  # s without motion
_REST_BAND = 400  # counts; 0.1 mm
_ANGLE_SLIP = 1000  # counts; the firmware reads the encoder anew for the angle.
_BUNCHING = 0.03  # s by which frames may arrive early or late
_NEWTONS_PER_AMPERE = 99.0


class Telemetry:
    """Takes a board's frames, drops the damaged ones and notes jumps and reboots."""

    def __init__(self, muscle: str, board: Board, hardware: Hardware) -> None:
        self.muscle, self.board = muscle, board
        self.reference_id, self.actual_id, self.gains_id = board.ids
        self.count = self.spring = self.current = 0
        self.count_at = self.spring_at = self.moved_at = self.booted_at = -math.inf
        self.frames = self.damaged = 0
        self.jumps = self.last_jump = 0  # How many, and the latest in counts.
        self.longest_gap = 0.0  # s between counts, since this was last cleared
        self.counts_per_rad = 0.0  # Known once the board is verified to be in position mode.
        self.period = codec.period(hardware.cycle)
        # A hand can turn a winch faster than its motor does.
        top_speed = SPEED_AT_FULL_DUTY * (hardware.duty / 100 + 0.5)
        self._counts_per_second = top_speed / hardware.metres_per_count
        self._counts: list[int] = []
        self._outlier: int | None = None
        self._rest_count = 0
        self._has_new_spring = False

    def take_actual(self, data: bytes) -> None:
        """The angle and the count say the same twice, which serves as a checksum."""
        self.frames += 1
        if len(data) == 8:
            angle, count = codec.ACTUAL.unpack(data)
            if not self.counts_per_rad or abs(angle * self.counts_per_rad - count) < _ANGLE_SLIP:
                self._counts.append(count)
                return
        self.damaged += 1

    def take_states(self, data: bytes) -> None:
        """Current and spring."""
        self.frames += 1
        if data[4:] == b"\0\0\0\0":
            self.current, self.spring, _ = codec.STATES.unpack(data)
            self._has_new_spring = True
        else:
            self.damaged += 1

    def take_boot(self, now: float) -> None:
        """Counts from before this moment mean nothing any more."""
        self.booted_at, self.count_at = now, -math.inf
        self._counts.clear()

    def settle(self, now: float) -> None:
        """Act on the frames taken since the last call."""
        if self._has_new_spring:
            self.spring_at, self._has_new_spring = now, False
        if not self._counts:
            return
        gap = now - self.count_at
        unseen = max(gap - len(self._counts) * self.period, 0)
        stride = self._counts_per_second * (unseen + _BUNCHING)
        for count in self._counts:
            if abs(count - self.count) > stride:
                # One stray sample is a glitch, or another board's frame with a garbled id.
                if self._outlier is None or abs(count - self._outlier) > stride:
                    self._outlier = count
                    continue
                self.jumps, self.last_jump = self.jumps + 1, self._outlier - self.count
            elif self._outlier is not None:
                self.damaged += 1
            self.count, self.count_at, self._outlier = count, now, None
        self._counts.clear()
        self.longest_gap = max(self.longest_gap, gap)
        if abs(self.count - self._rest_count) > _REST_BAND or gap == math.inf:
            self._rest_count, self.moved_at = self.count, now

    def is_talking(self, now: float) -> bool:
        """Whether both kinds of frame are fresh."""
        return now - self.count_at < SILENCE and now - self.spring_at < SILENCE

    def is_at_rest(self, now: float) -> bool:
        """Whether the winch is seen to stand still."""
        return now - self.count_at < SILENCE and now - self.moved_at >= AT_REST

    @property
    def amperes(self) -> float:
        """The motor's current."""
        return self.current * codec.AMPERES_PER_COUNT

    @property
    def pull(self) -> float:
        """The tension in N that the current could produce. It needs no spring sensor."""
        return self.amperes * _NEWTONS_PER_AMPERE

    def reference(self, count: float) -> codec.Frame:
        """The frame that sends a verified board to this count."""
        return codec.reference(self.reference_id, count / self.counts_per_rad)

    def gain(self, index: int, value: float) -> codec.Frame:
        """The frame that sets one of its gains."""
        return codec.gain(self.gains_id, index, value)

    def zero_gains(self) -> list[codec.Frame]:
        """The frames that leave its motor without drive."""
        return [self.gain(index, 0) for index in (codec.P_GAIN, codec.I_GAIN, codec.D_GAIN)]
