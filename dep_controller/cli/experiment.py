"""`dep experiment` and `dep tune`."""

import itertools
from pathlib import Path
from typing import Any

import click

from dep_controller.cli.root import dep
from dep_controller.errors import DepError
from dep_controller.experiments.catalogue import EXPERIMENTS
from dep_controller.experiments.grid import describe, parse_grid, parse_lists, parse_seeds

_NAMES = f"NAME is one of: {', '.join(EXPERIMENTS)}."
_processes = click.option(
    "--jobs", "processes", type=click.IntRange(1, 1024), help="Processes.  [default: all cores]"
)
_cluster = click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler instead.")


@dep.command(epilog=_NAMES)
@click.argument("name")
@click.option("--seeds", default="0-9", show_default=True, help="Such as 7, 0-19 or 0-4,9.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="[default: results/NAME]"
)
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="NAME=A,B,...",
    help="Values for a setting, such as kappa=1,2 or body.latency=0.05. All combinations run.",
)
@_processes
@_cluster
def experiment(
    name: str,
    seeds: str,
    out: Path | None,
    assignments: tuple[str, ...],
    processes: int | None,
    cluster: str | None,
) -> None:
    """Run one of the paper's experiments beside its controls.

    Writes the traces, summary.json, figure.png and animation.gif. After an interruption the
    same command does what is still missing.
    """
    from rich.console import Console
    from rich.progress import Progress

    from dep_controller.experiments.runner import Plan, run

    plan, out = (
        Plan(name, parse_seeds(seeds), parse_grid(assignments)),
        out or Path("results", name),
    )
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(name, total=None)
        summary = run(
            plan, out, processes, cluster, lambda n, of: bar.update(task, completed=n, total=of)
        )
    _show(summary["conditions"])

    from dep_controller.experiments.pictures import draw

    draw(summary, out)
    click.echo(f"wrote {out / 'summary.json'}, with the traces and pictures beside it")


@dep.command(epilog=_NAMES)
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--vary", multiple=True, required=True, metavar="NAME=LOW,HIGH", help="A range.")
@click.option("--set", "assignments", multiple=True, metavar="NAME=VALUE", help="A fixed value.")
@click.option("--seeds", default="0-499", show_default=True, help="The bodies to draw from.")
@click.option(
    "--bodies", type=click.IntRange(1, 100), default=4, show_default=True, help="In a generation."
)
@click.option("--population", type=click.IntRange(4, 200), default=12, show_default=True)
@click.option("--generations", type=click.IntRange(1), default=20, show_default=True)
@_processes
@_cluster
def tune(
    names: tuple[str, ...],
    vary: tuple[str, ...],
    assignments: tuple[str, ...],
    seeds: str,
    bodies: int,
    population: int,
    generations: int,
    processes: int | None,
    cluster: str | None,
) -> None:
    """Search for settings with which the experiments pass and their controls fail.

    Each line is the best guess so far. Check the last on other seeds with `dep experiment`.
    """
    from dep_controller.experiments.search import Search
    from dep_controller.experiments.workers import workers

    fixed, *others = parse_grid(assignments)
    if others:
        raise DepError("--set takes one value for each setting here; give a range to --vary")
    search = Search(names, parse_lists(vary), fixed, parse_seeds(seeds), bodies, population)
    with workers(processes, cluster) as pool:
        found = itertools.islice(search.generations(pool), generations)
        for number, (score, changes) in enumerate(found, 1):
            click.echo(f"generation {number}: score {score:.3f}  {describe(changes)}")


def _show(conditions: list[dict[str, Any]]) -> None:
    width = max(len(each["condition"]) for each in conditions)
    for settings, group in itertools.groupby(conditions, lambda each: each["settings"]):
        if settings:
            click.echo(describe(settings))
        for each in group:
            count = f"{each['passed']}/{each['runs']}"
            bound = "control, at most" if each["control"] else "at least"
            verdict = "met" if each["met"] else "MISSED"
            troubles = (
                f"; {each[key]} {key.upper()}" for key in ("diverged", "unsafe") if each[key]
            )
            click.echo(
                f"  {each['condition']:{width}} {count:>7}  "
                f"{verdict} ({bound} {each['target']:.0%}){''.join(troubles)}"
            )
