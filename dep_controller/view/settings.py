"""The controller's settings."""

from typing import Any

import viser
from msgspec import inspect

from dep_controller.nodes.client import Client
from dep_controller.rule.settings import Settings
from dep_controller.schema import fields
from dep_controller.view.errands import Errands
from dep_controller.view.live import Live

_ELSEWHERE = ("rate", "learning")


class SettingsForm:
    """Nothing is sent before Apply: a number that is half typed would move the arm."""

    def __init__(self, gui: viser.GuiApi, live: Live, errands: Errands) -> None:
        self._live = live
        self._inputs: dict[str, Any] = {}
        self._shown: dict[str, str] = {}
        with gui.add_form(None) as form:
            for name, kind, _, description in fields(Settings):
                if name in _ELSEWHERE:
                    continue
                if isinstance(kind, inspect.LiteralType | inspect.BoolType):
                    choices = [str(value) for value in getattr(kind, "values", (True, False))]
                    self._inputs[name] = gui.add_dropdown(name, choices, hint=description)
                else:
                    self._inputs[name] = gui.add_text(name, "", hint=description)
            apply = gui.add_button("Apply")
        outcome = gui.add_html("")
        errands.on_click(apply, self._apply, outcome)
        form.on_submit(lambda _: errands.run(self._apply, outcome))

    def draw(self) -> None:
        """Show settings that changed, and leave what is being typed into the others."""
        for name, value in self._live.settings.items():
            if name in self._inputs and self._shown.get(name) != str(value):
                self._shown[name] = self._inputs[name].value = str(value)

    def _apply(self, client: Client) -> str:
        typed = {name: self._inputs[name].value.strip() for name in self._shown.copy()}
        changes = {name: text for name, text in typed.items() if text != self._shown[name]}
        if not changes:
            return "nothing was changed"
        known = {name: self._live.settings[name] for name in Settings.__struct_fields__}
        checked = Settings().changed(**known | changes)
        values = {name: getattr(checked, name) for name in changes}
        client.configure(**values)
        return ", ".join(f"{name} is {value}" for name, value in values.items())
