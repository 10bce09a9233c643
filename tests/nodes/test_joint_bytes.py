"""Our bytes of a JointState, against those of ROS's own serialiser."""

from array import array

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dep_controller.errors import DepError
from dep_controller.recording.joints import ARRAYS, JointReader, JointWriter, stamp_of

pytestmark = pytest.mark.ros

TEXT = st.text(st.characters(min_codepoint=1, codec="utf-8"), max_size=9)
NAMES = st.lists(TEXT, max_size=4)
DOUBLES = st.lists(st.floats(allow_nan=False), max_size=4).map(lambda values: array("d", values))
STAMPS = st.integers(-(2**31) * 10**9, 2**31 * 10**9 - 1)


def joint_state(stamp, frame_id, names, **arrays):
    from sensor_msgs.msg import JointState

    from dep_controller.nodes.wire import stamp_at

    message = JointState(name=names, **arrays)
    message.header.stamp, message.header.frame_id = stamp_at(stamp), frame_id
    return message


@given(STAMPS, TEXT, NAMES, DOUBLES, DOUBLES)
def test_ros_reads_what_we_write(stamp, frame_id, names, position, effort):
    from rclpy.serialization import deserialize_message

    meant = joint_state(stamp, frame_id, names, position=position, effort=effort)
    data = JointWriter(frame_id, names).message(stamp, position.tobytes(), effort.tobytes())
    assert deserialize_message(data, type(meant)) == meant


@given(st.integers(0, 2), st.lists(st.tuples(STAMPS, TEXT, NAMES, *[DOUBLES] * 3), max_size=3))
def test_we_read_what_ros_writes(which, messages):
    from rclpy.serialization import serialize_message

    reader = JointReader(which)
    for stamp, frame_id, names, *arrays in messages + messages[::-1]:
        named = dict(zip(ARRAYS, arrays, strict=True))
        data = serialize_message(joint_state(stamp, frame_id, names, **named))
        assert reader.values(data) == arrays[which].tobytes()
        assert (stamp_of(data), reader.frame_id, reader.names) == (stamp, frame_id, tuple(names))


@given(st.data())
def test_a_damaged_message_is_refused_or_within_bounds_and_the_next_is_read(data):
    from dep_controller.nodes.wire import Layout

    layout, values = Layout(("a", "b"), "effort", 10), array("d", (1, 2))
    sound = JointWriter("f", ("b", "a")).message(5, values.tobytes(), values.tobytes())
    start, stop = sorted(data.draw(st.integers(0, len(sound))) for _ in range(2))
    damaged = sound[:start] + data.draw(st.binary(max_size=8)) + sound[stop:]
    stamp_of(damaged)
    try:
        found = layout.values(damaged)
    except DepError:
        pass
    else:
        assert found.shape == (2,)
        assert abs(found).max() <= 10
    assert layout.values(sound).tolist() == [2, 1]
