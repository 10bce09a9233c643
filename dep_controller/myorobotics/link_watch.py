"""The state of the link while the arm runs."""

from dataclasses import asdict

from dep_controller.arm.body import Fault, Health
from dep_controller.myorobotics.codec import Frame
from dep_controller.myorobotics.link import LinkLostError, all_silent
from dep_controller.myorobotics.network import STEP, Network
from dep_controller.myorobotics.survey import ENOUGH
from dep_controller.myorobotics.telemetry import SILENCE
from dep_controller.myorobotics.winch import Lasting

_BUNCHED = 0.2  # The share of cycles that bring no frame, if an adapter holds its bytes back.


class LinkWatch:
    """Polls and sends without raising, and keeps the figures for /diagnostics."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self.lost: Fault | None = None
        self._refusing, self._refused = Lasting(SILENCE), False
        self._heard_at = self._since = network.now
        self._expected = sum(2 / board.period for board in network.boards)
        self._rate, self._bunched, self._new_errors = self._expected, False, 0
        self._frames = self._cycles = self._empty_cycles = 0
        self._errors = self._count_errors()

    def poll(self) -> Fault | None:
        """Take in what has arrived. A fault here goes for every muscle."""
        network = self._network
        before = network.now
        if self.lost:
            network.now = network.clock.now()
            return self.lost
        try:
            frames = network.poll()
        except LinkLostError as error:
            self._lose(error)
            return self.lost
        now, name = network.now, network.link.name
        self._tally(frames, now - before)
        if frames:
            self._heard_at = now
        refusing = self._refusing(now, self._refused)
        if now - self._heard_at >= SILENCE:
            cause = all_silent(name)
        elif refusing:
            cause = f"{name} takes no more frames; is the bus off, or its queue too short?"
        elif network.has_rival:
            cause = f"another program is sending targets on {name}"
        else:
            return None
        return Fault(cause, suspect=True)

    def send(self, frames: list[Frame], *, urgent: bool = False) -> None:
        """Send what there is room for."""
        self._refused = False
        if frames and not self.lost:
            try:
                self._refused = not self._network.link.send(frames, urgent=urgent)
            except LinkLostError as error:
                self._lose(error)

    def health(self, fault: Fault | None) -> Health:
        """The entry for the bus."""
        link = self._network.link
        values = {"port": link.name, "frames_per_second": round(self._rate), **asdict(link.traffic)}
        if fault:
            return Health("bus", "error", fault.cause, values)
        if self._bunched:
            warning = "frames arrive in bunches; set the USB adapter's latency_timer to 1 ms"
        elif self._rate < ENOUGH * self._expected:
            warning = f"{self._rate:,.0f} of {self._expected:,.0f} frames/s arrive"
        elif self._new_errors:
            warning = f"{self._new_errors} frames were damaged or not sent in the last second"
        else:
            return Health("bus", "ok", "ok", values)
        return Health("bus", "warn", warning, values)

    def _lose(self, error: LinkLostError) -> None:
        self.lost = Fault(f"{error} The boards hold; start again to reconnect", suspect=True)
        self._rate = 0.0

    def _tally(self, frames: int, elapsed: float) -> None:
        self._frames += frames
        if elapsed > 0.7 * STEP:  # A cycle that catches up says nothing about the adapter.
            self._cycles += 1
            self._empty_cycles += not frames
        if (seconds := self._network.now - self._since) >= 1:
            self._rate = self._frames / seconds
            complete = self._rate >= ENOUGH * self._expected
            self._bunched = complete and self._empty_cycles > _BUNCHED * self._cycles
            errors = self._count_errors()
            self._new_errors, self._errors = errors - self._errors, errors
            self._frames = self._cycles = self._empty_cycles = 0
            self._since = self._network.now

    def _count_errors(self) -> int:
        traffic = self._network.link.traffic
        return traffic.damaged + traffic.unsent + sum(b.damaged for b in self._network.boards)
