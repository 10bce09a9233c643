"""Writing a calibration into the user's arm file."""

import io
import itertools
import os
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from dep_controller.arm.arm_file import ArmFile
from dep_controller.errors import DepError
from dep_controller.files import MAX_YAML_BYTES, blame, read_text, write_durably

_MEASURED = ("encoder", "winding", "spring", "pretension")


class CalibrationFile:
    """Changes only what was measured, so comments stay. The old file is kept beside it."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.backup: Path | None = None
        self._is_ours = not self.path.exists()
        if not os.access(self.path.parent, os.W_OK):  # Better said before the work than after.
            raise DepError(f"{path}: cannot write in {self.path.parent}")

    def save(self, arm: ArmFile) -> None:
        """Write the file, or make it if there is none."""
        yaml = YAML()
        yaml.width, yaml.preserve_quotes = 120, True
        with blame(self.path):
            text = read_text(self.path, MAX_YAML_BYTES) if self.path.exists() else "format: 1\n"
            data = yaml.load(text)
            data["calibration"], data["stiffness"] = arm.calibration, arm.stiffness
            boards = _section(_section(data, "hardware"), "boards")
            for muscle, board in arm.boards.items():
                if muscle not in boards:
                    boards[muscle] = CommentedMap(node=board.node)
                    boards[muscle].fa.set_flow_style()
                measured = {name: getattr(board, name) for name in _MEASURED}
                boards[muscle].update({k: v for k, v in measured.items() if v is not None})
            content = io.BytesIO()
            yaml.dump(data, content)
            if not self._is_ours:
                self.backup, self._is_ours = self._keep_old(), True
            write_durably(self.path, content.getvalue(), overwrite=True)

    def _keep_old(self) -> Path:
        names = (self.path.with_name(f"{self.path.name}.{n}.old") for n in itertools.count(1))
        backup = next(name for name in names if not name.exists())
        write_durably(backup, self.path.read_bytes(), overwrite=False)
        return backup


def _section(parent: CommentedMap, name: str) -> CommentedMap:
    if parent.get(name) is None:
        parent[name] = CommentedMap()
    section: CommentedMap = parent[name]
    return section
