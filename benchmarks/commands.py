"""How long short commands take, from the process's start to its end, beside their floors.

Commands and floors take turns, and their median times are compared. A graph runs on MuJoCo in
real time for the first two.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests"
sys.path.append(str(TESTS))

from support.graph import running_graph  # noqa: E402

from dep_controller.msg import DepStatus  # noqa: E402
from dep_controller.srv import SaveSnapshot  # noqa: E402

DEP = str(Path(sys.executable).with_name("dep"))
NUMPY = [sys.executable, "-c", "import numpy"]
SNAPSHOTS = 20
# It looks for the service as often as ours does. rclpy's wait_for_service sleeps 0.25 s between
# looks, which would make the floor easy to beat.
BARE_CLIENT = """
import sys, time, rclpy
from dep_controller.srv import RecallSnapshot
rclpy.init()
node = rclpy.create_node("bare", namespace=sys.argv[1])
client = node.create_client(RecallSnapshot, "snapshots/recall")
deadline = time.monotonic() + 10
while not client.service_is_ready() and time.monotonic() < deadline:
    time.sleep(0.005)
future = client.call_async(RecallSnapshot.Request(name="mode-0"))
rclpy.spin_until_future_complete(node, future, timeout_sec=10)
assert future.result().success
node.destroy_node()
rclpy.shutdown()
"""


def seconds(command):
    start = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - start


def compare(rounds, floor_name, floor, commands):
    everything = [floor, *commands.values()]
    _, *times = ([seconds(command) for command in everything] for _ in range(1 + rounds))
    least, *medians = map(statistics.median, zip(*times, strict=True))
    for name, median in zip(commands, medians, strict=True):
        figures = f"{1000 * median:.0f} against {1000 * least:.0f} ms"
        print(f"{name}: {median / least:.2f}x {floor_name} ({figures})", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # `dep` sets it for itself; the floors gain too.
    with tempfile.TemporaryDirectory() as folder:
        with running_graph(Path(folder)) as running:
            running.client.receive(DepStatus, "dep/status")
            for index in range(SNAPSHOTS):
                running.client.call(SaveSnapshot, "snapshots/save", name=f"mode-{index}")
            namespace = running.graph.namespace
            listing = [DEP, "snapshot", "list", "--namespace", namespace]
            compare(rounds, "import numpy", NUMPY, {"dep snapshot list, on a graph": listing})
            bare = [sys.executable, "-c", BARE_CLIENT, namespace]
            recall = [DEP, "snapshot", "recall", "mode-0", "--namespace", namespace]
            compare(rounds, "a bare client", bare, {"dep snapshot recall": recall})
            running.log_file.write_text("")  # Or it would be printed.
        listing = [DEP, "snapshot", "list", "--snapshots", running.graph.snapshots]
        commands = {"dep --help": [DEP, "--help"], "dep snapshot list, on a folder": listing}
        compare(rounds, "import numpy", NUMPY, commands)


if __name__ == "__main__":
    main()
