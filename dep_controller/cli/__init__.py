"""The `dep` command."""

INTERRUPTED = 130  # The shell's status for Ctrl-C.
