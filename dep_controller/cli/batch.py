"""What the commands that compute for a while have in common."""

import io
import itertools
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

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


def figure_options(command: F) -> F:
    """The options that `Drawing` reads."""
    as_json = click.option(
        "--json", "as_json", is_flag=True, help="Print JSON, and draw only if --out is given."
    )
    out = click.option(
        "--out", type=click.Path(dir_okay=False, path_type=Path), help="The figure's file."
    )
    overwrite = click.option("--overwrite", is_flag=True, help="Replace the figure if it exists.")
    return as_json(out(overwrite(command)))


class Drawing:
    """Where a command's figure goes, if anywhere. It is checked before the work begins."""

    def __init__(self, name: str | None, options: Mapping[str, Any]) -> None:
        """Without --out it is NAME.png, or the first free one of NAME-2.png and so on."""
        self.path: Path | None = options["out"]
        self._overwrite = options["overwrite"]
        if self.path is None and name and not options["as_json"]:
            endings = itertools.chain([""], (f"-{number}" for number in itertools.count(2)))
            paths = (Path(f"{name}{ending}.png") for ending in endings)
            self.path = next(path for path in paths if self._may_take(path))
        if self.path is None:
            return
        with blame(self.path):
            if self.path.suffix.lower() not in FIGURE_TYPES:
                raise DepError(f"a figure's name must end in one of {', '.join(FIGURE_TYPES)}")
            if not self._may_take(self.path):
                raise DepError("exists already; choose another name or pass --overwrite")
            if not (self.path.parent.is_dir() and os.access(self.path.parent, os.W_OK)):
                raise DepError("its folder does not exist or cannot be written")

    def save(self, figure: "Figure") -> None:
        """Write the figure whole or not at all, and say so."""
        assert self.path is not None
        content = io.BytesIO()
        figure.savefig(content, format=self.path.suffix[1:].lower())
        with blame(self.path):
            write_durably(self.path, content.getvalue(), overwrite=self._overwrite)
        click.echo(f"wrote {self.path}", err=True)

    def _may_take(self, path: Path) -> bool:
        return self._overwrite or not os.path.lexists(path)


def table(header: list[str], rows: list[list[Any]]) -> None:
    """Print columns, flush right."""
    lines = [list(map(str, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.rjust, line, widths)))
