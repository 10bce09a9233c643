"""A plain ROS node that knows nothing of this package's network settings.

It asks the arm to stop, and prints what it saw and what it was told within so many seconds.
"""

import sys
import time

import rclpy
from std_srvs.srv import Trigger

rclpy.init()
node = rclpy.create_node("visitor")
stop, answer = node.create_client(Trigger, "arm/stop"), None
end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end and not (answer and answer.done()):
    if answer is None and stop.service_is_ready():
        answer = stop.call_async(Trigger.Request())
    rclpy.spin_once(node, timeout_sec=0.05)
print("seen" if node.count_publishers("tendon_lengths") or answer else "unseen")
print("obeyed" if answer and answer.done() else "not obeyed")
