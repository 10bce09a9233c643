"""The rule's settings as ROS parameters that can be changed while it runs."""

from typing import Any

import msgspec
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter

from dep_controller.errors import DepError
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.parameters import pick
from dep_controller.rule.controller import Controller
from dep_controller.rule.settings import Settings


class LiveSettings:
    """Keeps a node's parameters and a controller's settings the same."""

    def __init__(self, node: BaseNode, controller: Controller) -> None:
        self._node, self._controller = node, controller
        self._refusal = ""
        node.declare(controller.settings, live=lambda name: name != "rate")
        node.add_pre_set_parameters_callback(self._coerce)
        node.add_on_set_parameters_callback(self._check)
        node.add_post_set_parameters_callback(self._apply)

    def refresh(self) -> None:
        """Show settings that changed by another route, such as a recall."""
        changed = [
            Parameter(name, value=value)
            for name, value in msgspec.structs.asdict(self._controller.settings).items()
            if value != self._node.get_parameter(name).value
        ]
        if changed:
            self._node.set_parameters_atomically(changed)

    def _coerce(self, parameters: list[Any]) -> list[Any]:
        """`2` and `1e-4` reach a node as an integer and as text; both mean a float."""
        changes, settings, self._refusal = _changes(parameters), self._controller.settings, ""
        try:
            settings = settings.changed(**changes)
        except DepError as error:
            # The present values get past rclpy's own checks, which would not name the setting.
            self._refusal = str(error)
        return [
            Parameter(p.name, value=getattr(settings, p.name))
            if p.name in changes
            else self._as_declared(p)
            for p in parameters
        ]

    def _as_declared(self, parameter: Any) -> Any:
        """For the node's other floats: rclpy does not chain the callbacks that could do this."""
        present = self._node.get_parameter_or(parameter.name).value
        if type(parameter.value) is int and isinstance(present, float):
            return Parameter(parameter.name, value=float(parameter.value))
        return parameter

    def _check(self, _: list[Any]) -> Any:
        return SetParametersResult(successful=not self._refusal, reason=self._refusal)

    def _apply(self, parameters: list[Any]) -> None:
        self._controller.configure(**_changes(parameters))


def _changes(parameters: list[Any]) -> dict[str, Any]:
    return pick({parameter.name: parameter.value for parameter in parameters}, Settings)
