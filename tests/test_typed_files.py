"""Parameter files and launch arguments, as people type them."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dep_controller import DepError
from dep_controller.arm.arm_file import ArmFile
from dep_controller.nodes.graph import Graph
from dep_controller.nodes.parameters import controller_setup
from dep_controller.snapshots.sequence import Sequence

CONFIG = Path(__file__).parents[1] / "config"


@pytest.fixture
def parameters(tmp_path, namespace):
    """What each node is started with, given a file's content and launch arguments."""

    def read(content, **arguments):
        path = tmp_path / "params.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        graph = Graph.from_launch({"params_file": str(path), "namespace": namespace} | arguments)
        return {
            process.name: {
                name: json.loads(value)
                for name, _, value in (word.partition(":=") for word in process.command)
                if value and name not in ("__ns", "/clock")
            }
            for process in graph.processes()
        }

    return read


def section(name, *lines):
    return f"{name}:\n  ros__parameters:\n" + "".join(f"    {line}\n" for line in lines)


@pytest.mark.parametrize(
    "name", ["dep_controller", "/dep_controller", "/**", "/**/dep_controller", "/*/dep_controller"]
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n\r\n")])
def test_a_file_applies_in_any_namespace_however_it_was_saved(parameters, name, encoding, newline):
    text = section(name, "rate: 50", "kappa: 2", "regularization: 1e-3", "learning: off")
    nodes = parameters(text.replace("\n", newline).encode(encoding))
    _, s = controller_setup(nodes["dep_controller"])
    assert (s.rate, s.kappa, s.regularization, s.learning) == (50, 2, 0.001, False)
    assert nodes["arm_bridge"]["rate"] == 50


@pytest.mark.parametrize("word", ["007", "1.10", "2027-01-02", "no", "true", "1e3", "0x10"])
def test_a_name_stays_as_it_was_typed(parameters, tmp_path, word):
    nodes = parameters(section("snapshot_service", f"snapshots: {word}"))
    assert nodes["snapshot_service"]["snapshots"] == word
    (tmp_path / "arm.yaml").write_text(f"calibration: {word}")
    assert ArmFile.load(tmp_path / "arm.yaml").calibration == word
    text = f"steps:\n- {{snapshot: {word}, seconds: 1}}\n- blend: {{{word}: 2}}"
    assert [step.weights for step in Sequence.from_yaml(text).steps] == [{word: 1}, {word: 2}]


@pytest.mark.parametrize(("text", "value"), [(".5", 0.5), ("2.", 2), ("+1", 1), ("01.5e0", 1.5)])
def test_a_number_may_be_typed_loosely(text, value):
    assert controller_setup({"kappa": text})[1].kappa == value
    graph = Graph.from_launch({"seconds": text, "snapshots": text, "seed": "007"})
    assert (graph.seconds, graph.snapshots, graph.seed) == (value, text, 7)


def test_a_path_may_start_with_a_tilde(parameters, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "arm.yaml").write_text("calibration: at home")
    nodes = parameters(section("/**", "arm_file: ~/arm.yaml"), params_file="~/params.yaml")
    assert ArmFile.load(nodes["arm_bridge"]["arm_file"]).calibration == "at home"


def test_an_argument_wins_over_the_file_and_the_file_over_the_default(parameters):
    bridge = parameters(section("arm_bridge", "scene: free", "seed: 4"), seed="0")["arm_bridge"]
    assert (bridge["scene"], bridge["seed"]) == ("free", 0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (section("dep_controller", "kapa: 1"), "unknown parameter 'kapa'; did you mean 'kappa'"),
        (section("/**", "kapa: 1"), "unknown parameter 'kapa'"),
        (section("arm_bridge", "kappa: 1"), "unknown parameter 'kappa'"),
        (section("dep_controller", "tau: -1"), "tau: expected"),
        (section("dep_controller", "kappa: 0,5"), "kappa: expected 'float'"),
        (section("dep_controller", "kappa: .nan"), "kappa: expected"),
        (section("dep_controller", "kappa: 1", "kappa: 2"), "line 4: found duplicate key"),
        (section("dep_controler", "kappa: 1"), "'dep_controler' matches no node"),
        (section("/arm1/dep_controller", "kappa: 1"), "'/arm1/dep_controller' matches no node"),
        (section("/**", "rate: 100") + section("arm_bridge", "rate: 50"), "50 for the bridge"),
        ("kappa: 1\n", "'kappa' is not under 'NODE: ros__parameters:'"),
        ("", "no sections"),
        (section("arm_bridge", "arm: robot.py:Robot"), "never runs code"),
        ("a:\n\tb: 1\n", "line 2: a tab"),
        (section("dep_controller", "kappa:\xa01"), "line 3: a no-break space"),
        ("a: &x [1]\nb: *x\n", "aliases"),
        ("a: !!python/object/apply:os.getcwd []\n", "line 1"),
        (section("arm_bridge", r'arm_file: "a\0b"'), "line 3: an escape spells no valid text"),
        (section("/**", "use_sim_time: [1]"), "use_sim_time: must be true or false"),
        ("? [a]\n: 1\n", "a key must be a single word"),
        ("%YAML 1.3\n---\na: 1\n", "not valid YAML"),
        ("[" * 1000, "nested more than"),
        ("# " + "x" * 200_000, "the limit is"),
        ("kappa: 1".encode("utf-16"), "save the file as UTF-8"),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_mistake_stops_the_start_and_is_named(parameters, content, cause):
    with pytest.raises(DepError, match=cause):
        parameters(content)


WORDS = [
    "dep_controller",
    "ros__parameters",
    "kappa",
    "arm",
    ":",
    " ",
    "\n",
    "  ",
    "- ",
    "1",
    "/**",
]
WORDS += ["{", "}", "[", "]", "? ", "null", "!!set ", "!!binary ", "2027-13-01", "<<", "'", "\0"]


@given(st.lists(st.sampled_from(WORDS)))
def test_no_text_gives_another_kind_of_error(parameters, words):
    try:
        nodes = parameters("".join(words))
    except DepError:
        return
    assert "dep_controller" in nodes


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"arm": "mujoko"}, "unknown arm 'mujoko'; did you mean 'mujoco'"),
        ({"namespace": "2arms"}, "namespace: '2arms'"),
        ({"seed": "-1"}, "seed: expected"),
        ({"arm": "external", "lockstep": "true"}, "need a simulator"),
        ({"arm_file": "/no/such.yaml"}, "/no/such.yaml: No such file"),
    ],
)
def test_a_bad_argument_is_named(arguments, cause):
    with pytest.raises(DepError, match=cause):
        Graph.from_launch(arguments).processes()


def test_discovery_stays_on_this_machine_unless_asked(namespace):
    def ranges(**arguments):
        processes = Graph.from_launch({"namespace": namespace} | arguments).processes()
        return {process.environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] for process in processes}

    assert ranges() == {"LOCALHOST"}
    assert ranges(network="subnet") == {"SUBNET"}


def test_the_shipped_files_load(parameters):
    assert ArmFile.load(CONFIG / "arm.yaml") == ArmFile()
    controller = parameters((CONFIG / "params.yaml").read_text())["dep_controller"]
    assert controller_setup(controller)[1] == controller_setup({})[1]
