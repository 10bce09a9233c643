"""Recordings that an independent library wrote, in the layouts of `ros2 bag record`."""

import itertools
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from PIL import Image
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from scipy.signal import welch
from support.command import dep

from dep_controller import DepError
from dep_controller.recording import joints as cdr
from dep_controller.recording.figure import draw, styled
from dep_controller.recording.recording import Recording
from dep_controller.recording.series import Series
from dep_controller.recording.summary import Spectrum, Summary

TYPES = get_typestore(Stores.ROS2_JAZZY)
JOINTS = "sensor_msgs/msg/JointState"
STORED = Path(__file__).parents[1] / "stored" / "format_1" / "run.mcap"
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
    [("MCAP", "STORAGE"), *itertools.product(("MCAP", "SQLITE3"), (None, "FILE", "MESSAGE"))],
)
def test_the_layouts_of_rosbag2_give_the_same_signal(tmp_path, plugin, compression):
    recording = Recording.load(write_bag(tmp_path / "bag", plugin=plugin, compression=compression))
    assert recording.muscles == ("$\\a$", "肘")
    assert np.allclose(recording.tensions.time, np.arange(400) / 100)
    assert np.allclose(recording.tensions.values[:, 1], 20)
    frequencies, amplitudes = Summary.of([recording]).spectra["lengths"].result()
    assert frequencies[amplitudes[:, 0].argmax()] == pytest.approx(FREQUENCY)
    assert amplitudes.max(0) == pytest.approx((AMPLITUDE, 0), abs=1e-5)


def test_the_spectrum_is_welchs_however_the_signal_is_cut_up():
    time, noise = np.arange(9000) / 100, np.random.default_rng(0).normal(size=(9000, 2))
    spectrum = Spectrum()
    for start, end in itertools.pairwise([0, 1, 1, 50, 2500, 2501, 7777, 9000]):
        spectrum.add(Series(time[start:end], noise[start:end]))
    frequencies, amplitudes = spectrum.result()
    expected = welch(noise, 100, nperseg=2000, scaling="spectrum", axis=0)
    assert len(frequencies) >= 100
    assert np.allclose(frequencies, expected[0][: len(frequencies)])
    assert np.allclose(amplitudes, np.sqrt(2 * expected[1][: len(frequencies)]))


def test_small_pieces_make_the_same_recording(tmp_path, monkeypatch):
    steps = [*range(40), *[39] * 30, *range(20)]  # With a pause and a reset.
    for path in (write_bag(tmp_path / "bag", steps), STORED):
        whole = Recording.load(path)
        with monkeypatch.context() as patch:
            patch.setattr("dep_controller.recording.recording.PIECE_BYTES", 1000)
            assert len(list(Recording.pieces(path))) > 10
            np.testing.assert_equal(vars(Recording.load(path)), vars(whole))


def test_the_summary_of_hours_is_small_and_keeps_every_peak():
    def piece(minute):
        time = 60 * minute + np.arange(6000) / 100
        values = np.where(np.isclose(time, 1234.56), 7.0, np.sin(time))[:, None]
        trace, weights = Series(time, values), Series(time[::10], np.ones((600, 1, 2)))
        return Recording(
            ("a",), trace, trace, trace, Series(time, values * (1, 1, 1)), weights, [], ""
        )

    summary = Summary.of(map(piece, range(120)))
    time, values = summary.traces["tensions"]
    assert (values.max(), time[values.argmax()]) == (7, pytest.approx(1234.56, abs=4))
    assert len(pickle.dumps(summary)) < 3_000_000
    pieces = map(piece, itertools.count())
    assert Summary.of(pieces, 10, 70).end == 70  # It would never return if it read on.


def test_the_range_of_many_muscles_is_drawn():
    trace = Series(np.arange(3.0), np.tile(np.arange(100.0), (3, 1)))
    hand, weights = (Series(np.zeros(0), np.zeros(shape)) for shape in ((0, 3), (0, 100, 200)))
    many = Recording(tuple(map(str, range(100))), trace, trace, trace, hand, weights, [], "")
    tensions = draw(Summary.of([many]), "").axes[4]
    assert (len(tensions.lines), tensions.dataLim.y1) == (32, 99)


@given(st.lists(st.text(max_size=5), max_size=3), st.text(max_size=9), st.data())
def test_our_reader_of_joint_states_agrees_with_rosbags(names, frame, data):
    arrays = [np.array(data.draw(st.lists(st.floats(), max_size=3)), float) for _ in range(3)]
    header = TYPES.types["std_msgs/msg/Header"](
        TYPES.types["builtin_interfaces/msg/Time"](1, 2), frame
    )
    message = bytes(TYPES.serialize_cdr(TYPES.types[JOINTS](header, names, *arrays), JOINTS))
    for which in (cdr.POSITION, cdr.EFFORT):
        reader = cdr.JointReader(which)
        reader.values(bytes(joints(0, ["earlier"], [1])))
        assert (reader.values(message), reader.names) == (arrays[which].tobytes(), tuple(names))
    place = TYPES.types["geometry_msgs/msg/Point"](1.0, 2.0, 3.0)
    kind = "geometry_msgs/msg/PointStamped"
    message = bytes(TYPES.serialize_cdr(TYPES.types[kind](header, place), kind))
    assert np.frombuffer(cdr.point(message)).tolist() == [1, 2, 3]


@pytest.mark.parametrize("compression", [CompressionType.ZSTD, CompressionType.LZ4])
def test_a_chunk_is_unpacked_only_up_to_the_limit(tmp_path, monkeypatch, compression):
    writer = McapWriter(str(path := tmp_path / "a.mcap"), compression=compression)
    writer.start()
    channel = writer.register_channel(
        "/tendon_lengths", "cdr", writer.register_schema(JOINTS, "", b"")
    )
    writer.add_message(channel, 0, bytes(joints(0, ["a"], [1])) + bytes(500_000), 0)
    writer.finish()
    assert Recording.load(path).lengths.values.tolist() == [[1]]
    monkeypatch.setattr("dep_controller.recording.bag.MAX_RECORD_BYTES", 100_000)
    with pytest.raises(DepError, match="unpacks to more than 100,000 bytes"):
        Recording.load(path)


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
    time, millimetres = draw(Summary.of([recording], 1, 2), "").axes[0].lines[1].get_data()
    assert (time[0], time[-1], *set(millimetres)) == (1, 2, 20)
    with styled():
        draw(Summary.of([recording]), "$\\b$").savefig(tmp_path / "names.svg")
    assert "$\\a$" in (tmp_path / "names.svg").read_text()
    with pytest.raises(DepError, match=r"lasts 3\.99 s"):
        Summary.of([recording], 5, 6)


def test_the_command_draws_beside_the_bag_and_overwrites_nothing(tmp_path):
    bag, picture = write_bag(tmp_path / "run.1"), tmp_path / "run.1.png"
    assert f"2 muscles, 3.99 s. Picture: {picture}" in dep("plot", bag).stdout
    assert Image.open(picture).width == 1400
    assert "exists already" in dep("plot", bag).stderr
    assert "not a recording" in dep("plot", picture, "--out", tmp_path / "new.png").stderr
