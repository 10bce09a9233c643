"""The arm in Gazebo.

Gazebo runs in a process of its own, perhaps under another Python. That process loads `server`
and what it imports, so those modules may use NumPy and Gazebo but nothing else.
"""
