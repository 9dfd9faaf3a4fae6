"""The declared options of networks."""

import subprocess
import sys

from zengo.nn.layers.cells import ACTIVATION_FUNCTIONS, CELL_TYPES
from zengo.tasks.neural.options import ACTIVATIONS, CELLS


def test_users_can_choose_exactly_the_cells_and_activations_that_exist():
    assert set(CELLS) == set(CELL_TYPES)
    assert set(ACTIVATIONS) == set(ACTIVATION_FUNCTIONS)


def test_the_options_can_be_read_without_pytorch_or_numba():
    script = "import sys, zengo.tasks.generation.options; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "numba"} & set(modules)
