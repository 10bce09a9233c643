"""Time and memory of `dep snapshot list` and `dep plot`, on an input and on ten times as much.

Each figure is the whole command's: its CPU time, and the peak of its resident memory.
"""

import itertools
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from geometry_msgs.msg import PointStamped
from rclpy.serialization import serialize_message
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from sensor_msgs.msg import JointState

from dep_controller import Snapshot
from dep_controller.arm.arm_file import DEFAULT_MUSCLES as MUSCLES
from dep_controller.msg import ArmStatus, DepStatus, Weights
from dep_controller.recording.definition import definition, type_name
from dep_controller.recording.writer import RecordingWriter
from dep_controller.rule.settings import Settings

RATE = 100  # Hz
TYPES = get_typestore(Stores.ROS2_JAZZY)
RANDOM = np.random.default_rng(0)
# A child's peak memory starts at its parent's, so a small process stands in between.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def cost(*arguments):
    """CPU time in s and peak memory in MiB."""
    command = [sys.executable, "-c", METER, sys.executable, "-m", "dep_controller", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Warning" not in result.stderr, result.stderr
    return np.array(result.stdout.split(), float)


def listing(folder, count):
    (folder := folder / f"{count}").mkdir()
    for index in range(count):
        mode = Snapshot(*RANDOM.normal(size=(2, 9, 18)), MUSCLES, Settings(), note=f"Mode {index}")
        (folder / f"mode-{index}.json").write_text(mode.to_json())
    return cost("snapshot", "list", "--snapshots", folder)


def cycle_of_messages(cycle):
    """The topics and rates of the simulated arm, with a noisy rhythm in them."""
    wave = np.sin(2 * np.pi * 0.75 * cycle / RATE + np.arange(9)) + RANDOM.normal(0, 0.02, 9)
    metres, newtons = (0.02 * wave).tolist(), (60 - 30 * wave).tolist()
    hand = PointStamped()
    hand.point.x, hand.point.y, hand.point.z = (0.1 * wave[:3]).tolist()
    yield "/tendon_lengths", JointState(name=MUSCLES, position=metres)
    yield "/spring_sensors", JointState(name=MUSCLES, position=metres, effort=newtons)
    yield "/motor_targets", JointState(name=MUSCLES, position=metres)
    yield "/joint_states", JointState(name=list("abcd"), position=metres[:4])
    yield "/sim/hand", hand
    if cycle % 10 == 0:
        matrix = RANDOM.normal(size=162).tolist()
        yield "/dep/weights", Weights(muscles=MUSCLES, rows=9, columns=18, data=matrix)
        yield "/dep/status", DepStatus(mode="learning", cycles=cycle)
        yield "/arm/status", ArmStatus(state="enabled", muscles=MUSCLES, cycles=cycle)


def serialised(message):
    """rclpy leaves spare bytes at the end, which messages from the wire do not have."""
    data, name = serialize_message(message), type_name(type(message))
    if name not in TYPES.types:
        TYPES.register({name: get_types_from_msg(definition(type(message)), name)[name]})
    layout = TYPES.get_msgdef(name)
    _, length = layout.deserialize_cdr_le(data[4:], 0, layout.cls, TYPES)
    return data[: 4 + length]


def plotting(folder, minutes):
    path = folder / f"{minutes}.mcap"
    rounds = [  # Twenty seconds, repeated with new stamps.
        [(topic, type(each), serialised(each)) for topic, each in cycle_of_messages(cycle)]
        for cycle in range(20 * RATE)
    ]
    with RecordingWriter(path) as writer:
        for cycle, messages in zip(range(minutes * 60 * RATE), itertools.cycle(rounds)):
            now = cycle * 10**9 // RATE
            stamp = struct.pack("<iI", *divmod(now, 10**9))
            for topic, kind, data in messages:
                writer.add(topic, kind, data[:4] + stamp + data[12:], now, now)
            if cycle % 40 == 0:
                writer.flush()
    return cost("plot", path)


def main():
    with tempfile.TemporaryDirectory() as folder:
        for work, size, unit in ((listing, 1000, "snapshots"), (plotting, 6, "minutes")):
            small, large = (work(Path(folder), each) for each in (size, 10 * size))
            time, memory = large / small
            print(
                f"{work.__name__} {size:,} and {10 * size:,} {unit}: "
                f"time {time:.2f}x ({small[0]:.2f} and {large[0]:.2f} s), "
                f"memory {memory:.2f}x ({small[1]:.0f} and {large[1]:.0f} MiB)",
                flush=True,
            )


if __name__ == "__main__":
    main()
