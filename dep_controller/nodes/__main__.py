"""`python -m dep_controller.nodes MODULE`: start one node."""

import faulthandler
import signal
import sys
from importlib import import_module

from dep_controller.nodes.place import NO_ROS

faulthandler.enable()  # A crash inside ROS or a simulator would otherwise say nothing.
# Until the node takes over, Ctrl-C ends the process without a traceback.
signal.signal(signal.SIGINT, signal.SIG_DFL)
try:
    import_module("rclpy")
    import_module("dep_controller.srv")
except ImportError as error:
    sys.exit(f"Error: {NO_ROS.format(error)}")
sys.exit(import_module(f"dep_controller.nodes.{sys.argv.pop(1)}").main())
