"""Records a graph's topics, settings and snapshot events."""

import contextlib
import os
import time
from collections.abc import Callable

from dep_controller.errors import DepError
from dep_controller.nodes import place
from dep_controller.nodes.tap import TOPICS, Heard, Tap
from dep_controller.recording.writer import RecordingWriter

INTERVAL = 0.4  # s between writes; a kill loses no more.
BACKLOG = 20_000  # Messages of each topic that may wait for a slow disk.
NICENESS = 10
_COUNTED = ("tendon_lengths", "spring_sensors", "motor_targets")  # Each has one publisher.
_POLL = 0.05  # s


def record(
    file: str, namespace: str, network: str, ended: Callable[[], bool], say: Callable[[str], None]
) -> None:
    """Record until `ended`. Raises DepError if the disk takes no more."""
    with (
        Tap(TOPICS, namespace, network, BACKLOG) as tap,
        RecordingWriter(file) as writer,
        contextlib.ExitStack() as claims,
    ):
        # Only this thread: those of the middleware must empty the sockets in time.
        os.nice(NICENESS)
        with contextlib.suppress(DepError):  # A run waits for this. A second recorder is welcome.
            claims.enter_context(place.claim(place.RECORDER, place.full_namespace(namespace)))
        say(f"Recording to {writer.path}")
        recorder, last = _Recorder(tap, writer), False
        try:
            while not last:
                due = time.monotonic() + INTERVAL
                while not ended() and time.monotonic() < due:
                    time.sleep(_POLL)
                last = ended()
                recorder.write(everything=last)
        except DepError as error:
            raise DepError(f"{error}. The recording ends here, and the arm goes on.") from error
    lost = f"; {recorder.lost:,} of the loop's were lost" if recorder.lost else ""
    say(f"Recorded {writer.count:,} messages in {writer.path}{lost}")


class _Recorder:
    def __init__(self, tap: Tap, writer: RecordingWriter) -> None:
        self._tap, self._writer = tap, writer
        self._names = {topic: tap.node.resolve_topic_name(topic) for topic in TOPICS}
        self._held: list[Heard] = []
        self._numbers: dict[str, int] = {}
        self.lost = 0

    def write(self, *, everything: bool) -> None:
        # What comes while the topics are emptied in turn waits a round, to keep the order.
        now = time.time_ns()
        fresh = self._tap.take()
        cut = len(fresh) if everything else sum(message.received <= now for message in fresh)
        batch, self._held = self._held + fresh[:cut], fresh[cut:]
        for received, sent, topic, data, number in sorted(batch, key=lambda each: each.received):
            self._writer.add(self._names[topic], TOPICS[topic], data, sent, received)
            if topic in _COUNTED and number is not None:
                self.lost += max(number - self._numbers.get(topic, number) - 1, 0)
                self._numbers[topic] = number
        self._writer.flush()
