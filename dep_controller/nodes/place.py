"""Where a graph lives, and who is there already. Needs no ROS."""

import hashlib
import os
import re
import signal
import socket
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from dep_controller.errors import DepError

Network = Literal["localhost", "subnet"]

NETWORK_VARIABLE = "DEP_NETWORK"
SUPERVISOR_VARIABLE = "DEP_SUPERVISOR_PID"
URGENT_VARIABLE = "DEP_URGENT"  # Set for a process that has a deadline in every cycle.
AWAIT_VARIABLE = "DEP_AWAIT_RECORDER"  # The namespace in which a node waits for one.
RECORDER, PAGE = "recorder", "view"
STOP_SIGNAL = signal.SIGUSR1  # Makes a bridge hold its arm.
NO_ROS = (
    "ROS 2 or this package's messages are missing ({}). "
    "Install with `pip install '.[ros]'`, or build with colcon and source the workspace"
)
PROFILE, OLD_PROFILE = "FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"
_MAX_DOMAIN = 232
_MAX_NAMESPACE = 180  # Leaves room for the longest name under it, of the 255 that DDS allows.


def full_namespace(text: str) -> str:
    """A namespace with its leading slash."""
    parts = text.strip("/").split("/") if text.strip("/") else []
    valid = all(re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", part) for part in parts)
    if not valid or len(text) > _MAX_NAMESPACE:
        raise DepError(
            f"namespace: {text!r} must be up to {_MAX_NAMESPACE} letters, digits and _ "
            "between slashes, with no digit first"
        )
    return "/" + "/".join(parts)


def domain_id() -> int:
    """The value of ROS_DOMAIN_ID."""
    text = os.environ.get("ROS_DOMAIN_ID") or "0"
    if not text.isdecimal() or int(text) > _MAX_DOMAIN:
        raise DepError(f"ROS_DOMAIN_ID must be a whole number up to {_MAX_DOMAIN}, not {text!r}")
    return int(text)


def discovery(network: str) -> dict[str, str]:
    """The environment that limits who can find the nodes, and so move the arm."""
    profile = os.environ.get(PROFILE) or os.environ.get(OLD_PROFILE)
    here = Path(__file__).parent
    if not profile or Path(profile).parent.parts[-2:] == here.parts[-2:]:  # Not the user's own.
        profile = str(here / ("fastdds_subnet.xml" if network == "subnet" else "fastdds.xml"))
    common = {PROFILE: profile}
    if os.environ.get("ROS_DISTRO") == "jazzy":  # It reads no other; later ones warn of this one.
        common[OLD_PROFILE] = profile
    if network == "subnet":
        return common | {NETWORK_VARIABLE: network, "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
    return common | {
        NETWORK_VARIABLE: "localhost",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_STATIC_PEERS": "",
    }


def watch_supervisor() -> Callable[[], bool]:
    """A test of whether the `dep run` or `ros2 launch` that started this process has died."""
    supervisor, parent = os.environ.get(SUPERVISOR_VARIABLE), os.getppid()
    if not supervisor:
        return lambda: False
    # The parent need not be the supervisor itself: a launch-prefix stands in between.
    gone_already = parent != int(supervisor) and (
        parent == 1 or not Path("/proc", supervisor).exists()
    )
    return lambda: gone_already or os.getppid() != parent


def claim(role: str, namespace: str) -> socket.socket:
    """Be the only `role` in a namespace on this machine, for as long as the result is open.

    The name of an abstract socket is taken atomically, and freed however its owner ends.
    """
    holder = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    try:
        holder.bind(address(role, namespace))
    except OSError as error:
        holder.close()
        raise occupied(role, namespace) from error
    return holder


def is_claimed(role: str, namespace: str) -> bool:
    """Whether such a node runs on this machine."""
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as probe:
        return probe.connect_ex(address(role, namespace)) == 0


def occupied(role: str, namespace: str) -> DepError:
    """The refusal to start a second one."""
    return DepError(
        f"another {role} is already running in the namespace {namespace} "
        f"(ROS_DOMAIN_ID {domain_id()}); end it, or choose another namespace"
    )


def address(role: str, namespace: str) -> str:
    """The name of the socket that `claim` holds."""
    place = hashlib.sha256(f"{domain_id()}{namespace}".encode()).hexdigest()[:32]
    return f"\0dep_controller/{role}/{place}"
