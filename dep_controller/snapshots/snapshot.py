"""A stored mode: all that is needed to act the same way later."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np

from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.files import blame, read_text, write_durably
from dep_controller.muscles import Scaling
from dep_controller.rule.settings import Settings
from dep_controller.snapshots.format import FORMAT, MAX_BYTES, Header, SnapshotFile, decode


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Rows follow `muscles`; so do the columns, the current sensors and then the delayed."""

    C: Array  # The learning state.
    weights: Array  # The acting matrix, kappa included.
    muscles: tuple[str, ...]
    settings: Settings
    scaling: Scaling = field(default_factory=Scaling)
    calibration: str = ""
    note: str = ""
    created: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a snapshot file. Raises DepError with the cause if it is damaged."""
        with blame(path):
            return cls.from_json(read_text(Path(path), MAX_BYTES))

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write a snapshot file, whole or not at all."""
        with blame(path):
            text = self.to_json()
            decode(text)  # Never store what could not be opened again.
            try:
                write_durably(Path(path), text.encode(), overwrite=overwrite)
            except FileExistsError:
                raise DepError("exists already; choose another name or ask to overwrite") from None

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Parse the text of a snapshot file."""
        file, settings, scaling = decode(text)
        return cls.assemble(file, settings, scaling, np.array(file.C), np.array(file.weights))

    def to_json(self) -> str:
        """The text of a snapshot file. Every number survives it exactly."""
        file = SnapshotFile(**self.header(), C=self.C.tolist(), weights=self.weights.tolist())
        return msgspec.json.format(msgspec.json.encode(file), indent=1).decode() + "\n"

    @classmethod
    def assemble(
        cls, header: Header, settings: Settings, scaling: Scaling, C: Array, weights: Array
    ) -> Self:
        """Of parts that have been checked."""
        labels = header.calibration, header.note, header.created
        return cls(C, weights, header.muscles, settings, scaling, *labels)

    def header(self) -> dict[str, Any]:
        """The fields of a `Header`."""
        return {
            "format": FORMAT,
            "created": self.created,
            "note": self.note,
            "muscles": self.muscles,
            "calibration": self.calibration,
            "settings": msgspec.structs.asdict(self.settings),
            "scaling": msgspec.structs.asdict(self.scaling),
        }

    def for_muscles(self, muscles: tuple[str, ...]) -> Self:
        """The same mode, with rows and columns in the order of `muscles`."""
        if muscles == self.muscles:
            return self
        if sorted(muscles) != sorted(self.muscles):
            raise DepError(
                f"the snapshot has {len(self.muscles)} muscles ({', '.join(self.muscles)}), "
                f"but the arm has {len(muscles)} ({', '.join(muscles)})"
            )
        place = {name: index for index, name in enumerate(self.muscles)}
        rows = [place[name] for name in muscles]
        blocks = range(0, self.C.shape[1], len(rows))
        order = np.ix_(rows, [block + row for block in blocks for row in rows])
        return replace(self, C=self.C[order], weights=self.weights[order], muscles=muscles)
