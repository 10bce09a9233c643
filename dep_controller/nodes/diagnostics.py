"""The bridge's entries on /diagnostics (REP 107)."""

from collections.abc import Iterator, Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from dep_controller.arm.body import Health
from dep_controller.arm.extremes import Extremes
from dep_controller.arm.guard import Guard, State
from dep_controller.arm.monitor import SLACK
from dep_controller.nodes.base import BaseNode

_LEVELS = {
    "ok": DiagnosticStatus.OK,
    "warn": DiagnosticStatus.WARN,
    "error": DiagnosticStatus.ERROR,
}


def diagnose(
    node: BaseNode,
    hardware: str,
    guard: Guard,
    extremes: Extremes,
    counts: Mapping[str, int],
    of_body: list[Health],
) -> Any:
    """One entry for the guard, one for each muscle, and the body's own."""
    entries = {entry.name: entry for entry in _of_guard(guard, extremes, counts)}
    for entry in of_body:
        known = entries.get(entry.name, entry)
        worst = max(known, entry, key=lambda health: _LEVELS[health.level])
        entries[entry.name] = worst._replace(values={**known.values, **entry.values})
    report = DiagnosticArray()
    report.header.stamp = node.get_clock().now().to_msg()
    report.status = [
        DiagnosticStatus(
            level=_LEVELS[entry.level],
            name=f"{node.get_fully_qualified_name().lstrip('/')}: {entry.name}",
            message=entry.message,
            hardware_id=hardware,
            values=[KeyValue(key=key, value=str(value)) for key, value in entry.values.items()],
        )
        for entry in entries.values()
    ]
    return report


def _of_guard(guard: Guard, extremes: Extremes, counts: Mapping[str, int]) -> Iterator[Health]:
    faulted = guard.state is State.FAULTED
    state = f"{guard.state}: {guard.reason}" if guard.reason else str(guard.state)
    yield Health("guard", "error" if faulted else "ok", state, counts)
    causes = {fault.muscle: fault.cause for fault in (*guard.faults, guard.latched) if fault}
    reading = guard.reading
    for index, muscle in enumerate(guard.arm.muscles):
        tension = reading.tensions[index]
        values = {
            "length (m)": f"{reading.lengths[index]:.5f}",
            "tension (N)": f"{tension:.1f}",
            "peak tension (N)": f"{extremes.peak_tensions[index]:.1f}",
            "longest slack (s)": f"{extremes.longest_slacks[index]:.3f}",
        }
        if muscle in causes:
            yield Health(muscle, "error", causes[muscle], values)
        elif tension < SLACK:
            yield Health(muscle, "warn", "slack", values)
        elif tension > guard.arm.limits.overload:
            yield Health(muscle, "warn", "overloaded", values)
        else:
            yield Health(muscle, "ok", "taut", values)
