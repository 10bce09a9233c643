import os
import subprocess
import sys

KERNEL = """
from dep_controller.compiled import compiled

@compiled("(float64,)")
def twice(x):
    return 2 * x

print(twice(2), len(twice.signatures))
"""


def test_a_kernel_compiles_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "kernel.py").write_text(KERNEL)
    (tmp_path / "__pycache__").touch()
    nowhere = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), os.devnull)
    command = [sys.executable, tmp_path / "kernel.py"]
    assert subprocess.check_output(command, env=os.environ | nowhere, text=True) == "4.0 1\n"
