"""The slow, bounded motions of commissioning. Each is a generator that yields once per step."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Self

import numpy as np

from dep_controller.arm import spring
from dep_controller.errors import DepError
from dep_controller.myorobotics.homing import Zero
from dep_controller.myorobotics.link import LinkLostError, all_silent
from dep_controller.myorobotics.network import STEP, Network
from dep_controller.myorobotics.telemetry import SILENCE, Telemetry
from dep_controller.myorobotics.winch import Winch

Motion = Iterator[None]

SPEED = 0.006  # m/s
REACH = 0.06  # m from where a winch began; more than the whole of its travel.
MOST_PULL = 160.0  # N, by the motor's current, while a winch is being moved
PLATEAU = 0.0015  # m over which a relaxed spring does not change
_FOLLOWING_SPEED, _FOLLOWING_RATE = 0.012, 6.0  # m/s and 1/s
_LEAD = 0.0005  # m
SPRING_NOISE = 3  # spring counts
_WRONG_WAY = 100  # spring counts by which tension may rise while paying out
_STUCK = 2.0  # s
_PAUSE = 0.5  # s; far less than a reboot takes.


class Muscle:
    """One winch and its spring. A position is in m, and grows with the encoder count."""

    def __init__(self, network: Network, board: Telemetry) -> None:
        self.board, self.name, self._network = board, board.muscle, network
        self._hardware = network.arm.winches
        self.winch = Winch(board, self._hardware, network.now)
        self.stiffness = network.arm.stiffnesses[network.arm.muscles.index(self.name)]
        self.target = self._start = self.position
        self.relaxed: int | None = None  # The spring's count without tension.
        self.spring_answered = False  # Whether it was seen to change.
        self.most_pull = np.inf  # Set anew by each move.
        self._stuck_for = 0.0

    @property
    def position(self) -> float:
        """Where the winch is."""
        return self.board.count * self._hardware.metres_per_count

    @property
    def tension(self) -> float:
        """In N, once `relax` has found the spring's zero; until then 0."""
        if self.relaxed is None:
            return 0.0
        counts = (self.board.board.spring or 1) * (self.board.spring - self.relaxed)
        return float(spring.tension_at(np.array(counts), self._hardware.spring))

    def move(self, speed: float) -> None:
        """Shift the target by one step at this speed."""
        here = self.position
        if abs(here - self._start) > REACH and speed * (here - self._start) > 0:
            raise self.error(
                f"turned {REACH * 1000:.0f} mm without finding what it sought; "
                "is the tendon hooked on, and the arm supported?"
            )
        wanted = self.target + speed * STEP
        self.target = min(max(wanted, here - _LEAD), here + _LEAD)
        held_back = self.target != wanted and self.board.is_at_rest(self._network.now)
        self._stuck_for = self._stuck_for + STEP if held_back else 0.0
        if self._stuck_for > _STUCK:
            raise self.error("the winch does not turn: jammed, or no motor power?")
        self.most_pull = MOST_PULL

    def go_to(self, position: float) -> Motion:
        """Travel to a position."""
        while abs(position - self.target) > 1e-6:
            self.move(min(max((position - self.target) / STEP, -SPEED), SPEED))
            yield

    def sweep(self, direction: int) -> Iterator[bool]:
        """Travel on and on, and yield whether the spring has stopped changing."""
        trail: deque[tuple[float, int]] = deque()
        while True:
            self.move(direction * SPEED)
            trail.append((self.position, self.board.spring))
            while len(trail) > 1 and abs(trail[1][0] - self.position) >= PLATEAU:
                trail.popleft()
            springs = [count for _, count in trail]
            long_enough = abs(trail[0][0] - self.position) >= PLATEAU
            yield long_enough and max(springs) - min(springs) <= SPRING_NOISE

    def relax(self) -> Motion:
        """Pay out until the spring stops changing. That is its zero."""
        sign = self.board.board.spring or 1
        least = first = sign * self.board.spring
        for flat in self.sweep(self.winch.paying_out):
            least = min(least, sign * self.board.spring)
            self.spring_answered |= least < first - SPRING_NOISE
            if sign * self.board.spring > least + _WRONG_WAY:
                raise self.error(
                    "tension rose while paying out. Hold the arm still; "
                    "if it was, the tendon is wound the other way: run `dep arm calibrate`"
                )
            if flat:
                self.relaxed, self.target = self.board.spring, self.position
                return
            yield

    def follow(self, tension: float) -> None:
        """One step towards this tension, wherever the arm is."""
        speed = _FOLLOWING_RATE * (self.tension - tension) / self.stiffness
        self.move(self.winch.paying_out * min(max(speed, -_FOLLOWING_SPEED), _FOLLOWING_SPEED))

    def zero(self, centre: float) -> Zero:
        """The counts of a relaxed spring and of this central position."""
        assert self.relaxed is not None
        return Zero(round(centre / self._hardware.metres_per_count), self.relaxed)

    def error(self, cause: str) -> DepError:
        """A refusal that names the muscle."""
        return DepError(f"{self.name}: {cause}")


class Muscles:
    """Steps verified boards under the same watch as the driver's. On leaving, all of them hold."""

    def __init__(self, network: Network, boards: Iterable[Telemetry] = ()) -> None:
        self.network = network
        self.all = [Muscle(network, board) for board in boards]

    def step(self, patience: float = _PAUSE) -> None:
        """Send the targets and wait a period. Raises on any fault.

        While a board is silent all of them stand still, so a short silence need not end the work.
        """
        network = self.network
        self._send(lambda muscle: muscle.target)
        network.step()
        network.wait(patience, lambda: all(m.board.is_talking(network.now) for m in self.all))
        if all(network.now - max(b.count_at, b.spring_at) >= SILENCE for b in network.boards):
            raise DepError(all_silent(network.link.name))
        for muscle in self.all:
            most_pull, muscle.most_pull = muscle.most_pull, np.inf
            if fault := muscle.winch.check(self.network.now, muscle.tension, most_pull):
                raise DepError(str(fault))

    def run(self, *motions: Motion) -> None:
        """Carry out motions side by side."""
        running = list(motions)
        while running := [motion for motion in running if next(motion, True) is None]:
            self.step()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        network = self.network
        with suppress(LinkLostError):
            for _attempt in range(3):
                network.poll()
                for muscle in self.all:
                    muscle.winch.check(network.now, muscle.tension, np.inf)
                self._send(lambda muscle: muscle.position, urgent=True)
                network.clock.sleep(STEP)

    def _send(self, position: Callable[[Muscle], float], *, urgent: bool = False) -> None:
        now, per_count = self.network.now, self.network.arm.winches.metres_per_count
        first_aid, frames = [], []
        for muscle in self.all:
            if muscle.winch.broken:
                first_aid += muscle.winch.first_aid(now)
            elif muscle.board.is_talking(now):
                frames.append(muscle.winch.aim(now, position(muscle) / per_count))
        self.network.link.send(first_aid, urgent=True)
        self.network.link.send(frames, urgent=urgent)
