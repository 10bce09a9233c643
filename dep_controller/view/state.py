"""The state of the arm and its controller, in words."""

from html import escape
from typing import Any

from dep_controller.view.live import Live
from dep_controller.view.style import AMBER, GREEN, GREY, RED


def describe(live: Live) -> str:
    """HTML, in which all that came from the graph is text."""
    arm, controller = live.fresh("arm/status"), live.fresh("dep/status")
    if arm is not None:
        colour, headline, detail = _arm(arm)
    elif live.unguarded:
        colour, headline = AMBER, "No bridge, so no guard"
        detail = "Stop sets kappa to 0, which leads the muscles back to the centre."
    elif live.latest("arm/status") is not None:
        colour, headline = RED, "No word from the bridge"
        detail = (
            f"It has been silent for {live.silence('arm/status'):.0f} s. Stop may not reach it."
        )
    else:
        colour, headline, detail = GREY, "Waiting for an arm", "Start one with dep run."
    lines = [detail, _controller(controller, live.settings if arm and arm.paused else {})]
    if arm is not None:
        body = ", ".join(filter(None, (arm.body, arm.scene, "paused" * arm.paused)))
        lines += [body, f"Missed cycles: {arm.missed_cycles:,}"]
    return (
        f'<div class="dep" id="dep-state"><b style="color:{colour};font-size:1.25em">{headline}</b>'
        + "".join(f"<div>{escape(line)}</div>" for line in lines if line)
        + "</div>"
    )


def _arm(status: Any) -> tuple[str, str, str]:
    if status.state == status.FAULTED:
        return RED, "Fault: the arm holds", status.reason
    if status.state != status.ENABLED:
        return AMBER, "Holding", status.reason
    return GREEN, "Enabled", ""


def _controller(status: Any, paused_with: dict[str, Any]) -> str:
    if status is None:
        return "The controller is silent"
    mode = status.mode
    if mode == status.WAITING and paused_with:  # No news while time stands still.
        mode = status.LEARNING if paused_with.get("learning") else status.FROZEN
    text = {
        status.WAITING: "The controller waits for readings",
        status.LEARNING: "Learning",
        status.FROZEN: "Learning is off",
        status.PAUSED: "Learning waits for the arm",
    }.get(mode, mode)
    if status.snapshot:
        return f"{text}; {'fading to' if status.blending else 'playing'} {status.snapshot}"
    return f"{text}; a change is fading in" if status.blending else str(text)
