"""Building a `Lattice`."""

import numpy as np
import pytest

from zengo import InputError, Lattice

ARCS = {"source": [0, 1], "target": [1, 2], "scores": [0, 0]}
CONNECTED = ARCS | {"left": [0, 1], "right": [0, 0], "connections": [[0, 0]]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (ARCS | {"target": [1, 0]}, "arc 1 runs from state 1 to 0"),
        (ARCS | {"target": [1, 1]}, "arc 1 runs from state 1 to 1"),
        (ARCS | {"source": [-1, 1]}, r"source\[0\] is -1"),
        (ARCS | {"target": [1]}, "target has 1 entries for 2 arcs"),
        (ARCS | {"scores": [0, np.nan]}, r"scores\[1\] is nan"),
        (ARCS | {"lengths": [1]}, "lengths add up to 1"),
        (ARCS | {"left": [0, 0]}, "given together"),
        (CONNECTED | {"connections": [0, 0]}, "connections must be a matrix"),
        (CONNECTED | {"right": [0, 1]}, r"right\[1\] is 1, outside 0 to 0"),
        (CONNECTED | {"left": [2, 0]}, r"left\[0\] is 2, outside 0 to 1"),
    ],
)
def test_bad_lattices_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Lattice(**arguments)
