"""The controller's second inlet: the readings of an arm in another namespace."""

from typing import Any

from rcl_interfaces.msg import SetParametersResult

from dep_controller.arm.coupled import CoupledPolicy
from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.parameters import NO_EXPLORING, PartnerOptions
from dep_controller.nodes.readings import TOPICS, Readings

WEIGHT = "partner_weight"
_REPORT_INTERVAL = 0.5  # s


class Partner:
    """Shows a policy the partner's readings. They never cause a step, nor hold one up."""

    def __init__(self, node: BaseNode, policy: CoupledPolicy, options: PartnerOptions) -> None:
        self._node, self._policy = node, policy
        self._topics = options.partner_lengths, options.partner_springs
        own = {node.resolve_topic_name(topic) for topic in (*TOPICS, "motor_targets")}
        for topic in map(node.resolve_topic_name, self._topics):
            if topic in own:
                raise DepError(f"{topic} is this arm's own topic; name the partner's in full")
        self._stamp: int | None = None
        self._seen: bool | None = None
        self._readings = Readings(
            node, policy.arm, self._on_readings, bridged=False, topics=self._topics
        )
        node.add_on_set_parameters_callback(_refuse_exploring)
        node.add_post_set_parameters_callback(self._apply)
        node.every(_REPORT_INTERVAL, self._report)

    def _on_readings(self, stamp: int, lengths: Array, tensions: Array) -> None:
        before, self._stamp = self._stamp, stamp
        if self._stamp == before:  # A partner whose time stands still has fallen silent.
            return
        try:
            self._policy.see(lengths, tensions)
        except DepError as error:
            self._node.complain(self._topics[0], f"readings dropped: {error}")

    def _apply(self, parameters: list[Any]) -> None:
        for parameter in parameters:
            if parameter.name == WEIGHT:
                self._policy.controller.weight = parameter.value

    def _report(self) -> None:
        before, self._seen = self._seen, self._policy.controller.sees
        if self._seen != before:
            state = "seen" if self._seen else "not seen"
            self._node.get_logger().info(f"the partner is {state} on {' and '.join(self._topics)}")


def _refuse_exploring(parameters: list[Any]) -> Any:
    refused = any(parameter.name == "explore" and parameter.value for parameter in parameters)
    return SetParametersResult(successful=not refused, reason=NO_EXPLORING * refused)
