"""Damaged files give a result or a clear error, and no kernel reads out of bounds."""

import os
import subprocess
import sys

import fuzzing


def test_every_parser(tmp_path):
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
    command = [sys.executable, fuzzing.__file__, tmp_path, "300"]
    done = subprocess.run(command, env=os.environ | checked, capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr.decode()
