"""Notices a spring that no longer answers its winch."""

from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.monitor import SLACK
from dep_controller.myorobotics.winch import REHOME, Winch

# m of winch travel on one spring count. A sound arm that follows its winch exactly reached 7 mm.
UNANSWERED = 0.012


class SpringWatch:
    """The guard would reel in for ever on a reading that stays below its floor."""

    def __init__(self, winch: Winch, arm: ArmFile) -> None:
        self._winch, self._overload = winch, arm.limits.overload
        self._most = UNANSWERED / arm.winches.metres_per_count
        self._spring, self._count = winch.board.spring, winch.board.count

    def check(self, tension: float) -> None:
        """Call after each poll of a sound winch. It may give the winch up."""
        winch, board = self._winch, self._winch.board
        # Slack has a fault of its own, and a spring at its stop must go on being paid out.
        if board.spring != self._spring or not SLACK <= tension <= self._overload:
            self._spring, self._count = board.spring, board.count
        elif abs(travel := board.count - self._count) >= self._most:
            reeled_in = travel * winch.paying_out < 0
            winch.back_off(
                self._count if reeled_in else board.count,
                f"the spring stayed at {tension:.0f} N while the winch moved "
                f"{UNANSWERED * 1000:g} mm, so its sensor is stuck or the tendon snapped{REHOME}",
            )
