"""`dep arm enable`, `stop` and `status`."""

import click

from dep_controller.cli.root import connect, dep, graph_options


@dep.group()
def arm() -> None:
    """Enable, stop, inspect and set up the arm."""


@arm.command()
@click.option("--homed", is_flag=True, help="Vouch that a real arm's last homing still holds.")
@graph_options
def enable(namespace: str, network: str, *, homed: bool) -> None:
    """Let the arm follow the controller, gently and from where it is."""
    with connect(namespace, network) as client:
        if homed:
            click.echo(client.trigger("arm/confirm_homing"))
        click.echo(client.trigger("arm/enable"))


@arm.command()
@graph_options
def stop(namespace: str, network: str) -> None:
    """Hold the arm where it is. What it has learned is kept."""
    with connect(namespace, network) as client:
        click.echo(client.trigger("arm/stop"))


@arm.command()
@graph_options
def status(namespace: str, network: str) -> None:
    """Say whether the arm is enabled, holding or faulted, and why."""
    with connect(namespace, network) as client:
        from dep_controller.msg import ArmStatus

        now = client.receive(ArmStatus, "arm/status")
    click.echo(f"{now.state}: {now.reason}" if now.reason else now.state)
    click.echo(f"body: {', '.join(filter(None, (now.body, now.scene, now.paused and 'paused')))}")
    click.echo(f"cycles: {now.cycles}, of which {now.missed_cycles} were not answered in time")
