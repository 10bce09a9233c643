"""What the commands that compute for a while have in common."""

import io
import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dep_controller.cli.root import F
from dep_controller.errors import DepError
from dep_controller.files import blame, write_durably

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from dep_controller.experiments.spread import Spread

FIGURE_TYPES = (".png", ".pdf", ".svg")


def parallel_options(command: F) -> F:
    """The options that say where work runs."""
    processes = click.option(
        "--jobs", "processes", type=click.IntRange(1, 1024), help="Processes.  [default: all cores]"
    )
    cluster = click.option(
        "--cluster", metavar="ADDRESS", help="Run on this Dask scheduler instead."
    )
    return processes(cluster(command))


@contextmanager
def progress(title: str, processes: int | None, cluster: str | None) -> Iterator["Spread"]:
    """A way to spread work that shows a bar meanwhile."""
    from rich.console import Console
    from rich.progress import Progress

    from dep_controller.experiments.spread import Spread

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=1)
        yield Spread(processes, cluster, lambda share: bar.update(task, completed=share))


def unused(path: Path) -> Path:
    """`path`, or if that is taken the first free one of NAME-2, NAME-3 and so on."""
    others = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], others) if not os.path.lexists(each))


def check_figure_path(path: Path, *, overwrite: bool) -> None:
    """Refuse now what could not be written once the work is done."""
    with blame(path):
        if path.suffix.lower() not in FIGURE_TYPES:
            raise DepError(f"a figure's name must end in one of {', '.join(FIGURE_TYPES)}")
        if os.path.lexists(path) and not overwrite:
            raise DepError("exists already; choose another name or pass --overwrite")
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            raise DepError("its folder does not exist or cannot be written")


def save_figure(figure: "Figure", path: Path, *, overwrite: bool = False) -> None:
    """Write a figure whole or not at all, and say so."""
    content = io.BytesIO()
    figure.savefig(content, format=path.suffix[1:].lower())
    with blame(path):
        write_durably(path, content.getvalue(), overwrite=overwrite)
    click.echo(f"wrote {path}", err=True)
