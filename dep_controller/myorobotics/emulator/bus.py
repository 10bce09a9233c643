"""The CAN bus between the boards and the host."""

import heapq
from collections.abc import Sequence

from dep_controller.myorobotics.emulator.board import Board, Frame
from dep_controller.myorobotics.emulator.config import Config

BITRATE = 1_000_000


def _bits(data: bytes) -> int:
    """On the wire, with the gap between frames and a typical share of stuff bits."""
    return 50 + len(data) * 17 // 2


class Bus:
    """Carries what fits at 1 Mbit/s, lowest id first, to every board that listens for it."""

    def __init__(self, boards: Sequence[Board]) -> None:
        self._boards = boards
        self._configs: list[Config] = []
        self._listeners: dict[int, list[Board]] = {}
        self._buffer = bytes(8)  # A short frame leaves the end of the one before it.
        self._spare_bits = 0.0

    def put(self, identifier: int, data: bytes, sender: Board | None = None) -> None:
        """Carry one frame now."""
        self._spare_bits -= _bits(data)
        if data:
            self._buffer = data + self._buffer[len(data) :]
            if sender is None:
                self._find_listeners()
            for board in self._listeners.get(identifier, ()):
                if board is not sender:
                    board.hear(identifier, self._buffer)

    def carry(self, seconds: float) -> list[Frame]:
        """The frames that the boards get out within `seconds`."""
        self._find_listeners()
        self._spare_bits += seconds * BITRATE
        boards, frames = self._boards, []
        waiting = [(board.outbox[0][0], k) for k, board in enumerate(boards) if board.outbox]
        heapq.heapify(waiting)
        while waiting and self._spare_bits > 0:
            _, k = heapq.heappop(waiting)
            outbox = boards[k].outbox
            frames.append(outbox.popleft())
            self.put(*frames[-1], boards[k])
            if outbox:
                heapq.heappush(waiting, (outbox[0][0], k))
        self._spare_bits = min(self._spare_bits, 0.0)  # Idle time cannot be saved up.
        return frames

    def _find_listeners(self) -> None:
        configs = [board.config for board in self._boards]
        if configs != self._configs:
            self._configs, self._listeners = configs, {}
            for board in self._boards:
                for identifier in board.ids:
                    self._listeners.setdefault(identifier, []).append(board)
