"""Requests to the graph, which wait for their answers away from the page's loop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from html import escape

import viser

from dep_controller.errors import DepError
from dep_controller.nodes.client import Client
from dep_controller.view.style import GREY, RED

Errand = Callable[[Client], str]


class Errands:
    """Runs requests in the order given. Each instance has a client and a thread of its own."""

    def __init__(self, namespace: str, network: str, timeout: float) -> None:
        self.client = Client(namespace, network, timeout)
        self._thread = ThreadPoolExecutor(1)
        self._closed = False
        self._round = 0

    def run(self, errand: Errand, outcome: viser.GuiHtmlHandle) -> None:
        """Show the errand's message, or why it failed, in `outcome`."""
        given_in = self._round

        def attempt() -> None:
            if given_in != self._round:
                return
            try:
                colour, text = GREY, errand(self.client)
            except DepError as error:
                colour, text = RED, str(error)
            if text:
                outcome.content = (
                    f'<div class="dep" role="status" style="color:{colour}">{escape(text)}</div>'
                )

        if not self._closed:
            self._thread.submit(attempt).add_done_callback(lambda f: f.cancelled() or f.result())

    def abandon(self) -> None:
        """Drop the errands that have not begun."""
        self._round += 1

    def on_click(
        self, button: viser.GuiButtonHandle, errand: Errand, outcome: viser.GuiHtmlHandle
    ) -> None:
        """Run the errand on each click."""

        @button.on_click
        async def _(_: object) -> None:  # Async callbacks keep the order of the clicks.
            self.run(errand, outcome)

    def close(self) -> None:
        """Drop what has not begun, and leave the graph."""
        self._closed = True
        self._thread.shutdown(cancel_futures=True)
        self.client.close()
