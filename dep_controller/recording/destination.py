"""Where a recording may go. Apart from the writer, so that a run can ask before it starts."""

import os
from pathlib import Path

from dep_controller.errors import DepError
from dep_controller.files import blame, full_path


def check_destination(name: str | Path) -> Path:
    """The full path of a recording that can be begun."""
    path = full_path(name)
    with blame(path):
        if path.suffix != ".mcap":
            raise DepError("a recording's name must end in .mcap")
        if path.exists() or path.is_symlink():
            raise DepError("exists already; choose another name")
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise DepError("its folder is missing or cannot be written to")
    return path
