"""Each node's parameters, and the file that sets them. Needs no ROS."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Annotated, Any

from dep_controller.errors import DepError, unknown
from dep_controller.files import blame, full_path
from dep_controller.rule.settings import Settings
from dep_controller.schema import Record, about, convert

BRIDGE, CONTROLLER, SNAPSHOT_SERVICE = "arm_bridge", "dep_controller", "snapshot_service"
BODIES = ("mujoco", "gazebo", "myorobotics", "emulator", "external")
SIMULATORS = ("mujoco", "gazebo")  # The bodies whose time the bridge controls.
HARDWARE = ("myorobotics", "emulator")  # The bodies behind the Myorobotics driver.
NO_EXPLORING = "explore: finds the modes of one arm, so it cannot run with a partner"
_TOPIC = r"(?=.{1,200}$)/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*"

ArmFilePath = Annotated[str, about("The arm file. Empty: the simulated arm's.")]
SnapshotFolder = Annotated[str, about("The folder of snapshots. Empty: in the user's data folder.")]
Preset = Annotated[str, about("The named settings that the controller starts from.")]


class BodyOptions(Record, frozen=True):
    """Which body runs, and how."""

    arm: Annotated[
        str, about(f"The body: {', '.join(BODIES)}, or a class of your own as FILE.py:CLASS.")
    ] = "mujoco"
    scene: Annotated[str, about("What a simulated arm has around it.")] = "table"
    port: Annotated[str, about("The real arm's CAN interface or serial adapter.")] = ""
    arm_file: ArmFilePath = ""
    seed: Annotated[int, about("Shifts a simulated arm's central pose.", 0, 2**63 - 1)] = 0
    lockstep: Annotated[bool, about("Simulate as fast as the controller answers.")] = False
    paused: Annotated[bool, about("Start a simulator paused; see sim/step and sim/pause.")] = False
    gui: Annotated[bool, about("Open Gazebo's window.")] = False
    seconds: Annotated[
        float, about("End after this long, simulated time in a simulator. 0: never.", 0, 1e9)
    ] = 0.0

    def __post_init__(self) -> None:
        if self.arm not in BODIES and not re.fullmatch(r"(.+\.py|\w[\w.]*):\w+", self.arm):
            raise unknown("arm", self.arm, [*BODIES, "FILE.py:CLASS", "MODULE:CLASS"])
        if (self.lockstep or self.paused) and self.arm not in SIMULATORS:
            raise DepError(f"lockstep and paused need a simulator, and the arm is {self.arm}")
        if self.gui and self.arm != "gazebo":
            raise DepError(f"gui opens Gazebo's window, and the arm is {self.arm}; try `dep view`")

    @property
    def simulated(self) -> bool:
        """Whether the arm stands in a simulated scene."""
        return self.arm in (*SIMULATORS, "emulator")


class BridgeOptions(BodyOptions, frozen=True):
    """The parameters of `arm_bridge`."""

    rate: Annotated[float, about("Readings per second.", 50, 2000)] = 100.0


class ControllerOptions(Record, frozen=True):
    """The parameters of `dep_controller`, apart from the rule's `Settings`."""

    preset: Preset = "default"
    arm_file: ArmFilePath = ""
    bridged: Annotated[bool, about("Answer only a bridge's readings, never a bare robot's.")] = (
        False
    )


class ExploreOptions(Record, frozen=True):
    """The switch of `dep_controller` for exploration, which is no part of a mode."""

    explore: Annotated[
        bool, about("While C learns, drive it from rhythm to rhythm and save each new one.")
    ] = False


class PartnerOptions(Record, frozen=True):
    """The parameters with which `dep_controller` sees a second arm."""

    partner_lengths: Annotated[str, about("The partner's tendon_lengths topic. Empty: none.")] = ""
    partner_springs: Annotated[str, about("The partner's spring_sensors topic.")] = ""
    partner_weight: Annotated[
        float, about("1 follows the partner, -1 does the opposite, 0 ignores it.", -1, 1)
    ] = 1.0
    partner_delay: Annotated[float, about("How late the partner is seen, s.", 0, 10)] = 0.0

    def __post_init__(self) -> None:
        if bool(self.partner_lengths) != bool(self.partner_springs):
            raise DepError("partner_lengths and partner_springs: name both topics, or neither")
        for name in ("partner_lengths", "partner_springs"):
            topic = getattr(self, name)
            if topic and not re.fullmatch(_TOPIC, topic, re.ASCII):
                raise DepError(f"{name}: {topic!r} is not a topic such as /left/tendon_lengths")


class SnapshotOptions(Record, frozen=True):
    """The parameters of `snapshot_service`."""

    snapshots: SnapshotFolder = ""


RECORDS: dict[str, tuple[type[Record], ...]] = {
    BRIDGE: (BridgeOptions,),
    CONTROLLER: (ControllerOptions, Settings, ExploreOptions, PartnerOptions),
    SNAPSHOT_SERVICE: (SnapshotOptions,),
}
_SWITCHES = {"on": True, "yes": True, "off": False, "no": False}
_WORDS = {  # The parameters that hold text, even if it looks like a number or a switch.
    name
    for record in chain(*RECORDS.values())
    for name, default in zip(record.__struct_fields__, record.__struct_defaults__, strict=True)
    if isinstance(default, str)
}
_OF_ROS = ("use_sim_time", "start_type_description_service")


def names_of(role: str) -> list[str]:
    """The parameters that a node takes."""
    own = [name for record in RECORDS.get(role, ()) for name in record.__struct_fields__]
    return [*own, *_OF_ROS]


def check_names(values: Mapping[str, Any], known: list[str]) -> None:
    """Refuse a misspelt parameter."""
    for name in values:
        if name not in known:
            raise unknown("parameter", name, known)


def pick(values: Mapping[str, Any], record: type[Record]) -> dict[str, Any]:
    """Those of the values that belong to `record`."""
    return {name: values[name] for name in record.__struct_fields__ if name in values}


def controller_setup(values: Mapping[str, Any]) -> tuple[ControllerOptions, Settings]:
    """Check the controller's parameters: a preset, with single settings on top."""
    explore = convert(pick(values, ExploreOptions), ExploreOptions).explore
    if convert(pick(values, PartnerOptions), PartnerOptions).partner_lengths and explore:
        raise DepError(NO_EXPLORING)
    options = convert(pick(values, ControllerOptions), ControllerOptions)
    return options, Settings.from_preset(options.preset, **pick(values, Settings))


def read_params_file(
    path: str, namespace: str, nodes: Mapping[str, str], *, whole: bool
) -> dict[str, dict[str, Any]]:
    """The values that a ROS parameter file gives each of `nodes`, which maps roles to names.

    Unlike in ROS, a section with no namespace applies in every namespace, so that moving
    the nodes never drops their settings unnoticed. If `whole`, each section must reach a
    node; otherwise one of them must.
    """
    from dep_controller.yaml_files import read_yaml

    values: dict[str, dict[str, Any]] = {role: {} for role in nodes}
    prefix = namespace.rstrip("/")
    with blame(path):
        sections, unused = list(_sections(read_yaml(full_path(path), _WORDS), "")), []
        for pattern, section in sections:
            roles = {*RECORDS, *nodes}
            named = [role for role in roles if _names(pattern, prefix, nodes.get(role, role))]
            if named:
                check_names(section, sorted({name for role in named for name in names_of(role)}))
            if ":" in str(section.get("arm")):
                raise DepError("arm: a file never runs code; name your class as an argument")
            if not nodes.keys() & named:
                unused.append(pattern)
            for role in nodes.keys() & named:
                values[role] |= {k: v for k, v in section.items() if k in names_of(role)}
        if unused and (whole or len(unused) == len(sections)):
            running = ", ".join(f"{prefix}/{name}" for name in nodes.values())
            raise DepError(f"the section {unused[0]!r} matches no node here: {running}")
    return values


def _sections(data: Any, pattern: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if not isinstance(data, dict) or not data:
        found = f"{pattern!r} is not under 'NODE: ros__parameters:'" if pattern else "no sections"
        raise DepError(f"{found}; config/params.yaml shows the layout")
    for key, inner in data.items():
        if key != "ros__parameters":
            yield from _sections(inner, f"{pattern}/{key}" if pattern else str(key))
        elif inner is None or isinstance(inner, dict):
            yield pattern, {name: _as_in_ros(name, value) for name, value in (inner or {}).items()}
        else:
            raise DepError(f"{pattern}: ros__parameters must hold 'name: value' lines")


def _as_in_ros(name: str, value: Any) -> Any:
    value = value if name in _WORDS else _SWITCHES.get(str(value).lower(), value)
    if name in _OF_ROS and not isinstance(value, bool):  # No record of ours checks these.
        raise DepError(f"{name}: must be true or false")
    return value


def _names(pattern: str, namespace: str, node: str) -> bool:
    """Whether a section's pattern, with its wildcards, means this node."""
    parts = [part for part in pattern.split("/") if part]
    if parts == [node]:
        return True
    if parts.count("**") > 2:  # More add nothing but time to match.
        raise DepError(f"too many wildcards in {pattern!r}")
    wildcards = {"**": "(/[^/]+)*", "*": "/[^/]+"}
    expression = "".join(wildcards.get(part, f"/{re.escape(part)}") for part in parts)
    return re.fullmatch(expression, f"{namespace}/{node}") is not None
