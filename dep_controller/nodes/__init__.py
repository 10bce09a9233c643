"""The ROS 2 nodes, their client, and the list of processes."""
