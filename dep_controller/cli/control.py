"""`dep set`, `dep reset` and `dep guide`: what `ros2 param` and `ros2 service` would do."""

import click

from dep_controller.cli.root import connect, dep, graph_options


@dep.command("set")
@click.argument("changes", nargs=-1, required=True, metavar="NAME=VALUE...")
@graph_options
def set_settings(changes: tuple[str, ...], namespace: str, network: str) -> None:
    """Change settings of the running controller, such as kappa=0.6 learning=false."""
    from dep_controller.nodes.parameters import ExploreOptions, PartnerOptions, check_names
    from dep_controller.rule.settings import Settings
    from dep_controller.schema import Record, convert

    for change in changes:
        if "=" not in change:
            raise click.UsageError(f"{change!r} is not NAME=VALUE")
    settings = dict(change.replace(":=", "=").split("=", 1) for change in changes)
    # The node reads the rule's settings from text, but these only in their own types.
    records: dict[str, type[Record]] = {"explore": ExploreOptions, "partner_weight": PartnerOptions}
    check_names(settings, [*Settings.__struct_fields__, *records])
    typed = {
        name: getattr(convert({name: settings[name]}, record), name)
        for name, record in records.items()
        if name in settings
    }
    with connect(namespace, network) as client:
        client.configure(**settings | typed)
    click.echo(f"set {', '.join(changes)}")


@dep.command()
@graph_options
def reset(namespace: str, network: str) -> None:
    """Make the running controller forget its matrix and start again from C = 0."""
    with connect(namespace, network) as client:
        click.echo(client.trigger("dep/reset"))


@dep.command()
@click.argument("pattern")
@click.option("--seconds", default=20.0, show_default=True, help="How long until it lets go.")
@click.option("--frequency", default=0.0, help="Hz, in place of the default.")
@click.option("--amplitude", default=0.0, help="m, in place of the default.")
@graph_options
def guide(namespace: str, network: str, **request: object) -> None:
    """Lead a simulated arm's hand: anticlockwise, clockwise, fore-aft or sideways."""
    with connect(namespace, network) as client:
        from dep_controller.msg import ArmStatus
        from dep_controller.nodes import place
        from dep_controller.nodes.parameters import BRIDGE
        from dep_controller.srv import GuideHand

        click.echo(client.call(GuideHand, "sim/guide", **request).message)
        # An emulator can be led with no bridge, and then no status would come.
        if place.is_claimed(BRIDGE, place.full_namespace(namespace)):
            now = client.receive(ArmStatus, "arm/status")
            if now.state != ArmStatus.ENABLED and not now.paused:  # It may be yet to start.
                click.echo(f"The arm holds ({now.reason}), and learns nothing.", err=True)
                click.echo("Run `dep arm enable`, then lead it again.", err=True)
