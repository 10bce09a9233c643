"""What the bridge needs of a body, real or simulated."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, Self

from dep_controller.arrays import Array


class Fault(NamedTuple):
    """A reason to hold the arm."""

    cause: str
    muscle: str | None = None
    # The sensors or the tendon cannot be trusted, so the guard must leave the muscle alone.
    # With no muscle named, that goes for all of them.
    suspect: bool = False

    def __str__(self) -> str:
        return f"{self.muscle}: {self.cause}" if self.muscle else self.cause


class Reading(NamedTuple):
    """The state of all muscles at one moment, in the order of the arm file."""

    time: float  # s; simulated in a simulator, otherwise time.monotonic().
    lengths: Array  # m from the central pose; grows as the winch pays out.
    tensions: Array  # N
    springs: Array  # m of spring travel
    faults: Sequence[Fault] = ()  # Reported for as long as they last.


class Health(NamedTuple):
    """One entry of /diagnostics."""

    name: str
    level: Literal["ok", "warn", "error"]
    message: str
    values: Mapping[str, object]


class Body(ABC):
    """Muscles that report their state and take length targets.

    Opening a body moves nothing. No method may block for longer than a control period.
    Trouble while running is reported as a `Fault` in the reading, never raised.
    """

    @abstractmethod
    def read(self) -> Reading:
        """The latest state. The arrays belong to the caller."""

    @abstractmethod
    def write(self, targets: Array) -> None:
        """Drive the winches to these lengths in m. They have passed the guard."""

    def advance(self, seconds: float) -> None:  # noqa: B027 - real bodies move by themselves
        """Let simulated time pass."""

    def prepare(self) -> None:  # noqa: B027 - most bodies are always ready
        """Get ready to be enabled, or raise DepError with what stands in the way."""

    def actions(self) -> Mapping[str, Callable[[], str]]:
        """Further Trigger services by name. Each returns its message or raises DepError."""
        return {}

    def health(self) -> list[Health]:
        """Diagnostics. An entry named like a muscle is merged with the guard's own."""
        return []

    def close(self) -> None:  # noqa: B027 - nothing to release by default
        """Leave the winches holding and let go of the device. Safe to call twice."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
