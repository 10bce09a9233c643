import http.client
import socket
from types import SimpleNamespace

import numpy as np
import pytest

from dep_controller.arm.arm_file import ArmFile
from dep_controller.sim.anatomy import Anatomy
from dep_controller.sim.model import ArmModel
from dep_controller.sim.mujoco_physics import MujocoPhysics
from dep_controller.sim.scenes import SCENES
from dep_controller.view.pose import Puppet
from dep_controller.view.server import PageServer

MARKUP = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def server():
    yield (server := PageServer(0, "test"))
    server.stop()


def get(server, path="/", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.get_port(), timeout=60)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as response:
        return response.status, response.headers


def test_the_server_listens_on_loopback_only(server):
    import psutil

    sockets = psutil.Process().net_connections()
    assert {s.laddr.ip for s in sockets if s.laddr.port == server.get_port()} == {"127.0.0.1"}
    assert server.request_share_url() is None


def test_only_the_page_itself_is_served(server):
    assert get(server)[0] == get(server, Host="localhost:9")[0] == 200
    assert get(server, Host="localhost.example.org")[0] == 403
    assert get(server, Origin="null")[0] == get(server, Upgrade="websocket")[0] == 403
    status, headers = get(server, "/?playbackPath=data:,")
    assert (status, headers["Location"]) == (302, "/")


def test_a_taken_port_is_left_to_its_owner():
    with socket.create_server(("127.0.0.1", 0)) as owner:
        server = PageServer(port := owner.getsockname()[1], "test")
        server.stop()
        assert server.get_port() > port


def test_the_pose_is_found_from_the_tendons_alone():
    physics, puppet = (
        MujocoPhysics(ArmModel.build(ArmFile(), SCENES["free"], Anatomy(), 0)),
        Puppet(""),
    )
    home, moved = physics.hand, 0
    for step in range(100):
        physics.advance(0.03 * np.sin(np.arange(9) * 2 * np.pi / 7 - step / 20), 0.01)
        if step % 4 == 0:
            tensions = physics.tensions
            tensions[2] = np.nan  # A silent board.
            puppet.estimate_pose(physics.lengths, tensions)
            assert np.linalg.norm(puppet.hand - physics.hand) < 0.005
            moved = max(moved, np.linalg.norm(physics.hand - home))
    assert moved > 0.05


@pytest.mark.parametrize("scene", SCENES)
def test_every_muscle_has_a_tendon_in_every_scene(scene):
    pieces, owners = Puppet(scene).tendons()
    assert set(owners) == set(range(9))
    assert np.isfinite(pieces).all()


@pytest.mark.ros
def test_faults_and_names_are_shown_as_text():
    from dep_controller.msg import ArmStatus, DepStatus, Weights
    from dep_controller.view.signals import heat_map
    from dep_controller.view.state import describe

    messages = {
        "arm/status": ArmStatus(state="faulted", reason=f"elbow: {MARKUP}", body=MARKUP),
        "dep/status": DepStatus(mode=MARKUP, snapshot=MARKUP),
    }
    words = describe(SimpleNamespace(fresh=messages.get, latest=messages.get))
    assert "Fault: the arm holds" in words
    assert "elbow: &lt;script&gt;" in words
    assert "<script" not in words + heat_map(
        Weights(muscles=[MARKUP], rows=1, columns=1, data=[1.0])
    )
    silent = SimpleNamespace(
        fresh={}.get, latest=messages.get, silence=lambda _: 3, unguarded=False
    )
    assert "No word from the bridge" in describe(silent)


@pytest.mark.ros
def test_a_drag_stays_level_even_when_seen_from_the_side():
    from dep_controller.view.grab import level_point

    assert level_point(np.array((0, 0, 2)), np.array((1, 1, 1)), 0).tolist() == [2, 2, 0]
    assert level_point(np.array((0, 0, 0.1)), np.array((1, 1, 0.1)), 0).tolist() == [1, 1, 0]
