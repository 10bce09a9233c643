"""Puts the page together, and keeps it up to date."""

import contextlib
import itertools
import time
from collections.abc import Callable

from dep_controller.errors import DepError
from dep_controller.nodes import place
from dep_controller.nodes.tap import Tap
from dep_controller.view.errands import Errands
from dep_controller.view.grab import Grab
from dep_controller.view.live import TOPICS, Live
from dep_controller.view.modes import Modes
from dep_controller.view.server import PageServer
from dep_controller.view.settings import SettingsForm
from dep_controller.view.signals import Signals
from dep_controller.view.stage import Stage
from dep_controller.view.switch import Switch

FRAME_TIME = 0.04  # s
PANEL_FRAMES = 4  # The panels are drawn once in so many frames.
_BACKLOG = 50  # Messages of each topic per frame; lock-step sends more than is worth drawing.
_STOP_PATIENCE, _PATIENCE = 2.0, 8.0  # s


def serve(
    port: int, namespace: str, network: str, ended: Callable[[], bool], say: Callable[[str], None]
) -> None:
    """Serve the page until `ended`."""
    namespace, closing = place.full_namespace(namespace), contextlib.closing
    with contextlib.ExitStack() as stack:
        tap = stack.enter_context(Tap(TOPICS, namespace, network, _BACKLOG))
        server = PageServer(port, f"Arm in {namespace}" if namespace != "/" else "Arm")
        stack.callback(server.stop)
        urgent = stack.enter_context(closing(Errands(namespace, network, _STOP_PATIENCE)))
        errands = stack.enter_context(closing(Errands(namespace, network, _PATIENCE)))
        grab = stack.enter_context(closing(Grab(server, tap.node)))
        live, gui = Live(), server.gui

        gui.configure_theme(show_logo=False, show_share_button=False)
        stage, switch = Stage(server, live, grab), Switch(gui, live, urgent, errands, grab)
        signals, panel = Signals(gui, live), gui.add_panel()
        with panel.add_tab("Modes"):
            modes = Modes(gui, live, errands)
        with panel.add_tab("Settings"):
            settings = SettingsForm(gui, live, errands)
        panel.dock_right()
        panel.set_width(290)
        gui.main_panel.float(x=-10, y=10, width=250)
        server.on_client_connect(lambda _: modes.refresh())

        say(f"The live page is at {server.url}")
        with contextlib.suppress(DepError):  # The demo waits for this. A second page is welcome.
            stack.enter_context(place.claim(place.PAGE, namespace))
        for frame in itertools.takewhile(lambda _: not ended(), itertools.count()):
            due = time.monotonic() + FRAME_TIME
            live.take(tap.take())
            watched = bool(server.get_clients())
            with server.atomic():
                if watched:
                    stage.draw()
                if not frame % PANEL_FRAMES:
                    switch.draw()
                    modes.draw()
                    settings.draw()
                    if watched:
                        signals.draw()
            # It rests even when it is behind, so that it never fills a core.
            time.sleep(max(due - time.monotonic(), FRAME_TIME / 4))
