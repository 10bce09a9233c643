"""`dep emulate`: emulated boards to practise on, and commands for them."""

import os
from pathlib import Path
from typing import Any

import click

from dep_controller.cli.root import dep, graph_options, require_ros
from dep_controller.errors import DepError

_folder = click.option("--folder", help="Where the ports are. Default: in your state folder.")


@dep.group(invoke_without_command=True)
@click.option("--stock", is_flag=True, help="Factory boards in a supported, relaxed arm.")
@click.option("--scene", help="What the arm has around it. Default: table.")
@click.option("--arm-file", help="The tendons' stiffness and pretension come from it.")
@click.option("--seed", type=int, help="Shifts the central pose and mixes the wiring.")
@click.option("--baud", type=int, help="Limit the serial line. Default: native USB, no limit.")
@click.option("--latency", type=float, help="The adapter's latency timer in s, such as 0.016.")
@click.option("--socketcan", help="Put the boards on this interface too, such as vcan0.")
@_folder
@graph_options
@click.pass_context
def emulate(context: click.Context, /, namespace: str, network: str, **options: Any) -> None:
    """Serve emulated Myorobotics boards on pseudo-terminals.

    Their winches pull on the simulated arm. While it runs, type `help` for what you can do
    to them, or use `dep emulate do` from another terminal.
    """
    if context.invoked_subcommand:
        return
    from dep_controller.nodes.graph import Graph

    graph = Graph.from_launch({"namespace": namespace, "network": network})
    given = {name: value for name, value in options.items() if value is not None}
    given["console"] = True
    try:
        require_ros()
    except DepError:  # Only the topics of the hand need it.
        from dep_controller.nodes.emulation import Emulation, EmulatorOptions
        from dep_controller.schema import convert

        Emulation(convert(given, EmulatorOptions), graph.namespace).run()
    else:
        process = graph.process("emulator", "emulator", given)
        os.execve(process.command[0], process.command, os.environ | process.environment)


@emulate.command(context_settings={"ignore_unknown_options": True})  # Numbers may be negative.
@click.argument("words", nargs=-1)
@_folder
@click.option("--namespace", help="The namespace of the emulator.")
@click.option("--json", "as_json", is_flag=True, help="Print the whole answer, with its moment.")
@click.pass_context
def do(
    context: click.Context, /, words: tuple[str, ...], as_json: bool, **where: str | None
) -> None:
    """Give the running emulator a command, such as `snap shoulder_3` or `help`."""
    import json

    from dep_controller.myorobotics.emulator.remote import ask, default_folder

    assert context.parent is not None
    folder, namespace = (
        where[key] or context.parent.params[key] for key in ("folder", "namespace")
    )
    answer = ask(Path(folder) if folder else default_folder(namespace), words)
    click.echo(json.dumps(answer) if as_json else answer["message"])
