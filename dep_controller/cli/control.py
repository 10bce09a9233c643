"""`dep set`, `dep reset` and `dep guide`: what `ros2 param` and `ros2 service` would do."""

import click

from dep_controller.cli.root import connect, dep, graph_options


@dep.command("set")
@click.argument("changes", nargs=-1, required=True, metavar="NAME=VALUE...")
@graph_options
def set_settings(changes: tuple[str, ...], namespace: str, network: str) -> None:
    """Change settings of the running controller, such as kappa=0.6 learning=false."""
    from dep_controller.nodes.parameters import ExploreOptions, check_names, pick
    from dep_controller.rule.settings import Settings
    from dep_controller.schema import convert

    for change in changes:
        if "=" not in change:
            raise click.UsageError(f"{change!r} is not NAME=VALUE")
    settings = dict(change.replace(":=", "=").split("=", 1) for change in changes)
    check_names(settings, [*Settings.__struct_fields__, "explore"])
    switch = pick(settings, ExploreOptions)
    typed = {name: convert(switch, ExploreOptions).explore for name in switch}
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
        from dep_controller.srv import GuideHand

        click.echo(client.call(GuideHand, "sim/guide", **request).message)
