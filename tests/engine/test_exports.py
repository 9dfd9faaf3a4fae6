"""What the engine offers to the other packages."""

import subprocess
import sys

import numpy as np
from numpy.testing import assert_allclose

from zengo import Lattice, engine

DECODE = """
import sys
import numpy as np
from zengo.engine import zero_transitions
zero_transitions(2).best_paths(np.zeros((3, 2)), np.array([0, 3]))
print(*sys.modules)
"""


def test_every_export_exists():
    for name in engine.__all__:
        getattr(engine, name)


def test_decoding_loads_none_of_the_other_queries():
    result = subprocess.run([sys.executable, "-c", DECODE], capture_output=True, check=True)
    modules = set(result.stdout.decode().split())
    assert "zengo.engine.trellis.dense" in modules
    assert not modules & {"zengo.engine.chain", "zengo.engine.batches", "zengo.engine.moments"}


def test_new_scores_leave_the_old_structure_as_it_was():
    lattice = Lattice(source=[0, 0], target=[1, 1], scores=[0, 0])
    assert_allclose(lattice.log_partition(), np.log(2))
    edge_scores = engine.batch_of(lattice).edge_scores
    changed = engine.with_scores(lattice, np.log([[1.0], [3.0]]), edge_scores)
    assert_allclose(changed.marginals(), [0.25, 0.75])
    assert_allclose(lattice.marginals(), [0.5, 0.5])
