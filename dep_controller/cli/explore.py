"""`dep explore`: the arm builds its own library of modes."""

import json
import os
import signal
import statistics
import time
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from dep_controller.cli.batch import (
    Drawing,
    figure_options,
    parallel_options,
    progress,
    table,
)
from dep_controller.cli.root import connect, dep, graph_options, printable
from dep_controller.errors import DepError
from dep_controller.files import blame

if TYPE_CHECKING:
    from dep_controller.experiments.explore import Library

_LIVE = ("live", "minutes", "namespace", "network")


@dep.command()
@click.option("--live", is_flag=True, help="Explore on the running graph, whatever its body.")
@click.option("--minutes", default=30.0, show_default=True, help="Simulated, unless --live.")
@click.option("--scene", default="table", show_default=True)
@click.option("--seeds", "--seed", default="0", show_default=True, help="Such as 7 or 0-9.")
@click.option("--family", is_flag=True, help="Draw each seed's arm as `dep experiment` does.")
@click.option("--set", "assignments", multiple=True, metavar="NAME=VALUE", help="Such as tau=2.")
@click.option("--compare", is_flag=True, help="Also run random kicks and plain DEP.")
@click.option("--snapshots", "folder", metavar="DIR", help="[default: in your data folder]")
@figure_options
@parallel_options
@graph_options
@click.pass_context
def explore(context: click.Context, /, **options: Any) -> None:
    """Let repellers drive the arm from rhythm to rhythm, and save each new one as a snapshot.

    Several seeds, or --compare, only count modes; they save those of the first run if
    --snapshots is given.
    """
    for parameter in context.command.params:
        name, live = parameter.name or "", options["live"]
        given = context.get_parameter_source(name) is ParameterSource.COMMANDLINE
        if given and name != "minutes" and (name in _LIVE) != live:
            why = "does not go with" if live else "needs"
            raise click.UsageError(f"{parameter.opts[0]} {why} --live")
    if options["live"]:
        _live(options["minutes"], options["namespace"], options["network"])
    else:
        _simulated(options)


def _live(minutes: float, namespace: str, network: str) -> None:
    if not minutes > 0:
        raise DepError(f"minutes must be above 0, not {minutes}")
    for ending in (signal.SIGTERM, signal.SIGHUP):  # These too must switch the exploration off.
        signal.signal(ending, signal.default_int_handler)
    with connect(namespace, network) as client:
        from dep_controller.nodes.exploration import exploring

        with exploring(client) as saved:
            click.echo(f"exploring for {minutes:g} minutes; Ctrl-C ends it", err=True)
            end = time.monotonic() + 60 * minutes
            while (now := time.monotonic()) < end and client.setting("explore"):
                client.wait(lambda: time.monotonic() > min(now + 0.5, end), "")
                while saved:
                    click.echo(printable(saved.pop(0)))
    cause = "" if now >= end else " early, by a stop, a fault, a recall or its switch"
    click.echo(f"exploration has ended{cause}; `dep arm status` says if the arm moves", err=True)


def _simulated(options: dict[str, Any]) -> None:
    from dep_controller.experiments.explore import METHODS, explorations
    from dep_controller.experiments.grid import parse_grid, parse_seeds
    from dep_controller.experiments.protocol import settings_from
    from dep_controller.snapshots.store import Store

    changes, *others = parse_grid(options["assignments"])
    if others:
        raise DepError("--set takes one value for each setting here")
    seeds, methods = parse_seeds(options["seeds"]), METHODS if options["compare"] else ["repellers"]
    alone = len(seeds) * len(methods) == 1
    store = Store(options["folder"]) if alone or options["folder"] else None
    figure = Drawing("explore", options)
    if store:
        with blame(store.folder):
            store.folder.mkdir(parents=True, exist_ok=True)
            if not os.access(store.folder, os.W_OK):
                raise DepError("cannot be written")

    with progress("explore", options["processes"], options["cluster"]) as spread:
        chosen = {name: options[name] for name in ("scene", "minutes", "family")}
        runs = explorations(
            seeds, methods, settings=settings_from(changes), spread=spread, **chosen
        )
    first = runs[0]
    names = [
        store.save_numbered(first.scene, mode.snapshot) if store else f"mode {number}"
        for number, mode in enumerate(first.modes, 1)
    ]
    if options["as_json"]:
        saved = [str(store.path(name)) for name in names] if store else []
        click.echo(json.dumps({"runs": [run.as_dict() for run in runs], "snapshots": saved}))
    else:
        _show(runs)
    if store and names:
        click.echo(f"saved {names[0]} to {names[-1]} in {store.folder}", err=True)
    if names and figure.path:
        from dep_controller.experiments.explore_sheet import contact_sheet

        figure.save(contact_sheet(first, names))
    if faulted := next((run for run in runs if run.fault), None):
        raise DepError(
            f"the guard stopped seed {faulted.seed} after {faulted.seconds:.0f} s: {faulted.fault}"
        )


def _show(runs: list["Library"]) -> None:
    rows = []
    for method in dict.fromkeys(run.method for run in runs):
        own = [run for run in runs if run.method == method]
        counts = [len(run.modes) for run in own]
        rows.append(
            [
                method,
                " ".join(map(str, counts)),
                f"{statistics.median(counts):g}",
                f"{max(run.max_tension for run in own):.0f} N",
                f"{max(run.longest_slack for run in own):.2f} s",
            ]
        )
    table(["method", "modes", "median", "peak tension", "longest slack"], rows)
