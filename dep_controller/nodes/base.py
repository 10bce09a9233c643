"""What the nodes share: checked parameters, steady timers, services that answer in words."""

import os
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any, TypeVar

from msgspec import inspect
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from dep_controller.errors import DepError
from dep_controller.nodes import place
from dep_controller.nodes.parameters import check_names, names_of, pick, read_params_file
from dep_controller.schema import Record, convert, fields

R = TypeVar("R", bound=Record)

WARNING_INTERVAL = 2.0  # s
_DISCOVERY_TIME = {"localhost": 0.3, "subnet": 1.5}  # s


class BaseNode(Node):
    """The only node of its role in its namespace."""

    def __init__(self, role: str) -> None:
        # Declaring the overrides is the public way to see them all, misspelt ones too.
        super().__init__(role, automatically_declare_parameters_from_overrides=True)
        self.role = role
        self.finished = False  # Set it to end the process.
        self.cut_short = False  # Set it if a signal came before the node's work was done.
        self._born = time.monotonic()
        self._claim = place.claim(role, self.get_namespace())
        self._steady_clock = Clock(clock_type=ClockType.STEADY_TIME)
        self._warned_at: dict[str, float] = {}

        self.given: dict[str, Any] = {}
        for flag, path in pairwise(sys.argv):
            if flag == "--params-file":
                me = {role: self.get_name()}
                self.given |= read_params_file(path, self.get_namespace(), me, whole=False)[role]
        if self.given.get("use_sim_time"):
            self.set_parameters([Parameter("use_sim_time", value=True)])
        self.given |= {name: p.value for name, p in self.get_parameters_by_prefix("").items()}

    def load(self, record: type[R], live: str = "") -> R:
        """Check the given parameters, and declare those of `record`: read-only but for `live`."""
        check_names(self.given, [*names_of(self.role), *record.__struct_fields__])
        options = convert(pick(self.given, record), record)
        self.declare(options, lambda name: name == live)
        return options

    def declare(self, values: Record, live: Callable[[str], bool] = lambda _: False) -> None:
        """Declare a record's fields as parameters, with their ranges and descriptions."""
        for field in fields(type(values)):
            kind = field.type
            descriptor = ParameterDescriptor(description=field.help, read_only=not live(field.name))
            if isinstance(kind, inspect.FloatType):
                low, high = float(kind.ge or 0), float(kind.le or 0)
                descriptor.floating_point_range = [
                    FloatingPointRange(from_value=low, to_value=high)
                ]
            elif isinstance(kind, inspect.IntType):
                descriptor.integer_range = [IntegerRange(from_value=kind.ge, to_value=kind.le)]
            if self.has_parameter(field.name):
                self.undeclare_parameter(field.name)
            value = getattr(values, field.name)
            self.declare_parameter(field.name, value, descriptor, ignore_override=True)

    def refuse_rival_on(self, topic: str) -> None:
        """Refuse to start if another node, perhaps on another machine, publishes `topic`."""
        deadline = self._born + _DISCOVERY_TIME[os.environ[place.NETWORK_VARIABLE]]
        time.sleep(max(0, deadline - time.monotonic()))
        if self.count_publishers(topic):
            raise place.occupied(f"publisher of {topic}", self.get_namespace())

    def every(self, seconds: float, callback: Callable[[], None]) -> Any:
        """A timer that neither simulated time nor a change of the wall clock can stall."""
        return self.create_timer(seconds, callback, clock=self._steady_clock)

    def serve(self, kind: Any, name: str, handler: Callable[[Any, Any], str]) -> None:
        """Offer a service. `handler(request, response)` returns a message or raises DepError."""

        def answer(request: Any, response: Any) -> Any:
            try:
                response.message, response.success = handler(request, response), True
            except DepError as error:
                response.message, response.success = str(error), False
            return response

        self.create_service(kind, name, answer)

    def serve_trigger(self, name: str, action: Callable[[], str]) -> None:
        """Offer a service that takes no arguments."""
        self.serve(Trigger, name, lambda *_: action())

    def complain(self, subject: str, problem: object) -> None:
        """Warn, though not about the same subject a hundred times a second."""
        now = time.monotonic()
        if now - self._warned_at.get(subject, -WARNING_INTERVAL) >= WARNING_INTERVAL:
            self._warned_at[subject] = now
            self.get_logger().warning(f"{self.resolve_topic_name(subject)}: {problem}")

    def after_event(self) -> None:
        """Called after every callback. Raising DepError ends the process with that message."""

    def close(self) -> None:
        """Leave things safe. Called once, however the node ends."""
