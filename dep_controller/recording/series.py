"""Values and events over time, and the time axis that a recording's readings set."""

from bisect import bisect
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dep_controller.arrays import Array

Nanoseconds = NDArray[np.int64]

_REMEMBERED = 100_000  # readings


class Series(NamedTuple):
    """Values over time. Empty if the recording lacks the topic."""

    time: Array  # s since the first reading
    values: Array

    @classmethod
    def joined(cls, parts: Iterable["Series"]) -> "Series":
        """One after the other."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def between(self, start: float, end: float) -> "Series":
        """A stretch of it."""
        return self._rows((start <= self.time) & (self.time <= end))

    def rising(self) -> "Series":
        """Without the rows that a later one overrules, by having the same time or an earlier."""
        next_least = np.minimum.accumulate(np.append(self.time, np.inf)[:0:-1])[::-1]
        return self._rows(self.time < next_least)

    def _rows(self, chosen: NDArray[np.bool_]) -> "Series":
        return self if chosen.all() else Series(self.time[chosen], self.values[chosen])


class Event(NamedTuple):
    """A save, a recall, a changed setting or a change of the arm's state."""

    time: float
    text: str


class Timeline:
    """Gives messages a time in s, by the recent readings."""

    def __init__(self) -> None:
        self._stamps = self._arrivals = np.zeros(0, np.int64)
        self._elapsed = np.zeros(0)  # ns

    def extend(self, stamps: Nanoseconds, arrivals: Nanoseconds) -> Array:
        """Take further readings, and return their times."""
        # Stamps repeat while a simulator waits, and start again when it is reset.
        before = self._stamps[-1:] if len(self._stamps) else stamps[:1]
        steps = np.maximum(np.diff(stamps, prepend=before), 0)
        elapsed: Array = self._elapsed[-1:].sum() + np.cumsum(steps, dtype=float)
        self._stamps = np.append(self._stamps[-_REMEMBERED:], stamps)
        self._arrivals = np.maximum.accumulate(np.append(self._arrivals[-_REMEMBERED:], arrivals))
        self._elapsed = np.append(self._elapsed[-_REMEMBERED:], elapsed)
        self._order = np.argsort(self._stamps, kind="stable")
        self._sorted = self._stamps[self._order]
        return elapsed / 1e9

    def by_arrival(self, arrivals: Nanoseconds) -> Array:
        """A message belongs to the latest reading before it."""
        return (
            self._elapsed[np.maximum(self._arrivals.searchsorted(arrivals, "right") - 1, 0)] / 1e9
        )

    def by_stamp(self, stamps: Nanoseconds, arrivals: Nanoseconds) -> Array:
        """A recorder may write topics in any order, so a reading's stamp counts first."""
        times, order, readings = self.by_arrival(arrivals), self._order, self._arrivals
        first, end = self._sorted.searchsorted(stamps), self._sorted.searchsorted(stamps, "right")
        times[end > first] = self._elapsed[order[first[end > first]]] / 1e9
        for row in np.flatnonzero(end - first > 1):  # Repeated: take the nearest in arrival.
            alike, arrival = order[first[row] : end[row]], arrivals[row]
            after = bisect(alike, arrival, key=readings.__getitem__)
            near = alike[max(after - 1, 0) : after + 1]
            times[row] = self._elapsed[near[abs(readings[near] - arrival).argmin()]] / 1e9
        return times
