"""`dep snapshot blend`, `play`, `sequence` and `stop`."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from dep_controller.cli.root import connect, graph_options, printable
from dep_controller.cli.snapshot import folder_option, open_store, saving_options, snapshot
from dep_controller.errors import DepError
from dep_controller.files import MAX_YAML_BYTES, blame, read_text


def _mode_options(command: Callable[..., None]) -> Callable[..., None]:
    parts = click.argument("parts", metavar="SNAPSHOT[=WEIGHT]...", nargs=-1, required=True)
    amplitude = click.option("--amplitude", default=1.0, help="Times the snapshot's own.")
    tempo = click.option("--tempo", default=1.0, help="Times the snapshot's own.")
    return parts(amplitude(tempo(command)))


@snapshot.command()
@click.argument("name")
@_mode_options
@saving_options
@folder_option
@graph_options
def blend(
    name: str,
    parts: tuple[str, ...],
    note: str,
    overwrite: bool,
    folder: str | None,
    namespace: str,
    network: str,
    **manner: Any,
) -> None:
    """Save a weighted blend of snapshots as NAME. Nothing moves."""
    from dep_controller.snapshots.sequence import Step

    step = Step.of(**(_weighted(parts) | manner))
    store = open_store(folder, namespace, network)
    mode = replace(step.mode(store.load), note=note)
    click.echo(f"saved {store.save(name, mode, overwrite=overwrite)}")


@snapshot.command()
@_mode_options
@click.option("--transition", default=1.0, show_default=True, help="Seconds to blend in over.")
@click.option("--muscle", default="", help="Wait until this muscle reaches --phase.")
@click.option("--phase", default=0.0, help="0: lengthening through the middle; 0.25: longest.")
@graph_options
def play(parts: tuple[str, ...], namespace: str, network: str, **request: Any) -> None:
    """Recall a snapshot or a blend: smaller, at another tempo, or at a phase of the motion."""
    request |= _weighted(parts)
    with connect(namespace, network) as client:
        from dep_controller.srv import PlayMode

        click.echo(printable(client.call(PlayMode, "snapshots/play", **request).message))


@snapshot.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--check", is_flag=True, help="Only check the file and its snapshots.")
@folder_option
@graph_options
def sequence(file: Path, check: bool, folder: str | None, namespace: str, network: str) -> None:
    """Play the modes that a YAML file lists. Nothing starts unless all of it is sound."""
    from dep_controller.snapshots.sequence import Sequence

    if folder and not check:
        raise DepError("--snapshots goes with --check; a running graph plays from its own folder")
    with blame(file):
        text = read_text(file, MAX_YAML_BYTES)
        found = Sequence.from_yaml(text)
    if check:
        store = open_store(folder, namespace, network)
        with blame(file):
            found.load(store)
        seconds = found.repeat * sum(step.seconds or 0 for step in found.steps)
        click.echo(f"sound: {found.repeat} x {len(found.steps)} steps, {seconds:g} s")
        return
    with connect(namespace, network) as client:
        from dep_controller.srv import PlaySequence

        click.echo(printable(client.call(PlaySequence, "snapshots/sequence", yaml=text).message))


@snapshot.command()
@graph_options
def stop(namespace: str, network: str) -> None:
    """End a sequence. The present mode goes on; `dep arm stop` stops the arm."""
    with connect(namespace, network) as client:
        click.echo(client.trigger("snapshots/stop"))


def _weighted(parts: tuple[str, ...]) -> dict[str, Any]:
    names, weights = [], []
    for part in parts:
        name, equals, weight = part.partition("=")
        names.append(name)
        try:
            weights.append(float(weight) if equals else 1.0)
        except ValueError:
            raise DepError(f"{name}: the weight must be a number, not {weight!r}") from None
    return {"names": names, "weights": weights}
