"""`dep snapshot save`, `recall`, `list`, `show` and `delete`."""

from typing import TYPE_CHECKING, Any

import click

from dep_controller.cli.root import F, connect, dep, graph_options, printable
from dep_controller.errors import DepError
from dep_controller.nodes import place

if TYPE_CHECKING:
    from dep_controller.snapshots.store import Store

folder_option = click.option(
    "--snapshots",
    "folder",
    metavar="DIR",
    help="Work on this folder. Default: the running graph's, or else your data folder.",
)


def saving_options(command: F) -> F:
    """The options of each command that makes a snapshot."""
    note = click.option("--note", default="", help="A few words to remember it by.")
    overwrite = click.option("--overwrite", is_flag=True, help="Replace a snapshot of that name.")
    return note(overwrite(command))


@dep.group()
def snapshot() -> None:
    """Save, recall and manage modes."""


@snapshot.command()
@click.argument("name")
@saving_options
@graph_options
def save(namespace: str, network: str, **request: Any) -> None:
    """Save the running controller's mode."""
    click.echo(_call(namespace, network, "save", **request).message)


@snapshot.command()
@click.argument("name")
@click.option("--transition", default=1.0, show_default=True, help="Seconds to blend in over.")
@click.option("--keep-learning", is_flag=True, help="Go on learning from the recalled matrix.")
@graph_options
def recall(namespace: str, network: str, **request: Any) -> None:
    """Blend the running controller over to a saved mode, and freeze it there."""
    click.echo(printable(_call(namespace, network, "recall", **request).message))


@snapshot.command("list")
@folder_option
@graph_options
def list_snapshots(folder: str | None, namespace: str, network: str) -> None:
    """List the snapshots, with their dates and notes."""
    if store := _store_in_reach(folder, namespace, network):
        entries, folder = store.entries(), str(store.folder)
    else:
        response = _call(namespace, network, "list")
        entries, folder = response.snapshots, response.folder
    width = max((len(entry.name) for entry in entries), default=0)
    lines = (f"{e.name:{width}}  {e.problem or f'{e.created}  {e.note}'}" for e in entries)
    if entries:
        click.echo("\n".join(printable(line).rstrip() for line in lines))
    click.echo(f"{len(entries)} in {folder}", err=True)


@snapshot.command()
@click.argument("name")
@folder_option
@graph_options
def show(name: str, folder: str | None, namespace: str, network: str) -> None:
    """Print a snapshot's note, settings and acting matrix."""
    import msgspec

    store = open_store(folder, namespace, network)
    found = store.load(name)
    facts = {"file": store.path(name), "created": found.created.isoformat(), "note": found.note}
    facts |= {"calibration": found.calibration, **msgspec.structs.asdict(found.scaling)}
    for key, value in (facts | msgspec.structs.asdict(found.settings)).items():
        click.echo(printable(f"{key:16}{value}").rstrip())
    click.echo("weights, with the current sensors first:")
    width = max(map(len, found.muscles))
    for muscle, row in zip(found.muscles, found.weights.tolist(), strict=True):
        click.echo(f"{printable(muscle):{width}}{' %5.2f' * len(row) % tuple(row)}")


@snapshot.command()
@click.argument("name")
@folder_option
@graph_options
def delete(name: str, folder: str | None, namespace: str, network: str) -> None:
    """Delete a snapshot."""
    from dep_controller.snapshots.store import Store

    if _graph_is_meant(folder, namespace, network):  # It tells the page and the recorder.
        click.echo(_call(namespace, network, "delete", name=name).message)
    else:
        click.echo(f"deleted {Store(folder).delete(name)}")


def open_store(folder: str | None, namespace: str, network: str) -> "Store":
    """The folder that was named, or else the running graph's, or else the default."""
    if store := _store_in_reach(folder, namespace, network):
        return store
    raise DepError(
        "the snapshot service's folder is out of reach; "
        "run this where the service runs, or name a folder with --snapshots"
    )


def _call(namespace: str, network: str, action: str, /, **request: Any) -> Any:
    with connect(namespace, network) as client:
        from dep_controller import srv

        kind = srv.ListSnapshots if action == "list" else getattr(srv, f"{action.title()}Snapshot")
        return client.call(kind, f"snapshots/{action}", **request)


def _store_in_reach(folder: str | None, namespace: str, network: str) -> "Store | None":
    from dep_controller.nodes.snapshot_folder import ask_folder
    from dep_controller.snapshots.store import Store

    if not _graph_is_meant(folder, namespace, network):
        return Store(folder)
    found = ask_folder(place.full_namespace(namespace))
    return Store(found) if found else None


def _graph_is_meant(folder: str | None, namespace: str, network: str) -> bool:
    from dep_controller.nodes.parameters import SNAPSHOT_SERVICE

    namespace = place.full_namespace(namespace)
    if folder:
        return False
    running = network == "subnet" or place.is_claimed(SNAPSHOT_SERVICE, namespace)
    if not running and namespace != "/":  # The default folder is not the one that was meant.
        raise DepError(f"no snapshot service runs in {namespace}; name a folder with --snapshots")
    return running
