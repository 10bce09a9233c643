"""Recordings in rosbag2's format: writing, reading and drawing them. Needs no ROS."""
