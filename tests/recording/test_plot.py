"""Recordings that an independent library wrote, in the layouts of `ros2 bag record`."""

import itertools
import math

import numpy as np
import pytest
from PIL import Image
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from support.command import dep

from dep_controller import DepError
from dep_controller.recording.figure import draw, render, spectrum
from dep_controller.recording.recording import Recording

TYPES = get_typestore(Stores.ROS2_JAZZY)
JOINTS = "sensor_msgs/msg/JointState"
FREQUENCY, AMPLITUDE = 1.5, 0.01


def joints(step, names, values):
    stamp = TYPES.types["builtin_interfaces/msg/Time"](step // 100, step % 100 * 10**7)
    header = TYPES.types["std_msgs/msg/Header"](stamp, "")
    values = np.array(values, float)
    message = TYPES.types[JOINTS](header, names, values, np.zeros(0), 1000 * values)
    return TYPES.serialize_cdr(message, JOINTS)


def write_bag(path, steps=range(400), arms=("/left",), plugin="MCAP", compression=None):
    """The second muscle stands still, and every other message lists it first."""
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[plugin])
    if compression:
        writer.set_compression(CompressionMode[compression], CompressionFormat.ZSTD)
    with writer:
        topics = [f"{arm}/{name}" for arm in arms for name in ("tendon_lengths", "spring_sensors")]
        outlets = [writer.add_connection(topic, JOINTS, typestore=TYPES) for topic in topics]
        for count, step in enumerate(steps):
            wave, turn = AMPLITUDE * math.sin(math.tau * FREQUENCY * step / 100), (-1) ** count
            data = joints(step, ["$\\a$", "肘"][::turn], [wave, 0.02][::turn])
            for index, outlet in enumerate(outlets):
                writer.write(outlet, 10**18 + 1000 * count + index, data)
    return path


@pytest.mark.parametrize(
    ("plugin", "compression"),
    [("MCAP", None), ("MCAP", "STORAGE"), ("MCAP", "FILE"), ("MCAP", "MESSAGE"), ("SQLITE3", None)],
)
def test_the_layouts_of_rosbag2_give_the_same_signal(tmp_path, plugin, compression):
    recording = Recording.load(write_bag(tmp_path / "bag", plugin=plugin, compression=compression))
    assert recording.muscles == ("$\\a$", "肘")
    assert np.allclose(recording.tensions.time, np.arange(400) / 100)
    assert np.allclose(recording.tensions.values[:, 1], 20)
    frequencies, amplitudes = spectrum(recording.lengths)
    assert frequencies[amplitudes[:, 0].argmax()] == pytest.approx(FREQUENCY)
    assert amplitudes.max(0) == pytest.approx((AMPLITUDE, 0), abs=1e-5)


def test_time_runs_on_through_a_pause_and_a_reset(tmp_path):
    recording = Recording.load(write_bag(tmp_path / "bag", [100, 101, 101, 101, 102, 0, 1, 2]))
    assert recording.lengths.time == pytest.approx([0, 0.01, 0.02, 0.03, 0.04])


def test_rows_are_placed_by_their_stamps_however_late_they_were_written(tmp_path):
    steps = [*range(40), *range(20)]  # With a reset.
    with Writer(tmp_path / "bag", version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        topics = ("/tendon_lengths", "/spring_sensors")
        outlets = [writer.add_connection(topic, JOINTS, typestore=TYPES) for topic in topics]
        clock = itertools.count(10**18, 1000)
        for start, outlet, offset in itertools.product(range(0, 60, 5), outlets, range(5)):
            writer.write(
                outlet, next(clock), joints(steps[start + offset], ["a"], [start + offset])
            )
    recording = Recording.load(tmp_path / "bag")
    assert len(recording.tensions.time) == 59
    assert np.array_equal(recording.tensions.time, recording.lengths.time)
    assert np.array_equal(recording.tensions.values, 1000 * recording.lengths.values)


def test_split_files_are_joined_in_order_and_a_cut_one_is_read_to_its_end(tmp_path):
    (folder := tmp_path / "killed").mkdir()
    for part, steps in ((9, range(50)), (10, range(50, 6000))):
        whole = next(write_bag(tmp_path / f"{part}", steps).glob("*.mcap")).read_bytes()
        (folder / f"killed_{part}.mcap").write_bytes(whole[: -500 if part == 10 else None])
    recording = Recording.load(folder)
    assert "cut short" in recording.problem
    assert len(recording.lengths.time) > 50
    assert np.allclose(np.diff(recording.lengths.time), 0.01)


def test_any_damage_is_refused_or_owned_up_to(tmp_path):
    path = next(write_bag(tmp_path / "bag", range(20)).glob("*.mcap"))
    whole, random = path.read_bytes(), np.random.default_rng(0)
    for end in random.integers(0, len(whole) - 8, 12):
        path.write_bytes(whole[:end] + random.bytes(end % 2 * 40))
        try:
            outcome = Recording.load(path).problem
        except DepError as error:
            outcome = str(error)
        assert outcome


def test_one_of_several_arms_must_be_chosen(tmp_path):
    bag = write_bag(tmp_path / "bag", range(10), ("/left", "/right"))
    with pytest.raises(DepError, match="holds the arms /left, /right"):
        Recording.load(bag)
    assert len(Recording.load(bag, "right").lengths.time) == 10


def test_a_stretch_is_drawn_and_names_stay_text(tmp_path):
    recording = Recording.load(write_bag(tmp_path / "bag"))
    time, millimetres = draw(recording, "", 1, 2).axes[0].lines[1].get_data()
    assert (time[0], time[-1], *set(millimetres)) == (1, 2, 20)
    assert b"$\\a$" in render(recording, "$\\b$", 0, 9, "svg")
    with pytest.raises(DepError, match=r"lasts 3\.99 s"):
        draw(recording, "", 5, 6)


def test_the_command_draws_beside_the_bag_and_overwrites_nothing(tmp_path):
    bag, picture = write_bag(tmp_path / "run.1"), tmp_path / "run.1.png"
    assert f"2 muscles, 3.99 s. Picture: {picture}" in dep("plot", bag).stdout
    assert Image.open(picture).width == 1400
    assert "exists already" in dep("plot", bag).stderr
    assert "not a recording" in dep("plot", picture, "--out", tmp_path / "new.png").stderr
