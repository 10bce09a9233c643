"""The `dep` command."""
