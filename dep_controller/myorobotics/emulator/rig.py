"""An arm's boards and winches, their bus and what they pull on, in simulated time."""

import itertools
import math
import random
import time
from collections.abc import Callable, Sequence
from typing import Self, TypeVar

import numpy as np

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arrays import Array
from dep_controller.myorobotics.emulator import commands
from dep_controller.myorobotics.emulator.bench import Load
from dep_controller.myorobotics.emulator.board import Board, State
from dep_controller.myorobotics.emulator.bus import Bus
from dep_controller.myorobotics.emulator.config import Config, ready_config
from dep_controller.myorobotics.emulator.ports import Port
from dep_controller.myorobotics.emulator.winch import Winch, Wiring

TICK = 0.002  # s between exchanges with the host and with the physics
_SETTLING_TIME = 1.0  # s
_CLOCK_ERROR = 1e-4  # How far a board's clock may run fast or slow.
_START_SPREAD = 0.005  # s by which boards on one supply start apart
_SLACK = (0.002, 0.008)  # m in a relaxed tendon
_LONGEST_CATCH_UP = 0.1  # s; after a longer stall the rest is skipped.

P = TypeVar("P", bound=Port)


class Rig:
    """Start with `Rig.ready` or `Rig.stock`, `attach` ports, then `step` or `run`."""

    def __init__(
        self,
        load: Load,
        arm: ArmFile,
        configs: Sequence[Config],
        wirings: Sequence[Wiring],
        seed: int,
    ) -> None:
        self.load = load
        self.supported = False  # Whether a person holds the arm in its central pose.
        self.ports: list[Port] = []
        self.tap: Callable[[float, int, bytes], None] | None = None  # Sees the host's frames.
        self.skipped = 0.0  # s of real time with which the rig could not keep up
        self._random = random.Random(seed)
        self.winches = {
            muscle: Winch(wiring, stiffness)
            for muscle, wiring, stiffness in zip(arm.muscles, wirings, arm.stiffnesses, strict=True)
        }
        self.boards = {
            muscle: Board(winch, config, self._random.uniform(-_CLOCK_ERROR, _CLOCK_ERROR))
            for (muscle, winch), config in zip(self.winches.items(), configs, strict=True)
        }
        self._bus = Bus(list(self.boards.values()))
        self._owed = 0.0
        self._paced_at: float | None = None
        load.advance(np.zeros(len(arm.muscles)), _SETTLING_TIME)
        self._feel()

    @classmethod
    def ready(
        cls,
        load: Load,
        arm: ArmFile,
        seed: int = 0,
        configs: Sequence[Config] | None = None,
        wirings: Sequence[Wiring] | None = None,
    ) -> Self:
        """Boards that hold the central pose at count 0, with true zeros on their springs."""
        count = len(arm.muscles)
        configs = configs or [ready_config(index) for index in range(count)]
        rig = cls(load, arm, configs, wirings or [Wiring()] * count, seed)
        for board in rig.boards.values():
            board.winch.duty = 0
            board.skip_boot(rig.start_delay())
        return rig

    @classmethod
    def stock(
        cls,
        load: Load,
        arm: ArmFile,
        seed: int = 0,
        configs: Sequence[Config] | None = None,
        wirings: Sequence[Wiring] | None = None,
    ) -> Self:
        """Factory boards, just switched on, in a supported arm with relaxed tendons."""
        count, draw = len(arm.muscles), random.Random(f"stock {seed}")
        kinds = [Wiring(*signs) for signs in itertools.product((1, -1), repeat=3)]
        wirings = wirings or draw.sample(kinds * math.ceil(count / len(kinds)), count)
        rig = cls(load, arm, configs or [Config()] * count, wirings, seed)
        rig.supported = True
        for winch, stiffness in zip(rig.winches.values(), arm.stiffnesses, strict=True):
            winch.length = winch.tension / stiffness + draw.uniform(*_SLACK)
        rig._feel()
        rig.do("power-on")
        return rig

    @property
    def time(self) -> float:
        """Simulated seconds."""
        return self.load.time

    @property
    def lengths(self) -> Array:
        """The tendon that each winch has truly paid out since the central pose, m."""
        return np.array([winch.length for winch in self.winches.values()])

    @property
    def tensions(self) -> Array:
        """The true tension at each winch, N."""
        return np.array([winch.tension for winch in self.winches.values()])

    def start_delay(self) -> float:
        """No two boards start at the same instant."""
        return self._random.uniform(0, _START_SPREAD)

    def attach(self, port: P) -> P:
        """Connect a port, which is closed with the rig."""
        self.ports.append(port)
        return port

    def do(self, *words: str | float) -> float:
        """Carry out a command such as `do("snap", "shoulder_3")` now, and return the time."""
        commands.carry_out(self, [str(word) for word in words])
        return self.time

    def step(self, seconds: float) -> None:
        """Let simulated time pass. Less than a tick is kept for the next call."""
        self._owed += seconds
        while self._owed > TICK - 1e-9:
            self._owed -= TICK
            self._tick()

    def keep_pace(self) -> None:
        """Step by the real time since the last call."""
        now = time.monotonic()
        passed, self._paced_at = now - (self._paced_at or now), now
        self.skipped += max(passed - _LONGEST_CATCH_UP, 0)
        self.step(min(passed, _LONGEST_CATCH_UP))

    def run(self, stop: Callable[[], bool]) -> None:
        """Run in real time until `stop`, which is called between ticks, returns true."""
        self._paced_at = None
        while not stop():
            self.keep_pace()
            time.sleep(TICK - self._owed)

    def close(self) -> None:
        """Close the ports."""
        while self.ports:
            self.ports.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _tick(self) -> None:
        boards, load = self.boards.values(), self.load
        for port in self.ports:
            for frame in port.receive(TICK):
                if self.tap:
                    self.tap(load.time, *frame)
                self._bus.put(*frame)
        on_the_bus = [board for board in boards if board.state is not State.OFF and not board.deaf]
        acknowledged = len(on_the_bus) > 1 or any(port.acknowledges for port in self.ports)
        for board in boards:
            board.acknowledged = acknowledged
            board.run(TICK)
        lengths = [board.winch.pull(TICK, supported=self.supported) for board in boards]
        load.advance((np.array(lengths) - load.lengths) / TICK, TICK)
        self._feel()
        frames = self._bus.carry(TICK)
        for port in self.ports:
            port.deliver(frames, TICK)

    def _feel(self) -> None:
        for winch, tension in zip(self.winches.values(), self.load.tensions.tolist(), strict=True):
            winch.feel(tension)
