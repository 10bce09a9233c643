"""The control loop in one process, and measures of what it does."""
