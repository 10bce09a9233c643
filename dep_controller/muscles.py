"""How muscles are named and their signals scaled. Arm files and snapshots share this."""

from collections import Counter
from typing import Annotated

import msgspec

from dep_controller.errors import DepError
from dep_controller.schema import Record, about

MAX_MUSCLES = 1000

MuscleName = Annotated[str, msgspec.Meta(pattern=r"\A[^\s\x00-\x1f]+\Z", max_length=100)]
MuscleNames = Annotated[tuple[MuscleName, ...], msgspec.Meta(min_length=1, max_length=MAX_MUSCLES)]


def check_distinct(muscles: tuple[str, ...]) -> None:
    """Refuse a list of muscles in which a name stands twice."""
    name, count = Counter(muscles).most_common(1)[0]
    if count > 1:
        raise DepError(f"muscles: {name!r} is listed {count} times")


class Scaling(Record, frozen=True):
    """From SI units to the rule's: l = length / travel, f = (tension - pretension) / force."""

    travel: Annotated[
        float, about("The length at l = 1, m. The controller asks for no more.", 1e-4, 10)
    ] = 0.022
    force: Annotated[float, about("The rise in tension that raises f by 1, N.", 0.01, 1e5)] = 276.0
    pretension: Annotated[float, about("The tension at f = 0, N.", 0, 1e4)] = 27.6
