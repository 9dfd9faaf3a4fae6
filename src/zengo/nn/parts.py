"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.nn.layers.dropout import LockedDropout  # SHIM

Dropout = LockedDropout
