"""The arm in Gazebo.

Gazebo runs in a process of its own, perhaps under another Python. That process loads `server`,
`tendons`, `window`, `bindings` and `protocol`, which may use NumPy and Gazebo but nothing else.
"""
