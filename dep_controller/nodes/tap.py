"""Listens to a graph in batches, at a fraction of an executor's cost and with no hold on it."""

import contextlib
import threading
import time
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, WrenchStamped
from rcl_interfaces.msg import Parameter, ParameterEvent
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.parameter import parameter_value_to_python
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState

from dep_controller.errors import DepError
from dep_controller.msg import ArmStatus, DepStatus, SnapshotEvent, Weights
from dep_controller.nodes.client import Client
from dep_controller.nodes.parameters import BRIDGE, CONTROLLER
from dep_controller.nodes.wire import stamp_at

SETTINGS = "/parameter_events"
TOPICS = {
    "tendon_lengths": JointState,
    "spring_sensors": JointState,
    "motor_targets": JointState,
    "joint_states": JointState,
    "arm/status": ArmStatus,
    "dep/status": DepStatus,
    "dep/weights": Weights,
    "snapshots/events": SnapshotEvent,
    "sim/hand": PointStamped,
    "sim/guide_point": PointStamped,
    "sim/guide_force": WrenchStamped,
    "/diagnostics": DiagnosticArray,
    SETTINGS: ParameterEvent,
}
# These are said only once. For the rest, a publisher must never wait for us or send again.
_RELIABLE = ("snapshots/events", SETTINGS)
_PATIENCE = 2.0  # s for a node's answer
_LOOK_INTERVAL = 0.1  # s between looks for a node that has come


class Heard(NamedTuple):
    """A message as it came."""

    received: int  # ns
    sent: int  # ns
    topic: str
    data: bytes
    number: int | None = None  # Counted by its publisher.

    def decode(self) -> Any:
        """The message itself."""
        return deserialize_message(self.data, TOPICS[self.topic])


def _never(_: object) -> None:
    """rclpy wants a callback."""


class Tap:
    """Keeps the latest `depth` messages of each topic until they are taken.

    Whenever the bridge or the controller appears, all its parameters come as one event.
    """

    def __init__(self, topics: Iterable[str], namespace: str, network: str, depth: int) -> None:
        self._client = Client(namespace, network, _PATIENCE)
        asker = self._client.node
        # No executor serves this node, so its messages wait in the middleware's queues.
        self.node = rclpy.create_node(
            f"{asker.get_name()}_tap",
            namespace=asker.get_namespace(),
            context=asker.context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._subscriptions = [(topic, self._subscribe(topic, depth)) for topic in topics]
        # The answers go by a hidden topic to ourselves. rclpy's own serialiser would leave spare
        # bytes at their end, which strict readers of a recording refuse.
        kept = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        self._answers = asker.create_publisher(ParameterEvent, asker.get_name(), kept)
        echo = self.node.create_subscription(ParameterEvent, asker.get_name(), _never, kept)
        self._subscriptions.append((SETTINGS, echo))
        prefix = asker.get_namespace().rstrip("/")
        self._nodes = {f"{prefix}/{role}" for role in (BRIDGE, CONTROLLER)}
        self._closing = threading.Event()
        self._asking = threading.Thread(target=self._ask_newcomers)
        self._asking.start()

    def take(self) -> list[Heard]:
        """What has come since the last call, in the order of arrival."""
        heard = []
        for topic, subscription in self._subscriptions:
            with subscription.handle:
                for _ in range(subscription.qos_profile.depth):
                    if not (taken := subscription.handle.take_message(TOPICS[topic], True)):
                        break
                    data, info = taken
                    times = info["received_timestamp"] or time.time_ns(), info["source_timestamp"]
                    message = Heard(*times, topic, data, info.get("publication_sequence_number"))
                    if topic != SETTINGS or message.decode().node in self._nodes:
                        heard.append(message)
        return sorted(heard, key=lambda message: message.received)

    def close(self) -> None:
        """Leave the graph."""
        self._closing.set()
        self._asking.join()
        self.node.destroy_node()
        self._client.close()

    def _subscribe(self, topic: str, depth: int) -> Any:
        policies = ReliabilityPolicy
        policy = policies.RELIABLE if topic in _RELIABLE else policies.BEST_EFFORT
        quality = QoSProfile(depth=max(depth, 100 * (topic in _RELIABLE)), reliability=policy)
        return self.node.create_subscription(TOPICS[topic], topic, _never, quality)

    def _ask_newcomers(self) -> None:
        known: set[str] = set()
        while not self._closing.wait(_LOOK_INTERVAL):
            for node in self._nodes:
                service = self._client.connect(GetParameters, f"{node}/get_parameters")
                if not service.service_is_ready():
                    known.discard(node)
                elif node not in known:
                    with contextlib.suppress(DepError):  # Then it is asked again.
                        self._answers.publish(self._ask(node))
                        known.add(node)

    def _ask(self, node: str) -> Any:
        names = self._client.request(ListParameters, f"{node}/list_parameters").result.names
        values = self._client.request(GetParameters, f"{node}/get_parameters", names=names).values
        parameters = [Parameter(name=n, value=v) for n, v in zip(names, values, strict=False)]
        return ParameterEvent(stamp=stamp_at(time.time_ns()), node=node, new_parameters=parameters)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def parameter_values(event: Any) -> dict[str, Any]:
    """The values that a ParameterEvent sets."""
    parameters = (*event.new_parameters, *event.changed_parameters)
    return {each.name: parameter_value_to_python(each.value) for each in parameters}
