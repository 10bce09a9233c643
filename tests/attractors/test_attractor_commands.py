"""`dep attractors`, `dep basins`, `dep sweep` and `dep explore`."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from dep_controller import Snapshot
from dep_controller.cli.main import dep


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, status=0):
    result = CliRunner().invoke(dep, [*line.split(), "--jobs", "1"], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_json_lists_rest_among_the_attractors_and_draws_nothing():
    listed = json.loads(run("attractors --kappa 1.3 --starts 100 --json").stdout)
    kinds = [(each["period"], each["angle"]) for each in listed["attractors"]]
    assert kinds == [(1, 0), (2, 180), (2, 180)]
    assert sum(each["share"] for each in listed["attractors"]) == pytest.approx(1)
    assert listed["unsettled"] == 0
    assert not list(Path().iterdir())


def test_a_range_of_kappa_includes_both_ends_and_overwrites_nothing():
    Path("attractors.png").write_text("mine")
    lines = run("attractors --kappa 1.1:1.3:0.2 --starts 100").stdout.splitlines()
    assert [line.split() for line in lines[1:]] == [["1.1", "1", "0"], ["1.3", "3", "0"]]
    assert Path("attractors.png").read_text() == "mine"
    assert Path("attractors-2.png").read_bytes().startswith(b"\x89PNG")


def test_basins_and_sweep_draw_their_figures():
    assert "of which 0 did not settle" in run("basins --size 8 --kappa 1.3 --out map.svg").stdout
    assert "180°" in Path("map.svg").read_text()
    assert "x = 0" in run("sweep --kappa 0.9 --steps 2000").stdout
    assert Path("sweep.png").exists()
    result = json.loads(run("sweep --kappa 0.9 --steps 2000 --seeds 0-1 --compare --json").stdout)
    assert [each["score"]["complete"] for each in result["methods"].values()] == [2, 2, 2]


def test_explore_adds_to_a_library_and_draws_it():
    Path("modes").mkdir()
    Path("modes/table-01.json").write_text("mine")
    result = json.loads(run("explore --minutes 1 --snapshots modes --json --out sheet.png").stdout)
    assert len(result["snapshots"]) == len(result["runs"][0]["modes"]) > 0
    assert Path(result["snapshots"][0]).name == "table-02.json"
    assert "seed 0" in Snapshot.load(result["snapshots"][0]).note
    assert Path("modes/table-01.json").read_text() == "mine"
    assert Path("sheet.png").exists()


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("attractors --kappa 2:1", 1, "a range must hold"),
        ("attractors --kappa 1:2:0", 1, "expected the likes"),
        ("attractors --kappa 1:nan", 1, "expected the likes"),
        ("attractors --kappa high", 1, "expected the likes"),
        ("attractors --out one.png", 1, "range of kappa"),
        ("basins --size 900000", 1, "GB of memory"),
        ("basins --out taken.png", 1, "exists already"),
        ("basins --out map.bmp", 1, "must end in"),
        ("sweep --out nowhere/a.png", 1, "folder does not exist"),
        ("explore --scene tabel", 1, "did you mean 'table'"),
        ("explore --minutes nan", 1, "minutes"),
        ("explore --set learning=false", 1, "learning"),
        ("explore --snapshots taken.png", 1, "must be a folder"),
        ("explore --namespace arm", 2, "--namespace needs --live"),
        ("explore --live", 2, "--jobs does not go with --live"),
    ],
)
def test_refusals_name_the_cause(line, status, words):
    Path("taken.png").touch()
    assert words in run(line, status).output
