import json
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import save_trial
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support.command import dep

from dep_controller import DepError, Snapshot
from dep_controller.arm.arm_file import ArmFile
from dep_controller.arm.policy import Policy
from dep_controller.files import write_durably
from dep_controller.muscles import Scaling
from dep_controller.nodes import place
from dep_controller.nodes.snapshot_folder import tell_folder
from dep_controller.rule.settings import Settings
from dep_controller.snapshots.format import MAX_BYTES
from dep_controller.snapshots.store import Store

READINGS = np.random.default_rng(0).uniform(0, 1, (80, 2, 3)) * [[0.01], [100]]


def policy_for(*muscles, **arm):
    return Policy(ArmFile(muscles=muscles, **arm), Settings.from_preset("arm-paper"))


@pytest.fixture(scope="module")
def snapshot():
    policy = policy_for("a", "b", "c")
    policy.controller.configure(kappa=0.7, delay=0.2)
    for reading in READINGS:
        policy.step(*reading)
    return replace(policy.capture(), note="wide, slow Kreis ↻")


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "not" / "yet")


def test_everything_comes_back_exactly(store, snapshot):
    loaded = Snapshot.load(store.save("circle", snapshot))
    assert loaded.to_json() == snapshot.to_json()
    assert_array_equal(loaded.weights, snapshot.weights)
    assert_array_equal(loaded.C, snapshot.C)
    assert (loaded.settings.kappa, loaded.note) == (0.7, snapshot.note)


def test_a_file_saved_by_an_editor_reads_the_same(tmp_path, snapshot):
    text = snapshot.to_json().replace("100.0", "100").replace("\n", "\r\n")
    (tmp_path / "edited.json").write_bytes(text.encode("utf-8-sig"))
    assert Snapshot.load(tmp_path / "edited.json").to_json() == snapshot.to_json()


def test_whole_numbers_in_a_matrix_are_floats(snapshot):
    data = json.loads(snapshot.to_json())
    data["C"] = data["weights"] = np.eye(3, 6, dtype=int).tolist()
    loaded = Snapshot.from_json(json.dumps(data))
    assert loaded.C.dtype == loaded.weights.dtype == np.float64


def test_of_many_saves_at_once_exactly_one_wins(store, snapshot):
    def save(note):
        try:
            return store.save("circle", replace(snapshot, note=note)) and note
        except DepError as error:
            return str(error)

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(save, "abcdefgh"))
    assert [r for r in results if "exists already" not in r] == [store.load("circle").note]
    store.save("circle", replace(snapshot, note="new"), overwrite=True)
    assert store.load("circle").note == "new"
    assert [file.name for file in store.folder.iterdir()] == ["circle.json"]


def test_a_save_reaches_the_disk_before_its_name_does(store, snapshot, monkeypatch):
    synced, fsync = [], os.fsync

    def watch(descriptor):
        synced.append((stat.S_ISDIR(os.fstat(descriptor).st_mode), store.path("x").exists()))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", watch)
    store.save("x", snapshot)
    assert synced == [(False, False), (True, True)]


def test_a_failed_save_leaves_the_old_file(store, snapshot, monkeypatch):
    path = store.save("circle", snapshot)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(DepError, match="No space left on device"):
        store.save("circle", replace(snapshot, note="new"), overwrite=True)
    assert list(store.folder.iterdir()) == [path]
    assert store.load("circle").note == snapshot.note


@pytest.mark.filterwarnings("ignore:.*fork")
def test_kills_in_the_middle_of_a_save_tear_nothing_and_leave_no_pile(tmp_path):
    tally = save_trial.kills(tmp_path / "ours", 30, write_durably)
    assert not tally["failed"]
    assert tally["most litter"] <= 1
    naive = (save_trial.kills(tmp_path / f"{n}", 10, save_trial.write_naively) for n in range(200))
    assert any(tally["failed"] for tally in naive)


def test_a_full_disk_tears_nothing(tmp_path):
    mount = [*save_trial.UNSHARE, "mount", "-t", "tmpfs", "tmpfs", tmp_path]
    if subprocess.run(mount, check=False).returncode:
        pytest.skip("this system allows no mount namespace")
    subprocess.run(
        [*save_trial.UNSHARE, sys.executable, save_trial.__file__, "--disk", tmp_path], check=True
    )


def test_the_draft_of_a_killed_save_is_removed_and_never_written_to(store, snapshot):
    os.link(store.save("first", snapshot), store.folder / ".dep-0.draft")
    store.save("second", replace(snapshot, note="other"))
    assert store.load("first").note == snapshot.note
    assert sorted(file.name for file in store.folder.iterdir()) == ["first.json", "second.json"]


def test_a_second_listing_reads_only_what_has_changed(store, snapshot, monkeypatch):
    monkeypatch.setattr("dep_controller.snapshots.store._SETTLED", -1)
    for name in "abc":
        store.save(name, snapshot)
    before = store.entries()
    store.save("b", replace(snapshot, note="new"), overwrite=True)
    store.delete("c")
    first, second = store.entries()
    assert first is before[0]
    assert second.note == "new"


def test_what_could_not_be_opened_is_not_saved(store, snapshot):
    with pytest.raises(DepError, match=r"C\[0\]\[0\]"):
        store.save("broken", replace(snapshot, C=snapshot.C * np.nan))
    assert store.names() == []


@pytest.mark.parametrize(
    "name", ["", ".", "..", "../up", "/etc/x", "a/b", "a\\b", ".hidden", "x\n", "a\0", "é" * 101]
)
def test_a_bad_name_is_refused(store, snapshot, name):
    for action in (store.load, store.delete, lambda name: store.save(name, snapshot)):
        with pytest.raises(DepError, match="cannot name a snapshot"):
            action(name)


def test_a_name_may_be_in_any_script(store, snapshot):
    names = ["2 wide-ish v1.5", "e\u0301te\u0301", "गोल", "วงกลมที่", "円"]
    for name in names:
        store.save(name, snapshot)
    assert store.names() == names


@given(st.text(st.sampled_from("./\\ a-é~\0"), max_size=6))
def test_no_name_leaves_the_folder(store, name):
    try:
        path = store.path(name)
    except DepError:
        return
    assert path.resolve().parent == store.folder


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda d: d.update(format=2, C="anything"), "has format 2"),
        (lambda d: d.pop("weights"), "missing 'weights'"),
        (lambda d: d["weights"].pop(), "weights has 2 rows for 3 muscles"),
        (lambda d: d["C"][1].pop(), r"C\[1\] has 5 entries, not 6"),
        (lambda d: d["C"][1].__setitem__(2, "nan"), r"C\[1\]\[2\]"),
        (lambda d: d["C"][1].__setitem__(2, float("nan")), r"damaged: .*\(line 1\)"),
        (lambda d: d["weights"][0].__setitem__(0, 1e300), r"weights\[0\]\[0\]"),
        (lambda d: d["settings"].pop("delay"), "settings: missing delay"),
        (lambda d: d["settings"].update(kappa=-1), "settings: kappa"),
        (lambda d: d.update(muscles=["a", "a", "c"]), "'a' is listed 2 times"),
    ],
)
def test_damage_is_named(tmp_path, snapshot, damage, cause):
    data = json.loads(snapshot.to_json())
    damage(data)
    (tmp_path / "bad.json").write_text(json.dumps(data))
    with pytest.raises(DepError, match=rf"bad\.json: .*{cause}"):
        Snapshot.load(tmp_path / "bad.json")


@given(st.data())
def test_any_cut_is_refused(snapshot, data):
    text = snapshot.to_json().rstrip()
    with pytest.raises(DepError):
        Snapshot.from_json(text[: data.draw(st.integers(0, len(text) - 1))])


def test_oversized_and_deeply_nested_files_are_refused(tmp_path):
    path = tmp_path / "large.json"
    path.write_text('{"x":' + "[" * 1_000_000)
    with pytest.raises(DepError, match="damaged"):
        Snapshot.load(path)
    path.write_text('{"C":[' + "[]," * 5_000_000 + "[]]}")
    with pytest.raises(DepError, match="more values than"):
        Snapshot.load(path)
    os.truncate(path, MAX_BYTES + 1)
    with pytest.raises(DepError, match="the limit is"):
        Snapshot.load(path)


def test_a_recall_matches_muscles_by_name(snapshot):
    same, shuffled, order = policy_for("a", "b", "c"), policy_for("c", "a", "b"), [2, 0, 1]
    for policy in (same, shuffled):
        policy.recall(snapshot, transition=0)
    for lengths, tensions in READINGS:
        expected = same.step(lengths, tensions)[order]
        assert_allclose(shuffled.step(lengths[order], tensions[order]), expected)
    assert abs(expected).max() > 1e-4


@pytest.mark.parametrize("muscles", [("a", "b", "c", "d"), ("a", "b", "x")])
def test_other_muscles_are_refused_with_both_layouts(snapshot, muscles):
    policy = policy_for(*muscles)
    with pytest.raises(DepError, match=rf"\(a, b, c\).*\({', '.join(muscles)}\)"):
        policy.recall(snapshot)
    assert not policy.controller.weights.any()
    assert policy.controller.settings.kappa == 0.5


def test_a_recall_says_what_differs(snapshot):
    policy = policy_for("a", "b", "c", calibration="today", scaling=Scaling(travel=0.01))
    assert policy.recall(snapshot) == [
        "kappa changes from 0.5 to 0.7",
        "delay changes from 0.5 to 0.2",
        "saved with calibration 'nominal', runs with today's 'today'",
        "saved with travel 0.022, runs with today's 0.01",
    ]


def test_a_command_uses_the_services_folder_only_if_it_sees_the_same(
    store, snapshot, namespace, monkeypatch
):
    store.save("circle", snapshot)
    show = ("snapshot", "show", "circle", "--namespace", namespace)
    assert "out of reach" in dep(*show, "--network", "subnet").stderr  # It starts no ROS.
    with place.claim("snapshot_service", namespace) as claim:
        tell_folder(claim, store.folder)
        assert str(store.path("circle")) in dep(*show).stdout
        monkeypatch.setattr("dep_controller.nodes.snapshot_folder._identity", lambda _: b"0:0 ")
        assert "out of reach" in dep(*show).stderr


def test_the_command_works_on_a_folder_with_no_graph(store, snapshot):
    store.save("circle", replace(snapshot, note="wide\x1b[2J"))
    store.path("cut").write_text("{")
    folder = ("--snapshots", store.folder)
    listing = dep("snapshot", "list", *folder).stdout.splitlines()
    assert listing[0] == f"circle  {snapshot.created.isoformat()}  wide [2J"
    assert listing[1].startswith("cut     cut.json: damaged")
    assert "kappa           0.7" in dep("snapshot", "show", "circle", *folder).stdout
    assert "did you mean 'circle'" in dep("snapshot", "delete", "circel", *folder).stderr
    assert (
        "no snapshot service runs" in dep("snapshot", "delete", "x", "--namespace", "typo").stderr
    )
    assert (
        "not valid UTF-8"
        in dep("snapshot", "blend", "x", "circle", "--note", "\udce9", *folder).stderr
    )
    assert dep("snapshot", "delete", "cut", *folder).returncode == 0
    assert store.names() == ["circle"]
