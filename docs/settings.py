"""Writes settings.md from the declarations in the source. A test keeps the two in step."""

from pathlib import Path

from msgspec import inspect

from dep_controller.arm.arm_file import ArmFile, Limits
from dep_controller.arm.hardware import Board, Hardware
from dep_controller.muscles import Scaling
from dep_controller.nodes.graph import Graph
from dep_controller.nodes.parameters import ExploreOptions, PartnerOptions
from dep_controller.rule.settings import PRESETS, Settings
from dep_controller.schema import fields

PAGE = Path(__file__).with_suffix(".md")


def shown(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:g}"
    return str(value) if isinstance(value, int | str) else ""


def allowed(kind):
    if isinstance(kind, inspect.LiteralType):
        return ", ".join(map(str, kind.values))
    if isinstance(kind, inspect.FloatType | inspect.IntType):
        return f"{kind.ge:g} to {kind.le:g}"
    return ""


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def settings_of(record, prefix=""):
    return [
        [f"`{prefix}{f.name}`", shown(f.default), allowed(f.type), f.description]
        for f in fields(record)
        if f.description
    ]


def page():
    header = ["Name", "Default", "Allowed", "Meaning"]
    presets = [Settings.from_preset(name) for name in PRESETS]
    differing = [
        [f"`{name}`", *(shown(getattr(preset, name)) for preset in presets)]
        for name in Settings.__struct_fields__
        if len({getattr(preset, name) for preset in presets}) > 1
    ]
    arm = settings_of(ArmFile) + settings_of(Scaling, "scaling.") + settings_of(Limits, "limits.")
    arm += settings_of(Hardware, "hardware.") + settings_of(Board, "hardware.boards.MUSCLE.")
    slow = ", ".join(f"`limits.{name}` {value:g}" for name, value in Hardware().limits.items())
    return f"""# Settings

<!-- Written by `python docs/settings.py`. Change the declarations in the source, not this page. -->

## Launch arguments

`name:=value` for `ros2 launch`, and `--name value` for `dep run`, with `-` for `_`.

{table(header, settings_of(Graph))}

## The rule

These are parameters of the node `dep_controller` and keyword arguments of `Dep`. All but `rate`
can be changed while the node runs. [The rule](rule.md) has the equations.

{table(header, settings_of(Settings))}

### Presets

{table(["Name", *(f"`{name}`" for name in PRESETS)], differing)}

## Exploring, and a partner

Further parameters of `dep_controller`, for [exploration](attractors.md) and for
[two arms that see each other](humanoids.md).

{table(header, settings_of(ExploreOptions) + settings_of(PartnerOptions))}

## The arm file

[config/arm.yaml](../config/arm.yaml) is an example. [Safety](safety.md) says how the limits act,
and [the hardware page](hardware.md) describes the section `hardware`. With that section, and for
the bodies `myorobotics` and `emulator`, these defaults suit the slower winches instead:
{slow}.

{table(header, arm)}
"""


if __name__ == "__main__":
    PAGE.write_text(page())
