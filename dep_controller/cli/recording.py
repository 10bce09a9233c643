"""`dep record` and `dep plot`."""

import math
from pathlib import Path

import click

from dep_controller.cli.batch import Drawing
from dep_controller.cli.root import dep, graph_options, printable, require_ros


@dep.command()
@click.argument("file")
@graph_options
def record(file: str, namespace: str, network: str) -> None:
    """Record a running graph into a new FILE.mcap, until Ctrl-C."""
    from dep_controller.nodes.ending import until_ended

    with until_ended() as ended:
        require_ros()
        from dep_controller.nodes.recorder import record

        record(file, namespace, network, ended, click.echo)


@dep.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), help="PNG, SVG or PDF. Default: FILE.png.")
@click.option("--start", default=0.0, help="Seconds after the first reading.")
@click.option("--end", default=math.inf, help="Seconds after the first reading.")
@click.option("--namespace", help="Which arm, if several were recorded.")
@click.option("--overwrite", is_flag=True, help="Replace the picture if it exists.")
def plot(
    file: Path, out: Path | None, start: float, end: float, namespace: str | None, overwrite: bool
) -> None:
    """Draw traces, spectra and C over time, and list the events.

    FILE comes from --record or `dep record`, or is a file or folder of `ros2 bag record`.
    """
    from rich.console import Console

    from dep_controller.recording.figure import draw, styled
    from dep_controller.recording.recording import Recording
    from dep_controller.recording.summary import Summary

    whole = file.resolve()
    out = out or whole.parent / f"{whole.name if whole.is_dir() else whole.stem}.png"
    drawing = Drawing(None, {"out": out, "overwrite": overwrite})
    with Console(stderr=True).status("Reading"):
        summary = Summary.of(Recording.pieces(file, namespace), start, end)
    with styled():
        drawing.save(draw(summary, printable(whole.name)))
    if summary.problem:
        click.echo(printable(f"Warning: {file}: {summary.problem}"), err=True)
    for time, text in summary.events:
        click.echo(printable(f"{time:9.2f} s  {text}"))
    seconds = summary.end - summary.start
    click.echo(f"{len(summary.muscles)} muscles, {seconds:.2f} s. Picture: {out}")
