"""The whole graph on MuJoCo at ten times the paper's rate: how many cycles are in time?

A cycle is lost if the controller has not answered when the next is due, and also if the bridge
itself wakes so late that the cycle never begins.
"""

import sys
import tempfile
import time
from pathlib import Path

import click
import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.graph import running_graph

from dep_controller.msg import ArmStatus
from dep_controller.nodes.wire import LISTENING
from dep_controller.srv import GuideHand

SETTLING = 5.0  # s
PARAMETERS = "dep_controller: {{ros__parameters: {{rate: {rate}}}}}"


@click.command(help=__doc__)
@click.option("--rate", default=1000.0, show_default=True, help="Hz")
@click.option("--seconds", default=60.0, show_default=True)
def main(rate, seconds):
    with tempfile.TemporaryDirectory() as name:
        params_file = Path(name, "params.yaml")
        params_file.write_text(PARAMETERS.format(rate=rate))
        with running_graph(Path(name), params_file=str(params_file)) as running:
            client, heard = running.client, []
            client.call(GuideHand, "sim/guide", pattern="clockwise", seconds=SETTLING)
            time.sleep(SETTLING)
            children = {n: psutil.Process(c.pid) for n, c in running.supervisor.children.items()}
            for child in children.values():
                child.cpu_percent()
            client.node.create_subscription(
                ArmStatus, "arm/status", lambda s: heard.append((time.monotonic(), s)), LISTENING
            )
            client.wait(lambda: heard and heard[-1][0] - heard[0][0] > seconds, "", 2 * seconds)
            loads = {name: child.cpu_percent() for name, child in children.items()}

    # The report that took least long to arrive tells the time best.
    lags = [when * rate - status.cycles for when, status in heard]
    skipped = max(0, round(min(lags[-10:]) - min(lags[:10])))
    (_, first), (_, last) = heard[0], heard[-1]
    begun, late = last.cycles - first.cycles, last.missed_cycles - first.missed_cycles
    print(
        f"{(begun - late) / (begun + skipped):.3%} of {begun + skipped} cycles at {rate:g} Hz were "
        f"answered before the next; {late} late, {skipped} never begun; the arm is {last.state}"
    )
    print("% of a core: " + ", ".join(f"{name} {load:.0f}" for name, load in loads.items()))


if __name__ == "__main__":
    main()
