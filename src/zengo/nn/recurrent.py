"""SHIM"""

# ruff: noqa
# mypy: ignore-errors
from zengo.nn.layers.recurrent import Recurrent as Recurrent  # SHIM
