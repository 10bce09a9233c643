import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from support.command import dep

from dep_controller import Dep, DepError, Snapshot
from dep_controller.arm.arm_file import DEFAULT_MUSCLES, ArmFile
from dep_controller.arm.policy import Policy
from dep_controller.rule.settings import Settings
from dep_controller.snapshots import roboy


def text_of(matrix):
    return "".join("".join(f"{w:.17g}," for w in row) + "NEW_ROW," for row in matrix)


@pytest.fixture
def matrix():
    """Like the real ones: six rows at full gain, the rest empty, tiny or subnormal."""
    weights = np.random.default_rng(0).normal(size=(14, 28))
    norms = np.zeros(14)
    norms[[1, 3, 4, 5, 10, 12]], norms[0], norms[2], norms[6] = 0.51, 1e-10, 4e-4, 1e-317
    return weights / np.linalg.norm(weights, axis=1, keepdims=True) * norms[:, None]


@pytest.fixture
def file(tmp_path, matrix):
    (path := tmp_path / "wipe.dep").write_text(text_of(matrix))
    return path


def test_all_channels_keep_every_bit_and_nothing_is_overwritten(file, matrix, tmp_path):
    command = ("snapshot", "import", file, "--name", "N", "--snapshots", tmp_path / "modes")
    assert "active channels: 1, 3, 4, 5, 10, 12\n" in dep(*command).stdout
    assert "exists already" in dep(*command, "--delay", 2).stderr
    snapshot = Snapshot.load(tmp_path / "modes/N.json")
    assert snapshot.weights.tobytes() == matrix.tobytes()
    assert (snapshot.muscles[13], snapshot.settings.delay) == ("channel_13", 1.0)


def test_chosen_channels_act_on_the_arm_as_in_the_file(file, matrix, tmp_path):
    channels = "3=shoulder_1, 1=elbow_flexor"
    result = dep("snapshot", "import", file, "--channels", channels, "--snapshots", tmp_path)
    assert "left out, though active: 4, 5, 10, 12" in result.stdout
    policy = Policy(ArmFile(), Settings())
    policy.recall(Snapshot.load(tmp_path / "wipe.json"))
    expected = np.zeros((9, 18))
    expected[np.ix_([0, 7], [0, 7, 9, 16])] = matrix[np.ix_([3, 1], [3, 1, 17, 15])]
    assert np.array_equal(policy.controller.weights, expected)


def test_learning_goes_on_from_the_same_weights(matrix):
    snapshot = roboy.as_snapshot(matrix, tuple("abcdefghijklmn"), 1.0, "")
    rule = Dep(14, "arm-paper", kappa=snapshot.settings.kappa)
    rule.C = snapshot.C
    assert np.allclose(rule.weights, matrix, rtol=2e-4, atol=1e-300)


@given(st.integers(1, 4), st.integers(1, 2), st.data())
def test_any_matrix_survives(tmp_path, rows, blocks, data):
    matrix = data.draw(arrays(float, (rows, rows * blocks), elements=st.floats(-20, 20)))
    (path := tmp_path / "any.dep").write_text(text_of(matrix))
    snapshot = roboy.as_snapshot(roboy.read_matrix(path), DEFAULT_MUSCLES[:rows], 1.0, "")
    assert Snapshot.from_json(snapshot.to_json()).weights.tobytes() == matrix.tobytes()


def test_a_file_saved_by_an_editor_reads_the_same(file, matrix):
    text = text_of(matrix).replace("NEW_ROW,", "NEW_ROW,\r\n").replace(",", ", ")
    file.write_bytes(text.encode("utf-8-sig"))
    assert np.array_equal(roboy.read_matrix(file), matrix)


def test_every_cut_is_refused_with_the_row(file, matrix):
    text = text_of(matrix)
    row_end = text.index("NEW_ROW", 3000)
    for end in (*range(0, len(text) - 1, 97), *range(row_end - 2, row_end + 10)):
        file.write_text(text[:end])
        rows = text[:end].count("NEW_ROW")
        with pytest.raises(DepError, match=rf"wipe.dep: .*(after row {rows - 1}|row {rows})\b"):
            roboy.read_matrix(file)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("1,2,NEW_ROW,1,2,3,NEW_ROW,1,2,3,NEW_ROW,", "row 0 has 2 numbers, and the others 3"),
        ("1,2,NEW_ROW,1,x,NEW_ROW,", "row 1, column 1: 'x'"),
        ("1,2,NEW_ROW,1,,NEW_ROW,", "row 1, column 1: ''"),
        ("1,-nan,NEW_ROW,", "row 0, column 1: '-nan'"),
        ("1e999,1,NEW_ROW,", "row 0, column 0: '1e999'"),
        ("1,2,NEW_ROW,1,0.2", "cut short in row 1, column 1"),
        ("0,NEW_ROW," * 1001, "the limit is 1000"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_is_refused_with_the_place(file, text, place):
    file.write_text(text)
    with pytest.raises(DepError, match=place):
        roboy.read_matrix(file)


@pytest.mark.parametrize(
    ("channels", "cause"),
    [
        ("1=sholder_1", "did you mean 'shoulder_1'"),
        ("14=shoulder_1", "no channel 14"),
        ("1=shoulder_1,1=shoulder_2", "repeats"),
        ("1=shoulder_1,2=shoulder_1", "repeats"),
        ("1,3", "is not CHANNEL=MUSCLE"),
        ("", "no channel is named"),
    ],
)
def test_a_bad_choice_of_channels_is_refused(matrix, channels, cause):
    with pytest.raises(DepError, match=cause):
        roboy.place_channels(matrix, roboy.parse_channels(channels), DEFAULT_MUSCLES)
