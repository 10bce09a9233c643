"""Live exploration: the controller's switch, the way of its finds to disk, and a client."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from rclpy.parameter import Parameter
from std_msgs.msg import String

from dep_controller.errors import DepError
from dep_controller.msg import SnapshotEvent
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.client import Client
from dep_controller.nodes.parameters import ExploreOptions, pick
from dep_controller.nodes.wire import SENDING
from dep_controller.schema import convert
from dep_controller.snapshots.packed import pack, unpack
from dep_controller.snapshots.store import Store

if TYPE_CHECKING:  # The snapshot service and `dep explore --live` do not run the rule.
    from dep_controller.arm.exploring import ExploringPolicy

FOUND = "dep/found"  # Each new mode, packed.
ACTION = "explore"  # of the event that tells of its saving; with no name if that failed


class ExploreSwitch:
    """The controller's parameter `explore`."""

    def __init__(self, node: BaseNode, policy: "ExploringPolicy") -> None:
        self._node, self._policy = node, policy
        options = convert(pick(node.given, ExploreOptions), ExploreOptions)
        policy.exploring = options.explore
        node.declare(options, live=lambda _: True)
        node.add_post_set_parameters_callback(self._apply)
        self._found = node.create_publisher(String, FOUND, SENDING)

    def report(self) -> None:
        """Send what was found, and show it if a recall has ended the exploration."""
        policy = self._policy
        if policy.found and self._found.get_subscription_count():  # A find waits for a listener.
            self._found.publish(String(data=pack(policy.found.popleft())))
        if self._node.get_parameter("explore").value != policy.exploring:
            self._node.set_parameters([Parameter("explore", value=policy.exploring)])

    def _apply(self, parameters: list[Any]) -> None:
        for parameter in parameters:
            if parameter.name == "explore":
                self._policy.exploring = parameter.value


def keep_finds(node: BaseNode, store: Store, announce: Callable[[str, str, str], object]) -> None:
    """Have the snapshot service save each find under a name of its own."""

    def keep(message: Any) -> None:
        try:
            snapshot = replace(unpack(message.data), note="explored live")
            name = store.save_numbered(f"explore-{time.strftime('%Y%m%d')}", snapshot)
        except DepError as error:
            announce(ACTION, "", f"a mode was not saved: {error}")
        else:
            announce(ACTION, name, f"saved {store.path(name)}")

    node.create_subscription(String, FOUND, keep, SENDING)


@contextmanager
def exploring(client: Client) -> Iterator[list[str]]:
    """Have a running graph explore. The list gets a message for each mode that is saved."""
    saved: list[str] = []

    def on_event(event: Any) -> None:
        if event.action == ACTION:
            if not event.name:
                raise DepError(event.message)
            saved.append(event.message)

    client.setting("explore")
    events = client.node.create_subscription(SnapshotEvent, "snapshots/events", on_event, SENDING)
    client.wait(events.get_publisher_count, "no snapshot service to keep the modes was found")
    try:
        client.configure(explore=True, learning=True)
        yield saved
    finally:
        client.configure(explore=False)
