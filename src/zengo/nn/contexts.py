"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.nn import *  # SHIM
from zengo.nn.layers.context import Context as Context
