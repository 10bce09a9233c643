"""Talking to a running graph, from a command, a test or another node."""

import os
import re
import time
from collections.abc import Callable
from typing import Any, Self

import rclpy
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from dep_controller.errors import DepError
from dep_controller.nodes import place
from dep_controller.nodes.parameters import CONTROLLER
from dep_controller.nodes.wire import LISTENING

TIMEOUT = 5.0  # s
_POLL = 0.005  # s


def _request(kind: Any, fields: dict[str, Any]) -> Any:
    """rclpy reads an integer in a float field as garbage, and crashes on broken text."""
    types = kind.Request.get_fields_and_field_types()
    for name, value in fields.items():
        if types[name] == "double":
            fields[name] = float(value)
        elif types[name] == "sequence<double>":
            fields[name] = list(map(float, value))
        elif types[name] == "string" and re.search("[\0\ud800-\udfff]", value):
            raise DepError(f"{name} is not valid text")
    return kind.Request(**fields)


class Client:
    """A hidden node with an executor of its own, so it may wait even inside a callback.

    Every wait has a deadline and raises DepError when it passes.
    """

    def __init__(self, namespace: str = "/", network: str = "localhost", timeout: float = TIMEOUT):
        self.timeout = timeout
        namespace = place.full_namespace(namespace)
        os.environ.update(place.discovery(network))
        self._context = Context()
        rclpy.init(
            args=[],
            context=self._context,
            domain_id=place.domain_id(),
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self.node = rclpy.create_node(
            f"_dep_client_{os.getpid()}_{id(self):x}",
            namespace=namespace,
            context=self._context,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients: dict[str, Any] = {}

    def wait(
        self, condition: Callable[[], object], what: str, timeout: float | None = None
    ) -> None:
        """Handle messages until `condition` holds."""
        timeout = self.timeout if timeout is None else timeout
        deadline = time.monotonic() + timeout
        while not condition():
            if time.monotonic() > deadline:
                raise DepError(f"{what} within {timeout:g} s")
            self._executor.spin_once(timeout_sec=_POLL)

    def connect(self, kind: Any, name: str) -> Any:
        """Start to look for a service, ahead of its first call."""
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        return self._clients[name]

    def request(self, kind: Any, name: str, /, **fields: Any) -> Any:
        """Call a service and return its response, whatever that says."""
        client, full_name = self.connect(kind, name), self.node.resolve_service_name(name)
        try:
            self.wait(client.service_is_ready, f"nothing offered {full_name}")
        except DepError as error:
            where = f"in this namespace and ROS_DOMAIN_ID ({place.domain_id()})"
            raise DepError(f"{error}; is its node running {where}?") from None
        future = client.call_async(_request(kind, fields))
        try:
            self.wait(future.done, f"{full_name} may yet act on the request, but did not answer")
        finally:
            client.remove_pending_request(future)
        return future.result()

    def call(self, kind: Any, name: str, /, **fields: Any) -> Any:
        """Call a service. A refusal raises DepError with its message."""
        response = self.request(kind, name, **fields)
        if not response.success:
            raise DepError(response.message)
        return response

    def trigger(self, name: str) -> str:
        """Call a service that takes no arguments, and return its message."""
        return str(self.call(Trigger, name).message)

    def configure(self, **settings: Any) -> None:
        """Change the controller's settings, all of them or none."""
        parameters = [Parameter(k, value=v).to_parameter_msg() for k, v in settings.items()]
        service = f"{CONTROLLER}/set_parameters_atomically"
        result = self.request(SetParametersAtomically, service, parameters=parameters).result
        if not result.successful:
            raise DepError(result.reason)

    def setting(self, name: str) -> Any:
        """One of the controller's settings."""
        values = self.request(GetParameters, f"{CONTROLLER}/get_parameters", names=[name]).values
        if not values:
            raise DepError(f"the controller has no parameter {name!r}")
        return parameter_value_to_python(values[0])

    def receive(self, kind: Any, topic: str) -> Any:
        """The next message on a topic."""
        messages: list[Any] = []
        subscription = self.node.create_subscription(kind, topic, messages.append, LISTENING)
        try:
            self.wait(lambda: messages, f"nothing came on {subscription.topic_name}")
        finally:
            self.node.destroy_subscription(subscription)
        return messages[0]

    def close(self) -> None:
        """Leave the graph."""
        self._executor.shutdown()
        self.node.destroy_node()
        self._context.try_shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
