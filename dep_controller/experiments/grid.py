"""Seeds and grids of settings, as they are typed on the command line."""

import contextlib
import itertools
import math
import re
from collections.abc import Iterable
from typing import Any

from dep_controller.errors import DepError

MAX_RUNS = 100_000


def parse_seeds(text: str) -> list[int]:
    """`0-9,15` gives eleven seeds: a range includes both ends."""
    seeds: set[int] = set()
    for part in text.split(","):
        found = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?", part)
        if not found:
            raise DepError(f"seeds: expected the likes of 7, 0-19 or 0-4,9, not {text!r}")
        first, last = int(found[1]), int(found[2] or found[1])
        if last < first:
            raise DepError(f"seeds: {part.strip()} runs backwards")
        if len(seeds) + last - first >= MAX_RUNS:
            raise DepError(f"seeds: the limit is {MAX_RUNS:,}")
        seeds.update(range(first, last + 1))
    return sorted(seeds)


def parse_lists(assignments: Iterable[str]) -> dict[str, list[Any]]:
    """Each `NAME=A,B,...` by its name."""
    lists: dict[str, list[Any]] = {}
    for assignment in assignments:
        name, _, text = (part.strip() for part in assignment.partition("="))
        values = [value.strip() for value in text.split(",")]
        if not name or not all(values):
            raise DepError(f"expected NAME=VALUE or NAME=VALUE,VALUE,..., not {assignment!r}")
        if name in lists:
            raise DepError(f"{name} is given twice; list its values as {name}=A,B")
        lists[name] = [_value(name, value) for value in values]
    return lists


def parse_grid(assignments: Iterable[str]) -> list[dict[str, Any]]:
    """Every combination of the values in `NAME=A,B,...`."""
    lists = {name: dict.fromkeys(values) for name, values in parse_lists(assignments).items()}
    if (size := math.prod(map(len, lists.values()))) > MAX_RUNS:
        raise DepError(f"the grid has {size:,} points; the limit is {MAX_RUNS:,}")
    return [dict(zip(lists, point, strict=True)) for point in itertools.product(*lists.values())]


def describe(changes: dict[str, Any]) -> str:
    """A point of the grid, the way it would be typed."""
    return " ".join(
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in changes.items()
    )


def _value(name: str, text: str) -> Any:
    value: Any = {"true": True, "false": False}.get(text.lower(), text)
    with contextlib.suppress(ValueError):
        value = float(text)
    if isinstance(value, float) and not math.isfinite(value):
        raise DepError(f"{name}: must be finite, not {text}")
    return value
