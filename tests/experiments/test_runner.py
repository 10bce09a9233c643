import json
import os
import signal
import subprocess
import time

import numpy as np
import psutil
import pytest
from PIL import Image
from support.command import DEP, dep

from dep_controller.errors import DepError
from dep_controller.experiments.grid import parse_grid, parse_seeds
from dep_controller.experiments.runner import Job, Plan, run
from dep_controller.experiments.search import Search
from dep_controller.experiments.workers import Workers

# At a fifth of the usual rate the runs are cheap. These tests do not ask whether they pass.
QUICK = {"rate": 20.0}
PLAN = Plan("shake", [3], [QUICK])


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    out = tmp_path_factory.mktemp("reference")
    return run(PLAN, out, processes=1), out


def test_seeds_and_grids_are_read_as_typed():
    assert parse_seeds("4-6, 0,5") == [0, 4, 5, 6]
    assert parse_grid([]) == [{}]
    assert parse_grid(["kappa = 1,1e-1,1.0", "learning=False"]) == [
        {"kappa": 1.0, "learning": False},
        {"kappa": 0.1, "learning": False},
    ]
    for text in ("", "5-3", "-1", "1.5", "0-999999999"):
        with pytest.raises(DepError, match="seeds"):
            parse_seeds(text)


@pytest.mark.parametrize(
    ("assignment", "cause"),
    [
        ("kapa=1", "did you mean 'kappa'"),
        ("kappa=1,-1", "kappa: expected"),
        ("kappa=nan", "finite"),
        ("kappa", "NAME=VALUE"),
        ("preset=nope", "unknown preset"),
        ("body.latency=-1", "body: latency"),
        ("limit.speed=1", "did you mean 'limits'"),
        ("limits.min_tension=250", "must rise"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_is_written(tmp_path, assignment, cause):
    with pytest.raises(DepError, match=cause):
        run(Plan("wipe", [0], parse_grid([assignment])), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_summary_leads_to_whole_traces(reference):
    summary, out = reference
    assert json.loads((out / "summary.json").read_text()) == summary
    assert [entry["control"] for entry in summary["runs"]] == [False, True, False, True]
    with np.load(out / summary["runs"][0]["trace"]) as trace:
        widths = {"targets": 9, "lengths": 9, "tensions": 9, "hand": 3, "object": 1}
        assert {name: trace[name].shape for name in widths} == {
            n: (1200, w) for n, w in widths.items()
        }
        np.testing.assert_allclose(np.diff(trace["time"]), 0.05)


def test_a_folder_with_other_content_is_left_alone(reference, tmp_path):
    (tmp_path / "summary.json").write_text("mine")
    for plan, out, cause in (
        (PLAN, tmp_path, "other files"),
        (Plan("wipe", [3], [QUICK]), reference[1], "the experiment shake"),
        (Plan("shake", [4], [QUICK]), reference[1], "other seeds"),
        (Plan("shake", [3], [{}]), reference[1], "other settings"),
        (Plan("shake", [3], [QUICK], code="later"), reference[1], "another version"),
    ):
        with pytest.raises(DepError, match=cause):
            run(plan, out, processes=1)
    assert (tmp_path / "summary.json").read_text() == "mine"


def test_a_diverged_run_is_reported_and_proves_nothing(tmp_path):
    unstable = {"body.stiffness": 1e6, "body.damping": 0.0, "body.forearm_mass": 1e-3}
    unstable |= {"body.hand_mass": 1e-3, "body.upper_arm_mass": 1e-3}
    summary = run(Plan("recall", [0], [unstable]), tmp_path, processes=1)
    assert [(r["diverged"], r["passed"]) for r in summary["runs"]] == [(True, False)] * 2
    assert not any(condition["met"] for condition in summary["conditions"])


def test_ctrl_c_leaves_no_process_and_the_run_resumes_to_the_same_result(reference, tmp_path):
    arguments = ["experiment", "shake", "--set", "rate=20", "--out", str(tmp_path), "--jobs", "2"]
    process = subprocess.Popen(
        [*DEP, *arguments, "--seeds", "3-4"], stderr=subprocess.PIPE, start_new_session=True
    )
    while not (finished := list(tmp_path.glob("runs/*.json"))):
        assert process.poll() is None
        time.sleep(0.01)
    children = psutil.Process(process.pid).children()
    os.killpg(process.pid, signal.SIGINT)
    assert process.communicate(timeout=100)[1] == b""
    assert process.returncode == 130
    _, alive = psutil.wait_procs(children, timeout=1)
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in alive)

    written = finished[0].stat().st_mtime_ns
    assert "horizontal-solid" in dep(*arguments, "--seeds", "3-4").stdout
    assert finished[0].stat().st_mtime_ns == written
    runs = json.loads((tmp_path / "summary.json").read_text())["runs"]
    assert [entry for entry in runs if entry["seed"] == 3] == reference[0]["runs"]
    with (
        Image.open(tmp_path / "animation.gif") as film,
        Image.open(tmp_path / "figure.png") as figure,
    ):
        assert film.n_frames > 10
        assert figure.width > 500


def test_a_dask_cluster_gives_the_same_result(reference, tmp_path):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path / "dask",
    ) as cluster:
        summary = run(PLAN, tmp_path / "out", cluster=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks == len(summary["runs"])
    assert summary == reference[0]
    trace = summary["runs"][0]["trace"]
    with np.load(tmp_path / "out" / trace) as there, np.load(reference[1] / trace) as here:
        np.testing.assert_array_equal(there["hand"], here["hand"])


def test_a_worker_with_other_code_refuses():
    with pytest.raises(DepError, match="another version"):
        Job("shake", "vertical", 0, {}, "other").play()


def test_the_search_climbs(monkeypatch):
    def score(job):
        return -abs(np.log(job.changes["kappa"] / 2)) - abs(job.changes["lag"] - 0.05)

    monkeypatch.setattr("dep_controller.experiments.search._score", score)
    search = Search(["free"], {"kappa": [0.1, 4.0], "lag": [0.0, 0.3]}, {}, range(9))
    generations = search.generations(Workers(None))
    *_, (_, best) = (next(generations) for _ in range(20))
    assert best == pytest.approx({"kappa": 2, "lag": 0.05}, abs=0.03)
