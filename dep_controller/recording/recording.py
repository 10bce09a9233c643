"""What a recording says about one arm, as arrays on one time axis."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from dep_controller.errors import DepError, brief, unknown
from dep_controller.files import blame
from dep_controller.recording.bag import Bag, Topic
from dep_controller.recording.collector import LENGTHS, RAW, TYPES, Collector
from dep_controller.recording.decoder import Decoder
from dep_controller.recording.series import Event, Series

PIECE_BYTES = 2 * 2**20  # About a minute of the nine-muscle arm.
_MAX_ARMS = 100
_SERIES = ("lengths", "tensions", "targets", "hand", "weights")


@dataclass(frozen=True)
class Recording:
    """Time is that of the readings' stamps, so a simulator's pauses and pace do not show."""

    muscles: tuple[str, ...]
    lengths: Series  # m, a column for each muscle
    tensions: Series  # N
    targets: Series  # m
    hand: Series  # m
    weights: Series  # (time, muscles, 2 muscles); the delayed half is zero while there is none.
    events: list[Event]
    problem: str  # What could not be read so far, if anything.

    @classmethod
    def load(cls, path: str | Path, namespace: str | None = None) -> Self:
        """Read a whole recording. `namespace` is needed only if it holds several arms."""
        pieces = list(cls.pieces(path, namespace))
        whole: dict[str, Any] = {
            name: Series.joined(getattr(piece, name) for piece in pieces).rising()
            for name in _SERIES
        }
        return replace(pieces[-1], events=[e for piece in pieces for e in piece.events], **whole)

    @classmethod
    def pieces(cls, path: str | Path, namespace: str | None = None) -> Iterator[Self]:
        """Read a recording of any length, stretch by stretch. Two may share a moment."""
        with blame(path):
            bag, arms = Bag(Path(path)), _Arms(namespace)
            for topic, arrival, data in bag.messages():
                try:
                    arm = arms.take(topic, arrival, data)
                except DepError:
                    raise
                except Exception:  # noqa: BLE001 - A damaged message may raise anything.
                    name = brief(topic.name)
                    bag.problem = f"the messages on {name} that cannot be decoded are left out"
                    continue
                if arm and arm.size > PIECE_BYTES and arm.muscles:
                    yield cls(**arms.chosen().next_piece(), problem=bag.problem)
            for _ in ("held back", "fresh"):
                yield cls(**arms.chosen().next_piece(), problem=bag.problem)


@lru_cache(256)
def _place(topic: Topic) -> tuple[str, str] | None:
    """The namespace and the relative name of a topic that matters."""
    full_name = "/" + topic.name.lstrip("/")
    for name, kind in TYPES.items():
        if topic.type == kind and full_name.endswith(f"/{name}"):
            return full_name.removesuffix(f"/{name}") or "/", name
    return None


class _Arms:
    """Sorts messages by their namespace."""

    def __init__(self, wanted: str | None) -> None:
        self._wanted = None if wanted is None else "/" + wanted.strip("/")
        self._arms: dict[str, Collector] = defaultdict(Collector)
        self._others: set[str] = set()
        self._decoder = Decoder()

    def take(self, topic: Topic, arrival: int, data: bytes) -> Collector | None:
        """The arm that the message was for, if it matters."""
        if not (place := _place(topic)):
            return None
        (where, name), message = place, None
        if name not in RAW:
            if (message := self._decoder.decode(topic, data)) is None:
                return None
            if name == "parameter_events":
                where, _, node = message.node.rpartition("/")
                if node != "dep_controller":
                    return None
                where = where or "/"
        if self._wanted not in (None, where):
            if name == LENGTHS:
                self._others.add(where)
            return None
        arm = self._arms[where]
        if len(self._arms) > _MAX_ARMS:
            raise DepError(f"holds more than {_MAX_ARMS} namespaces; choose with --namespace")
        arm.take(name, arrival, data, message)
        return arm

    def chosen(self) -> Collector:
        found = sorted(name for name, arm in self._arms.items() if arm.muscles)
        if len(found) > 1:
            raise DepError(f"holds the arms {brief(', '.join(found))}; choose with --namespace")
        if not found and self._others:
            raise unknown("namespace", self._wanted, sorted(self._others))
        if not found:
            raise DepError("holds no messages on tendon_lengths")
        return self._arms[found[0]]
