"""The entry point of `dep`."""

import os
import pkgutil
from importlib import import_module

from dep_controller import cli

try:
    from dep_controller.cli.root import dep

    # Each module adds its own commands, and loads what they need only when they run.
    for module in pkgutil.iter_modules(cli.__path__):
        import_module(f"{cli.__name__}.{module.name}")
except KeyboardInterrupt:
    raise SystemExit(cli.INTERRUPTED) from None


def main() -> None:
    """Run the command line."""
    # Its threads spin while they wait, on cores that the loop or our own workers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    dep(prog_name="dep")
