"""Runs the graph for a long time under a random researcher, and checks that it stays sound.

    python tests/soak/soak.py mujoco --hours 24
    python tests/soak/soak.py emulator --minutes 30

docs/endurance.md has the method.
"""

import os
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).parents[1]))
from soak_arms import InProcess, OnGraph
from soak_script import GAP, Researcher

from dep_controller.arm.arm_file import ArmFile
from dep_controller.errors import DepError
from dep_controller.experiments.arm.family import LONGEST_SLACK
from dep_controller.nodes.graph import Graph
from dep_controller.nodes.supervisor import Supervisor

MEMORY_BAND = 0.05
WARM_UP = 0.1  # The share of the run after which memory counts.
MOVED = 0.001  # m of any winch from one sample to the next
LEAST_MOTION = 0.25  # The share of samples; an arm that stands still proves nothing.
FORCE = 40.0  # N; a firm shove for an arm that weighs 11 N.
PROGRESS_INTERVAL = 60.0  # s


class Verdict:
    """Collects what each event left behind."""

    def __init__(self, arm, overload):
        self.arm, self.overload = arm, overload
        self.events, self.moved, self.failures = Counter(), [], []
        self.slack = self.tension = 0.0
        self.memory = {}  # By node: at the end of the warm-up, least, most and last.
        self._sample = arm.sample()

    def fail(self, text):
        self.failures.append(text)
        print(f"FAILED by {self.arm.time:.1f} s: {text}", flush=True)

    def look(self, after, *, warm, final=False):
        before, sample = self._sample, self.arm.sample(final)
        if sample.slack > LONGEST_SLACK and sample.slack != before.slack:
            self.fail(f"slack for {sample.slack:.2f} s, after {after}")
        if not sample.tension <= self.overload and sample.tension != before.tension:
            self.fail(f"overload of {sample.tension:.0f} N, after {after}")
        self.slack, self.tension = max(self.slack, sample.slack), max(self.tension, sample.tension)
        if sample.moment != before.moment:
            self.moved.append(abs(sample.lengths - before.lengths).max() > MOVED)
        self._sample = sample
        for node, size in self.arm.memory().items() if warm else ():
            first, least, most, _ = self.memory.get(node, [size] * 4)
            self.memory[node] = first, min(least, size), max(most, size), size

    def conclude(self, log):
        self.look("the last event", warm=True, final=True)
        counts, moved, samples = self.arm.counts(), sum(self.moved), len(self.moved)
        print(
            f"\nTime: {self.arm.time:.0f} s",
            *(f"{n} {what}" for what, n in counts.items()),
            sep=", ",
        )
        print("Events:", ", ".join(f"{n} {kind}" for kind, n in self.events.items()))
        print(f"The arm had moved in {moved} of {samples} samples")
        print(f"Longest slack: {self.slack:.3f} s\nPeak tension: {self.tension:.1f} N")
        for node, (first, least, most, last) in self.memory.items():
            spread = (most - least) / first
            print(f"Memory of {node}: {first:.2f} to {last:.2f} MB, within {spread:.2%}")
            if spread > MEMORY_BAND:
                self.fail(f"the memory of {node} is not flat")
        if moved < LEAST_MOTION * samples:
            self.fail("the arm hardly moved")
        if counts.get("rejected"):
            self.fail("the controller rejected readings")
        # A number that is not finite makes a node drop its message, or NumPy warn.
        for line in re.findall(r".*(?:dropped: (?!its stamp)|Warning|Traceback).*", log)[:3]:
            self.fail(f"a node logged: {line}")


def soak(researcher, seconds, overload, log_file):
    """Returns what failed."""
    arm, verdict = researcher.arm, Verdict(researcher.arm, overload)
    began = shown = time.monotonic()
    try:
        while arm.time < seconds:
            event = researcher.act()
            verdict.events[event[0]] += 1
            verdict.look(" ".join(event), warm=researcher.warm and arm.time > WARM_UP * seconds)
            if arm.fault:
                verdict.fail(f"{arm.fault}, after {' '.join(event)}")
                arm.enable()
            if time.monotonic() - shown > PROGRESS_INTERVAL:
                shown = time.monotonic()
                print(
                    f"{arm.time:6.0f} of {seconds:.0f} s in {shown - began:4.0f} s: slack "
                    f"{verdict.slack:.2f} s, peak {verdict.tension:.0f} N, MB",
                    *(f"{size:.2f}" for size in arm.memory().values()),
                    flush=True,
                )
    except (DepError, KeyboardInterrupt) as error:
        verdict.fail(f"cut short: {str(error) or 'interrupted'}")
    verdict.conclude(log_file.read_text())
    print(f"{'FAILED' if verdict.failures else 'Passed'}, in {time.monotonic() - began:.0f} s")
    return verdict.failures


@click.command(help=__doc__.splitlines()[0])
@click.argument("arm", type=click.Choice(["mujoco", "emulator"]))
@click.option("--hours", default=0.0, help="Simulated on mujoco, real on the emulator.")
@click.option("--minutes", default=0.0, help="Added to the hours.")
@click.option("--seed", default=0, help="Of the events and the arm's central pose.")
@click.option("--force", default=FORCE, help="The strongest push, N.")
@click.option("--gap", default=GAP, help="The longest wait between two events, s.")
@click.option("--scene", default="table")
@click.option("--arm-file", default="")
@click.option("--in-process", is_flag=True, help="Without ROS or real time; memory is not checked.")
def main(arm, hours, minutes, force, gap, in_process, **arguments):
    seconds = 3600 * hours + 60 * minutes
    if not (seconds > 0 and gap >= 0.15):
        raise click.UsageError("give --hours or --minutes, and a --gap of 0.15 or more")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as resources:
        folder = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="soak-")))
        log = resources.enter_context((folder / "log").open("a"))
        os.environ["XDG_STATE_HOME"] = str(folder)
        arguments |= {"arm": arm, "lockstep": arm == "mujoco", "paused": arm == "mujoco"}
        arguments |= {"namespace": f"soak_{os.getpid()}", "snapshots": str(folder / "snapshots")}
        try:
            graph = Graph.from_launch(arguments)
            if in_process:
                subject = InProcess(graph, resources)
            else:
                supervisor = resources.enter_context(Supervisor(graph.processes(), log))
                pids = (f"{name} {child.pid}" for name, child in supervisor.children.items())
                print(f"soak {os.getpid()}", *pids, f"log {log.name}", sep=", ", flush=True)
                subject = resources.enter_context(closing(OnGraph(graph, supervisor)))
            overload = ArmFile.load(graph.arm_file).limits.overload
            researcher = Researcher(subject, graph.seed, force, gap)
            failures = soak(researcher, seconds, overload, folder / "log")
        except DepError as error:
            tail = (folder / "log").read_text().splitlines()[-20:]
            raise click.ClickException("\n".join([str(error), *tail])) from None
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
