"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.nn.layers.cells import *  # SHIM
