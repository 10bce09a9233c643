"""`dep view`."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from dep_controller.cli.root import dep, graph_options, require_ros

if TYPE_CHECKING:
    from dep_controller.nodes.client import Client
    from dep_controller.nodes.graph import Graph

NICENESS = 5  # Behind the loop, yet quick to pass on a stop.


@dep.command()
@click.option(
    "--port",
    type=click.IntRange(0, 65000),
    default=8080,
    show_default=True,
    help="On 127.0.0.1. If it is taken, the next free one.",
)
@graph_options
def view(port: int, namespace: str, network: str) -> None:
    """Serve a live page to watch, guide and command the arm, until Ctrl-C."""
    from dep_controller.nodes.ending import until_ended

    os.nice(NICENESS)
    with until_ended() as ended:
        require_ros()
        from dep_controller.view.page import serve

        serve(port, namespace, network, ended, click.echo)


@contextmanager
def audience(graph: "Graph", client: "Client") -> Iterator[None]:
    """Shows the demo on the page. Someone at a terminal starts it, and gets the arm afterwards."""
    from std_srvs.srv import SetBool

    from dep_controller.nodes import place
    from dep_controller.nodes.supervisor import Supervisor

    with Supervisor([graph.onlooker(place.PAGE, "view")]):
        client.wait(lambda: place.is_claimed(place.PAGE, graph.namespace), "the page did not start")
        if attended := sys.stdin.isatty():
            click.echo("Open that address, then press any key to start.")
            click.getchar()  # Unlike click.pause, it lets Ctrl-C through.
        yield
        if attended:
            client.configure(learning=True)
            client.call(SetBool, "sim/pause", data=False)
            click.pause("The arm is yours: drag its hand to teach it. Any key here ends the demo.")
