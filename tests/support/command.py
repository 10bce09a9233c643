"""The real `dep` command."""

import subprocess
import sys

DEP = [sys.executable, "-m", "dep_controller"]


def dep(*arguments, **options):
    """Run it to its end. No input may ever end in a traceback."""
    result = subprocess.run(
        [*DEP, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=200,
        check=False,
        **options,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result
