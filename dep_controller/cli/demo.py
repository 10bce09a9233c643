"""`dep demo`."""

import contextlib
import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import click

from dep_controller.cli.root import dep, require_ros
from dep_controller.errors import DepError

if TYPE_CHECKING:
    from dep_controller.experiments.demo_figure import Lesson
    from dep_controller.nodes.graph import Graph

_STARTUP = 60.0  # s; a first start compiles every module.


@dep.command()
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="A new or empty folder for the results. Default: dep-demo, or dep-demo-2 and so on.",
)
@click.option("--arm", default="mujoco", show_default=True, help="The simulator.")
@click.option("--seed", default=0, show_default=True, help="Shifts the arm's central pose.")
@click.option("--real-time", is_flag=True, help="Run at the arm's own pace, to watch it.")
@click.option("--view", is_flag=True, help="Watch on the live page, then guide the arm yourself.")
def demo(out: Path | None, arm: str, seed: int, real_time: bool, view: bool) -> None:
    """Teach a simulated arm two ways to wipe a table, save them and recall them."""
    require_ros()
    from dep_controller.experiments.demo_figure import draw_lessons
    from dep_controller.files import blame
    from dep_controller.nodes.graph import Graph

    out = out or _unused_folder()
    arguments = {"arm": arm, "seed": seed, "lockstep": not (real_time or view), "paused": True}
    graph = Graph.from_launch(
        arguments | {"namespace": f"demo_{os.getpid()}", "snapshots": str(out / "snapshots")}
    )
    with blame(out):
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise DepError("the folder is not empty")
    lessons = _perform(graph, view)
    picture = out.absolute() / "demo.png"
    with blame(picture):
        draw_lessons(lessons, picture)
    for lesson in lessons:
        result = lesson.result
        click.echo(f"Taught {lesson.pattern}, recalled {result.pattern} ({result.size:.2f} m RMS)")
    click.echo(f"Snapshots: {out.absolute() / 'snapshots'}\nPicture:   {picture}")
    if not view:
        click.echo("To watch it live and guide the arm, add --view (for make: ARGS=--view)")
    if any(lesson.result.pattern != lesson.pattern for lesson in lessons):
        raise DepError("not every mode came back as it was taught")


def _unused_folder() -> Path:
    folder, number = Path("dep-demo"), 1
    while folder.exists():
        number += 1
        folder = Path(f"dep-demo-{number}")
    return folder


def _perform(graph: "Graph", view: bool) -> list["Lesson"]:
    from rich.progress import Progress

    from dep_controller.cli.view import audience
    from dep_controller.nodes.client import Client
    from dep_controller.nodes.demo import SECONDS, Demo
    from dep_controller.nodes.simulation_client import SimulationClient
    from dep_controller.nodes.supervisor import Supervisor

    with (
        tempfile.TemporaryFile("w+") as log,
        Supervisor(graph.processes(), log) as supervisor,
        Client(graph.namespace, timeout=_STARTUP) as client,
        audience(graph, client) if view else contextlib.nullcontext(),
        Progress(transient=True) as progress,
    ):
        progress.console.print(f"Starting {', '.join(supervisor.children)} in {graph.namespace}")
        task = progress.add_task("Starting", total=SECONDS)

        def report(activity: str, seconds: float) -> None:
            if activity != progress.tasks[task].description:
                progress.console.print(activity)
            progress.update(task, description=activity, advance=seconds)

        try:
            return Demo(SimulationClient(client, supervisor.finished), report).run()
        except DepError as error:
            log.seek(0)
            raise DepError(f"{error}\nThe nodes said:\n{log.read()}") from error
