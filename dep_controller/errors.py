"""The error that users see."""

import difflib
from collections.abc import Iterable

MAX_CHOICES = 30
MAX_QUOTE = 250  # characters


class DepError(ValueError):
    """Something was refused. The message names the cause and can be shown as it is."""


def brief(text: str) -> str:
    """A piece of the input, cut to a length that a message can quote."""
    return text if len(text) <= MAX_QUOTE else f"{text[:MAX_QUOTE]}..."


def unknown(kind: str, name: object, known: Iterable[str]) -> DepError:
    """The error for a name that does not exist, with the nearest one or else the choices."""
    choices, name = list(known), brief(name) if isinstance(name, str) else name
    if close := difflib.get_close_matches(str(name), choices, n=1):
        return DepError(f"unknown {kind} {name!r}; did you mean {close[0]!r}?")
    listed = ", ".join(choices[:MAX_CHOICES]) + (", ..." if len(choices) > MAX_CHOICES else "")
    advice = f"choose from: {listed}" if choices else "there are none"
    return DepError(f"unknown {kind} {name!r}; {advice}")
