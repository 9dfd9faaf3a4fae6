"""Damaged files give a result or a clear error, and no kernel reads out of bounds."""

import json
import os
import subprocess
import sys

from tests.support import fuzzing
from tests.support.paths import ROOT

ROUNDS = 300
# Each of these reads one element too far, within the block that blames a damaged model file.
FAULTS = """
import numpy as np
from tests.support import fuzzing
from zengo.base import modelfile, simd, strings
from zengo.base.jit import kernel

@kernel
def element(matrix, data, beyond):
    return matrix[0, 7 + beyond]

@kernel
def vector(matrix, data, beyond):
    return simd.total(simd.load(matrix, 0, beyond))

@kernel
def vector_of_next_row(matrix, data, beyond):
    return simd.total(simd.load(matrix, beyond, 0))

@kernel
def part_of_vector(matrix, data, beyond):
    return simd.total(simd.load_first(matrix, 0, 5, 3 + beyond, 0.0))

@kernel
def run_of_bytes(matrix, data, beyond):
    return strings.append(data, 0, data, 1, 8 + beyond)

for read in (element, vector, vector_of_next_row, part_of_vector, run_of_bytes):
    def target(beyond, _):
        with modelfile.checking("a model"):
            read(np.zeros((1, 8)), np.zeros(8, np.uint8), beyond)

    assert fuzzing.fuzz(target, 0, [0]) == 1
    try:
        fuzzing.fuzz(target, 1, [0])
    except ValueError:
        print(read.__name__)
"""


def with_bounds_checks(*arguments):
    paths = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": paths}
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_every_parser(tmp_path):
    accepted = json.loads(with_bounds_checks("-m", fuzzing.__name__, tmp_path, str(ROUNDS)))
    assert len(accepted) == len(fuzzing.TARGETS)
    # A parser that refused every file, or damage that never mattered, would prove nothing.
    assert all(0.05 * ROUNDS < count < 0.95 * ROUNDS for count in accepted.values()), accepted


def test_a_read_out_of_bounds_is_caught(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    (tmp_path / "faults.py").write_text(FAULTS)
    caught = with_bounds_checks(tmp_path / "faults.py").split()
    assert caught == ["element", "vector", "vector_of_next_row", "part_of_vector", "run_of_bytes"]
