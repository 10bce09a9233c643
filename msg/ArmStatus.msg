# What the bridge lets the arm do, and why. Sent on every change and ten times a second.

string ENABLED="enabled"  # The arm follows motor_targets.
string HOLDING="holding"  # Not enabled yet, or stopped on request.
string FAULTED="faulted"  # Stopped by a fault.

std_msgs/Header header  # The stamp of the latest readings.
string state
string reason           # In words; names the muscle where one is at fault.
string body             # mujoco, myorobotics, ...
string scene            # Empty unless simulated.
string[] muscles
bool paused             # A simulator whose time stands still.
uint64 cycles           # Readings sent so far.
uint64 missed_cycles    # Of those, how many were not answered before the next was due.
