"""The boards on one link: who said what."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple, Self

from dep_controller.arm.arm_file import ArmFile
from dep_controller.myorobotics import codec
from dep_controller.myorobotics.codec import Config
from dep_controller.myorobotics.link import Clock, Link, open_link
from dep_controller.myorobotics.telemetry import Telemetry

STEP = 0.01  # s
DUMP_TIME = 0.6  # s that a board is given to print its config


class WakeUp(NamedTuple):
    """A board has opened its boot window."""

    time: float
    node: int
    config: Config | None  # None if its dump was damaged.


class Network:
    """Sorts the frames that arrive. It sends only when told to."""

    def __init__(self, arm: ArmFile, link: Link, clock: Clock) -> None:
        self.arm, self.link, self.clock = arm, link, clock
        self.now = clock.now()  # Of the latest poll.
        self.boards = [Telemetry(name, board, arm.winches) for name, board in arm.boards.items()]
        self.dumps: dict[int, Config] = {}  # The latest, by node.
        self.texts: defaultdict[int, codec.Text] = defaultdict(codec.Text)
        self.wake_ups: deque[WakeUp] = deque(maxlen=64)
        self.echoes: deque[bytes] = deque(maxlen=64)
        self.spi_nodes: set[int] = set()  # They have complained that no ganglion answers.
        self.strangers: Counter[int] = Counter()  # Frames by unknown id.
        self._rival_targets: deque[float] = deque(maxlen=3)
        self._by_node = {each.board.node: each for each in self.boards}
        self._takers: dict[int, Callable[[bytes], None]] = {codec.ECHO_ID: self.echoes.append}
        for board in self.boards:
            self._takers[board.actual_id] = board.take_actual
            self._takers[board.actual_id + 1] = board.take_states
            self._takers[board.reference_id] = lambda _: self._rival_targets.append(self.now)

    @classmethod
    def open(cls, arm: ArmFile, port: str = "", clock: Clock | None = None) -> Self:
        """The arm's network on `port`, or else on the arm file's."""
        clock = clock or Clock()
        return cls(arm, open_link(port or arm.winches.port, arm.winches.baud, clock), clock)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.link.close()

    def poll(self) -> int:
        """Take in what has arrived, and say how many frames that was."""
        self.now = self.clock.now()
        frames = self.link.receive()
        takers = self._takers
        for frame_id, data in frames:
            if frame_id in takers:
                takers[frame_id](data)
            else:
                self._take_rare(frame_id, data)
        for board in self.boards:
            board.settle(self.now)
        return len(frames)

    def step(self) -> None:
        """Wait for one control period, then poll."""
        self.clock.sleep(STEP)
        self.poll()

    def wait(self, seconds: float, until: Callable[[], object] = lambda: False) -> bool:
        """Keep polling for at most this long. Says whether `until` came true."""
        deadline = self.clock.now() + seconds
        while not until():
            if self.now >= deadline:
                return False
            self.step()
        return True

    def dump_request(self, gains_id: int) -> codec.Frame:
        """The frame that asks a board at rest for its config. Its last `answer` is forgotten."""
        self.dumps = {node: old for node, old in self.dumps.items() if old.gains_id != gains_id}
        return codec.dump_request(gains_id)

    def answer(self, gains_id: int) -> Config | None:
        """The config of the board that listens on this id, if it has printed one."""
        return next((each for each in self.dumps.values() if each.gains_id == gains_id), None)

    def ask(self, gains_id: int, tries: int = 1) -> Config | None:
        """Request a dump and wait for it."""
        for _ in range(tries):
            self.link.send([self.dump_request(gains_id)])
            if self.wait(DUMP_TIME, lambda: self.answer(gains_id)):
                break
        return self.answer(gains_id)

    @property
    def has_rival(self) -> bool:
        """Whether another host is sending targets. A single frame may be a garbled one."""
        times = self._rival_targets
        return len(times) == times.maxlen and self.now - times[0] < 1

    def _take_rare(self, frame_id: int, data: bytes) -> None:
        if data and (node := codec.node_of(codec.TEXT_BASE, frame_id)) is not None:
            text = self.texts[node].add(data) or ""
            if text.startswith(codec.WELCOME):
                self._note_boot(node)
            elif config := Config.from_dump(text):
                self.dumps[node] = config
        elif not data and (node := codec.node_of(codec.WAKE_UP_BASE, frame_id)) is not None:
            self.wake_ups.append(WakeUp(self.now, node, self.dumps.pop(node, None)))
            self._note_boot(node)
        elif (node := codec.node_of(codec.SPI_TIMEOUT_BASE, frame_id)) is not None:
            if data == b"\xff" * 8:
                self.spi_nodes.add(node)
        else:
            self.strangers[frame_id] += 1

    def _note_boot(self, node: int) -> None:
        if node in self._by_node:
            self._by_node[node].take_boot(self.now)
