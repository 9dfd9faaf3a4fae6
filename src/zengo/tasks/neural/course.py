"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.tasks.neural.batching import *  # SHIM
from zengo.tasks.neural.batching import _POSITIONS_PER_SEQUENCE as _POSITIONS_A_SEQUENCE
from zengo.tasks.neural.reporting import *

held_out = held_out_mask
facts_of = summary_of
