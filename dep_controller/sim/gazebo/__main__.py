"""The start and the end of Gazebo's process. Its argument is the socket to the bridge."""

import contextlib
import os
import signal
import sys
from multiprocessing.connection import Connection
from pathlib import Path

# Last, so that this Python's own NumPy comes before one that lies beside the package.
sys.path.append(str(Path(__file__).parents[3]))
bridge = Connection(int(sys.argv[1]))
os.set_inheritable(bridge.fileno(), False)
try:
    world, rigging, gui = bridge.recv()
    from dep_controller.sim.gazebo.server import Server

    Server(bridge, rigging, gui=gui).run(world)
except Exception as error:  # noqa: BLE001 - the bridge shows it, if it is still there
    with contextlib.suppress(OSError):
        bridge.send(error)
finally:
    # The window too, however the bridge ended. Gazebo has nothing to save.
    os.killpg(os.getpid(), signal.SIGKILL)
