"""How commissioning talks to the person at the arm."""

from collections.abc import Callable
from typing import Protocol


class Person(Protocol):
    """A terminal, or a test that works the emulator."""

    def tell(self, text: str) -> None:
        """Report progress."""

    def wait_for(self, task: str, meanwhile: Callable[[], object]) -> None:
        """Return once the person has done `task`. `meanwhile` takes one control period."""

    def switch(self, muscle: str | None) -> None:
        """Ask for one board, or all, to be switched off and on. The caller watches for that."""
