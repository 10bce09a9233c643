"""Stop and enable, with the state beside them."""

import viser
from std_srvs.srv import Trigger

from dep_controller.nodes.client import Client
from dep_controller.view.errands import Errands
from dep_controller.view.grab import Grab
from dep_controller.view.live import Live
from dep_controller.view.state import describe
from dep_controller.view.style import SHEET

# viser lets a click fold a panel away. The stop button must not go with it.
_ALWAYS_OPEN = """<style>
[data-dock-unmergeable-header] { pointer-events: none }
[data-dock-unmergeable-header] :is(button, [role=button]) { display: none !important }
</style>"""
# viser's own hot keys are dead while a field has the focus. Inserted HTML can run code only
# through a handler such as this one.
_ESCAPE_KEY = """<img hidden src="data:," onerror="window.addEventListener('keydown', (event) => {
  if (event.key === 'Escape')
    document.querySelector('.icon-tabler-hand-stop').closest('button').click()
}, true)">"""


class Switch:
    """The main panel. Its errands are its own, so that a stop never waits behind a save."""

    def __init__(
        self, gui: viser.GuiApi, live: Live, errands: Errands, others: Errands, grab: Grab
    ) -> None:
        self._live, self._others, self._grab = live, others, grab
        for service in ("arm/stop", "arm/enable", "snapshots/stop"):
            errands.client.connect(Trigger, service)
        button = gui.add_button("STOP (Esc)", color="red", icon=viser.Icon.HAND_STOP)
        self._enable = gui.add_button("Enable", color="green", disabled=True)
        self._state = gui.add_html("")
        self._outcome = outcome = gui.add_html("")
        gui.add_html(SHEET + _ALWAYS_OPEN + _ESCAPE_KEY)
        errands.on_click(button, self._stop, outcome)
        errands.on_click(self._enable, lambda client: client.trigger("arm/enable"), outcome)

    def draw(self) -> None:
        """Show the present state."""
        status = self._live.fresh("arm/status")
        self._enable.disabled = status is None or status.state == status.ENABLED
        self._state.content = describe(self._live)

    def _stop(self, client: Client) -> str:
        self._grab.release()
        if self._live.unguarded:  # Nothing latches, so a recall that is on its way would undo it.
            self._others.abandon()
            self._others.run(lambda late: stop(late, self._live), self._outcome)
        return stop(client, self._live)


def stop(client: Client, live: Live) -> str:
    """Hold the arm or, where no guard can, take the gain away."""
    if client.connect(Trigger, "arm/stop").service_is_ready() or not live.unguarded:
        return client.trigger("arm/stop")
    try:
        client.trigger("snapshots/stop")  # The next step of a sequence would bring its gain back.
    finally:
        client.configure(kappa=0.0)
    return "kappa is 0; raise it under Settings to go on"
