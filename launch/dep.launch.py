"""Starts the same processes as `dep run`. Add --show-args to list the arguments."""

import os
import sys
from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

from dep_controller.errors import DepError
from dep_controller.nodes.graph import Graph, launch_arguments
from dep_controller.nodes.place import SUPERVISOR_VARIABLE

# launch reads these itself.
BUILT_IN = {
    "emulate_tty",
    "launch-prefix",
    "launch-prefix-filter",
    "sigkill_timeout",
    "sigterm_timeout",
}


def refuse_unknown_arguments(context, names):
    """launch ignores them, so a misspelt `namespace` would start the arm in the wrong one."""
    if not any(Path(word).name == Path(__file__).name for word in sys.argv):
        return  # Included by another launch file, which has arguments of its own.
    for argument in context.argv:
        name = argument.partition(":=")[0]
        if name not in names and name not in BUILT_IN:
            raise DepError(f"Unknown launch argument '{name}'. Choose from: {', '.join(names)}.")


def end_the_rest(event, context):
    if context.is_shutdown:
        return None
    if event.returncode != 0:
        # Only an exception makes launch end with a failure status. It prints no traceback.
        raise DepError(f"{event.process_name} ended with status {event.returncode}.")
    return Shutdown(reason=f"{event.process_name} finished")


def start(context):
    names = [name for name, _, _ in launch_arguments()]
    refuse_unknown_arguments(context, names)
    graph = Graph.from_launch({name: context.launch_configurations[name] for name in names})
    return [
        ExecuteProcess(
            name=process.name,
            cmd=process.command,
            # launch leaves its processes running when it is killed, so they watch it.
            additional_env=process.environment | {SUPERVISOR_VARIABLE: str(os.getpid())},
            output="screen",
            on_exit=end_the_rest if process.essential else None,
        )
        for process in graph.processes()
    ]


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, default, description in launch_arguments()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=start)])
