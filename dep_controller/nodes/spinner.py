"""Runs a node's callbacks, at a fraction of the cost of rclpy's executor.

That one builds its wait set anew for every message, which is two thirds of a control cycle's work.
Its `EventsExecutor` is experimental and can crash (ros2/rclpy#1644).
"""

from collections.abc import Callable
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation

_FOREVER = -1


class Spinner:
    """Serves subscriptions, timers and services with plain callbacks; no clients or coroutines."""

    def __init__(self, node: Any, after_each: Callable[[], None]) -> None:
        self._node, self._after_each = node, after_each
        self._sizes: tuple[int, int, int] | None = None

    def turn(self) -> None:
        """Wait for work, and give everything that is ready one call."""
        node = self._node
        subscriptions, timers, services = [*node.subscriptions], [*node.timers], [*node.services]
        ready = self._wait(subscriptions, timers, services)
        # Messages first: an answer that has arrived is in time for the tick that is due with it.
        for subscription in ready("subscription", subscriptions):
            if taken := subscription.handle.take_message(subscription.msg_type, subscription.raw):
                subscription.callback(taken[0])
                self._after_each()
        for timer in ready("timer", timers):
            timer.handle.call_timer()
            timer.callback()
            self._after_each()
        for service in ready("service", services):
            request, header = service.handle.service_take_request(service.srv_type.Request)
            if header is not None:
                response = service.callback(request, service.srv_type.Response())
                service.send_response(response, header)
                self._after_each()

    def _wait(
        self, subscriptions: list[Any], timers: list[Any], services: list[Any]
    ) -> Callable[[str, list[Any]], list[Any]]:
        sizes = len(subscriptions), len(timers), len(services)
        if sizes != self._sizes:
            self._sizes = sizes
            self._wait_set = rclpy_implementation.WaitSet(
                sizes[0], 0, sizes[1], 0, sizes[2], 0, self._node.context.handle
            )
        wait_set = self._wait_set
        wait_set.clear_entities()
        for subscription in subscriptions:
            wait_set.add_subscription(subscription.handle)
        for timer in timers:
            wait_set.add_timer(timer.handle)
        for service in services:
            wait_set.add_service(service.handle)
        wait_set.wait(_FOREVER)

        def ready(kind: str, entities: list[Any]) -> list[Any]:
            pointers = wait_set.get_ready_entities(kind)
            return pointers and [each for each in entities if each.handle.pointer in pointers]

        return ready
