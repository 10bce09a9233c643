"""What a user gets from a build. The builds fetch their requirements from the package index."""

import importlib
import importlib.util
import os
import shutil
import subprocess
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
UV = shutil.which("uv", path=Path(sys.executable).parent) or shutil.which("uv")
NO_COMPILER = {"CXX": "no-such-compiler"}

needs_messages = pytest.mark.skipif(
    not (ROOT / "dep_controller/_lib/fingerprint").exists(),
    reason="the messages were not generated in this checkout",
)

SERIALISE = """
import dep_controller
from dep_controller.msg import Added
from rclpy.serialization import deserialize_message, serialize_message

print(deserialize_message(serialize_message(Added(value=7)), Added).value, dep_controller.__file__)
"""


@pytest.fixture
def checkout(tmp_path):
    """A copy of the project, with whatever an editable install has left in the package."""
    copy = tmp_path / "checkout"
    for folder in ("cmake", "dep_controller", "msg", "requirements", "srv"):
        shutil.copytree(ROOT / folder, copy / folder)
    files = ("CMakeLists.txt", "LICENSE", "MANIFEST.in", "package.xml", "pyproject.toml")
    for name in (*files, "setup.py", *(path.name for path in ROOT.glob("README.md"))):
        shutil.copy(ROOT / name, copy)
    return copy


def run(command, folder, **variables):
    environment = os.environ | variables
    environment.pop("_ROS_WHEELS_BOOTSTRAP_COMPLETE", None)
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, check=False
    )


def build(checkout, *options, **variables):
    """Without options, uv builds an sdist and then the wheel from that."""
    if not UV:
        pytest.skip("uv is not installed")
    return run([UV, "build", "--python", sys.executable, *options], checkout, **variables)


def install(checkout, *options, **variables):
    result = build(checkout, *options, **variables)
    assert result.returncode == 0, result.stderr
    (wheel,) = checkout.glob("dist/*.whl")
    site = checkout.parent / "site"
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    return site


def metadata(site, name):
    (path,) = site.glob(f"*.dist-info/{name}")
    return message_from_bytes(path.read_bytes())


def pins(name):
    lines = (ROOT / "requirements" / name).read_text().splitlines()
    return dict(line.split("==") for line in lines if not line.startswith("#"))


def test_messages_are_built_against_the_versions_that_run_them():
    running, building = pins("ros.txt"), pins("ros-build.txt")
    assert all(running[name] == building[name] for name in running.keys() & building.keys())


@needs_messages
@pytest.mark.parametrize("kind", ["msg", "srv"])
def test_every_interface_is_generated(kind):
    module = importlib.import_module(f"dep_controller.{kind}")
    assert [p.stem for p in ROOT.glob(f"{kind}/*.{kind}") if not hasattr(module, p.stem)] == []


@pytest.mark.slow
@needs_messages
def test_wheel_from_sdist_has_working_messages_and_our_own_init(checkout):
    for interface in [*checkout.glob("msg/*"), *checkout.glob("srv/*")]:
        interface.unlink()  # One message proves as much as all, in a fifth of the time.
    (checkout / "msg/Added.msg").write_text("int32 value\n")
    site = install(checkout)
    init = Path("dep_controller/__init__.py")
    assert (site / init).read_text() == (checkout / init).read_text()
    assert not (site / "dep_controller/msg/_weights.py").exists()
    assert run([sys.executable, "-c", SERIALISE], site).stdout.split() == ["7", str(site / init)]


@pytest.mark.parametrize("options", [[], ["--wheel"]], ids=["from-sdist", "from-checkout"])
def test_without_a_compiler_the_rest_installs_and_says_why(checkout, options):
    added = ["added/__init__.py", "added/data/arm.yaml", "py.typed"]
    (checkout / "dep_controller/added/data").mkdir(parents=True)
    for name in added:
        (checkout / "dep_controller" / name).touch()
    site = install(checkout, *options, **NO_COMPILER)
    assert metadata(site, "WHEEL")["Tag"] == "py3-none-any"
    assert all((site / "dep_controller" / name).exists() for name in added)
    assert not [*site.rglob("*.so"), *site.rglob("*.pyc"), *site.rglob("_weights.py")]
    assert run([sys.executable, "-c", "from dep_controller import Dep"], site).returncode == 0
    result = run([sys.executable, "-c", "import dep_controller.srv"], site)
    assert "installed without its ROS messages, because" in result.stderr


@pytest.mark.slow
@needs_messages
def test_failed_generation_fails_the_build(checkout):
    (checkout / "msg/Broken.msg").write_text("not a field\n")
    result = build(checkout, "--wheel")
    assert result.returncode != 0
    assert "Generating the ROS messages failed" in result.stderr


@pytest.mark.parametrize("sourced", [False, True])
def test_ros_wheels_are_never_asked_for_over_a_sourced_ros(checkout, sourced):
    prefix = str(checkout.parent / "ros") if sourced else ""
    site = install(checkout, "--wheel", AMENT_PREFIX_PATH=prefix, **NO_COMPILER)
    required = metadata(site, "METADATA").get_all("Requires-Dist")
    wheels = [line for line in required if line.startswith("ros-")]
    assert bool(wheels) != sourced
    assert all('extra == "ros"' in line for line in wheels)


@pytest.mark.skipif(not importlib.util.find_spec("ros2launch"), reason="ros2 launch is missing")
@pytest.mark.parametrize(("argument", "named"), [("arm:=wooden", "wooden"), ("amr:=x", "amr")])
def test_launch_refuses_a_bad_argument_in_words(argument, named):
    result = run(["ros2", "launch", ROOT / "launch/dep.launch.py", argument], ROOT)
    output = result.stdout + result.stderr
    assert result.returncode != 0
    assert named in output
    assert "Traceback" not in output
