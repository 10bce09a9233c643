"""Teaching, saving, recalling and blending modes."""

from html import escape
from typing import Any

import viser

from dep_controller import srv
from dep_controller.errors import DepError
from dep_controller.nodes.client import Client
from dep_controller.rule.settings import MAX_TRANSITION
from dep_controller.sim.guide import PATTERNS
from dep_controller.view.errands import Errands
from dep_controller.view.live import Live

_NONE = "(none saved)"  # No snapshot can have this name.
_HOW = "Drag the hand along a path a few times, then let go. Hold Shift to lift it."


class Modes:
    """The first tab on the right."""

    def __init__(self, gui: viser.GuiApi, live: Live, errands: Errands) -> None:
        self._live, self._errands = live, errands
        self._notes: dict[str, str] = {}
        self._listed_for: object = None
        self._learning_shown: bool | None = None
        self._outcome = gui.add_html("", order=1e9)
        self._listing = errands.client.connect(srv.ListSnapshots, "snapshots/list")

        self._learning: Any = gui.add_checkbox("Learning", False, hint="Off freezes C.")
        self._learning.on_update(self._on_learning)
        self._button(gui, "Forget the mode", lambda client: client.trigger("dep/reset"))
        with gui.add_folder("Guide") as self._guide:
            gui.add_html(f'<div class="dep">{_HOW}</div>')
            self._pattern = gui.add_dropdown("Or a pattern", list(PATTERNS))
            self._button(gui, "Lead the hand", self._lead)
        with gui.add_folder("Save"):
            self._name, self._note = gui.add_text("Name", ""), gui.add_text("Note", "")
            self._overwrite: Any = gui.add_checkbox("Replace", False, hint="If the name is taken.")
            self._button(gui, "Save this mode", self._save)
        with gui.add_folder("Recall and blend"):
            self._first: Any = gui.add_dropdown("Mode", [_NONE])
            self._about = gui.add_html("")
            self._transition = gui.add_number("Fade, s", 1.0, min=0.1, max=MAX_TRANSITION, step=0.1)
            self._button(gui, "Recall", self._recall)
            self._second = gui.add_dropdown("Blend with", [_NONE])
            self._share = gui.add_slider("Its share", 0.0, 1.0, 0.05, 0.5)
            self._button(gui, "Blend", self._blend)

    def draw(self) -> None:
        """Follow changes that were made elsewhere."""
        live, status = self._live, self._live.latest("arm/status")
        self._guide.visible = bool(status and status.scene)
        if (learning := live.settings.get("learning")) != self._learning_shown:
            self._learning_shown = self._learning.value = bool(learning)
        note = self._notes.get(self._first.value, "")
        self._about.content = f'<div class="dep">{escape(note[:300])}</div>' if note else ""
        ready = self._listing.service_is_ready()
        if (live.snapshot_events, ready) != self._listed_for:
            self._listed_for = live.snapshot_events, ready
            if ready:
                self._errands.run(self._list, self._outcome)

    def refresh(self) -> None:
        """List the folder again, for files that came by no service."""
        self._listed_for = None

    def _button(self, gui: viser.GuiApi, label: str, errand: Any) -> None:
        self._errands.on_click(gui.add_button(label), errand, self._outcome)

    async def _on_learning(self, event: viser.GuiEvent[Any]) -> None:
        wanted = bool(self._learning.value)

        def switch(client: Client) -> str:
            try:
                client.configure(learning=wanted)
            except DepError:
                self._learning_shown = None  # The box goes back to the truth.
                raise
            return f"learning is {'on' if wanted else 'off'}"

        if event.client is not None:  # Not our own update.
            self._errands.run(switch, self._outcome)

    def _list(self, client: Client) -> str:
        entries = client.call(srv.ListSnapshots, "snapshots/list").snapshots
        self._notes = {entry.name: entry.problem or entry.note for entry in entries}
        self._first.options = self._second.options = list(self._notes) or [_NONE]
        return ""

    def _lead(self, client: Client) -> str:
        return str(client.call(srv.GuideHand, "sim/guide", pattern=self._pattern.value).message)

    def _save(self, client: Client) -> str:
        if not client.setting("kappa"):
            raise DepError("kappa is 0, so this mode would not move; raise it first")
        name, overwrite = self._name.value.strip(), bool(self._overwrite.value)
        request = {"name": name, "note": self._note.value, "overwrite": overwrite}
        saved = client.call(srv.SaveSnapshot, "snapshots/save", **request)
        self._overwrite.value = False
        self._list(client)
        self._first.value = name
        return str(saved.message).replace(saved.path, repr(name))

    def _recall(self, client: Client) -> str:
        request = {"name": self._chosen(self._first), "transition": float(self._transition.value)}
        return str(client.call(srv.RecallSnapshot, "snapshots/recall", **request).message)

    def _blend(self, client: Client) -> str:
        share = float(self._share.value)
        response = client.call(
            srv.PlayMode,
            "snapshots/play",
            names=[self._chosen(self._first), self._chosen(self._second)],
            weights=[1 - share, share],
            transition=float(self._transition.value),
        )
        return str(response.message)

    def _chosen(self, choice: viser.GuiDropdownHandle[str]) -> str:
        if choice.value == _NONE:
            raise DepError("save a mode first")
        return choice.value
