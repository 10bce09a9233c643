"""`dep snapshot import`."""

from pathlib import Path

import click

from dep_controller.cli.root import graph_options, printable
from dep_controller.cli.snapshot import folder_option, open_store, saving_options, snapshot
from dep_controller.errors import DepError


@snapshot.command("import")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--name", help="The snapshot's name. Default: the file's.")
@click.option(
    "--channels",
    metavar="N=MUSCLE,...",
    help="Give these channels, counted from 0, to the arm's muscles. Default: all, as channel_N.",
)
@click.option("--arm-file", help="The arm that it is for. Default: the simulated one.")
@click.option("--delay", type=float, help="The age of the delayed copies, s. Default: Roboy's 1 s.")
@saving_options
@folder_option
@graph_options
def import_matrix(
    file: Path,
    name: str | None,
    channels: str | None,
    arm_file: str | None,
    delay: float | None,
    note: str,
    overwrite: bool,
    folder: str | None,
    namespace: str,
    network: str,
) -> None:
    """Make a snapshot of a matrix that the Roboy project saved as FILE.dep."""
    from dep_controller.arm.arm_file import ArmFile
    from dep_controller.files import blame
    from dep_controller.snapshots import roboy

    weights = roboy.read_matrix(file)
    active = roboy.active_channels(weights)
    muscles = tuple(f"channel_{channel}" for channel in range(len(weights)))
    report = [f"active channels: {', '.join(map(str, active)) or 'none'}"]
    if channels is not None:
        muscles = ArmFile.load(arm_file).muscles
        with blame("--channels"):
            chosen = roboy.parse_channels(channels)
            weights = roboy.place_channels(weights, chosen, muscles)
        if lost := [str(channel) for channel in active if channel not in chosen.values()]:
            report.append(f"left out, though active: {', '.join(lost)}")
    elif arm_file:
        muscles = ArmFile.load(arm_file).muscles
        if len(muscles) != len(weights):
            raise DepError(
                f"the file has {len(weights)} channels and the arm {len(muscles)} muscles; "
                "choose with --channels"
            )
    note = note or printable(f"Imported from {file.name}")
    mode = roboy.as_snapshot(weights, muscles, roboy.DELAY if delay is None else delay, note)
    store = open_store(folder, namespace, network)
    path = store.save(file.stem if name is None else name, mode, overwrite=overwrite)
    click.echo("\n".join([f"saved {path}", *report]))
