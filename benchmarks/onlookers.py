"""Control cycles missed in real time: alone, then with the page open and a recording running.

Chromium runs the page on this machine, but fills in no triangles: with no graphics card that
would take every core. With --own-browser you open the page yourself.
"""

import argparse
import contextlib
import re
import sys
import tempfile
import time
from pathlib import Path

import psutil

TESTS = Path(__file__).parents[1] / "tests"
sys.path += [str(TESTS), str(TESTS / "view")]

from browser import browser_page  # noqa: E402
from support.graph import running_graph  # noqa: E402

from dep_controller.msg import ArmStatus  # noqa: E402

SETTLING = 3.0  # s


def measure(seconds, watched, own_browser):
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        extras = {"view": True, "record": str(folder / "run.mcap")} if watched else {}
        running = stack.enter_context(running_graph(folder, **extras))
        if watched:
            running.wait(lambda: "The live page is at" in running.log)
            url = re.search(r"http://\S+", running.log)[0]
            if own_browser:
                input(f"Open {url}, then press Enter. ")
            else:
                page = stack.enter_context(browser_page())
                page.goto(url)
                page.wait_for_selector("#dep-weights")
        running.client.receive(ArmStatus, "arm/status")
        running.client.trigger("arm/enable")  # In case the browser's start tripped the watchdog.
        time.sleep(SETTLING)

        children = {n: psutil.Process(c.pid) for n, c in running.supervisor.children.items()}
        before = running.client.receive(ArmStatus, "arm/status")
        for child in children.values():
            child.cpu_percent()
        time.sleep(seconds)
        loads = {name: child.cpu_percent() for name, child in children.items()}
        after = running.client.receive(ArmStatus, "arm/status")

    cycles, missed = after.cycles - before.cycles, after.missed_cycles - before.missed_cycles
    print(f"{'With the page and a recording' if watched else 'Alone'}:")
    print(f"  {missed} of {cycles} cycles missed; the arm is {after.state} {after.reason}")
    print("  % of a core: " + ", ".join(f"{name} {load:.1f}" for name, load in loads.items()))
    return missed, cycles


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300, help="for each condition")
    parser.add_argument("--own-browser", action="store_true")
    options = parser.parse_args()
    alone, watched = (measure(options.seconds, each, options.own_browser) for each in (False, True))
    print(f"Missed cycles added: {watched[0] - alone[0]}; cycles run: {watched[1] / alone[1]:.4f}x")


if __name__ == "__main__":
    main()
