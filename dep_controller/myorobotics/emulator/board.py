"""One motor driver board (V3), from power-up to its control loop, flaws included."""

import math
import struct
from collections import deque
from collections.abc import Iterator
from enum import StrEnum

from dep_controller.myorobotics.emulator.config import SIZE, SPI_MODE, Config, dump, wrapped
from dep_controller.myorobotics.emulator.loop import Loop
from dep_controller.myorobotics.emulator.winch import Winch

Frame = tuple[int, bytes]  # An 11-bit id and up to eight bytes.
Program = Iterator[float]  # Firmware that yields the seconds for which it waits.

_ECHO, _NO_GANGLION, _WAKE_UP, _TEXT, _CONFIG = 0x011, 0x300, 0x500, 0x600, 0x700
_WELCOME = b"Welcome to the MyoMotorDriver V3!"
_POWER_UP_TIME = 0.128  # s; the processor's power-on timer
_WINDOW, _WINDOW_SLICES = 20_000 * 102.4e-6, 1024
_TIMER_TICK = 1.6e-6  # s
_CHARACTER_TIME = 10 / 57_600  # s on the UART
_POLL_TIME = 0.001  # s between looks at something that the firmware waits for
_SHORTEST_CYCLE = 0.00025  # s; each cycle waits for its first frame to leave.
_LONGEST_BACKLOG = 16  # frames
_SPI_PATIENCE = 50  # cycles
_GAIN_PLACES = {1: 4, 2: 8, 3: 12}  # From the index of P, I and D to their bytes in memory.
_ACTUAL, _STATES = struct.Struct("<fi"), struct.Struct("<hh4x")


class State(StrEnum):
    """Where a board is in its program."""

    OFF = "off"
    BOOTING = "booting"
    WINDOW = "window"
    CONFIGURING = "configuring"
    RUNNING = "running"
    FROZEN = "frozen"


class Board:
    """The firmware, driving one winch."""

    def __init__(self, winch: Winch, config: Config, clock_error: float = 0.0) -> None:
        self.winch = winch
        self.state = State.OFF
        self.reference = 0.0
        self.references = 0  # How many it has been sent, across reboots.
        self.outbox: deque[Frame] = deque()
        self.uart_output = bytearray()
        self.acknowledged = True  # Whether anything on the bus answers its frames.
        self.loses_actual = self.loses_states = self.mute = self.deaf = False
        self.ganglion: int | None = None  # The duty that a ganglion sends over SPI.
        self._pace = 1 + clock_error
        self._eeprom = config.pack()
        self._load()
        self._programs: list[Program] = []  # The main one, and an interrupt on top of it.
        self._wait = math.inf
        self._loop: Loop | None = None
        self._text_frame = bytearray(8)
        self._forget_input()

    @property
    def stored(self) -> Config:
        """What survives a reboot. `config` is the copy in RAM."""
        return Config.unpack(self._eeprom)

    @property
    def duty(self) -> int:
        """The duty on the motor, from -4000 to 4000."""
        return self.winch.duty or 0

    @property
    def ids(self) -> set[int]:
        """The frames that this board acts on."""
        config = self.config
        return {(_CONFIG + config.node) & 0xFFFF, config.reference_id, config.gain_id}

    def power_on(self, delay: float = 0.0) -> None:
        """Boot, once the supply has risen."""
        if self.state is State.OFF:
            self._start(self._boot(), State.BOOTING, delay + _POWER_UP_TIME)

    def skip_boot(self, since_cycle: float) -> None:
        """Be a board that was switched on long ago, and ran its last cycle that many s ago."""
        program = self._control()
        self._start(program, State.RUNNING, max(next(program) - since_cycle, 0))

    def power_off(self) -> None:
        """Lose everything but the stored configuration."""
        self._halt(State.OFF)
        self.winch.duty = None
        self.reference, self._loop = 0.0, None
        self._load()

    def freeze(self) -> None:
        """Hang with the duty as it is. No watchdog restarts the processor."""
        if self.state is not State.OFF:
            self._halt(State.FROZEN)

    def run(self, seconds: float) -> None:
        """Let time pass for the firmware and its winch."""
        winch = self.winch
        if self.ganglion is not None and self.state is State.RUNNING:
            winch.duty = self.ganglion or None  # In every mode, and past the clamp.
        while self._wait <= seconds:
            winch.turn(self._wait)
            seconds -= self._wait
            while (wait := next(self._programs[-1], None)) is None:
                self._programs.pop()
            self._wait = wait * self._pace
        winch.turn(seconds)
        self._wait -= seconds

    def hear(self, identifier: int, buffer: bytes) -> None:
        """Take a frame that is not empty. Its length goes unchecked: all eight bytes count."""
        if self.deaf or not self._awake or len(self._programs) > 1:
            return
        config = self.config
        if identifier == (_CONFIG + config.node) & 0xFFFF:
            if self.state is not State.RUNNING:
                self._take_words(buffer)
        elif identifier == config.reference_id:
            (self.reference,) = struct.unpack_from("<f", buffer)
            self.references += 1
            if self._loop:
                self._loop.silent_cycles = 0
        elif identifier == config.gain_id:
            if place := _GAIN_PLACES.get(int.from_bytes(buffer[:2], "little")):
                self._write(place, buffer[2:6])
            else:  # Printed inside the interrupt, so all else stands still.
                self._programs.append(self._print_config())
                self._wait = 0.0

    def hear_uart(self, data: bytes) -> None:
        """Take bytes of the configuration, and echo them. Nothing marks the first."""
        if not self._awake or self.state is State.RUNNING:
            return
        data = data[: SIZE - self._uart_place]
        self._write(self._uart_place, data)
        self._uart_place += len(data)
        self._input_started = True
        self._input_complete |= self._uart_place == SIZE
        self.uart_output += data

    def _start(self, program: Program, state: State, delay: float) -> None:
        self._programs, self.state, self._wait = [program], state, delay
        self._awake = state is State.RUNNING

    def _halt(self, state: State) -> None:
        self._programs, self.state, self._wait, self._awake = [], state, math.inf, False
        self.outbox.clear()

    def _load(self) -> None:
        self._awake = False
        self._memory = bytearray(self._eeprom)
        self.config = self.stored

    def _write(self, place: int, data: bytes) -> None:
        self._memory[place : place + len(data)] = data
        self.config = Config.unpack(self._memory)

    def _forget_input(self) -> None:
        self._input_started = self._input_complete = False
        self._uart_place: int = 0

    def _take_words(self, buffer: bytes) -> None:
        self._input_started = True
        first = int.from_bytes(buffer[:2], "little")
        for k in range(3):
            if (place := 2 * ((first + k) & 0xFFFF)) < SIZE:
                self._write(place, buffer[2 * k + 2 : 2 * k + 4])
                self._input_complete |= place == SIZE - 2
        self._send(_ECHO, buffer)

    def _send(self, identifier: int, data: bytes) -> None:
        if not self.mute:
            self.outbox.append((identifier & 0x7FF, data))

    def _boot(self) -> Program:
        self._awake = True
        self.winch.duty = 0
        self.winch.zero_sensors()
        yield from self._print_config()
        self._forget_input()
        self.state = State.WINDOW
        yield from self._send_text(_WELCOME)
        self._send(_WAKE_UP + self.config.node, b"")
        for _ in range(_WINDOW_SLICES):
            yield _WINDOW / _WINDOW_SLICES
            if self._input_started:
                yield from self._configure()
                break
        self.state = State.RUNNING
        yield from self._control()

    def _configure(self) -> Program:
        self.state = State.CONFIGURING
        while not self._input_complete:
            yield _POLL_TIME
        self._eeprom = bytes(self._memory)
        self.state = State.RUNNING
        yield from self._print(b"CONFIGURATION COMPLETE\n")
        yield from self._print_config()

    def _control(self) -> Program:
        ticks = 63 * self.config.cycle & 0xFFFF
        if not ticks:  # A timer whose period is zero never interrupts.
            yield math.inf
        period = max((ticks + 1) * _TIMER_TICK, _SHORTEST_CYCLE)
        if self.config.mode == SPI_MODE:
            yield from self._await_ganglion(period)
        self._loop = loop = Loop(self.config)
        winch = self.winch
        while True:
            yield period
            if len(self.outbox) >= _LONGEST_BACKLOG:  # The loop waits for a crowded bus.
                continue
            config, count = self.config, winch.count
            value, duty = loop.cycle(config, self.reference, count)
            current = winch.current
            winch.duty = duty or None  # No source says whether zero duty brakes: take the worst.
            # Unanswered, a board stops waiting for its frames, and the second replaces the first.
            if self.acknowledged and not self.loses_actual:
                self._send(config.actual_id, _ACTUAL.pack(value, count))
            if not self.loses_states:
                spring = wrapped(winch.spring_count, 16)
                self._send(config.actual_id + 1, _STATES.pack(current, spring))

    def _await_ganglion(self, period: float) -> Program:
        silent_cycles = 0
        while True:
            yield period
            silent_cycles = silent_cycles + 1 if self.ganglion is None else 0
            if silent_cycles == _SPI_PATIENCE + 1:
                self._send(_NO_GANGLION + self.config.node, b"\xff" * 8)
                self.winch.duty = 0

    def _print_config(self) -> Program:
        text = dump(self._memory)
        yield from self._print(text)
        yield from self._send_text(text)

    def _print(self, text: bytes) -> Program:
        for line in text.splitlines(keepends=True):
            yield len(line) * _CHARACTER_TIME
            self.uart_output += line

    def _send_text(self, text: bytes) -> Program:
        text += b"\0"
        frame = self._text_frame
        for offset in range(0, len(text), 6):
            part = text[offset : offset + 6]
            part += b"\0" * (len(part) % 2)  # Filled by words; the rest is the frame before.
            frame[: 2 + len(part)] = offset.to_bytes(2, "little") + part
            self._send(_TEXT + self.config.node, bytes(frame))
        while self.outbox:
            yield _POLL_TIME
