"""`dep run`."""

import math
import signal
import time
from typing import TYPE_CHECKING, Any

import click

from dep_controller.cli.keyboard import key_presses
from dep_controller.cli.root import dep
from dep_controller.errors import DepError

if TYPE_CHECKING:
    from dep_controller.nodes.graph import Graph

_POLL = 0.02  # s


class _WithLaunchArguments(click.Command):
    """Takes the launch arguments as options. They are only looked up if this command is used."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        if not self.params:
            from dep_controller.nodes.graph import Graph
            from dep_controller.schema import fields

            for field in fields(Graph):
                flag = isinstance(field.default, bool)
                kind: dict[str, Any] = (
                    {"is_flag": True} if flag else {"metavar": field.name.upper()}
                )
                name = f"--{field.name.replace('_', '-')}"
                self.params.append(click.Option([name], default=None, help=field.help, **kind))
        return super().get_params(ctx)


@dep.command(cls=_WithLaunchArguments)
def run(**given: Any) -> None:
    """Start the bridge, the controller and the snapshot service.

    The space bar stops the arm, and Ctrl-C ends the run. If one process dies, the arm
    holds, the rest end, and the exit status is 1.
    """
    from dep_controller.nodes.graph import Graph

    _supervise(Graph.from_launch(given))


def _supervise(graph: "Graph") -> None:
    from dep_controller.nodes.supervisor import Supervisor

    processes, guarded = graph.processes(), graph.has_bridge
    signals: list[int] = []
    # Ctrl-Z ends the run too: suspended, we could no longer stop the arm.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGTSTP):
        signal.signal(number, lambda number, _: signals.append(number))
    # A bridge keeps the time itself.
    end = time.monotonic() + graph.seconds if graph.seconds and not guarded else math.inf
    with key_presses() as read_keys, Supervisor(processes) as supervisor:
        if read_keys and guarded:
            click.echo("The space bar stops the arm; Ctrl-C ends the run.")
        elif graph.part == "controller" and graph.arm != "external":
            click.echo("The space bar acts only at the bridge. Ctrl-C here makes the arm hold.")
        while not (signals or supervisor.finished() or time.monotonic() > end):
            if read_keys is None:
                time.sleep(_POLL)
            elif b" " in read_keys(_POLL) and guarded:
                supervisor.stop_arm()
        if not (signals or graph.seconds):
            raise DepError("arm_bridge was ended from outside")
