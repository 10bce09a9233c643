"""The controller's inlet: pairs the two sensor topics by their stamp."""

import time
from collections.abc import Callable
from functools import partial

from sensor_msgs.msg import JointState

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arrays import Array
from dep_controller.errors import DepError
from dep_controller.nodes.base import BaseNode
from dep_controller.nodes.wire import BRIDGE_MARK, LISTENING, Layout
from dep_controller.recording.joints import stamp_of

TOPICS = ("tendon_lengths", "spring_sensors")
MAX_READING = 100.0  # Times the arm's scale. More is a wrong unit or a broken sensor.
_MAX_UNPAIRED = 100
_STRANGER_QUIET = 0.5  # s


class Readings:
    """Calls `on_pair(stamp in ns, lengths, tensions)` the moment both are in, and sound."""

    def __init__(
        self,
        node: BaseNode,
        arm: ArmFile,
        on_pair: Callable[[int, Array, Array], None],
        *,
        bridged: bool,
        topics: tuple[str, str] = TOPICS,
    ) -> None:
        self._node, self._on_pair, self._topics = node, on_pair, topics
        self.bridged = bridged  # Also from the moment that a bridge is heard.
        self._stranger_until = 0.0
        self._layouts = (
            Layout(arm.muscles, "position", MAX_READING * arm.scaling.travel),
            Layout(arm.muscles, "effort", MAX_READING * arm.scaling.force),
        )
        self._unpaired: tuple[dict[int, Array], ...] = ({}, {})
        self._heard = [False, False]
        self._paired = False
        self.rejected = 0
        self._subscriptions = [
            node.create_subscription(
                JointState, topic, partial(self._on_message, side), LISTENING, raw=True
            )
            for side, topic in enumerate(topics)
        ]

    def warn_of_silence(self) -> None:
        """Name what has been missing since the last call."""
        for topic, heard in zip(self._topics, self._heard, strict=True):
            if not heard:
                self._node.complain(topic, "no messages arrive, so no targets are sent")
        if all(self._heard) and all(self._unpaired) and not self._paired:
            lengths, springs = self._topics
            self._node.complain(springs, f"its stamps never equal those of {lengths}")
        self._heard, self._paired = [False, False], False

    def _on_message(self, side: int, message: bytes) -> None:
        self._take(side, message)
        if self._unpaired[side]:
            # Its partner is nearly always here by now, and another wait costs more than the rule.
            taken = self._subscriptions[1 - side].handle.take_message(JointState, True)
            if taken is not None:
                self._take(1 - side, taken[0])

    def _from_one_arm(self, side: int, from_bridge: bool) -> bool:
        """A bare robot beside a bridge would obey targets meant for the other, so none go out."""
        self.bridged |= from_bridge
        if self.bridged and not from_bridge:
            self._stranger_until = time.monotonic() + _STRANGER_QUIET
            problem = "a robot other than the bridge publishes here, so no targets are sent"
            remedy = "give it a namespace, or arm:=external"
            self._node.complain(self._topics[side], f"{problem}; {remedy}")
        return time.monotonic() >= self._stranger_until

    def _take(self, side: int, message: bytes) -> None:
        self._heard[side] = True
        layout = self._layouts[side]
        try:
            values = layout.values(message)
        except DepError as error:
            self.rejected += 1
            self._node.complain(self._topics[side], f"message dropped: {error}")
            return
        if not self._from_one_arm(side, layout.frame_id == BRIDGE_MARK):
            return
        stamp = stamp_of(message)
        other = self._unpaired[1 - side].get(stamp)
        if other is None:
            waiting = self._unpaired[side]
            waiting[stamp] = values
            if len(waiting) > _MAX_UNPAIRED:
                del waiting[next(iter(waiting))]
            return
        self._on_pair(stamp, *((other, values) if side else (values, other)))
        self._paired = True
        # Each topic arrives in order, so whatever came before this pair has lost its partner.
        self._unpaired[side].clear()
        waiting = self._unpaired[1 - side]
        while stamp in waiting:
            del waiting[next(iter(waiting))]
