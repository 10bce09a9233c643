"""The life of a node's process: start, spin, and a clean end."""

import gc
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import rclpy
from rclpy.signals import SignalHandlerOptions

from dep_controller.errors import DepError
from dep_controller.nodes import place
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.ending import Ending, until_ended
from dep_controller.nodes.spinner import Spinner

_RECORDER_PATIENCE = 15.0  # s
_PRIORITY = 10  # Below the kernel's interrupt threads, which carry the bus.
_HEARTBEAT = 0.1  # s; Python only sees a signal when the wait ends.


def run_node(build: Callable[[], BaseNode]) -> int:
    """Run a node until a signal or the node itself ends it. Returns the exit status."""
    os.environ.update(place.discovery(os.environ.get(place.NETWORK_VARIABLE, "")))
    try:
        with until_ended() as ended:  # rclpy's own handlers would shut down before the arm is held.
            _init_ros()
            _await_recorder(ended)
            node = build()
            try:
                _spin(node, ended)
            finally:
                node.close()
                node.destroy_node()
    except DepError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    finally:
        rclpy.try_shutdown()
    return 128 + ended.signals[0] if ended.signals and node.cut_short else 0


def _spin(node: BaseNode, ended: Ending) -> None:
    spinner = Spinner(node, node.after_event)
    node.every(_HEARTBEAT, lambda: None)
    # A full collection over the imported modules would cost two control periods.
    gc.collect()
    gc.freeze()
    if os.environ.get(place.URGENT_VARIABLE):
        _take_priority()
    while not (node.finished or ended()):
        spinner.turn()


def _take_priority() -> None:
    """Run ahead of ordinary processes where the system allows it, with the threads of DDS."""
    policy = os.SCHED_RR | os.SCHED_RESET_ON_FORK
    for thread in Path("/proc/self/task").iterdir():
        with suppress(OSError):
            os.sched_setscheduler(int(thread.name), policy, os.sched_param(_PRIORITY))


def _await_recorder(ended: Ending) -> None:
    """Lock-step could be over before the recorder listens. One that never does stops nothing."""
    namespace = os.environ.get(place.AWAIT_VARIABLE)
    deadline = time.monotonic() + _RECORDER_PATIENCE
    while namespace and time.monotonic() < deadline and not ended():
        if place.is_claimed(place.RECORDER, namespace):
            return
        time.sleep(0.02)


def _init_ros() -> None:
    """Parameter files are kept from rclpy: `BaseNode` reads them, and more strictly."""
    arguments = [
        argument
        for before, argument in zip(["", *sys.argv], sys.argv, strict=False)
        if "--params-file" not in (before, argument)
    ]
    domain = place.domain_id()
    try:
        rclpy.init(args=arguments, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        raise DepError(f"ROS cannot start: {error}") from error
