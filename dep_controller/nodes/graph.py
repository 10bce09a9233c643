"""The one list of processes behind `ros2 launch` and `dep run`. Needs no ROS."""

import json
import sys
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple, Self

import msgspec

from dep_controller.errors import DepError
from dep_controller.nodes import place
from dep_controller.nodes.parameters import (
    BRIDGE,
    CONTROLLER,
    HARDWARE,
    RECORDS,
    SIMULATORS,
    SNAPSHOT_SERVICE,
    BodyOptions,
    BridgeOptions,
    ControllerOptions,
    Preset,
    SnapshotFolder,
    SnapshotOptions,
    controller_setup,
    pick,
    read_params_file,
)
from dep_controller.schema import about, convert, fields

_FINDS_FILE = {"params_file", "namespace"}


class Process(NamedTuple):
    """One process to start."""

    name: str
    command: list[str]
    environment: dict[str, str]  # To add to the inherited one.
    essential: bool = True  # Whether its end ends the run.


class Graph(BodyOptions, frozen=True):
    """The launch arguments."""

    params_file: Annotated[str, about("A ROS parameter file; see config/params.yaml.")] = ""
    preset: Preset = "default"
    snapshots: SnapshotFolder = ""
    namespace: Annotated[str, about("The namespace of all nodes.")] = "/"
    network: Annotated[place.Network, about("Who can find the nodes, and so move the arm.")] = (
        "localhost"
    )
    part: Annotated[
        Literal["all", "bridge", "controller"],
        about("Which nodes to start here. The controller comes with the snapshot service."),
    ] = "all"
    view: Annotated[bool, about("Serve the live page, as `dep view` does.")] = False
    record: Annotated[str, about("Record the run into this new FILE.mcap.")] = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.part == "bridge" and self.arm == "external":
            raise DepError("part: the arm `external` has no bridge")

    @property
    def has_bridge(self) -> bool:
        """Whether a bridge is among the processes."""
        return self.arm != "external" and self.part != "controller"

    @classmethod
    def from_launch(cls, given: Mapping[str, Any]) -> Self:
        """Check the arguments. Those left empty come from the parameter file or the defaults."""
        given = {name: value for name, value in given.items() if value not in (None, "")}
        given["namespace"] = place.full_namespace(given.get("namespace", ""))
        graph = convert({name: given[name] for name in given.keys() & _FINDS_FILE}, cls)
        from_file: dict[str, Any] = {}
        for values in graph._file_values().values():
            for name, value in pick(values, cls).items():
                if from_file.setdefault(name, value) != value and name not in given:
                    raise DepError(f"{graph.params_file}: the nodes disagree on {name}")
        if (from_file | given).get("arm") in HARDWARE:
            from_file.setdefault("preset", "myorobotics")  # These winches are slow.
        return convert(from_file | given, cls)

    def processes(self) -> list[Process]:
        """What to start, the bridge first. Raises DepError if it could not or must not start."""
        processes = [process for process in self._nodes() if self._starts(process.name)]
        if self.record:
            from dep_controller.recording.destination import check_destination

            path = check_destination(self.record)
            for process in processes:
                process.environment[place.AWAIT_VARIABLE] = self.namespace
            processes.append(self.onlooker(place.RECORDER, "record", path))
        if self.view:
            processes.append(self.onlooker(place.PAGE, "view"))
        return processes

    def onlooker(self, name: str, *arguments: object) -> Process:
        """A `dep` command that watches this graph, which runs on without it."""
        command = [sys.executable, "-P", "-m", "dep_controller", *map(str, arguments)]
        command += ["--namespace", self.namespace, "--network", self.network]
        return Process(name, command, {}, essential=False)

    def _starts(self, name: str) -> bool:
        return self.part in (
            "all",
            "controller" if name in (CONTROLLER, SNAPSHOT_SERVICE) else "bridge",
        )

    def _nodes(self) -> list[Process]:
        from dep_controller.arm.arm_file import ArmFile

        ArmFile.load(self.arm_file)
        # All at once: a simulator that briefly fed another arm's controller would move that arm.
        for role in filter(self._starts, RECORDS):
            if place.is_claimed(role, self.namespace):
                raise place.occupied(role, self.namespace)

        own, values = msgspec.structs.asdict(self), self._file_values()
        controller = values[CONTROLLER] | pick(own, ControllerOptions)
        controller["bridged"] = self.arm != "external"
        bridge = values[BRIDGE] | pick(own, BodyOptions)
        rate = controller.setdefault("rate", bridge.get("rate", BridgeOptions().rate))
        _, settings = controller_setup(controller)
        bridge.setdefault("rate", rate)
        service = values[SNAPSHOT_SERVICE] | pick(own, SnapshotOptions)
        processes = [
            self.process(CONTROLLER, "controller", controller),
            self.process(SNAPSHOT_SERVICE, "snapshot_service", service),
        ]
        if self.arm == "external":
            return processes
        if convert(pick(bridge, BridgeOptions), BridgeOptions).rate != settings.rate:
            raise DepError(f"rate: {bridge['rate']} for the bridge but {rate} for the controller")
        if self.arm == "emulator":
            rig = {"scene": self.scene, "seed": self.seed, "arm_file": self.arm_file}
            processes.append(self.process("emulator", "emulator", rig))
        return [self.process(BRIDGE, "bridge", bridge), *processes]

    def process(self, name: str, module: str, parameters: Mapping[str, Any]) -> Process:
        """A process that runs `main` of a module in this folder."""
        command = [sys.executable, "-P", "-m", "dep_controller.nodes", module]
        command += ["--ros-args", "-r", f"__ns:={self.namespace}"]
        command += ["-r", "/clock:=clock"] if self.arm in SIMULATORS else []
        # The nodes follow stamps. In lock-step, listening to the clock would only slow them.
        if self.arm == "gazebo" and not self.lockstep:
            parameters = {"use_sim_time": True, **parameters}
        for key, value in parameters.items():
            if value != "":
                command += ["-p", f"{key}:={json.dumps(value, ensure_ascii=False)}"]
        # Threads gain nothing on matrices this small, and their spinning delays the loop.
        environment = place.discovery(self.network) | {"OPENBLAS_NUM_THREADS": "1"}
        # Lock-step never waits, so it would starve everything else.
        urgent = name != SNAPSHOT_SERVICE and not self.lockstep
        return Process(name, command, environment | {place.URGENT_VARIABLE: "1" * urgent})

    def _file_values(self) -> dict[str, dict[str, Any]]:
        if not self.params_file:
            return {role: {} for role in RECORDS}
        nodes = {role: role for role in RECORDS}
        return read_params_file(self.params_file, self.namespace, nodes, whole=True)


def launch_arguments() -> list[tuple[str, str, str]]:
    """Name, default and description. Empty stands for the default, so a file can set it."""
    return [(field.name, "", field.help) for field in fields(Graph)]
